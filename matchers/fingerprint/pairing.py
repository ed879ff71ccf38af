"""Propose pairs of minutiae by their cylinders, and let the pairs vote for those that fit beside them."""

from typing import Annotated

import numpy as np
from numpy import float32, int32, uint32, uint64, uintp

from multibio.matchers.fingerprint.codes import BITS, CODE_WORDS, distance
from multibio.matchers.fingerprint.cylinders import similarity
from multibio.matchers.fingerprint.prints import LANES, MOST_MINUTIAE, Print, frozen
from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.maths.records import Record
from multibio.matchers.templates import Templates

CANDIDATES = 32
SLACK = float32(7.7)  # pixels by which two pairs may disagree
STRETCH = float32(0.18)  # and the share of their distance, for the skin's give
TWIST = float32(0.32)  # radians by which their rotations may differ
MISFIT = float32(3)  # the sum of those errors, squared, at which two pairs no longer fit at all
ROUNDS = 3  # of voting
VOTERS = 10  # the consensus is that of so many best pairs

# A pair's key is one integer: its similarity, then the reference's minutia, then the probe's. So one maximum finds
# all three. A comparison starts from the best key of each minutia of the probe, and then of the reference.
INDEX_BITS = 7
LEVEL_BITS = 14
KEYS = 2 * MOST_MINUTIAE
_INDEX = 2**INDEX_BITS - 1
_LEVELS = float32(2**LEVEL_BITS)
_CHANCE = BITS // 2  # bits in which unrelated codes differ; that is a similarity of 0
_LEVELS_A_BIT = (2**LEVEL_BITS - 1) // _CHANCE
_TURNS = float32(3)  # cosines compare the turns of two minutiae and of the line between them

ByCandidate = Annotated[np.ndarray, float32, CANDIDATES]


class Candidates(Record):
    """Pairs of minutiae.

    Attributes:
        first, second: Their indices in the first print and in the second.
        x, y, u, v: Their places there.
        cos, sin: Of the turn from one minutia's direction to the other's.
        alike: The similarity of their cylinders; 0 in a slot that holds no pair.
        fit: (pairs, pairs): from 0 to 1, how well one placement of the finger explains both.
        support: Each pair's similarity, weighed by the ``votes`` of the others.
        untried: That of the pairs that may still seed an alignment.
        keys: Theirs, and a slot to spare.
    """

    first: Annotated[np.ndarray, uint32, CANDIDATES]
    second: Annotated[np.ndarray, uint32, CANDIDATES]
    x: ByCandidate
    y: ByCandidate
    u: ByCandidate
    v: ByCandidate
    cos: ByCandidate
    sin: ByCandidate
    alike: ByCandidate
    fit: Annotated[np.ndarray, float32, (CANDIDATES, CANDIDATES)]
    votes: ByCandidate
    support: ByCandidate
    untried: ByCandidate
    keys: Annotated[np.ndarray, int32, CANDIDATES + LANES]


class _Columns(Record):
    """A probe's codes, transposed, and the best key of each so far."""

    words: Annotated[np.ndarray, uint64, (CODE_WORDS, MOST_MINUTIAE)]
    keys: Annotated[np.ndarray, int32, MOST_MINUTIAE]


def best_partners(probes: Templates, references: Templates, pairs: np.ndarray) -> np.ndarray:
    """By their codes, the keys of ``pairs``, which are rows of a probe's and a reference's position."""
    keys = np.zeros((len(pairs), KEYS), int32)
    _best_partners(*_sides("codes", probes, references), *frozen(pairs), _Columns.blank(), keys)
    return keys


def refine(keys: np.ndarray, probes: Templates, references: Templates, pairs: np.ndarray) -> None:
    """Average each key's similarity with that of the two cylinders, which makes fewer errors than either."""
    _refine(*_sides("cylinders", probes, references), *frozen(pairs), keys)


