"""Score pairs of prints, in three stages of rising cost.

Each stage weighs what has been measured so far into log-odds that the finger is the same. A comparison that
is hopeless after one stage keeps that stage's score, and so does one of a record, which has no ridges. An
alignment that rests on marks of the sensor or the form counts for nothing.
"""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.alignment import (
    Alignment,
    Moved,
    Options,
    favour,
    fit_motion,
    lay,
    list_options,
    pair_likeliest,
    strike_off,
    strongest_untried,
)
from multibio.matchers.fingerprint.codes import with_codes
from multibio.matchers.fingerprint.marks import only_marks_agree
from multibio.matchers.fingerprint.overlap import (
    CHOICE,
    CLEARNESS,
    CONSENSUS,
    CONSTANT,
    IN_LINE,
    MEASURES,
    Measures,
    Overlap,
    look_up,
    measure_minutiae,
    measure_ridges,
    place_grid,
    place_minutiae,
    steadiness,
)
from multibio.matchers.fingerprint.pairing import (
    Candidates,
    best_partners,
    measure_fit,
    propose,
    refine,
    vote,
)
from multibio.matchers.fingerprint.prints import (
    GUESSED,
    MOST_MINUTIAE,
    PERIOD,
    SKETCH,
    Print,
    Prints,
    frozen,
    unpack,
    view,
)
from multibio.matchers.fingerprint.skin import Points, Skin, pin, settle, warp
from multibio.matchers.maths.compiled import inner, kernel, part
from multibio.matchers.maths.records import Record
from multibio.matchers.templates import Templates

VOTES, MINUTIAE, RIDGES = range(3)  # the stages
GATES = (-7.0, -6.0)  # the log-odds under which the first two end a comparison
SEEDS = 5  # alignments that are tried at most
RELUCTANCE = 1.0  # log-odds by which the first gate rises for each further one
LEAST_SUPPORT = 0.06  # of a candidate that seeds any but the first
CERTAIN = 8.0  # log-odds at which no further one is tried
STRANGER = float32(-6)  # the log-odds of an alignment that only pairs marks which both pictures share
SAME_SCALE = 1.15  # ridge spacings further apart than this ratio show that a guessed resolution was wrong


class Comparisons(NamedTuple):
    """A row for each pair of prints.

    Attributes:
        measures: Those of ``overlap``, as far as the comparison got.
        partners: For each of the probe's minutiae, the one that it was paired with, or -1.
    """

    scores: np.ndarray
    measures: np.ndarray
    partners: np.ndarray


class _Work(Record):
    """All that one comparison needs. ``trial`` has the measures of ``alignment``, and ``measures`` of ``best``."""

    probe: Print
    reference: Print
    candidates: Candidates
    moved: Moved
    options: Options
    skin: Skin
    alignment: Alignment
    points: Points
    returned: Points
    overlap: Overlap
    trial: Measures
    best: Alignment
    measures: Measures
    zoom: float32
    gates: Annotated[np.ndarray, float32, RIDGES]
    weights: Annotated[np.ndarray, float32, (RIDGES + 1, MEASURES)]


def compare_prints(
    probes: Templates,
    references: Templates,
    pairs: np.ndarray,
    gates: tuple[float, float] = GATES,
    weights: np.ndarray | None = None,
) -> Comparisons:
    """Compare ``pairs``, which are rows of a probe's and a reference's position, best in the probes' order."""
    keys = best_partners(with_codes(probes), with_codes(references), pairs)
    refine(keys, probes, references, pairs)
    return compare_from(keys, view(probes), view(references), pairs, gates, weights)


def compare_from(
    keys: np.ndarray,
    probes: Prints,
    references: Prints,
    pairs: np.ndarray,
    gates: tuple[float, float] = GATES,
    weights: np.ndarray | None = None,
) -> Comparisons:
    """The same, from the ``keys`` of each pair's most alike minutiae."""
    count, work = len(pairs), _Work.blank()
    work.gates[:], work.weights[:] = gates, shipped_weights() if weights is None else weights
    out = Comparisons(
        np.empty(count), np.zeros((count, MEASURES), float32), np.full((count, MOST_MINUTIAE), -1, np.int8)
    )
    _compare(keys, probes, references, *frozen(pairs), work, *out)
    return out


@cache
def shipped_weights() -> np.ndarray:
    """A row for each stage and a column for each measure, from ``scripts/fitting/fingerprint_weights.py``."""
    return np.array(json.loads(Path(__file__).with_name("weights.json").read_text()))


