"""Matchers' scores to a common scale, as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from multibio.fusion.catalogue import DEFAULT_METHOD, check_names
from multibio.fusion.columns import is_distance, split_classes
from multibio.fusion.errors import FusionError
from multibio.fusion.normalization.formulas import FORMULAS


@dataclass(eq=False, repr=False)
class Normalizer(TransformerMixin, BaseEstimator):
    """Scores of (comparisons, matchers) to similarities on one scale. NaN stays NaN.

    Args:
        name: One of ``NORMALIZATIONS``.
        distances: The columns in which lower is more alike. By default the training scores tell.
        k: The slope of ``tanh``: one number, or one for each matcher.
        prior: For ``parzen``, the chance that a comparison is genuine before its score is known.
    """

    name: str = "zscore"
    distances: Sequence[int] | None = None
    k: float | Sequence[float] = 0.01
    prior: float = 0.5

    def fit(self, scores: ArrayLike, genuine: ArrayLike) -> Self:
        check_names(DEFAULT_METHOD, self.name)
        scores, genuine = checked_training(scores, genuine)
        if np.shape(self.k) not in ((), scores.shape[1:]) or np.min(self.k) <= 0 or not 0 < self.prior < 1:
            raise FusionError("k is one positive number, or one for each matcher; prior lies between 0 and 1")
        finite = np.where(np.isinf(scores), np.nan, scores)
        self.range_ = np.nan_to_num(np.array([np.fmin.reduce(finite), np.fmax.reduce(finite)]))
        if self.distances is None:
            self.distances_ = np.array([is_distance(*split_classes(s, genuine)) for s in scores.T])
        else:
            self.distances_ = np.zeros(scores.shape[1], bool)
            self.distances_[list(self.distances)] = True
        columns = self._similarities(scores).T
        self.parameters_ = np.array(
            [FORMULAS[self.name].fit(*split_classes(s, genuine)) for s in columns], float
        )
        if self.name == "tanh":
            self.parameters_[:, 1] /= self.k
        elif self.name == "parzen":
            self.parameters_[:, 1] += np.log(self.prior / (1 - self.prior))
        return self

    def transform(self, scores: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        columns = zip(self._similarities(checked_scores(scores)).T, self.parameters_, strict=True)
        return np.array([FORMULAS[self.name].apply(column, *fitted) for column, fitted in columns]).T

    @property
    def n_features_in_(self) -> int:
        return len(self.distances_)

    def _similarities(self, scores: np.ndarray) -> np.ndarray:
        """A distance is taken from the greatest in training. An infinity becomes the training extreme."""
        if scores.shape[1] != self.n_features_in_:
            raise FusionError(f"fitted on {self.n_features_in_} matchers, but given {scores.shape[1]}")
        scores = np.where(np.isinf(scores), np.clip(scores, *self.range_), scores)
        return np.where(self.distances_, self.range_[1] - scores, scores)


def checked_scores(scores: ArrayLike) -> np.ndarray:
    scores = np.asarray(scores, float)
    if scores.ndim != 2 or not scores.shape[1]:
        raise FusionError(f"scores must have the shape (comparisons, matchers), not {scores.shape}")
    return scores


def checked_training(scores: ArrayLike, genuine: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Scores and labels as arrays, once it is clear that every matcher has scores of both classes."""
    scores, labels = checked_scores(scores), np.asarray(genuine)
    if labels.shape != scores.shape[:1] or not np.isin(labels, (-1, 0, 1)).all():
        raise FusionError("each comparison needs a label: 1 for genuine, 0 for an impostor")
    genuine = labels > 0
    for kind, rows in (("genuine", genuine), ("impostor", ~genuine)):
        if not rows.any():
            raise FusionError(f"there is no {kind} comparison to train on")
        if (empty := np.isnan(scores[rows]).all(axis=0)).any():
            raise FusionError(f"matcher number {empty.argmax() + 1} has no {kind} score to train on")
    return scores, genuine
