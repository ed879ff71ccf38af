"""Describe the surroundings of each minutia in bits, after the cylinder codes of Cappelli and others (2010).

A disc around the minutia, turned with it, holds 64 spots. Each word of a cylinder answers one question about
every spot, so two cylinders are compared by counting bits. Across the ridges the disc is measured in ridges,
so it shrinks with squeezed skin.
"""

import numpy as np
from numpy import float32, int32, uint64, uintp

from multibio.matchers.fingerprint.instructions import popcount
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.resolution import TYPICAL_PERIOD
from multibio.matchers.fingerprint.ridge_map import (
    ANGLE,
    ANGLE_UNIT,
    CLARITY,
    FREQUENCY,
    FREQUENCY_UNIT,
    RIGHT_ANGLE,
    RidgeMap,
)
from multibio.matchers.maths.compiled import inner, kernel

RADIUS = 62.0  # pixels
SPOTS = 64
REACH = 10.2  # pixels from a spot within which a minutia marks it
FAN = 0.12  # and the share of its distance from the centre
SPREAD = 0.75  # radians from a sector's middle within which a minutia marks it
DENSER = 0.05  # how far the ridges' frequency must be from the print's mean to count as high or low
LEGIBLE = 60  # of 255: the least clarity of a spot that counts
SQUEEZES = (0.6, 1.6)  # the least and the most by which the disc is narrowed across the ridges
FARTHEST = 1.3 * RADIUS + REACH  # pixels from the centre; a neighbour beyond marks next to no spot

# The similarity of two cylinders weighs their neighbours against their ridges.
BY_NEIGHBOURS, BY_RIDGES = 0.6, 0.36
SPOT_CREDIT = 0.68  # for each spot that both have, against 1 for each bit of flow in which they differ
DENSITY_COST = 0.3  # and this for each bit of density
FEW_MARKS, FEW_SPOTS = 8, 12  # added to the divisors, so that a few that agree by chance do not score high

# The first word for each question. Is the spot on the print? Is there a minutia that points into this sector?
# Do the ridges run within this quarter turn? Are they denser than this level?
INSIDE, SECTOR, FLOW, DENSITY, WORDS = 0, 1, 7, 11, 13
SECTORS, FLOWS = FLOW - SECTOR, DENSITY - FLOW

# A sunflower's spiral covers a disc evenly. Its first spot, on the minutia itself, is left out.
_RANKS = np.arange(1, SPOTS + 1) + 0.5
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_SPIRAL = RADIUS * np.sqrt(_RANKS / (SPOTS + 1)) * np.exp(1j * _GOLDEN_ANGLE * np.arange(SPOTS))
_TINY = 1e-3  # keeps a mean over no ridges finite


def describe(minutiae: Minutiae, ridges: RidgeMap) -> np.ndarray:
    """A cylinder for each minutia, (minutiae, words)."""
    centres, heading = minutiae.x + 1j * minutiae.y, np.exp(1j * minutiae.angle[:, None])
    usual = ridges.step / TYPICAL_PERIOD / FREQUENCY_UNIT
    around = _nodes_at(centres[:, None] + heading * _SPIRAL[::2], ridges)
    squeeze = np.clip(_mean_frequency(around) / usual, *SQUEEZES)[:, None]
    spots = centres[:, None] + heading * (_SPIRAL.real + 1j * _SPIRAL.imag / squeeze)
    nodes = _nodes_at(spots, ridges)

    bits = np.zeros((len(centres), WORDS, SPOTS), bool)
    bits[:, INSIDE] = nodes[..., CLARITY] > LEGIBLE
    turn = nodes[..., ANGLE] - np.rint(minutiae.angle[:, None] / ANGLE_UNIT).astype(np.int64).astype(np.uint8)
    for level in range(FLOWS):
        bits[:, FLOW + level] = turn + np.uint8(RIGHT_ANGLE * (level + 0.5) / FLOWS) < RIGHT_ANGLE
    mean = _mean_frequency(ridges.nodes.reshape(-1, 4))
    bits[:, DENSITY] = nodes[..., FREQUENCY] > mean * (1 - DENSER)
    bits[:, DENSITY + 1] = nodes[..., FREQUENCY] > mean * (1 + DENSER)
    words = np.packbits(bits, axis=2, bitorder="little").view("<u8")[..., 0]
    _mark_neighbours(centres, minutiae.angle.astype(float), spots, words)
    return words & words[:, [INSIDE]]


def _mean_frequency(nodes: np.ndarray) -> np.ndarray:
    weights = nodes[..., CLARITY] + _TINY
    return ((nodes[..., FREQUENCY] + _TINY) * weights).sum(axis=-1) / weights.sum(axis=-1)


def _nodes_at(spots: np.ndarray, ridges: RidgeMap) -> np.ndarray:
    """The nearest node to each spot, or an empty one off the map."""
    rows, columns, _ = ridges.nodes.shape
    framed = np.zeros((rows + 2, columns + 2, 4), np.uint8)
    framed[1:-1, 1:-1] = ridges.nodes
    first = 1 + 0.5  # past the frame, and rounded to the nearest
    row = np.clip((spots.imag - ridges.top) / ridges.step + first, 0, rows + 1).astype(np.intp)
    column = np.clip((spots.real - ridges.left) / ridges.step + first, 0, columns + 1).astype(np.intp)
    return framed.reshape(-1, 4).take(row * (columns + 2) + column, axis=0)


@kernel
def _mark_neighbours(centres: np.ndarray, angles: np.ndarray, spots: np.ndarray, words: np.ndarray) -> None:
    for own in range(len(centres)):
        for other in range(len(centres)):
            gap = centres[other] - centres[own]
            distance = np.sqrt(gap.real**2 + gap.imag**2)
            if other == own or distance > FARTHEST:
                continue
            marks = uint64(0)
            for spot in range(SPOTS):
                gap = spots[own, spot] - centres[other]
                marks |= uint64(gap.real**2 + gap.imag**2 < (REACH + FAN * distance) ** 2) << uint64(spot)
            for sector in range(SECTORS):
                turns = (angles[other] - angles[own]) / (2 * np.pi) - (sector + 0.5) / SECTORS
                if abs(turns - np.rint(turns)) < SPREAD / (2 * np.pi):
                    words[own, SECTOR + sector] |= marks


@inner
def similarity(own: np.ndarray, i: uintp, other: np.ndarray, j: uintp) -> float32:
    """How alike two cylinders are, up to about 1."""
    inside = own[i, INSIDE] & other[j, INSIDE]
    shared = lone = crossed = uneven = uint64(0)
    for word in range(SECTOR, FLOW):
        shared += popcount(own[i, word] & other[j, word])
        lone += popcount((own[i, word] ^ other[j, word]) & inside)
    for word in range(FLOW, DENSITY):
        crossed += popcount((own[i, word] ^ other[j, word]) & inside)
    for word in range(DENSITY, WORDS):
        uneven += popcount((own[i, word] ^ other[j, word]) & inside)
    spots, both = float32(int32(popcount(inside))), float32(2) * float32(int32(shared))
    neighbours = both / (both + float32(int32(lone)) + float32(FEW_MARKS))
    ridges = (
        float32(SPOT_CREDIT) * spots
        - float32(int32(crossed))
        - float32(DENSITY_COST) * float32(int32(uneven))
    )
    return float32(BY_NEIGHBOURS) * neighbours + float32(BY_RIDGES) * ridges / (spots + float32(FEW_SPOTS))
