"""Count the votes for every print of an index, without looking at most of their minutiae.

Each minutia is posted in the list of the centre that is nearest to its code. A probe's minutia reads only the
lists of its own nearest centres, and every close code there is a hit. A print's hits then vote for each other,
if one placement of the finger explains both.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32, int8, int16, uint8, uint32, uint64, uintp

from multibio.matchers.fingerprint.codes import CODE_WORDS, Codebook, distance, shipped_codebook
from multibio.matchers.fingerprint.prints import COS, LANES, MOST_MINUTIAE, QUALITY, SIN, X, Y, frozen
from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.maths.records import Record

VISITS = 20  # lists that each of a probe's minutiae reads, of 256
CLOSE = 90  # bits; a code that differs in fewer is a hit, as about 1 in 300 of a stranger's are
WORTHLESS = (
    96  # bits; a hit weighs as many as it is closer than this, times the quality of the probe's minutia
)
MOST_HITS = 63  # on one print; a stranger has about 5
SLACK = float32(11)  # pixels by which two hits may disagree
STRETCH = float32(0.25)  # and the share of their distance, for the skin's give and the error in a direction
TWIST = float32(0.2)  # 1 less the cosine of the angle by which their rotations may differ

UNIT = 127  # a cosine or a sine of 1, in a signed byte
POSTING = np.dtype(
    [
        ("owner", uint32),
        ("x", int16),
        ("y", int16),
        ("cos", int8),
        ("sin", int8),
        ("quality", uint8),
        ("forks", bool),
    ]
)
_HIT = np.dtype([("x", int16), ("y", int16), ("cos", int8), ("sin", int8), ("own", uint8), ("merit", uint8)])
_STRETCH_OF_LIST = 256  # postings that are read before their hits are handed out
_BYTE = 8  # bits


class Postings(NamedTuple):
    """The minutiae of many prints, list after list. List ``i`` is from ``starts[i]`` to ``starts[i + 1]``."""

    starts: np.ndarray
    codes: np.ndarray
    minutiae: np.ndarray


ByHit = Annotated[np.ndarray, float32, MOST_HITS + 1]


class _Work(Record):
    """The probe's codes, transposed; the hits in a stretch of a list; and one print's, as in ``Candidates``."""

    columns: Annotated[np.ndarray, uint64, (CODE_WORDS, MOST_MINUTIAE)]
    found: Annotated[np.ndarray, np.int64, _STRETCH_OF_LIST]
    x: ByHit
    y: ByHit
    u: ByHit
    v: ByHit
    cos: ByHit
    sin: ByHit
    weight: ByHit


def home_lists(codes: np.ndarray, book: Codebook | None = None) -> np.ndarray:
    """The list of each code. To save time, only the centres around its nearest hub are tried."""
    book = book or shipped_codebook()
    hub = _nearest_in(codes, book.hubs[None], np.zeros(len(codes), uint8))
    return book.spokes[hub, _nearest_in(codes, book.centres[book.spokes], hub)]


def visits_of(codes: np.ndarray) -> np.ndarray:
    """The lists that one probe reads, in their order, each with the minutia that reads it: (visits, 2)."""
    apart = np.bitwise_count(codes[:, None] ^ shipped_codebook().centres).sum(axis=2, dtype=np.int64)
    lists = np.argsort(apart, axis=1, kind="stable")[:, :VISITS].ravel()
    order = np.argsort(lists, kind="stable")
    return np.column_stack([lists[order], order // VISITS])


def count_votes(
    minutiae: np.ndarray, codes: np.ndarray, visits: np.ndarray, postings: Postings, prints: int
) -> np.ndarray:
    """For each of so many prints, how strongly its hits agree. The first three arguments are one probe's."""
    work = _Work.blank()
    work.columns[:, : len(codes)] = codes.T
    hits, counts = np.empty((prints, MOST_HITS + 1), _HIT), np.zeros(prints, uint8)
    votes = np.empty(prints, float32)
    _count_votes(*frozen(minutiae, visits, *postings), work, hits, counts, votes)
    return votes


