"""Samples to decisions, in memory: extraction, scoring, training and the decision. It opens no gallery."""
