"""Error rates of groups of people, at thresholds that all groups share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.figures import Estimate, Point, Tradeoff, failures_rejected
from multibio.fusion.metrics.searches import Searches

Groups = Mapping[tuple[str, str], Sequence[int]]
"""The numbers of the people who have each value of each attribute."""


@dataclass(frozen=True)
class GroupPoint:
    """A group's errors at the threshold that gives everyone together the false match rate ``target``."""

    target: float
    threshold: float
    fmr: Estimate | None
    fnmr: Estimate | None


@dataclass(frozen=True)
class GroupRates:
    """The figures of the comparisons in which both sides are of one group. None is a figure without any.

    Attributes:
        genuine, impostor: How many comparisons there are.
        failed: The share of the genuine ones that have no score. They count as rejected.
        eer: At a threshold of the group's own.
        rank1: Of the group's probes, searched among everyone.
    """

    attribute: str
    value: str
    people: int
    genuine: int
    impostor: int
    failed: Estimate | None
    eer: Estimate | None
    at_fmr: list[GroupPoint]
    rank1: Estimate | None


def group_rates(
    scores: np.ndarray,
    comparisons: Comparisons,
    groups: Groups,
    points: Sequence[Point],
    searches: Searches | None,
) -> list[GroupRates]:
    """Each group's figures at the thresholds of ``points``. With no points, only its searches are measured."""
    found = []
    for (attribute, value), people in groups.items():
        rows = np.isin(comparisons.probe_person, people) & np.isin(comparisons.reference_person, people)
        rows &= bool(points)
        failed, eer, at_fmr = _errors(scores[rows], comparisons[rows], points)
        mates = int(np.count_nonzero(comparisons.genuine[rows]))
        rank1 = searches.rank1(np.isin(searches.person, people)) if searches else None
        counts = len(people), mates, int(rows.sum()) - mates
        found.append(GroupRates(attribute, value, *counts, failed, eer, at_fmr, rank1))
    return found


def _errors(
    scores: np.ndarray, comparisons: Comparisons, points: Sequence[Point]
) -> tuple[Estimate | None, Estimate | None, list[GroupPoint]]:
    genuine, scored = comparisons.genuine, ~np.isnan(scores)
    strangers = comparisons[scored & ~genuine]

    def of_mates(wrong: np.ndarray) -> Estimate | None:
        return Estimate.of_failures(wrong, comparisons.probe_person[genuine]) if genuine.any() else None

    of_strangers = partial(Estimate.of_pairs, first=strangers.probe_person, second=strangers.reference_person)
    at_fmr = [
        GroupPoint(
            point.target,
            point.threshold,
            of_strangers(scores[scored & ~genuine] >= point.threshold) if len(strangers) else None,
            of_mates(~(scores[genuine] >= point.threshold)),
        )
        for point in points
        if point.threshold is not None
    ]
    both = genuine.any() and len(strangers)
    eer = Tradeoff.of(failures_rejected(scores, genuine), comparisons).eer() if both else None
    return of_mates(~scored[genuine]), eer, at_fmr
