"""Fixed rules on normalised scores. The scores that are present stand in for a missing one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from multibio.fusion.columns import split_classes
from multibio.fusion.errors import FusionError
from multibio.fusion.methods.base import Method, Rows
from multibio.fusion.methods.weights import search_weights, weighted_mean
from multibio.fusion.rates import eer


class Sum(Method):
    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nansum(rows.scores, axis=1) * _stand_in(rows.scores)


class Product(Method):
    """The product of scores from 0 to 1. A negative one counts as 0, or two would make a match."""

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
        # A matcher without errors counts as having half of one, so that its weight is finite.
        self.weights_ = eer_weights([max(eer(mates, others), 0.5 / len(mates)) for mates, others in classes])

    def _fuse(self, rows: Rows) -> np.ndarray:
        return weighted_mean(rows.scores, self.weights_)


def eer_weights(rates: Sequence[float]) -> np.ndarray:
    inverse = 1 / np.array(rates)
    return inverse / inverse.sum()


def _stand_in(scores: np.ndarray) -> np.ndarray:
    """How many matchers each score of a row counts for."""
    return scores.shape[1] / np.count_nonzero(~np.isnan(scores), axis=1)
