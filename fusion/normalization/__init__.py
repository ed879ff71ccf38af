"""Matchers' scores to a common scale."""

from multibio.fusion.normalization.normalizer import Normalizer

__all__ = ["Normalizer"]
