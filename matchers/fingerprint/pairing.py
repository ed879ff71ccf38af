"""Propose pairs of minutiae by their cylinders, and let the pairs vote for those that fit beside them."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from multibio.matchers.compiled import inner, kernel
from multibio.matchers.fingerprint.cylinders import similarity
from multibio.matchers.fingerprint.prints import DIRECTION, Print, X, Y

CANDIDATES = 32
SLACK = 5.5  # pixels by which two pairs may disagree
STRETCH = 0.06  # and the share of their distance, for the skin's give
TWIST = 0.25  # radians by which their rotations may differ
ROUNDS = 3
VOTERS = 10  # the consensus is that of so many best pairs
LANES = 16  # a probe's cylinders are padded to a multiple of this, so that loops over them are whole vectors

# A pair's key is one integer: its similarity, then its row and its column. One maximum then finds all three.
INDICES = 128
LEVELS = 2**16


class Candidates(NamedTuple):
    """Pairs of minutiae, by their index in the first print and in the second.

    Attributes:
        fit: (pairs, pairs): from 0 to 1, how well one placement of the finger explains both.
        support: Each pair's similarity, weighed by the votes of the others.
    """

    first: np.ndarray
    second: np.ndarray
    fit: np.ndarray
    support: np.ndarray


def transpose(cylinders: np.ndarray) -> np.ndarray:
    """A probe's cylinders as ``propose`` takes them."""
    return np.ascontiguousarray(np.pad(cylinders, ((0, -len(cylinders) % LANES), (0, 0))).T)


@kernel
def best_partners(columns: np.ndarray, cylinders: np.ndarray) -> np.ndarray:
    """The key of the most alike pair for each of the transposed ``columns``, then for each of ``cylinders``."""
    count = columns.shape[1]
    keys = np.zeros(count + len(cylinders), int32)
    for row in range(len(cylinders)):
        best = int32(0)
        for column in range(count):
            level = int32(similarity(cylinders, row, columns, column) * float32(LEVELS))
            key = int32((level * INDICES + row) * INDICES + column)
            keys[column] = max(keys[column], key)
            best = max(best, key)
        keys[count + row] = best
    for row in range(len(cylinders)):
        if keys[keys[count + row] % INDICES] == keys[count + row]:
            keys[count + row] = 0  # each is the other's best, and the pair is listed once
    return keys


@kernel
def propose(first: Print, second: Print, keys: np.ndarray) -> Candidates:
    """The best of these pairs, with their support. The keys' columns are minutiae of the first print."""
    own, other = np.zeros(CANDIDATES, np.int64), np.zeros(CANDIDATES, np.int64)
    alike = np.zeros(CANDIDATES, float32)
    for key in keys:
        rank = _count_above(keys, key)
        if rank < CANDIDATES and key >= INDICES**2:
            own[rank], other[rank] = key % INDICES, key // INDICES % INDICES
            alike[rank] = key // INDICES**2 / LEVELS
    fit = _fit(first.minutiae, own, second.minutiae, other)
    return Candidates(own, other, fit, _relax(alike, fit))


@inner
def consensus(candidates: Candidates) -> float:
    """From 0 to about 1.5: how strongly the best pairs support each other."""
    total = 0.0
    for support in candidates.support:
        if _count_above(candidates.support, support) < VOTERS:
            total += support
    return np.sqrt(total / VOTERS)


@inner
def _count_above(values: np.ndarray, value: float) -> int32:
    """A rank without sorting, and so without branches."""
    count = int32(0)
    for index in range(len(values)):
        count = int32(count + (values[index] > value))
    return count


@inner
def _fit(first: np.ndarray, own: np.ndarray, second: np.ndarray, other: np.ndarray) -> np.ndarray:
    count = len(own)
    x, y, u, v, cos, sin = (
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, float32),
        np.empty(count, float32),
    )
    for i in range(count):
        x[i], y[i], u[i], v[i] = first[own[i], X], first[own[i], Y], second[other[i], X], second[other[i], Y]
        turn = second[other[i], DIRECTION] - first[own[i], DIRECTION]
        cos[i], sin[i] = np.cos(turn), np.sin(turn)
    fit = np.empty((count, count), float32)
    for i in range(count):
        for j in range(count):
            dx, dy, du, dv = x[j] - x[i], y[j] - y[i], u[j] - u[i], v[j] - v[i]
            near, far = np.sqrt(dx * dx + dy * dy), np.sqrt(du * du + dv * dv)
            stretched = (near - far) / (float32(SLACK) + float32(STRETCH / 2) * (near + far))
            # The line between the two minutiae must turn as each of them does.
            line_cos, line_sin = (dx * du + dy * dv) / (near * far), (dx * dv - dy * du) / (near * far)
            agreed = (
                line_cos * (cos[i] + cos[j])
                + line_sin * (sin[i] + sin[j])
                + cos[i] * cos[j]
                + sin[i] * sin[j]
            )
            error = stretched * stretched + (float32(3) - agreed) * float32(1 / TWIST**2)
            closeness = float32(1) - error * float32(1 / 3)
            fit[i, j] = closeness * closeness if closeness > 0 and near * far > 0 else float32(0)
    return fit


@inner
def _relax(alike: np.ndarray, fit: np.ndarray) -> np.ndarray:
    support, updated = alike.copy(), alike.copy()
    for _ in range(ROUNDS):
        for i in range(len(alike)):
            votes = float32(0)
            for j in range(len(alike)):
                votes += fit[i, j] * support[j]
            updated[i] = alike[i] * np.sqrt(votes)
        support, updated = updated, support
    return support
