"""Unit vectors in 2 bits a number, from which a cosine can be estimated with a known error.

Every vector is first turned by one random rotation. Its numbers are then nearly normal, whatever the embedding, so
one fixed quantiser serves, nothing is trained, and the error of an estimate is the same for every pair.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from multibio.matchers.maths.compiled import kernel
from multibio.matchers.maths.lookups import LARGEST_ENTRY, RUN, TILE

MOST_DIMENSIONS = 1024  # the rotation's cost grows as their square, and sums must fit 15 bits

# The four levels with the least squared error for a standard normal number (Max, 1960).
_LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32)
_OUTER = 0.9816  # the size from which a number takes an outer level
_KEPT = 0.8825  # the share of the variance that they keep

_IN_BYTE = 4  # numbers
_FEWEST_NUMBERS = 64  # shorter vectors are spread over this many, as errors are normal only in long sums
_ROWS_AT_ONCE = 16 * TILE  # so that they stay in the processor's cache


class Tables(NamedTuple):
    """What probes need to read sketches. A sum of entries is about ``zero + cosine * scale``.

    Attributes:
        entries: ``uint8``, (probes, pairs of numbers, 16): a probe's product with each pair of levels.
        zero: (probes,).
        scale: (probes,).
        error: The standard deviation of a sum, (probes,).
    """

    entries: np.ndarray
    zero: np.ndarray
    scale: np.ndarray
    error: np.ndarray


def sketch(codes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The unit vectors ``codes * steps[:, None]`` as (tiles, bytes, ``TILE``), each row down a tile's column."""
    rotation = _rotation(codes.shape[1])
    tiles = np.zeros((-(-len(codes) // TILE), rotation.shape[1] // _IN_BYTE, TILE), np.uint8)
    for first in range(0, len(codes), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        _pack(rotation.T @ codes[rows].astype(np.float32).T, steps[rows], tiles[first // TILE :])
    return tiles


def tables(probes: np.ndarray) -> Tables:
    """For unit probes, (probes, dimensions)."""
    rotation = _rotation(probes.shape[1])
    numbers = rotation.shape[1]
    pairs = (probes @ rotation).reshape(len(probes), -1, 2)
    lowest = _LEVELS[0] * np.abs(pairs).sum(axis=2, keepdims=True)
    step = np.maximum(-2 * lowest.min(axis=1, keepdims=True), 1e-6) / LARGEST_ENTRY
    products = pairs @ np.array([np.tile(_LEVELS, 4), np.repeat(_LEVELS, 4)])
    exact = (products - lowest) / step
    entries = np.rint(exact)
    # Rounding to whole entries adds a variance of 1/12 for each table.
    variance = numbers * _KEPT * (1 - _KEPT) / step.ravel() ** 2 + pairs.shape[1] / 12
    zero = exact.mean(axis=2).sum(axis=1)
    return Tables(entries.astype(np.uint8), zero, _KEPT * numbers / step.ravel(), np.sqrt(variance))


@cache
def _rotation(dimensions: int) -> np.ndarray:
    """(dimensions, numbers), scaled so that a unit vector's numbers have a variance of 1."""
    whole_runs = RUN * _IN_BYTE
    numbers = max(-(-dimensions // whole_runs) * whole_runs, _FEWEST_NUMBERS)
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((numbers, dimensions)))[0]
    return np.ascontiguousarray(axes.T * numbers**0.5, np.float32)


@kernel
def _pack(turned: np.ndarray, steps: np.ndarray, tiles: np.ndarray) -> None:
    """``turned`` is (numbers, rows). Each number's level goes into 2 bits, the first of a byte's the lowest."""
    for first in range(0, len(steps), TILE):
        own = steps[first : first + TILE]
        for number in range(len(turned)):
            values, line = turned[number, first : first + TILE], tiles[first // TILE, number // _IN_BYTE]
            shift = np.int32(2 * (number % _IN_BYTE))
            for row in range(len(own)):
                value = values[row] * own[row]
                level = (value > np.float32(-_OUTER)) + (value > np.float32(0)) + (value > np.float32(_OUTER))
                line[row] |= np.int32(level) << shift
