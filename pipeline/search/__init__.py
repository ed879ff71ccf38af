"""Searching a whole gallery: what stays in memory, and the best candidates in it."""
