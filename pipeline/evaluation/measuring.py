"""One system's scores to its figures, curves and worst errors."""

from collections.abc import Sequence

import numpy as np

from multibio.fusion.metrics.figures import verification
from multibio.fusion.metrics.searches import identification
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.figures import Curves, ScoredPair, System

_WORST = 5  # comparisons of each class
_BINS = 40


def measure(scored: Scored, experiment: Experiment, fmrs: Sequence[float]) -> System:
    """All figures of one system, over the comparisons that it tried."""
    scores, comparisons = scored.scores, experiment.comparisons
    rows: range | np.ndarray = range(len(scores))
    if not scored.tried.all():
        rows = np.flatnonzero(scored.tried)
        scores, comparisons = scores[rows], comparisons[rows]
    verified, rates = verification(scores, comparisons, fmrs, scored.calibrated)
    identified, open_set = identification(scores, comparisons) or (None, None)

    def worst(among: np.ndarray, sign: int) -> list[ScoredPair]:
        own = np.flatnonzero(among)
        ordered = own[np.argsort(sign * scores[own], kind="stable")[:_WORST]]
        return [
            ScoredPair(*experiment.names(rows[row], scored.traits), float(scores[row])) for row in ordered
        ]

    lowest = worst(comparisons.genuine & (scores <= rates.genuine[:_WORST][-1]), 1)
    highest = worst(~comparisons.genuine & (scores >= rates.impostor[-_WORST:][0]), -1)
    attacks = None
    if scored.attacks is not None and len(scored.attacks):
        accepted = np.mean(scored.attacks >= verified.eer_threshold)
        attacks = {"count": len(scored.attacks), "accepted": float(accepted)}
    curves = Curves(
        rates.curve(), open_set.curve() if open_set else None, *_histograms(rates.genuine, rates.impostor)
    )
    about = (scored.name, scored.kind, scored.detail, scored.distance)
    return System(*about, verified, identified, attacks, lowest, highest, curves)


def _histograms(genuine: np.ndarray, impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bins over the bulk of both sorted classes. The outermost also hold what lies beyond them."""
    ends = np.array([one[[len(one) // 100, -1 - len(one) // 100]] for one in (genuine, impostor)])
    edges = np.histogram_bin_edges(ends[np.isfinite(ends)], _BINS)
    mates, others = (
        np.diff(np.searchsorted(one, edges[1:-1]), prepend=0, append=len(one)) / len(one)
        for one in (genuine, impostor)
    )
    return edges, mates, others