def _nearest_in(codes: np.ndarray, tables: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each code, the place of the nearest in its own ``table`` of (tables, at most 256 codes, words)."""
    places = np.empty(len(codes), uint8)
    _nearest(*frozen(codes, tables.swapaxes(1, 2), table), places)
    return places


@kernel
def _nearest(codes: np.ndarray, tables: np.ndarray, table: np.ndarray, places: np.ndarray) -> None:
    for row in range(len(codes)):
        columns, least = tables[table[row]], np.int32(2**30)
        for column in range(columns.shape[1]):
            least = min(least, np.int32(distance(codes, uintp(row), columns, column) << _BYTE | column))
        places[row] = uint8(least)


@kernel
def _count_votes(
    probe: np.ndarray,
    visits: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    minutiae: np.ndarray,
    work: _Work,
    hits: np.ndarray,
    counts: np.ndarray,
    votes: np.ndarray,
) -> None:
    for visit in range(len(visits)):
        own, end = visits[visit, 1], starts[visits[visit, 0] + 1]
        for start in range(starts[visits[visit, 0]], end, _STRETCH_OF_LIST):
            count = 0
            for row in range(start, min(start + _STRETCH_OF_LIST, end)):
                apart = distance(codes, uintp(row), work.columns, uintp(own))
                work.found[uintp(count)] = row << _BYTE | uint8(WORTHLESS - apart)
                count += int(apart < CLOSE)
            for k in range(count):
                other = minutiae[uintp(work.found[k] >> _BYTE)]
                slot = counts[other.owner]
                hit, counts[other.owner] = hits[other.owner, slot], slot + (slot < MOST_HITS)
                hit.x, hit.y, hit.cos, hit.sin = other.x, other.y, other.cos, other.sin
                hit.own, hit.merit = own, uint8(work.found[k])
    for owner in range(len(counts)):
        for k in range(counts[owner]):
            hit = hits[owner, k]
            work.x[k], work.y[k], work.u[k], work.v[k] = probe[hit.own, X], probe[hit.own, Y], hit.x, hit.y
            own_cos, own_sin = probe[hit.own, COS] / float32(UNIT), probe[hit.own, SIN] / float32(UNIT)
            work.cos[k] = own_cos * float32(hit.cos) + own_sin * float32(hit.sin)
            work.sin[k] = own_cos * float32(hit.sin) - own_sin * float32(hit.cos)
            work.weight[k] = float32(hit.merit) * probe[hit.own, QUALITY]
        votes[owner] = _agreement(work, counts[owner])


@inner
def _agreement(hits: _Work, count: int) -> float32:
    """The sum over all two hits of their weights, times how well one placement explains both."""
    x, y, u, v, cos, sin, total = hits.x, hits.y, hits.u, hits.v, hits.cos, hits.sin, float32(0)
    for i in range(count):
        for j in range((i + LANES - 1) & -LANES):
            dx, dy, du, dv = x[j] - x[i], y[j] - y[i], u[j] - u[i], v[j] - v[i]
            turn_cos, turn_sin = (cos[i] + cos[j]) / float32(2), (sin[i] + sin[j]) / float32(2)
            miss_x, miss_y = turn_cos * dx - turn_sin * dy - du, turn_sin * dx + turn_cos * dy - dv
            here, there = dx * dx + dy * dy, du * du + dv * dv
            missed = (miss_x * miss_x + miss_y * miss_y) / (SLACK * SLACK + STRETCH * STRETCH * here)
            fit = float32(1) - missed - (float32(1) - cos[i] * cos[j] - sin[i] * sin[j]) / TWIST
            counts = (j < i) & (fit > 0) & (here * there > 0)
            total += hits.weight[i] * hits.weight[j] * fit if counts else float32(0)
    return total
