"""The fuzzy quality of a picture, from its light and its size (Sultana, Gavrilova and Yanushkevich, 2014).

The two measures and the bounds of their terms are the paper's. The eight rules, the overlap of the terms and
the value of each quality are ours. Quality never falls as an input rises.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

ILLUMINATION_BOUNDS = (0.4, 0.6, 0.85)  # between extremely bad, bad, moderate and good
RESOLUTION_BOUNDS = (0.1, 0.4, 0.6)  # between extremely low, low, medium and high
_OVERLAP = 0.1  # on each side of a bound, one term fades into the next; the first bound is sharp

QUALITIES = {"extremely poor": 0.0, "poor": 0.1, "average": 0.5, "excellent": 1.0}

_EXTREMELY_BAD, _BAD, _MODERATE, _GOOD = range(4)
_EXTREMELY_LOW, _LOW, _MEDIUM, _HIGH = range(4)


class _Rule(NamedTuple):
    """If the illumination is any of these terms, and the resolution any of those, then this quality."""

    illumination: list[int]
    resolution: list[int]
    quality: str


# Every pair of terms falls under exactly one rule.
_RULES = (
    _Rule([_EXTREMELY_BAD], [_EXTREMELY_LOW, _LOW, _MEDIUM, _HIGH], "extremely poor"),
    _Rule([_BAD, _MODERATE, _GOOD], [_EXTREMELY_LOW], "extremely poor"),
    _Rule([_BAD], [_LOW, _MEDIUM, _HIGH], "poor"),
    _Rule([_MODERATE, _GOOD], [_LOW], "poor"),
    _Rule([_MODERATE], [_MEDIUM], "average"),
    _Rule([_MODERATE], [_HIGH], "average"),
    _Rule([_GOOD], [_MEDIUM], "average"),
    _Rule([_GOOD], [_HIGH], "excellent"),
)


def illumination_quality(probe: ArrayLike, enrolled: ArrayLike) -> np.ndarray:
    """From the mean intensities of a probe and of the enrolled pictures: 1 if they are equal, 0 for black."""
    energy = np.square(probe, dtype=float) + np.square(enrolled, dtype=float)
    return 2 * np.multiply(probe, enrolled, dtype=float) / np.where(energy > 0, energy, 1)


def resolution_quality(probe: ArrayLike, enrolled: ArrayLike) -> np.ndarray:
    """A probe's side over the enrolled pictures' mean side, up to 1."""
    return np.minimum(np.divide(probe, enrolled), 1)


def fuzzy_quality(illumination: ArrayLike, resolution: ArrayLike) -> np.ndarray:
    """From 0, exactly where either input is at its extreme or NaN, to 1: the rules' mean by their strength."""
    light, size = _memberships(illumination, ILLUMINATION_BOUNDS), _memberships(resolution, RESOLUTION_BOUNDS)
    strengths = [light[rule.illumination].sum(axis=0) * size[rule.resolution].sum(axis=0) for rule in _RULES]
    return np.tensordot([QUALITIES[rule.quality] for rule in _RULES], strengths, axes=1)


def _memberships(value: ArrayLike, bounds: tuple[float, float, float]) -> np.ndarray:
    """How far values belong to each of four terms, which sum to 1: (4, ...)."""
    value = np.nan_to_num(np.asarray(value, float))
    faded = [np.clip((value - bound) / (2 * _OVERLAP) + 0.5, 0, 1) for bound in bounds[1:]]
    return np.diff([0 * value, *faded[::-1], value >= bounds[0], np.ones_like(value)], axis=0)[::-1]