def _sides(
    name: str, probes: Templates, references: Templates
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    return frozen(probes.data[name], probes.offsets[name], references.data[name], references.offsets[name])


@kernel
def _best_partners(
    own: np.ndarray,
    own_starts: np.ndarray,
    other: np.ndarray,
    other_starts: np.ndarray,
    pairs: np.ndarray,
    columns: _Columns,
    keys: np.ndarray,
) -> None:
    loaded, count, width = -1, 0, 0
    for pair in range(len(pairs)):
        probe, reference = pairs[pair, 0], pairs[pair, 1]
        if probe != loaded:
            start = own_starts[probe]
            loaded, count = probe, min(own_starts[probe + 1] - start, MOST_MINUTIAE)
            width = (count + LANES - 1) & -LANES
            for column in range(width):  # the padding repeats the first, and loses the tie
                for word in range(CODE_WORDS):
                    columns.words[word, column] = own[start + column * (column < count), word]
        start = other_starts[reference]
        rows = min(other_starts[reference + 1] - start, MOST_MINUTIAE)
        for row in range(rows):
            best = int32(0)
            for column in range(width):
                level = (_CHANCE - distance(other, uintp(start + row), columns.words, column)) * _LEVELS_A_BIT
                key = int32((level << INDEX_BITS | row) << INDEX_BITS | (column if column < count else 0))
                columns.keys[column] = max(columns.keys[column], key)
                best = max(best, key)
            keys[pair, MOST_MINUTIAE + row] = best
        for column in range(width):
            keys[pair, column], columns.keys[column] = columns.keys[column] * (column < count), 0
        for k in range(MOST_MINUTIAE, MOST_MINUTIAE + rows):
            keys[pair, k] *= keys[pair, uintp(keys[pair, k] & _INDEX)] != keys[pair, k]  # a mutual best, once


@kernel
def _refine(
    own: np.ndarray,
    own_starts: np.ndarray,
    other: np.ndarray,
    other_starts: np.ndarray,
    pairs: np.ndarray,
    keys: np.ndarray,
) -> None:
    for pair in range(len(pairs)):
        own_start, other_start = own_starts[pairs[pair, 0]], other_starts[pairs[pair, 1]]
        for k in range(KEYS):
            key = keys[pair, k]
            if key:
                i, j = own_start + (key & _INDEX), other_start + (key >> INDEX_BITS & _INDEX)
                level = int32(similarity(own, uintp(i), other, uintp(j)) * _LEVELS) + (key >> 2 * INDEX_BITS)
                keys[pair, k] = level // 2 << 2 * INDEX_BITS | key & (1 << 2 * INDEX_BITS) - 1


@inner
def propose(keys: np.ndarray, swap: bool, candidates: Candidates) -> None:
    """Take the best pairs of a comparison's keys. The first print is the probe, or with ``swap`` the other."""
    crowded = int32(0)  # by bisection, the highest level that more keys reach than there are slots
    for bit in range(LEVEL_BITS):
        trial, above = int32(crowded | 1 << 2 * INDEX_BITS + LEVEL_BITS - 1 - bit), int32(0)
        for k in range(KEYS):
            above = int32(above + (keys[k] >= trial))
        crowded = trial if above > CANDIDATES else crowded
    least, count = crowded + (1 << 2 * INDEX_BITS), 0
    for k in range(KEYS):
        candidates.keys[uintp(count)] = keys[k]
        count += keys[k] >= least
    for k in range(CANDIDATES):
        key = candidates.keys[k] * (k < count)
        own, other = key & _INDEX, key >> INDEX_BITS & _INDEX
        candidates.first[k], candidates.second[k] = (other, own) if swap else (own, other)
        candidates.alike[k] = candidates.support[k] = float32(int32(key >> 2 * INDEX_BITS)) / _LEVELS


@inner
def measure_fit(first: Print, second: Print, zoom: float32, candidates: Candidates) -> None:
    x, y, u, v = candidates.x, candidates.y, candidates.u, candidates.v
    cos, sin = candidates.cos, candidates.sin
    for k in range(CANDIDATES):
        i, j = candidates.first[k], candidates.second[k]
        x[k], y[k], u[k], v[k] = first.x[i], first.y[i], second.x[j], second.y[j]
        own_cos, own_sin, other_cos, other_sin = first.cos[i], first.sin[i], second.cos[j], second.sin[j]
        cos[k], sin[k] = own_cos * other_cos + own_sin * other_sin, own_cos * other_sin - own_sin * other_cos
    for i in range(CANDIDATES):
        for j in range(CANDIDATES):
            dx, dy, du, dv = zoom * (x[j] - x[i]), zoom * (y[j] - y[i]), u[j] - u[i], v[j] - v[i]
            # The squared lengths of the line between the minutiae.
            here, there = dx * dx + dy * dy, du * du + dv * dv
            both = np.sqrt(here * there)
            stretched = (here + there - both - both) / (SLACK * SLACK + STRETCH * STRETCH * both)
            # The line must turn as each of the minutiae does.
            agreed = (dx * du + dy * dv) * (cos[i] + cos[j]) + (dx * dv - dy * du) * (sin[i] + sin[j])
            agreed = agreed / both + cos[i] * cos[j] + sin[i] * sin[j]
            closeness = float32(1) - (stretched + (_TURNS - agreed) / (TWIST * TWIST)) / MISFIT
            candidates.fit[i, j] = closeness * closeness if (closeness > 0) & (both > 0) else float32(0)


@inner
def vote(candidates: Candidates) -> float32:
    """Find each pair's support. From 0 to about 1.5, the consensus is how strong that of the best pairs is."""
    support = candidates.support
    for _ in range(ROUNDS):
        for i in range(CANDIDATES):
            total = float32(0)
            for j in range(CANDIDATES):
                total += candidates.fit[i, j] * support[j]
            candidates.votes[i] = total
        for i in range(CANDIDATES):
            candidates.untried[i] = support[i] = candidates.alike[i] * np.sqrt(candidates.votes[i])
    total = float32(0)
    for i in range(CANDIDATES):
        rank = int32(0)
        for j in range(CANDIDATES):
            rank = int32(rank + (support[j] > support[i]))
        total += support[i] * float32(rank < VOTERS)
    return np.sqrt(total / float32(VOTERS))
