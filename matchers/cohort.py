"""How alike are strangers who look or sound like a sample?

Strangers who share a condition, such as a shaken camera, a telephone line or an age, share a direction in the
embedding, and have fewer directions left to differ in. A cohort holds the statistics of strangers in many
conditions, and corrects each embedding by itself, in three steps:

1. The directions in which conditions move any embedding are damped.
2. If it resembles a family of conditions, what that family has in common is damped too.
3. It is shortened by as much as strangers like it are still more alike than usual.

A score stays one dot product. ``scripts/fitting/cohort.py`` fits a cohort.
"""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from multibio.matchers.contract import Matcher
from multibio.matchers.shipped import read_arrays

QUALITY_KNOTS = np.array([0.2, 0.4, 0.6, 0.8], np.float32)
"""The likeness of strangers is a broken line in quality, which bends at these."""

_LEAST_MEMBERSHIP = 0.02  # a family that is less likely is skipped, so that an ordinary sample costs little
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Cohort:
    """Summary statistics of strangers' embeddings. No array holds a person.

    Attributes:
        mean: Of ordinary unit embeddings, (dimensions,).
        nuisances: Directions to damp, each as long as the root of the share taken off: (count, dimensions).
        resemblance: With ``priors``, the log odds of each family, ordinary samples first: (families, dimensions).
        priors: (families,).
        centres: The mean of each family, after the first step: (families, dimensions).
        spreads: Each family's own ``nuisances``: (families, count, dimensions).
        likeness: Weights of the ``signs``. They give the log of how many times the usual score strangers reach.
    """

    mean: np.ndarray
    nuisances: np.ndarray
    resemblance: np.ndarray
    priors: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    likeness: np.ndarray

    def __call__(self, embeddings: np.ndarray, quality: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit embeddings to corrected unit vectors, and each one's factor, which is 1 for an ordinary sample."""
        vectors, signs = self.corrected(embeddings, quality)
        return vectors, np.exp(-np.maximum(signs @ self.likeness, 0) / 2)  # each side bears half

    def corrected(self, embeddings: np.ndarray, quality: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unit vectors after the first two steps, and the signs of a condition in each: (rows, signs)."""
        vectors, general = self.damped(embeddings)
        odds = vectors @ self.resemblance.T + self.priors
        membership = np.exp(odds - odds.max(axis=1, keepdims=True))
        membership /= membership.sum(axis=1, keepdims=True)
        weights = np.maximum(membership - _LEAST_MEMBERSHIP, 0) / (1 - _LEAST_MEMBERSHIP)
        own = vectors.copy()
        for family in np.flatnonzero(weights[:, 1:].any(axis=0)) + 1:
            rows, spread = np.flatnonzero(weights[:, family]), self.spreads[family]
            shared = self.centres[family] + (vectors[rows] - self.centres[family]) @ spread.T @ spread
            own[rows] -= weights[rows, family, None] * shared
        particular = _normalise(own)
        poorness = np.maximum(QUALITY_KNOTS - quality[:, None], 0)
        return own, np.column_stack([np.ones_like(general), general, particular, membership[:, 0], poorness])

    def damped(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unit vectors after the first step, and the share of each one's length that it took off."""
        vectors = embeddings - self.mean
        vectors -= vectors @ self.nuisances.T @ self.nuisances
        return vectors, _normalise(vectors)


def cohort_file(matcher: Matcher) -> Path | None:
    """``<name>.cohort.npz`` beside the matcher's module. A matcher that is typed into a notebook has none."""
    home = getattr(sys.modules[type(matcher).__module__], "__file__", None)
    return Path(home).with_name(f"{matcher.name}.cohort.npz") if home else None


@cache
def shipped_cohort(matcher: Matcher) -> Cohort | None:
    file = cohort_file(matcher)
    return Cohort(**read_arrays(file)) if file and file.is_file() else None


def _normalise(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1 in place, and give how far short of it they were."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.maximum(lengths, _TINY)[:, None]
    return 1 - lengths
