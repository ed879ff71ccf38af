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
class Decided:
    """The errors of searches as they were decided. None is a rate that has no probes.

    Attributes:
        fnir: The share of enrolled people's probes that were not given their name.
        misnamed: The share of those probes that were given another's.
        fpir: The share of strangers' probes that were given a name.
    """

    fnir: Estimate | None
    misnamed: Estimate | None
    fpir: Estimate | None


@dataclass(frozen=True)
class Identification:
    """One system's figures. A tie with a stranger, or a mate without a score, is a miss.

    Attributes:
        mated: How many probes had their person among the references.
        unmated: How many searches had not: each mated probe with its mate left out, and the other probes.
        candidates: The most people that a probe was compared with.
        rank1: The share of mated probes whose person came first.
        cmc: The share whose person came within each rank, from 1.
        decided: The errors of the decisions that were made, where the source has them.
    """

    mated: int
    unmated: int
    candidates: int
    rank1: Estimate
    cmc: list[float]
    open_set: list[OpenSetPoint]
    decided: Decided | None = None


class CandidateLists(NamedTuple):
    """Searches that were run elsewhere, and gave only their best candidates.

    Attributes:
        length: Of the longest list.
        searched: How many people were searched. They have the lowest numbers.
        person, named: (probes,) whose each probe is, and whom it matched, or -1.
    """

    length: int
    searched: int
    person: np.ndarray
    named: np.ndarray

    def decided(self) -> Decided:
        def share(wrong: np.ndarray, among: np.ndarray) -> Estimate | None:
            return Estimate.of_failures(wrong[among], self.person[among]) if among.any() else None

        mated, named, missed = self.person < self.searched, self.named >= 0, self.named != self.person
        return Decided(share(missed, mated), share(missed & named, mated), share(named, ~mated))


@dataclass(frozen=True, eq=False)
class Searches:
    """Each probe's search, in arrays of (probes,).

    Attributes:
        mated: Whether its person is among the references.
        mate, stranger: The best score of its person and of anyone else; -inf without a score.
        rank: Of its person, from 1; inf without a score.
        candidates: How many people it was compared with.
    """

    person: np.ndarray
    mated: np.ndarray
    mate: np.ndarray
    stranger: np.ndarray
    rank: np.ndarray
    candidates: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, comparisons: Comparisons) -> "Searches":
        probes, genuine = comparisons.probe.max() + 1, comparisons.genuine
        mate, stranger = np.full((2, probes), -np.inf)
        np.fmax.at(mate, comparisons.probe[genuine], scores[genuine])
        np.fmax.at(stranger, comparisons.probe[~genuine], scores[~genuine])
        person = np.zeros(probes, int)
        person[comparisons.probe] = comparisons.probe_person

        def people_among(rows: np.ndarray) -> np.ndarray:
            """How many people each probe has in these rows; one person may have several references."""
            met = np.sort(
                comparisons.reference_person[rows].astype(np.int64) * probes + comparisons.probe[rows]
            )
            return np.bincount(met[np.diff(met, prepend=-1) > 0] % probes, minlength=probes)

        ahead = people_among(~genuine & (scores >= mate[comparisons.probe]))
        mated, rank = people_among(genuine) > 0, np.where(mate > -np.inf, 1 + ahead, np.inf)
        return cls(person, mated, mate, stranger, rank, mated + people_among(~genuine))

    def rank1(self, among: np.ndarray) -> Estimate | None:
        """The share of these probes whose person came first; None if none of them is mated."""
        own = among & self.mated
        return Estimate.of_failures(self.rank[own] > 1, self.person[own]).complement() if own.any() else None


def identification(
    scores: np.ndarray,
    comparisons: Comparisons,
    fpirs: Sequence[float] = FPIRS,
    lists: CandidateLists | None = None,
) -> tuple[Identification, Rates | None] | None:
    """The figures, and the open-set trade-off with FPIR as its FMR and FNIR as its FNMR, if there is one.

    None unless the comparisons are searches: they are ``lists``, or else most mated probes meet strangers, and
    no pair comes twice.
    """
    if not lists and not _could_be_searches(comparisons):
        return None
    searches = Searches.of(scores, comparisons)
    person, mated, rank = searches.person, searches.mated, searches.rank
    unmated = searches.stranger > -np.inf
    if lists and lists.length == 1:
        unmated &= ~mated  # where the mate came first, the best stranger is not known
    if not lists and (not unmated.any() or np.mean(searches.candidates[mated] > 1) <= 0.5):
        return None
    if not (rank1 := searches.rank1(mated)):
        return None
    people = np.concatenate([person[mated], person[unmated]])
    best = np.concatenate([np.where(rank == 1, searches.mate, -np.inf)[mated], searches.stranger[unmated]])
    trials = Comparisons(np.arange(len(people)) < mated.sum(), people, people, people, people)
    errors = Tradeoff.of(best, trials) if unmated.any() else None
    most = int(searches.candidates.max())
    ranks = min(lists.length if lists else most, _MOST_RANKS)
    points = map(errors.at_fmr, fpirs) if errors else ()
    figures = Identification(
        mated=int(mated.sum()),
        unmated=int(unmated.sum()),
        candidates=lists.searched if lists else most,
        rank1=rank1,
        cmc=[float(np.mean(rank[mated] <= within)) for within in range(1, ranks + 1)],
        open_set=[OpenSetPoint(p.target, p.too_few, p.threshold, p.fmr, p.fnmr) for p in points],
        decided=lists.decided() if lists else None,
    )
    return figures, errors.rates if errors else None


def _could_be_searches(comparisons: Comparisons) -> bool:
    """Whether a probe has several comparisons, and no pair comes twice."""
    probes = comparisons.probe.max() + 1
    if probes == len(comparisons):
        return False
    codes = comparisons.reference.astype(np.int64) * probes + comparisons.probe
    codes.sort()
    return not (codes[1:] == codes[:-1]).any()
