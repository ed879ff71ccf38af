"""The figures of ISO/IEC 19795 for identification: each probe's comparisons are one search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.figures import Estimate, Tradeoff
from multibio.fusion.rates import Rates

FPIRS = (0.1, 0.01)

_MOST_RANKS = 100


@dataclass(frozen=True)
class OpenSetPoint:
    """As ``Point``. A mate counts as found only at rank 1, and at or over the threshold."""

    target: float
    too_few: bool
    threshold: float | None
    fpir: Estimate | None
    fnir: Estimate | None


@dataclass(frozen=True)
class Identification:
    """One system's figures. A tie with a stranger, or a mate without a score, is a miss.

    Attributes:
        mated: How many probes had their person among the references.
        unmated: How many searches had not: each mated probe with its mate left out, and the other probes.
        candidates: The most people that a probe was compared with.
        rank1: The share of mated probes whose person came first.
        cmc: The share whose person came within each rank, from 1.
    """

    mated: int
    unmated: int
    candidates: int
    rank1: Estimate
    cmc: list[float]
    open_set: list[OpenSetPoint]


class _Searches(NamedTuple):
    """For each probe: its person, its best mate and best stranger (-inf without a score), and its rank."""

    person: np.ndarray
    mated: np.ndarray
    mate: np.ndarray
    stranger: np.ndarray
    rank: np.ndarray
    candidates: np.ndarray


def identification(
    scores: np.ndarray, comparisons: Comparisons, fpirs: Sequence[float] = FPIRS
) -> tuple[Identification, Rates] | None:
    """The figures, and the open-set trade-off with FPIR as its FMR and FNIR as its FNMR.

    None unless the comparisons are searches: most mated probes meet strangers, and no pair comes twice.
    """
    if (searches := _search(scores, comparisons)) is None:
        return None
    person, mated, mate, stranger, rank, candidates = searches
    unmated = stranger > -np.inf
    if not unmated.any() or np.mean(candidates[mated] > 1) <= 0.5:
        return None
    people = np.concatenate([person[mated], person[unmated]])
    errors = Tradeoff.of(
        np.concatenate([np.where(rank == 1, mate, -np.inf)[mated], stranger[unmated]]),
        Comparisons(np.arange(len(people)) < mated.sum(), people, people, people, people),
    )
    most = int(candidates.max())
    figures = Identification(
        mated=int(mated.sum()),
        unmated=int(unmated.sum()),
        candidates=most,
        rank1=_complement(Estimate.of_failures(rank[mated] > 1, person[mated])),
        cmc=[float(np.mean(rank[mated] <= within)) for within in range(1, min(most, _MOST_RANKS) + 1)],
        open_set=[
            OpenSetPoint(p.target, p.too_few, p.threshold, p.fmr, p.fnmr) for p in map(errors.at_fmr, fpirs)
        ],
    )
    return figures, errors.rates


def _search(scores: np.ndarray, comparisons: Comparisons) -> _Searches | None:
    probes = comparisons.probe.max() + 1
    if probes == len(comparisons) or _any_twice(
        comparisons.reference.astype(np.int64) * probes + comparisons.probe
    ):
        return None
    genuine = comparisons.genuine
    mate, stranger = np.full((2, probes), -np.inf)
    np.fmax.at(mate, comparisons.probe[genuine], scores[genuine])
    np.fmax.at(stranger, comparisons.probe[~genuine], scores[~genuine])
    person = np.zeros(probes, int)
    person[comparisons.probe] = comparisons.probe_person

    def people_among(rows: np.ndarray) -> np.ndarray:
        """How many people each probe has in these rows; one person may have several references."""
        met = np.sort(comparisons.reference_person[rows].astype(np.int64) * probes + comparisons.probe[rows])
        return np.bincount(met[np.diff(met, prepend=-1) > 0] % probes, minlength=probes)

    rank = np.where(mate > -np.inf, 1 + people_among(~genuine & (scores >= mate[comparisons.probe])), np.inf)
    mated = people_among(genuine) > 0
    return _Searches(person, mated, mate, stranger, rank, mated + people_among(~genuine))


def _any_twice(codes: np.ndarray) -> bool:
    codes.sort()
    return bool((codes[1:] == codes[:-1]).any())


def _complement(missed: Estimate) -> Estimate:
    low, high = (None if bound is None else 1 - bound for bound in (missed.high, missed.low))
    return Estimate(1 - missed.value, low, high, missed.errors, missed.trials)
