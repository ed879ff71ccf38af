"""A large vector search: each probe's best references, from a few percent of the arithmetic.

Sketches of 2 bits a number estimate every cosine. Only a reference whose estimate comes within a few errors of the
probe's best so far is multiplied out, in 8 bits. So the work follows the data, and the risk of a miss does not.
"""

import threading
from weakref import WeakKeyDictionary

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from multibio.matchers.maths import sketches
from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.maths.lookups import TILE, mark_tile

# Standard errors by which an estimate may fall short. The last of those kept is then missed once in 700 searches,
# and a reference that leads it by a cosine of 0.1, in 128 dimensions, once in a billion.
MARGIN = 3.0

_PROBE_SCALE = 2**14  # fits 16 bits, and keeps sums within 32 for up to a million dimensions
_TOGETHER = 4  # probes that share each reading of a tile; more would not fit the registers
_TILES = 32  # after which the bars are raised
_REPAYING_PROBES = 64  # to multiply out so many takes as long as to make the sketch

_sketching = threading.Lock()
_sketches: WeakKeyDictionary[object, tuple[np.ndarray, np.float32] | None] = WeakKeyDictionary()


class Shortlist:
    """The references with the highest scores so far: each one's cosine with a probe, times their pair's factor.

    Args:
        probes: Unit vectors, (probes, dimensions).
        factors: Each probe's, for the cohort's ``pair_factor``.
        relief: The same.
        keep: How many references for each probe.

    Attributes:
        rows: Their positions among all that were scanned, (probes, keep); -1 while there are too few.
    """

    def __init__(self, probes: np.ndarray, factors: np.ndarray, relief: float, keep: int) -> None:
        self._vectors, self._scanned = probes, 0
        self._probes = (
            np.rint(probes * _PROBE_SCALE).astype(np.int16),
            factors.astype(np.float32),
            np.float32(relief),
        )
        self._best, self.rows = (
            np.full((len(probes), keep), -np.inf, np.float32),
            np.full((len(probes), keep), -1),
        )
        self._tables: tuple[np.ndarray, ...] = ()

    def scan(
        self,
        owner: object,
        codes: np.ndarray,
        steps: np.ndarray,
        factors: np.ndarray,
        allowed: np.ndarray | None = None,
    ) -> None:
        """Add the references ``codes * steps[:, None]``, or those of them that a mask allows.

        Their sketch is kept for as long as ``owner`` lives, which must always stand for the same references.
        """
        references = codes, steps if allowed is None else np.where(allowed, steps, np.float32("nan")), factors
        kept = self._best, self.rows, self._scanned
        if sketched := self._sketch_of(owner, codes, steps, factors):
            self._tables = self._tables or tuple(sketches.tables(self._vectors))
            _scan_sketch(self._probes, references, kept, self._tables, *sketched)
        else:
            _scan_all(self._probes, references, kept)
        self._scanned += len(codes)

    def _sketch_of(
        self, owner: object, codes: np.ndarray, steps: np.ndarray, factors: np.ndarray
    ) -> tuple[np.ndarray, np.float32] | None:
        """The sketch and the highest factor, unless this may be the only search and is too small to repay it."""
        with _sketching:
            worthwhile = owner in _sketches or len(self._vectors) >= _REPAYING_PROBES
            if (
                not _sketches.setdefault(owner, None)
                and worthwhile
                and codes.shape[1] <= sketches.MOST_DIMENSIONS
            ):
                _sketches[owner] = sketches.sketch(codes, steps), factors.max()
            return _sketches[owner]


Probes = tuple[np.ndarray, np.ndarray, np.float32]
"""Their vectors in 16 bits, their factors and the relief."""

References = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Their codes, steps and factors. A step of NaN keeps a reference out."""

Kept = tuple[np.ndarray, np.ndarray, int]
"""Each probe's best scores, rising; their positions; and the position of the first of the references."""


@kernel
def _scan_all(probes: Probes, references: References, kept: Kept) -> None:
    count = len(references[0])
    for first in range(0, count, _TILES * TILE):
        rows = np.arange(first, min(first + _TILES * TILE, count))
        for probe in range(len(probes[0])):
            _multiply_out(probes, probe, references, rows, kept)


