"""How a matcher's measurements of a sample become its quality, and advice if that is poor."""

from collections.abc import Mapping
from typing import NamedTuple

POOR = 0.5  # a quality under this


class Assessment(NamedTuple):
    """A quality from 0 to 1, and what would improve the sample, if that is worth saying."""

    quality: float
    advice: str


def rated(quality: float, advice: str) -> Assessment:
    """The advice is kept only for a poor sample."""
    return Assessment(quality, advice if quality < POOR else "")


def worst(aspects: Mapping[str, float]) -> Assessment:
    """The lowest of some qualities, each under the advice that would raise it. Of equals, the first."""
    advice = min(aspects, key=aspects.__getitem__)
    return rated(aspects[advice], advice)


def ramp(value: float, bad: float, good: float) -> float:
    """A measurement as a quality: 0 at ``bad`` and beyond, rising in a line to 1 at ``good`` and beyond."""
    return float(min(max((value - bad) / (good - bad), 0), 1))
