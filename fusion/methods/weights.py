"""Weighted means of matchers' scores, and the search for the weights."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np

from multibio.fusion.columns import thinned

_MOST_CANDIDATES = 300  # sets of weights that a search tries: steps of 0.1 for four matchers
_FINEST_STEPS = 50
_MOST_SEARCHED = 10_000  # comparisons of each class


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
