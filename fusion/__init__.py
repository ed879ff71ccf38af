"""Scores to evidence to decisions, the published fusion methods, and error rates. Arrays only."""

from multibio.fusion.catalogue import DEFAULT_METHOD, METHODS, NORMALIZATIONS, load_method, make_method
from multibio.fusion.errors import FusionError

__all__ = ["DEFAULT_METHOD", "METHODS", "NORMALIZATIONS", "FusionError", "load_method", "make_method"]
