"""Propose pairs of minutiae by their cylinders, and let the pairs vote for those that fit beside them."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uintp

from multibio.matchers.fingerprint.cylinders import similarity
from multibio.matchers.fingerprint.prints import COS, MOST_MINUTIAE, SIN, X, Y
from multibio.matchers.maths.compiled import inner

CANDIDATES = 32
SLACK = 7.7  # pixels by which two pairs may disagree
STRETCH = 0.18  # and the share of their distance, for the skin's give
TWIST = 0.32  # radians by which their rotations may differ
MISFIT = 3.0  # the sum of those errors, squared, at which two pairs no longer fit at all
ROUNDS = 3  # of voting
VOTERS = 10  # the consensus is that of so many best pairs
LANES = 8  # a probe's cylinders are padded to a multiple of this, so that loops over them are whole vectors

# A pair's key is one integer: its similarity, then its row and its column. One maximum then finds all three.
INDEX_BITS = 7
LEVEL_BITS = 14
_INDEX = 2**INDEX_BITS - 1
_KEYS = 2 * MOST_MINUTIAE
_TURNS = 3  # cosines compare the turns of two minutiae and of the line between them


class Candidates(NamedTuple):
    """Pairs of minutiae, by their index in the first print and in the second.

    Attributes:
        fit: (pairs, pairs): from 0 to 1, how well one placement of the finger explains both.
        support: Each pair's similarity, weighed by the votes of the others; 0 in a slot that holds no pair.
    """

    first: np.ndarray
    second: np.ndarray
    fit: np.ndarray
    support: np.ndarray


def transpose(cylinders: np.ndarray) -> np.ndarray:
    """A probe's cylinders as ``best_partners`` takes them."""
    columns = np.zeros((cylinders.shape[1], len(cylinders) + -len(cylinders) % LANES), cylinders.dtype)
    columns[:, : len(cylinders)] = cylinders.T
    return columns


@inner
def best_partners(columns: np.ndarray, cylinders: np.ndarray) -> np.ndarray:
    """The key of the most alike pair for each of the transposed ``columns``, and for each of ``cylinders``."""
    keys = np.zeros(_KEYS, int32)
    for row in range(len(cylinders)):
        best = int32(0)
        for column in range(columns.shape[1]):
            level = int32(similarity(cylinders, row, columns, column) * float32(2**LEVEL_BITS))
            key = int32((level << INDEX_BITS | row) << INDEX_BITS | column)
            keys[column] = max(keys[column], key)
            best = max(best, key)
        keys[MOST_MINUTIAE + row] = best
    for row in range(MOST_MINUTIAE, MOST_MINUTIAE + len(cylinders)):
        keys[row] *= keys[uintp(keys[row] & _INDEX)] != keys[row]  # a mutual best is listed once
    return keys


@inner
def propose(first: np.ndarray, second: np.ndarray, keys: np.ndarray, swap: bool, zoom: float32) -> Candidates:
    """The best of these pairs, with their support. ``first`` is the keys' columns, or with ``swap`` rows."""
    least, best, count = _cut(keys), np.zeros(CANDIDATES + 1, int32), 0
    for k in range(_KEYS):
        best[uintp(count)] = keys[k] * (keys[k] >= least)
        count += keys[k] >= least
    own, other = np.empty(CANDIDATES, np.int64), np.empty(CANDIDATES, np.int64)
    alike = np.empty(CANDIDATES, float32)
    for k in range(CANDIDATES):
        column, row = best[k] & _INDEX, best[k] >> INDEX_BITS & _INDEX
        own[k], other[k] = (row, column) if swap else (column, row)
        alike[k] = float32(best[k] >> 2 * INDEX_BITS) / float32(2**LEVEL_BITS)
    fit = _fit(first, own, second, other, zoom)
    return Candidates(own, other, fit, _relax(alike, fit))


@inner
def consensus(candidates: Candidates) -> float:
    """From 0 to about 1.5: how strongly the best pairs support each other."""
    support, total = candidates.support, float32(0)
    for i in range(CANDIDATES):
        rank = int32(0)
        for j in range(CANDIDATES):
            rank = int32(rank + (support[j] > support[i]))
        total += support[i] * float32(rank < VOTERS)
    return np.sqrt(total / VOTERS)


@inner
def rotation(first: np.ndarray, i: int, second: np.ndarray, j: int) -> tuple[float, float]:
    """The cosine and the sine of the turn from one minutia's direction to another's."""
    return (
        first[i, COS] * second[j, COS] + first[i, SIN] * second[j, SIN],
        first[i, COS] * second[j, SIN] - first[i, SIN] * second[j, COS],
    )


@inner
def _cut(keys: np.ndarray) -> int32:
    """The least key of a whole level that lets at most ``CANDIDATES`` through, by bisection."""
    crowded = int32(0)
    for bit in range(2 * INDEX_BITS + LEVEL_BITS - 1, 2 * INDEX_BITS - 1, -1):
        trial, above = int32(crowded | 1 << bit), int32(0)
        for k in range(len(keys)):
            above = int32(above + (keys[k] >= trial))
        crowded = trial if above > CANDIDATES else crowded
    return int32(crowded + (1 << 2 * INDEX_BITS))


@inner
def _fit(
    first: np.ndarray, own: np.ndarray, second: np.ndarray, other: np.ndarray, zoom: float32
) -> np.ndarray:
    pairs = np.empty((6, CANDIDATES), float32)
    x, y, u, v, cos, sin = pairs[0], pairs[1], pairs[2], pairs[3], pairs[4], pairs[5]
    for i in range(CANDIDATES):
        one, partner = own[i], other[i]
        x[i], y[i], u[i], v[i] = (
            zoom * first[one, X],
            zoom * first[one, Y],
            second[partner, X],
            second[partner, Y],
        )
        cos[i], sin[i] = rotation(first, one, second, partner)
    fit = np.empty((CANDIDATES, CANDIDATES), float32)
    for i in range(CANDIDATES):
        own_x, own_y, own_u, own_v, own_cos, own_sin = x[i], y[i], u[i], v[i], cos[i], sin[i]
        for j in range(CANDIDATES):
            dx, dy, du, dv = x[j] - own_x, y[j] - own_y, u[j] - own_u, v[j] - own_v
            # The squared lengths of the line between the minutiae.
            here, there = dx * dx + dy * dy, du * du + dv * dv
            both = np.sqrt(here * there)
            stretched = (here + there - both - both) / (float32(SLACK**2) + float32(STRETCH**2) * both)
            # The line must turn as each of the minutiae does.
            agreed = (dx * du + dy * dv) * (own_cos + cos[j]) + (dx * dv - dy * du) * (own_sin + sin[j])
            agreed = agreed / both + own_cos * cos[j] + own_sin * sin[j]
            misfit = stretched + (float32(_TURNS) - agreed) / float32(TWIST**2)
            closeness = float32(1) - misfit / float32(MISFIT)
            fit[i, j] = closeness * closeness if (closeness > 0) & (both > 0) else float32(0)
    return fit


@inner
def _relax(alike: np.ndarray, fit: np.ndarray) -> np.ndarray:
    support, votes = alike.copy(), np.empty(CANDIDATES, float32)
    for _ in range(ROUNDS):
        for i in range(CANDIDATES):
            total = float32(0)
            for j in range(len(support)):
                total += fit[i, j] * support[j]
            votes[i] = total
        for i in range(CANDIDATES):
            support[i] = alike[i] * np.sqrt(votes[i])
    return support
