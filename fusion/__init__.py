"""Scores to evidence to decisions, and error rates. Arrays only."""