@kernel
def _compare(
    keys: np.ndarray,
    probes: Prints,
    references: Prints,
    pairs: np.ndarray,
    work: _Work,
    scores: np.ndarray,
    measures: np.ndarray,
    partners: np.ndarray,
) -> None:
    probe, reference, best = work.probe, work.reference, work.best
    for pair in range(len(pairs)):
        if pair == 0 or pairs[pair, 0] != pairs[pair - 1, 0]:
            unpack(probes, pairs[pair, 0], probe)
        unpack(references, pairs[pair, 1], reference)
        swap = _goes_first(reference, probe)
        first, second = (reference, probe) if swap else (probe, reference)
        work.zoom, best.count = _zoom(first, second), 0
        propose(keys[pair], swap, work.candidates)
        scores[pair] = _weigh_candidates(first, second, work)
        if scores[pair] > work.gates[VOTES] and work.trial[CONSENSUS] > 0:
            scores[pair] = _try_seeds(first, second, scores[pair] - work.gates[VOTES], work)
        for k in range(MEASURES):
            measures[pair, k] = work.measures[k]
        for k in range(best.count):
            own, partner = (best.second[k], best.first[k]) if swap else (best.first[k], best.second[k])
            partners[pair, own] = partner


@part
def _weigh_candidates(first: Print, second: Print, work: _Work) -> float32:
    """The first stage. A print's clearness is the quality of the minutia a quarter of the way down."""
    trial, own, other = work.trial, first.quality[first.count // 4], second.quality[second.count // 4]
    measure_fit(first, second, work.zoom, work.candidates)
    trial[CONSTANT], trial[CHOICE] = 1, np.log(float32(first.count * second.count))
    trial[CLEARNESS], trial[CONSENSUS] = own if own < other else other, vote(work.candidates)
    for k in range(MEASURES):
        work.measures[k] = trial[k] = trial[k] if k <= CONSENSUS else float32(0)
    return _weigh(work.weights[VOTES], trial)


@part
def _try_seeds(first: Print, second: Print, hope: float, work: _Work) -> float32:
    """The best alignment's score. It is kept as ``work.best``, with its ``work.measures``.

    ``hope`` is by how much the candidates passed their gate.
    """
    candidates, alignment, best = work.candidates, work.alignment, float32(-np.inf)
    for attempt in range(SEEDS):
        seed = strongest_untried(candidates)
        if (
            (best > CERTAIN)
            | (hope < RELUCTANCE * attempt)
            | ((attempt > 0) & (candidates.untried[seed] < LEAST_SUPPORT))
        ):
            break
        _align(first, second, seed, work)
        score = _weigh_alignment(first, second, work)
        if score > best:
            best, work.best = score, alignment
            for k in range(MEASURES):
                work.measures[k] = work.trial[k]
        strike_off(candidates, seed, alignment)
    return best


@part
def _align(first: Print, second: Print, seed: int, work: _Work) -> None:
    """Pin the likeliest pair that is left, again and again."""
    skin, options = work.skin, work.options
    fit_motion(work.candidates, seed, work.zoom, skin.motion)
    list_options(first, second, skin.motion, work.moved, options)
    lay(first, second, work.moved, options, skin)
    favour(work.candidates, seed, options, skin.width)
    while True:
        chosen = pair_likeliest(skin, options, work.alignment)
        if chosen < 0:
            break
        pin(skin, chosen)
    settle(skin)


@part
def _weigh_alignment(first: Print, second: Print, work: _Work) -> float32:
    """The second stage, and the third if that gives hope."""
    skin, points, overlap, trial = work.skin, work.points, work.overlap, work.trial
    place_minutiae(first, second, skin.motion, points, work.returned)
    warp(skin, points)
    look_up(second, points)
    look_up(first, work.returned)
    measure_minutiae(first, second, work.alignment, points, work.returned, trial)
    score = _weigh(work.weights[MINUTIAE], trial)
    if score > work.gates[MINUTIAE] and first.frame[PERIOD] * second.frame[PERIOD] > 0:
        place_grid(first, skin.motion, overlap, points)
        warp(skin, points)
        look_up(second, points)
        measure_ridges(skin.motion, points, overlap, trial)
        trial[IN_LINE] = steadiness(overlap, points.count)
        score = _weigh(work.weights[RIDGES], trial)
        if score > STRANGER and only_marks_agree(first, second, work.alignment, overlap):
            score = STRANGER
    return score


@inner
def _goes_first(one: Print, other: Print) -> bool:
    """The smaller print is laid over the larger, so a pair scores the same either way round.

    A sketch always is, as its map is too coarse to be read between its nodes.
    """
    return one.flags & SKETCH > 0 or (
        one.x[0] < other.x[0] if one.size == other.size else one.size < other.size
    )


@inner
def _zoom(first: Print, second: Print) -> float32:
    """How much larger the second print is drawn than the first."""
    ratio = second.frame[PERIOD] / first.frame[PERIOD]
    belied = ((ratio > 0) & (ratio < 1 / SAME_SCALE)) | ((ratio > SAME_SCALE) & (ratio < np.inf))
    return ratio if belied & ((first.flags | second.flags) & GUESSED > 0) else float32(1)


@inner
def _weigh(weights: np.ndarray, measures: np.ndarray) -> float32:
    total = float32(0)
    for k in range(MEASURES):
        total += weights[k] * measures[k]
    return total
