"""Fusion of each probe's ranked candidates, after Ho, Hull and Srihari as Nandakumar (2005) gives them."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from multibio.fusion.methods.base import Method, Rows


class Standings(NamedTuple):
    """Where each row stands among its probe's candidates.

    Attributes:
        points: (comparisons, matchers) 1 for each candidate that it beats, and a half for each tie. A missing
            score ties with everyone.
        rivals: (comparisons,) how many other candidates the probe has.
    """

    points: np.ndarray
    rivals: np.ndarray

    @classmethod
    def of(cls, rows: Rows) -> "Standings":
        probe = np.unique(rows.probe, return_inverse=True)[1]
        rivals = np.bincount(probe)[probe] - 1
        points = np.repeat(rivals[:, None] / 2, rows.scores.shape[1], axis=1)
        for column, scores in enumerate(rows.scores.T):
            present = ~np.isnan(scores)
            points[present, column] += _wins_less_losses(scores[present], probe[present]) / 2
        return cls(points, rivals)


class Borda(Method):
    """The sum of the points."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        return Standings.of(rows).points.sum(axis=1)


class HighestRank(Method):
    """Minus the best rank that any matcher gives. The Borda count breaks ties, by less than half a rank."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        points, rivals = Standings.of(rows)
        best = 1 + rivals - np.where(np.isnan(rows.scores), 0, points).max(axis=1)
        return points.mean(axis=1) / (2 * rivals + 1) - best


class LogisticBorda(Method):
    """The points weighted by logistic regression. The weights average 1, and none is negative."""

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        points, rivals = Standings.of(rows)
        model = LogisticRegression(solver="newton-cholesky", class_weight="balanced")
        weights = np.maximum(model.fit(points / np.maximum(rivals, 1)[:, None], genuine).coef_[0], 0)
        self.weights_ = weights / weights.mean() if weights.any() else np.ones(len(weights))

    def _fuse(self, rows: Rows) -> np.ndarray:
        return Standings.of(rows).points @ self.weights_


def _wins_less_losses(scores: np.ndarray, probe: np.ndarray) -> np.ndarray:
    key = probe * len(scores) + np.unique(scores, return_inverse=True)[1]
    _, which, ties = np.unique(key, return_inverse=True, return_counts=True)
    sizes = np.bincount(probe)
    wins = (np.cumsum(ties) - ties)[which] - (np.cumsum(sizes) - sizes)[probe]
    return wins - (sizes[probe] - ties[which] - wins)
