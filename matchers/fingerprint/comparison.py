"""Score a probe against many prints, in three stages of rising cost.

Each stage weighs what has been measured so far into log-odds that the finger is the same. A comparison that
is hopeless after one stage keeps that stage's score, and so does one of a record, which has no ridges. An
alignment that rests on marks of the sensor or the form counts for nothing.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.alignment import Alignment, align
from multibio.matchers.fingerprint.marks import only_marks_agree
from multibio.matchers.fingerprint.overlap import (
    CHOICE,
    CLEARNESS,
    CONSENSUS,
    CONSTANT,
    MEASURES,
    measure_minutiae,
    measure_ridges,
)
from multibio.matchers.fingerprint.pairing import Candidates, best_partners, consensus, propose, transpose
from multibio.matchers.fingerprint.prints import (
    GUESSED,
    MOST_MINUTIAE,
    PERIOD,
    QUALITY,
    Print,
    Prints,
    X,
    flags_of,
    print_at,
)
from multibio.matchers.maths.compiled import inner, kernel

CANDIDATES, MINUTIAE, RIDGES = range(3)  # the stages
GATES = (-7.0, -6.0)  # the log-odds under which the first two end a comparison
SEEDS = 5  # alignments that are tried at most
LEAST_SUPPORT = 0.06  # of a candidate that seeds any but the first
CERTAIN = 8.0  # log-odds at which no further one is tried
STRANGER = -6.0  # the log-odds of an alignment that only pairs marks which both pictures share
SAME_SCALE = 1.15  # ridge spacings further apart than this ratio show that a guessed resolution was wrong

_BYTE = 8  # bits
_WHOLE = 2**30  # turns a support into an integer without a tie


class Comparisons(NamedTuple):
    """A row for each print that the probe met.

    Attributes:
        measures: Those of ``overlap``, as far as the comparison got.
        partners: For each of the probe's minutiae, the one that it was paired with, or -1.
    """

    scores: np.ndarray
    measures: np.ndarray
    partners: np.ndarray


def compare_prints(
    probe: Print,
    prints: Prints,
    chosen: np.ndarray,
    gates: tuple[float, float] = GATES,
    most: int = MOST_MINUTIAE,
    weights: np.ndarray | None = None,
) -> Comparisons:
    """Compare a probe with the prints at the ``chosen`` positions. Only the best ``most`` minutiae propose."""
    count = len(chosen)
    out = Comparisons(
        np.empty(count), np.zeros((count, MEASURES)), np.full((count, MOST_MINUTIAE), -1, np.int8)
    )
    weights = shipped_weights() if weights is None else weights
    _compare(probe, transpose(probe.cylinders[:most]), prints, chosen, weights, gates, most, out)
    return out


@cache
def shipped_weights() -> np.ndarray:
    """A row for each stage and a column for each measure, from ``scripts/fitting/fingerprint_weights.py``."""
    return np.array(json.loads(Path(__file__).with_name("weights.json").read_text()))


@kernel
def _compare(
    probe: Print,
    columns: np.ndarray,
    prints: Prints,
    chosen: np.ndarray,
    weights: np.ndarray,
    gates: tuple[float, float],
    most: int,
    out: Comparisons,
) -> None:
    for slot in range(len(chosen)):
        other, measures = print_at(prints, chosen[slot]), out.measures[slot]
        swap = _goes_first(other, probe)
        first, second = (other, probe) if swap else (probe, other)
        keys = best_partners(columns, other.cylinders[:most])
        candidates = propose(first.minutiae, second.minutiae, keys, swap, _zoom(first, second))
        measures[CONSTANT], measures[CONSENSUS] = 1, consensus(candidates)
        measures[CHOICE] = np.log(float32(min(len(first.minutiae), most) * min(len(second.minutiae), most)))
        measures[CLEARNESS] = min(_clearness(first), _clearness(second))
        out.scores[slot] = _weigh(weights[CANDIDATES], measures)
        if out.scores[slot] > gates[CANDIDATES] and measures[CONSENSUS] > 0:
            out.scores[slot], pins, partners = _try_seeds(first, second, candidates, weights, gates, measures)
            for pin in range(len(pins)):
                own, partner = (partners[pin], pins[pin]) if swap else (pins[pin], partners[pin])
                out.partners[slot, own] = partner


@inner
def _try_seeds(
    first: Print,
    second: Print,
    candidates: Candidates,
    weights: np.ndarray,
    gates: tuple[float, float],
    measures: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The best alignment's score and paired minutiae. Its measures are added to ``measures``."""
    untried, trial = candidates.support.copy(), measures.copy()
    best, pins, partners = -np.inf, candidates.first[:0], candidates.second[:0]
    seed = _strongest(untried)
    for _ in range(SEEDS):
        alignment = align(first.minutiae, second.minutiae, candidates, seed, _zoom(first, second))
        measure_minutiae(first, second, alignment, trial)
        score = _weigh(weights[MINUTIAE], trial)
        if score > gates[MINUTIAE] and first.frame[PERIOD] > 0 and second.frame[PERIOD] > 0:
            discord = measure_ridges(first, second, alignment, trial)
            score = _weigh(weights[RIDGES], trial)
            if score > STRANGER and only_marks_agree(first, second, alignment, discord):
                score = STRANGER
        if score > best:
            best, pins, partners = score, alignment.first, alignment.second
            for k in range(MEASURES):
                measures[k] = trial[k]
        untried[seed] = 0
        _strike_off(untried, candidates, alignment)
        seed = _strongest(untried)
        if best > CERTAIN or untried[seed] < LEAST_SUPPORT:
            break
    return best, pins, partners


@inner
def _goes_first(one: Print, other: Print) -> bool:
    """The smaller print is laid over the larger, so a pair scores the same either way round."""
    if len(one.nodes) == len(other.nodes):
        return one.minutiae[0, X] < other.minutiae[0, X]
    return len(one.nodes) < len(other.nodes)


@inner
def _clearness(one: Print) -> float32:
    """The quality of the minutia that is a quarter of the way from the best to the worst."""
    return one.minutiae[len(one.minutiae) // 4, QUALITY]


@inner
def _zoom(first: Print, second: Print) -> float32:
    """How much larger the second print is drawn than the first."""
    ratio = second.frame[PERIOD] / first.frame[PERIOD]
    guessed = (flags_of(first) | flags_of(second)) & GUESSED > 0
    return ratio if guessed and SAME_SCALE < max(ratio, 1 / ratio) < np.inf else float32(1)


@inner
def _weigh(weights: np.ndarray, measures: np.ndarray) -> float:
    total = 0.0
    for k in range(MEASURES):
        total += weights[k] * measures[k]
    return total


@inner
def _strongest(support: np.ndarray) -> int:
    """``argmax`` without a branch: the index rides in the low byte."""
    best = 0
    for k in range(len(support)):
        best = max(best, int(support[k] * float32(_WHOLE)) << _BYTE | k)
    return best % 2**_BYTE


@inner
def _strike_off(untried: np.ndarray, candidates: Candidates, alignment: Alignment) -> None:
    """A candidate that was pinned would only grow the same alignment again."""
    for pin in range(len(alignment.first)):
        i, j = alignment.first[pin], alignment.second[pin]
        for k in range(len(untried)):
            untried[k] *= float32((candidates.first[k] != i) | (candidates.second[k] != j))
