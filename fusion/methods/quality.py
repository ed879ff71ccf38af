"""Fusion that adapts to each sample's quality. A matcher of quality 0 is left out, as if it had no score.

Where all are left out the result is NaN, which means "capture again".
"""

from dataclasses import replace

import numpy as np

from multibio.fusion.errors import FusionError
from multibio.fusion.methods.base import Method, Rows
from multibio.fusion.methods.ranks import Standings


class QualityBorda(Method):
    """The Borda count weighted by quality (Sultana, Gavrilova and Yanushkevich, 2014).

    The weights are scaled to average 1. That keeps each probe's order, and lets one threshold serve all probes.
    """

    def _fuse(self, rows: Rows) -> np.ndarray:
        weights = _usable_quality(rows)
        points = Standings.of(replace(rows, scores=np.where(weights > 0, rows.scores, np.nan))).points
        mean = weights.mean(axis=1)
        return (points * weights).sum(axis=1) / np.where(mean > 0, mean, np.nan)


class BestQuality(Method):
    """The normalised score of the one matcher whose sample is best, or the mean of those that tie."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        quality = _usable_quality(rows)
        chosen = (quality > 0) & (quality == quality.max(axis=1, keepdims=True))
        count = chosen.sum(axis=1)
        return rows.scores.sum(axis=1, where=chosen) / np.where(count, count, np.nan)


def _usable_quality(rows: Rows) -> np.ndarray:
    """The quality, which is 0 where it or the score is missing."""
    if rows.quality.shape != rows.scores.shape or ((rows.quality < 0) | (rows.quality > 1)).any():
        raise FusionError("quality must have one value from 0 to 1 for each score")
    return np.where(np.isnan(rows.scores + rows.quality), 0, rows.quality)
