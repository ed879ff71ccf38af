"""One system's scores to its figures, curves and worst errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from multibio.fusion.columns import split_classes
from multibio.fusion.metrics.detection import Costs
from multibio.fusion.metrics.figures import verification
from multibio.fusion.metrics.folds import accuracy
from multibio.fusion.metrics.groups import Groups, group_rates
from multibio.fusion.metrics.searches import Searches, identification
from multibio.fusion.rates import Rates
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.figures import Curves, ScoredPair, System

_WORST = 5  # comparisons of each class
_BINS = 40


@dataclass(frozen=True)
class Wanted:
    """Where figures are given: at which false match rates, at which costs, and for which groups."""

    fmrs: Sequence[float]
    costs: Sequence[Costs]
    groups: Groups = field(default_factory=dict)


def measure(scored: Scored, experiment: Experiment, wanted: Wanted) -> System:
    """All figures of one system, over the comparisons that it tried."""
    scores, comparisons, folds = scored.scores, experiment.comparisons, experiment.folds
    rows: range | np.ndarray = range(len(scores))
    if not scored.tried.all():
        rows = np.flatnonzero(scored.tried)
        scores, comparisons, folds = scores[rows], comparisons[rows], None if folds is None else folds[rows]
    verified = errors = None
    if experiment.complete:
        verified, rates = verification(
            scores, comparisons, wanted.fmrs, scored.calibrated, wanted.costs, experiment.strict
        )
        errors = _curve(rates)
        mates, others = rates.genuine[len(rates.genuine) - verified.genuine :], rates.impostor
    else:
        mates, others = map(np.sort, split_classes(scores, comparisons.genuine))
    searched = identification(scores, comparisons, lists=experiment.lists) if folds is None else None
    identified, open_set = searched or (None, None)

    def worst(among: np.ndarray, sign: int) -> list[ScoredPair]:
        own = np.flatnonzero(among)
        ordered = own[np.argsort(sign * scores[own], kind="stable")[:_WORST]]
        return [
            ScoredPair(*experiment.names(rows[row], scored.traits), float(scores[row])) for row in ordered
        ]

    attacks = None
    if verified and scored.attacks is not None and len(scored.attacks):
        accepted = np.mean(scored.attacks >= verified.eer_threshold)
        attacks = {"count": len(scored.attacks), "accepted": float(accepted)}
    searches = Searches.of(scores, comparisons) if identified and wanted.groups else None
    return System(
        scored.name,
        scored.kind,
        scored.detail,
        scored.distance,
        verified,
        identified,
        accuracy=None if folds is None else accuracy(scores, comparisons.genuine, folds),
        groups=group_rates(scores, comparisons, wanted.groups, verified.at_fmr if verified else (), searches),
        attacks=attacks,
        lowest_genuine=worst(comparisons.genuine & (scores <= mates[:_WORST].max(initial=-np.inf)), 1),
        highest_impostor=worst(~comparisons.genuine & (scores >= others[-_WORST:].min(initial=np.inf)), -1),
        curves=Curves(errors, _curve(open_set) if open_set else None, *_histograms(mates, others)),
    )


def _curve(rates: Rates) -> tuple[np.ndarray, np.ndarray]:
    """The trade-off. A score of -inf stands for a failure or a miss, which no threshold accepts."""
    fmr, fnmr = rates.curve()
    return fmr, np.maximum(fnmr, np.mean(rates.genuine == -np.inf))


def _histograms(genuine: np.ndarray, impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bins over the bulk of both sorted classes. The outermost also hold what lies beyond them."""
    ends = np.array([one[[len(one) // 100, -1 - len(one) // 100]] for one in (genuine, impostor) if len(one)])
    edges = np.histogram_bin_edges(ends[np.isfinite(ends)], _BINS)
    mates, others = (
        np.diff(np.searchsorted(one, edges[1:-1]), prepend=0, append=len(one)) / max(len(one), 1)
        for one in (genuine, impostor)
    )
    return edges, mates, others
