"""Scores to evidence to decisions, the published fusion methods, and error rates. Arrays only."""

from multibio.fusion.catalogue import DEFAULT_METHOD, METHODS, NORMALIZATIONS
from multibio.fusion.errors import FusionError
from multibio.fusion.factory import load_method, make_method

__all__ = ["DEFAULT_METHOD", "METHODS", "NORMALIZATIONS", "FusionError", "load_method", "make_method"]
