"""Linear subspaces learnt from a gallery: principal components, whitening and Fisher's discriminants.

Vectors are the rows of a matrix, and ``labels`` gives each row's person. Results are ``float32``. Each is a
named tuple of arrays, so ``_asdict()`` makes a matcher's state of it and ``Projection(**state)`` reads it back.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

MOST_ROWS = 1200  # a covariance is estimated from this many rows, evenly spaced: the cost grows with the cube
MOST_NUISANCES = 256  # directions of within-person variation that are damped; the rest are weak already
NEGLIGIBLE = 1e-5  # of the greatest variance: below it, a direction is rounding error


class Projection(NamedTuple):
    """A centre (dimensions,) and axes (count, dimensions), the most telling first."""

    mean: np.ndarray
    axes: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """The coordinates of vectors: (rows, count)."""
        return (vectors - self.mean) @ self.axes.T


class Whitening(NamedTuple):
    """Damps the directions in which one person's samples vary, and keeps all others.

    Unlike discriminants, it leaves strangers and later people as many dimensions to differ in as they had.
    """

    mean: np.ndarray
    nuisances: np.ndarray
    damping: np.ndarray

    @classmethod
    def within(cls, state: Mapping[str, np.ndarray]) -> "Whitening":
        """The one in a state that holds other arrays too."""
        return cls(*(state[name] for name in cls._fields))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """The centred and whitened vectors, in their own shape."""
        return self.damp(vectors - self.mean)

    def damp(self, centred: np.ndarray) -> np.ndarray:
        return centred - (centred @ self.nuisances.T * self.damping) @ self.nuisances


def principal_components(vectors: np.ndarray, count: int) -> Projection:
    """Up to ``count`` orthonormal axes of greatest variance. One row, or identical rows, give none."""
    mean = vectors.mean(axis=0, dtype=np.float32)
    return Projection(mean, _eigenvectors(vectors - mean, count)[0])


def whitening(vectors: np.ndarray, labels: np.ndarray, shrinkage: float = 1.0) -> Whitening:
    """Whiten by the within-person scatter, with ``shrinkage`` times its mean eigenvalue on its diagonal."""
    means, person = _person_means(vectors, labels)
    deviations = (vectors - means[person])[np.bincount(person)[person] > 1]
    nuisances, variances = _eigenvectors(deviations, MOST_NUISANCES)
    floor = shrinkage * np.square(deviations).sum() / max(deviations.size, 1)
    damping = 1 - np.sqrt(floor / (variances + floor))
    return Whitening(means.mean(axis=0), nuisances, damping.astype(np.float32))


def discriminants(vectors: np.ndarray, labels: np.ndarray, shrinkage: float = 1.0) -> Projection:
    """Fisher's linear discriminants, regularised as in ``whitening``: at most one fewer than the people."""
    whiten = whitening(vectors, labels, shrinkage)
    between = _eigenvectors(whiten(_person_means(vectors, labels)[0]), MOST_ROWS)[0]
    return Projection(whiten.mean, whiten.damp(between))


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Euclidean distances between the rows of two matrices, exact enough that a copy is at 0."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(np.maximum(squares, 0))


def _person_means(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each person's mean, and each row's index into them."""
    _, person, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(
        vectors[np.argsort(person, kind="stable")], np.cumsum(sizes) - sizes, dtype=np.float32
    )
    return sums / sizes[:, None].astype(np.float32), person


def _eigenvectors(centred: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvectors, as rows, and eigenvalues of the covariance, from the smaller Gram matrix."""
    if len(centred) > MOST_ROWS:
        centred = centred[np.linspace(0, len(centred) - 1, MOST_ROWS).astype(int)]
    rows = centred.astype(np.float32)
    wide = len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    leading = np.flatnonzero(values > NEGLIGIBLE * values.max(initial=0))[::-1][:count]
    values, axes = values[leading], np.ascontiguousarray(vectors[:, leading].T)
    return axes @ rows / np.sqrt(values)[:, None] if wide else axes, values / max(len(rows), 1)
