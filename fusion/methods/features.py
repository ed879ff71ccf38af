"""Fusion before matching: fixed-length templates are averaged for each person, and joined across matchers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from multibio.fusion.errors import FusionError


class Concatenation(TransformerMixin, BaseEstimator):
    """Blocks of features, each (samples, its length), to one vector a sample. A row of NaN is a missing block.

    Each feature is standardised, and each block then scaled to length 1, so that no matcher outweighs another
    by its unit or its length. A missing block becomes zeros.
    """

    def fit(self, blocks: Sequence[np.ndarray], y: None = None) -> Self:
        if any(np.isnan(block).all() for block in blocks):
            raise FusionError("a matcher has no template to train on")
        self.lengths_ = np.array([block.shape[1] for block in blocks])
        self.mean_ = np.concatenate([np.nanmean(block, axis=0) for block in blocks])
        deviation = np.concatenate([np.nanstd(block, axis=0) for block in blocks])
        self.scale_ = np.where(deviation > 0, deviation, np.inf)
        return self

    def transform(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        check_is_fitted(self)
        standard = np.nan_to_num((np.hstack(blocks) - self.mean_) / self.scale_)
        return np.hstack([normalize(block) for block in self._split(standard)])

    def compare(self, probes: np.ndarray, references: np.ndarray) -> np.ndarray:
        """The cosine of joined vectors over the blocks that both have: (probes, references); NaN if none."""
        ours, theirs = (
            np.array([b.any(axis=1) for b in self._split(side)], float) for side in (probes, references)
        )
        shared = ours.T @ theirs
        return np.divide(probes @ references.T, shared, out=np.full(shared.shape, np.nan), where=shared > 0)

    def _split(self, joined: np.ndarray) -> list[np.ndarray]:
        return np.split(joined, np.cumsum(self.lengths_)[:-1], axis=1)


def average_templates(vectors: np.ndarray, person: np.ndarray, people: int) -> np.ndarray:
    """Each person's mean vector: (people, length), with NaN for one who has none."""
    sums, counts = np.zeros((people, vectors.shape[1])), np.bincount(person, minlength=people)
    np.add.at(sums, person, vectors)
    return sums / np.where(counts, counts, np.nan)[:, None]
