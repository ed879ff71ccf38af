"""Describe the surroundings of each minutia in bits, after the cylinder codes of Cappelli and others (2010).

A disc around the minutia, turned with it, holds 64 spots. Each word of a cylinder answers one question about
every spot, so two cylinders are compared by counting bits.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy import float32, int32, uint64

from multibio.matchers.compiled import inner, kernel
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.ridge_map import ANGLE, ANGLE_UNIT, CLARITY, FREQUENCY, RidgeMap

RADIUS = 62.0  # pixels
SPOTS = 64
REACH = 15.0  # pixels from a spot within which a minutia marks it
SPREAD = 0.75  # radians from a sector's middle within which a minutia marks it
DENSER = 0.05  # how far the ridges' frequency must be from the print's mean to count as high or low

# The first word for each question. Is the spot on the print? Is there a minutia that points into this sector?
# Do the ridges run within this quarter turn? Are they denser than this level?
INSIDE, SECTOR, FLOW, DENSITY, WORDS = 0, 1, 7, 11, 13
SECTORS, FLOWS, DENSITIES = FLOW - SECTOR, DENSITY - FLOW, WORDS - DENSITY

# A sunflower's spiral covers a disc evenly.
_SPIRAL = np.sqrt((np.arange(SPOTS) + 1.5) / (SPOTS + 1)) * np.exp(
    1j * np.pi * (3 - 5**0.5) * np.arange(SPOTS)
)


def describe(minutiae: Minutiae, ridges: RidgeMap) -> np.ndarray:
    """A cylinder for each minutia, (minutiae, words)."""
    centres = (minutiae.x + 1j * minutiae.y).astype(np.complex128)
    spots = centres[:, None] + RADIUS * _SPIRAL * np.exp(1j * minutiae.angle[:, None])
    nodes = _nodes_at(spots, ridges)
    inside = nodes[..., CLARITY] > 0
    turn = (nodes[..., ANGLE] * float32(ANGLE_UNIT) - minutiae.angle[:, None].astype(float32)) / np.pi
    mean = np.average(ridges.nodes[..., FREQUENCY], weights=ridges.nodes[..., CLARITY])

    bits = np.zeros((len(centres), WORDS, SPOTS), bool)
    bits[:, INSIDE] = inside
    _mark_neighbours(centres, minutiae.angle.astype(np.float64), spots, REACH, bits)
    for level in range(FLOWS):
        bits[:, FLOW + level] = np.sin(2 * np.pi * turn + np.pi * (level + 0.5) / FLOWS) > 0
    bits[:, DENSITY] = nodes[..., FREQUENCY] > mean * (1 - DENSER)
    bits[:, DENSITY + 1] = nodes[..., FREQUENCY] > mean * (1 + DENSER)
    return np.packbits(bits & inside[:, None], axis=2).view(uint64)[..., 0]


def _nodes_at(spots: np.ndarray, ridges: RidgeMap) -> np.ndarray:
    rows, columns, _ = ridges.nodes.shape
    row = np.rint((spots.imag - ridges.top) / ridges.step).astype(np.intp)
    column = np.rint((spots.real - ridges.left) / ridges.step).astype(np.intp)
    on_map = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return ridges.nodes.reshape(-1, 4).take(row * columns + column, axis=0, mode="clip") * on_map[..., None]


@kernel
def _mark_neighbours(
    centres: np.ndarray, angles: np.ndarray, spots: np.ndarray, reach: float, bits: np.ndarray
) -> None:
    for own in range(len(centres)):
        for other in range(len(centres)):
            if other == own or abs(centres[other] - centres[own]) > RADIUS + reach:
                continue
            for sector in range(SECTORS):
                if np.cos(angles[other] - angles[own] - (sector + 0.5) * 2 * np.pi / SECTORS) > np.cos(
                    SPREAD
                ):
                    for spot in range(SPOTS):
                        gap = spots[own, spot] - centres[other]
                        bits[own, SECTOR + sector, spot] |= gap.real**2 + gap.imag**2 < reach**2


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inner
def similarity(rows: np.ndarray, row: int, columns: np.ndarray, column: int) -> float32:
    """How alike two cylinders are, up to about 1. The second array is transposed, for vector instructions."""
    inside = rows[row, INSIDE] & columns[INSIDE, column]
    shared = lone = crossed = uneven = uint64(0)
    for word in range(SECTOR, FLOW):
        shared += _popcount(rows[row, word] & columns[word, column])
        lone += _popcount((rows[row, word] ^ columns[word, column]) & inside)
    for word in range(FLOW, DENSITY):
        crossed += _popcount((rows[row, word] ^ columns[word, column]) & inside)
    for word in range(DENSITY, WORDS):
        uneven += _popcount((rows[row, word] ^ columns[word, column]) & inside)
    spots, both = float32(int32(_popcount(inside))), float32(2) * float32(int32(shared))
    # The constants in the divisors keep a few spots that agree by chance from scoring high.
    neighbours = both / (both + float32(int32(lone)) + float32(8))
    ridges = float32(0.68) * spots - float32(int32(crossed)) - float32(0.3) * float32(int32(uneven))
    return float32(0.6) * (neighbours + ridges / (spots + float32(12)))
