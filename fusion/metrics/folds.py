"""Accuracy by LFW's rule: each fold is decided at the threshold that is best on the other folds."""

from dataclasses import dataclass

import numpy as np

FOLDS = 10


@dataclass(frozen=True)
class Accuracy:
    """The share of pairs that were decided rightly. A pair without a score is wrong, whatever its label.

    Attributes:
        value: The mean over the folds.
        standard_error: Of that mean: the folds' sample standard deviation, over the root of their number.
        folds, thresholds: Each fold's accuracy, and the threshold that the others gave it.
    """

    value: float
    standard_error: float
    folds: list[float]
    thresholds: list[float]


def consecutive_folds(genuine: np.ndarray) -> np.ndarray:
    """(pairs,) folds for a list that names none: each class is cut into ten runs, as LFW's own list is."""
    folds = np.empty(len(genuine), np.int32)
    for rows in (np.flatnonzero(genuine), np.flatnonzero(~genuine)):
        folds[rows] = np.arange(len(rows)) * FOLDS // max(len(rows), 1)
    return folds


def accuracy(scores: np.ndarray, genuine: np.ndarray, folds: np.ndarray) -> Accuracy | None:
    """The accuracy of (pairs,) scores, NaN where missing. None unless two folds have scores."""
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    rising, mated, fold_of = scores[order], genuine[order], folds[order]
    if len(np.unique(fold_of)) < 2:
        return None
    shares, thresholds = [], []
    for fold, size in zip(*np.unique(folds, return_counts=True), strict=True):
        own = fold_of == fold
        thresholds.append(threshold := _best_threshold(rising[~own], mated[~own]))
        shares.append(float(np.count_nonzero((rising[own] >= threshold) == mated[own]) / size))
    error = np.std(shares, ddof=1) / np.sqrt(len(shares))
    return Accuracy(float(np.mean(shares)), float(error), shares, thresholds)


def _best_threshold(rising: np.ndarray, genuine: np.ndarray) -> float:
    """The middle of the lowest gap between sorted scores at which the fewest pairs are wrong."""
    # Rejecting the next score adds an error if it is genuine, and removes one if it is not.
    errors = np.append(0, np.cumsum(np.where(genuine, 1, -1)))
    gaps = np.flatnonzero(np.concatenate([[True], rising[1:] > rising[:-1], [True]]))
    rejected = gaps[errors[gaps].argmin()]
    if rejected in (0, len(rising)):
        return np.inf if rejected else -np.inf
    below, above = rising[rejected - 1 : rejected + 1].tolist()
    middle = (below + above) / 2
    return middle if middle > below else above
