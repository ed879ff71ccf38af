"""Fusion as two-class learning. scikit-learn trains, and only the learnt numbers are kept."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from multibio.fusion.columns import crossing, first_positive, low_fence, split_classes, thinned
from multibio.fusion.errors import FusionError
from multibio.fusion.methods.base import Method, Rows

_LEAF = -1  # scikit-learn's mark for a node without children
_SHRINKAGE = 0.001  # of a covariance: just enough to invert it where two matchers agree exactly
_BIAS_SCALE = 10  # liblinear penalises the bias as a weight; at this scale, a hundredth as much


class Classifier(Method):
    """A classifier of standardised scores. A missing one becomes the score that favours neither class."""

    most_impostors: ClassVar[int] = 100_000

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        classes = [split_classes(column, genuine) for column in rows.scores.T]
        self.neutral_ = np.array([crossing(*pair) for pair in classes])
        self.floor_ = np.array([low_fence(impostor) for _, impostor in classes])
        self.scale_ = np.array(
            [*map(first_positive, np.nanstd(np.maximum(rows.scores, self.floor_), axis=0))]
        )
        points = self._points(rows)
        mates, others = thinned(points[genuine], self.most_impostors), self._hardest(points[~genuine])
        self._learn(np.vstack([mates, others]), np.arange(len(mates) + len(others)) < len(mates))

    def _fuse(self, rows: Rows) -> np.ndarray:
        return self._decide(self._points(rows))

    @abstractmethod
    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None: ...

    @abstractmethod
    def _decide(self, points: np.ndarray) -> np.ndarray: ...

    def _points(self, rows: Rows) -> np.ndarray:
        return np.nan_to_num((np.maximum(rows.scores, self.floor_) - self.neutral_) / self.scale_)

    def _hardest(self, impostors: np.ndarray) -> np.ndarray:
        """At most ``most_impostors``: half are the highest, which set the boundary, and half are drawn."""
        if len(impostors) <= self.most_impostors:
            return impostors
        half = self.most_impostors // 2
        order = np.argsort(-impostors.sum(axis=1) - impostors.max(axis=1))
        return impostors[np.concatenate([order[:half], thinned(order[half:], half)])]


class Linear(Classifier):
    def _keep(self, weights: np.ndarray, bias: np.ndarray) -> None:
        self.weights_, self.bias_ = weights.ravel(), bias

    def _decide(self, points: np.ndarray) -> np.ndarray:
        return points @ self.weights_ + self.bias_


class Logistic(Linear):
    """The log odds of logistic regression."""

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        model = LogisticRegression(solver="newton-cholesky", tol=1e-6).fit(points, genuine)
        self._keep(model.coef_, model.intercept_)


class LinearSvm(Linear):
    """The signed distance from the plane of a linear support vector machine."""

    most_impostors = 20_000

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        model = LinearSVC(dual=False, intercept_scaling=_BIAS_SCALE).fit(points, genuine)
        length = first_positive(float(np.linalg.norm(model.coef_)))
        self._keep(model.coef_ / length, model.intercept_ / length)


class Discriminant(Linear):
    """Fisher's linear discriminant, with both classes' covariances weighted equally."""

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        if min(np.bincount(genuine)) < 2:
            raise FusionError("lda needs at least two genuine and two impostor comparisons to train on")
        model = LinearDiscriminantAnalysis("lsqr", shrinkage=_SHRINKAGE, priors=[0.5, 0.5]).fit(
            points, genuine
        )
        self._keep(model.coef_, model.intercept_)


@dataclass(eq=False, repr=False)
class Neighbours(Classifier):
    """The share of genuine comparisons among the nearest in training, each weighted by its nearness."""

    most_impostors = 2000
    neighbours: int = field(default=15, kw_only=True)

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        self.points_, self.genuine_ = points, genuine

    def _decide(self, points: np.ndarray) -> np.ndarray:
        model = KNeighborsClassifier(min(self.neighbours, len(self.points_)), weights="distance")
        return model.fit(self.points_, self.genuine_).predict_proba(points)[:, 1]


@dataclass(eq=False, repr=False)
class Tree(Classifier):
    """The share of genuine comparisons in a leaf of a decision tree, by Laplace's rule."""

    most_impostors = 10_000
    depth: int = field(default=8, kw_only=True)

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        model = DecisionTreeClassifier(criterion="entropy", max_depth=self.depth, random_state=0)
        tree = model.fit(points, genuine).tree_
        self.children_ = np.stack([tree.children_left, tree.children_right], axis=1)
        self.matcher_, self.threshold_ = np.maximum(tree.feature, 0), tree.threshold.copy()
        self.share_ = (tree.value[:, 0, 1] * tree.n_node_samples + 1) / (tree.n_node_samples + 2)

    def _decide(self, points: np.ndarray) -> np.ndarray:
        rows, node = np.arange(len(points)), np.zeros(len(points), int)
        for _ in range(self.depth):
            higher = points[rows, self.matcher_[node]] > self.threshold_[node]
            child = self.children_[node, higher.astype(int)]
            node = np.where(child == _LEAF, node, child)
        return self.share_[node]


@dataclass(eq=False, repr=False)
class Perceptron(Classifier):
    """The log odds of a neural network with one hidden layer of tanh units."""

    most_impostors = 3000
    hidden: int = field(default=8, kw_only=True)

    def _learn(self, points: np.ndarray, genuine: np.ndarray) -> None:
        model = MLPClassifier((self.hidden,), "tanh", solver="lbfgs", alpha=1.0, max_iter=100, random_state=0)
        model.fit(points, genuine)
        self.hidden_weights_, self.weights_ = model.coefs_
        self.hidden_bias_, self.bias_ = model.intercepts_

    def _decide(self, points: np.ndarray) -> np.ndarray:
        return (
            np.tanh(points @ self.hidden_weights_ + self.hidden_bias_) @ self.weights_ + self.bias_
        ).ravel()
