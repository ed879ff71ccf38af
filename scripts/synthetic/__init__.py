"""Synthetic inputs that are not people: junk to refuse, and vectors for large galleries."""
