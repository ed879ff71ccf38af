"""Fixed rules on normalised scores. The scores that are present stand in for a missing one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from multibio.fusion.columns import split_classes, thinned
from multibio.fusion.errors import FusionError
from multibio.fusion.methods.base import Method, Rows
from multibio.fusion.rates import eer

_MOST_CANDIDATES = 300  # sets of weights that a search tries: steps of 0.1 for four matchers
_FINEST_STEPS = 50
_MOST_SEARCHED = 10_000  # comparisons of each class


class Sum(Method):
    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nansum(rows.scores, axis=1) * _stand_in(rows.scores)


class Product(Method):
    """It is meant for scores from 0 to 1. A negative one counts as 0, or two would make a match."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanprod(np.maximum(rows.scores, 0), axis=1) ** _stand_in(rows.scores)


class Max(Method):
    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmax(rows.scores, axis=1)


class Min(Method):
    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmin(rows.scores, axis=1)


class Median(Method):
    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmedian(rows.scores, axis=1)


@dataclass(eq=False, repr=False)
class WeightedSum(Method):
    """``weights`` are scaled to sum to 1. By default they are those of least FMR + FNMR in training."""

    weights: Sequence[float] | None = field(default=None, kw_only=True)

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        count = rows.scores.shape[1]
        if self.weights is None:
            self.weights_ = search_weights(rows.scores, genuine, np.full(count, 1 / count))
            return
        weights = np.array(self.weights, float)
        if weights.shape != (count,) or not (np.all(weights >= 0) and 0 < weights.sum() < np.inf):
            raise FusionError(f"give {count} weights, one for each matcher: none negative, and not all 0")
        self.weights_ = weights / weights.sum()

    def _fuse(self, rows: Rows) -> np.ndarray:
        return weighted_mean(rows.scores, self.weights_)


class EerWeighted(Method):
    """Scheidat and Vielhauer's (2007) linear weights: in proportion to 1 / EER."""

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        classes = [split_classes(column, genuine) for column in rows.scores.T]
        self.weights_ = eer_weights([max(eer(mates, others), 0.5 / len(mates)) for mates, others in classes])

    def _fuse(self, rows: Rows) -> np.ndarray:
        return weighted_mean(rows.scores, self.weights_)


def eer_weights(rates: Sequence[float]) -> np.ndarray:
    inverse = 1 / np.array(rates)
    return inverse / inverse.sum()


def weighted_mean(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over each row's scores that are present; their plain mean if none of them has any weight."""
    weights = weights * ~np.isnan(scores)
    weights = np.where(weights.any(axis=1, keepdims=True), weights, ~np.isnan(scores))
    return np.nansum(weights * scores, axis=1) / weights.sum(axis=1)


def search_weights(scores: np.ndarray, genuine: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """The weights of least FMR + FNMR. Of equally good ones, the nearest to ``preferred``."""
    candidates = np.vstack([preferred, _lattice(len(preferred))])
    candidates = candidates[np.argsort(np.linalg.norm(candidates - preferred, axis=1), kind="stable")]
    scores = np.where(np.isnan(scores), np.nanmean(scores, axis=1, keepdims=True), scores)
    mates, others = (np.sort(candidates @ thinned(scores[c], _MOST_SEARCHED).T) for c in (genuine, ~genuine))
    rejected = np.array([np.searchsorted(o, m) for m, o in zip(mates, others, strict=True)])
    errors = np.arange(mates.shape[1]) / mates.shape[1] - rejected / others.shape[1]
    return candidates[errors.min(axis=1).argmin()]


def _lattice(count: int) -> np.ndarray:
    """Every way to share a weight of 1 in equal steps, as fine as the budget allows."""
    steps = next((n for n in range(_FINEST_STEPS, 1, -1) if comb(n + count - 1, n) <= _MOST_CANDIDATES), 1)
    shares = np.array(list(combinations_with_replacement(range(count), steps)))
    return (shares[:, :, None] == np.arange(count)).mean(axis=1)


def _stand_in(scores: np.ndarray) -> np.ndarray:
    """How many matchers each score of a row counts for."""
    return scores.shape[1] / np.count_nonzero(~np.isnan(scores), axis=1)
