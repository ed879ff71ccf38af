"""The likelihood ratio of Gaussian mixtures, after Nandakumar, Chen, Dass and Jain (2008)."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from multibio.fusion.columns import low_fence, split_classes, spread, thinned
from multibio.fusion.methods.base import Method, Rows, by_pattern

_MOST_ROWS = 5000  # of each class
_ROWS_A_COMPONENT = 10
_LEAST_VARIANCE = 0.004  # keeps a component from collapsing on tied scores; impostors' variance is about 0.4


@dataclass(eq=False, repr=False)
class Mixtures(Method):
    """log10 of the ratio. The information criterion (BIC) chooses the number of components.

    A likelihood ratio is the same on any rising scale, so the mixtures model one on which Gaussians fit:
    failure values are raised to a fence, and long tails are drawn in.
    """

    most_components: int = field(default=6, kw_only=True)

    @abstractmethod
    def _blocks(self) -> list[list[int]]:
        """The groups of columns that are taken as independent."""

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        impostors = [split_classes(column, genuine)[1] for column in rows.scores.T]
        self.limits_ = np.array([[*map(low_fence, impostors)], np.nanmax(rows.scores, axis=0)])
        self.centre_, self.scale_ = np.array([(np.median(one), spread(one)) for one in impostors]).T
        points = self._points(rows)
        classes = [thinned(_completed(points[which]), _MOST_ROWS) for which in (genuine, ~genuine)]
        fitted = [
            _mixture(one[:, block], self.most_components) for block in self._blocks() for one in classes
        ]
        self.counts_ = np.array([len(weights) for weights, _, _ in fitted])
        self.weights_, self.means_, self.covariances_ = map(np.concatenate, zip(*fitted, strict=True))

    def _fuse(self, rows: Rows) -> np.ndarray:
        points, ratio = self._points(rows), np.zeros(len(rows.scores))
        components = np.split(np.arange(len(self.weights_)), np.cumsum(self.counts_)[:-1])
        for block, mates, others in zip(self._blocks(), components[::2], components[1::2], strict=True):
            for present, some in by_pattern(points[:, block]):
                if present.any():
                    seen = points[some][:, block][:, present]
                    ratio[some] += self._density(seen, present, mates) - self._density(seen, present, others)
        return ratio / np.log(10)

    def _points(self, rows: Rows) -> np.ndarray:
        return np.arcsinh((np.clip(rows.scores, *self.limits_) - self.centre_) / self.scale_)

    def _density(self, points: np.ndarray, present: np.ndarray, components: np.ndarray) -> np.ndarray:
        """The log density, less a constant, of a mixture's marginal over the columns that are present."""
        terms = []
        for component in components:
            root = np.linalg.cholesky(self.covariances_[component][np.ix_(present, present)])
            white = (points - self.means_[component, present]) @ np.linalg.inv(root).T
            terms.append(
                np.log(self.weights_[component] / root.diagonal().prod()) - (white**2).sum(axis=1) / 2
            )
        return logsumexp(terms, axis=0)


class JointMixtures(Mixtures):
    def _blocks(self) -> list[list[int]]:
        return [list(range(self.n_features_in_))]


class MarginalMixtures(Mixtures):
    def _blocks(self) -> list[list[int]]:
        return [[column] for column in range(self.n_features_in_)]


def _completed(points: np.ndarray) -> np.ndarray:
    """One class's points, with each missing score drawn from that matcher's others."""
    points, random = points.copy(), np.random.default_rng(0)
    for column in points.T:
        missing = np.isnan(column)
        column[missing] = random.choice(column[~missing], missing.sum())
    return points


def _mixture(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and covariances. Components are added for as long as the BIC falls."""
    points = np.repeat(points, 2, axis=0) if len(points) == 1 else points
    best, least = None, np.inf
    for count in range(1, min(most, max(len(points) // _ROWS_A_COMPONENT, 1)) + 1):
        model = GaussianMixture(count, reg_covar=_LEAST_VARIANCE, init_params="k-means++", random_state=0)
        if (criterion := model.fit(points).bic(points)) >= least:
            break
        best, least = model, criterion
    assert best is not None
    return best.weights_, best.means_, best.covariances_