@kernel
def _scan_sketch(
    probes: Probes,
    references: References,
    kept: Kept,
    tables: tuple[np.ndarray, ...],
    sketch: np.ndarray,
    highest_factor: np.float32,
) -> None:
    entries, zero, scale, error = tables
    count, best = len(entries), kept[0]
    marks, bars = np.empty((_TILES, _TOGETHER), np.uint64), np.empty(_TOGETHER, np.int16)
    rows = np.empty(_TILES * TILE, np.int64)
    for first in range(0, len(sketch), _TILES):
        tiles, start = min(_TILES, len(sketch) - first), 0
        while start < count:
            together = _TOGETHER if start + _TOGETHER <= count else 1
            for probe in range(start, start + together):
                # The least cosine with which any reference could enter. Under 0, a low factor would raise it.
                least = best[probe, 0] / _pair_factor(probes[1][probe], highest_factor, probes[2])
                bar = zero[probe] + least * scale[probe] - MARGIN * error[probe]
                bars[probe - start] = min(max(bar, -1), 2**15 - 1) if best[probe, 0] > 0 else -1
            for tile in range(tiles):
                if together == _TOGETHER:
                    mark_tile(sketch[first + tile], entries[start:], bars, marks[tile], _TOGETHER)  # type: ignore[call-arg]
                else:
                    mark_tile(sketch[first + tile], entries[start:], bars, marks[tile], 1)  # type: ignore[call-arg]
            for probe in range(start, start + together):
                marked = _list_marked(marks[:tiles, probe - start], first * TILE, len(references[0]), rows)
                _multiply_out(probes, probe, references, rows[:marked], kept)
            start += together


@inner
def _list_marked(marks: np.ndarray, first: int, end: int, rows: np.ndarray) -> int:
    """Write the rows of the bits that are set, which count from ``first``, and say how many are before ``end``."""
    count = 0
    for tile in range(len(marks)):
        bits = marks[tile]
        # Most tiles have one or none. To write the first blindly saves a branch that cannot be predicted.
        rows[count] = first + tile * TILE + _lowest_bit(bits)
        count += bits != 0
        while bits := bits & (bits - np.uint64(1)):
            rows[count] = first + tile * TILE + _lowest_bit(bits)
            count += 1
    while count and rows[count - 1] >= end:
        count -= 1
    return count


@inner
def _lowest_bit(bits: np.uint64) -> np.int64:
    return np.int64(trailing_zeros(bits))  # type: ignore[call-arg]


@inner
def _multiply_out(probes: Probes, probe: int, references: References, rows: np.ndarray, kept: Kept) -> None:
    """Score some references in 8 bits, and admit those that beat the probe's worst."""
    (vectors, own, relief), (codes, steps, theirs), (best, positions, offset) = probes, references, kept
    for place in range(len(rows)):
        row, total = np.uint64(rows[place]), np.int32(0)
        for column in range(codes.shape[1]):
            total = np.int32(total + np.int32(codes[row, column]) * np.int32(vectors[probe, column]))
        cosine = np.float32(total) * steps[row] * np.float32(1 / _PROBE_SCALE)
        score = cosine * _pair_factor(own[probe], theirs[row], relief)
        if score > best[probe, 0]:
            _admit(best, positions, probe, score, offset + rows[place])


@inner
def _pair_factor(first: np.float32, second: np.float32, relief: np.float32) -> np.float32:
    """The cohort's ``pair_factor`` for one pair."""
    milder = max(first, second)
    return min(milder * milder, relief * first * second)


@inner
def _admit(best: np.ndarray, positions: np.ndarray, probe: int, score: float, position: int) -> None:
    """Insert into a probe's best, which are kept rising."""
    place = 0
    while place + 1 < best.shape[1] and best[probe, place + 1] < score:
        best[probe, place], positions[probe, place] = best[probe, place + 1], positions[probe, place + 1]
        place += 1
    best[probe, place], positions[probe, place] = score, position
