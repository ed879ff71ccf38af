"""Enrol, verify, identify and evaluate."""
