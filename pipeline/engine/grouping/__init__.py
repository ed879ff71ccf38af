"""Unlabelled samples to people: ``cores`` links what is sure, and ``joining`` adds what stands out."""
