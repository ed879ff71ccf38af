"""The default: each matcher's calibrated evidence, added as a gallery adds it."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from multibio.fusion.calibration.curves import Curve
from multibio.fusion.calibration.evidence import MATES, Evidence, average, fuse
from multibio.fusion.columns import thinned
from multibio.fusion.methods.base import Method, Rows, by_pattern

_MOST_IMPOSTORS = 50_000  # that are kept, to map the sum under any pattern of missing scores
_LEAST_IMPOSTORS = 100  # for that mapping, and for a correlation
_DEPENDENT = 0.6  # the correlation of impostor scores from which two matchers are one source
_AT_ONCE = 100_000  # comparisons, to bound the memory


class CalibratedRatio(Method):
    """The sum of log likelihood ratios, as -log10 of the false match rate for the scores that are present.

    Matchers that err together are averaged first. What dependence remains would make the sum overstate, so
    it is calibrated once more on the training impostors.
    """

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        curves = [fit_curve(column, genuine) for column in rows.scores.T]
        self.thresholds_ = np.array([curve.thresholds for curve in curves])
        self.mates_ = np.array([curve.mates.tolist() for curve in curves], np.float32)
        self.impostors_ = thinned(rows.scores[~genuine], _MOST_IMPOSTORS)
        levels = np.array([source.score for source in self._evidence(self.impostors_)])
        linked = [[_correlation(one, other) > _DEPENDENT for other in levels] for one in levels]
        self.sources_ = connected_components(np.array(linked), directed=False)[1]

    def _fuse(self, rows: Rows) -> np.ndarray:
        fused = np.concatenate(
            [*map(self._sum, np.array_split(rows.scores, len(rows.scores) // _AT_ONCE + 1))]
        )
        for present, some in by_pattern(rows.scores):
            alike = self.impostors_[~np.isnan(self.impostors_[:, present]).any(axis=1)]
            if present.sum() > 1 and len(alike) >= _LEAST_IMPOSTORS:
                curve = fit_curve(self._sum(np.where(present, alike, np.nan)), np.zeros(len(alike), bool))
                fused[some] = curve.score(fused[some], np.ones(len(some)))
        return fused

    def _sum(self, scores: np.ndarray) -> np.ndarray:
        each = self._evidence(scores)
        groups = (np.flatnonzero(self.sources_ == source) for source in np.unique(self.sources_))
        return fuse([average([each[column] for column in group]) for group in groups])

    def _evidence(self, scores: np.ndarray) -> list[Evidence]:
        each = []
        for raw, thresholds, mates in zip(scores.T, self.thresholds_, self.mates_, strict=True):
            evidence, present = Evidence.missing(len(raw)), ~np.isnan(raw)
            known = Curve(thresholds, mates.view(MATES).ravel()).evidence(
                raw[present], np.ones(present.sum())
            )
            evidence.score[present], evidence.mates[present] = known.score, known.mates
            each.append(evidence)
        return each


def fit_curve(scores: np.ndarray, genuine: np.ndarray) -> Curve:
    """One column's calibration. The fewer its impostors, the wider its margin."""
    present = ~np.isnan(scores)
    margin = np.count_nonzero(present & ~genuine) ** -0.5
    return Curve.fit(scores[present], genuine[present], np.ones(present.sum()), margin)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    both = ~np.isnan(one + other)
    if both.sum() < _LEAST_IMPOSTORS or not (np.ptp(one[both]) and np.ptp(other[both])):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])
