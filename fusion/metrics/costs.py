"""Cllr, the cost in bits of trusting scores as likelihood ratios: 0 is perfect, and 1 is no evidence."""

import numpy as np

from multibio.fusion.calibration.curves import Curve
from multibio.fusion.calibration.evidence import LN10
from multibio.fusion.columns import thinned
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.rates import Rates

_LEAST_FITTED, _MOST_FITTED = 5, 200_000  # comparisons of each class
_AT_ONCE = 100_000  # scores, to bound the memory


def bits(log_ratios: np.ndarray, genuine: bool) -> np.ndarray:
    """The cost of each natural-log likelihood ratio of one class."""
    return np.logaddexp(0, -log_ratios if genuine else log_ratios) / np.log(2)


def cllr(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The Cllr of scores that are natural-log likelihood ratios, with none missing."""

    def mean(ratios: np.ndarray, mated: bool) -> float:
        parts = np.array_split(ratios, len(ratios) // _AT_ONCE + 1)
        return sum(float(bits(part, mated).sum()) for part in parts) / len(ratios)

    return (mean(genuine, True) + mean(impostor, False)) / 2


def min_cllr(rates: Rates) -> float:
    """The Cllr under the best rising calibration of these very scores, found by isotonic regression."""
    from scipy.optimize import isotonic_regression

    # Between two genuine scores the best calibration is flat, so the impostors there are one block.
    values = np.unique(rates.genuine)
    edges = np.stack([values, np.nextafter(values, np.inf)], axis=1).ravel()
    mates = np.diff(rates.fnmr(edges), prepend=0, append=1)
    others = -np.diff(rates.fmr(edges), prepend=1, append=0)
    mates, others = mates[used := mates + others > 0], others[used]
    posterior = isotonic_regression(mates / (mates + others), weights=mates + others).x
    costs = mates @ np.log2(np.where(mates, posterior, 1)) + others @ np.log2(
        np.where(others, 1 - posterior, 1)
    )
    return abs(float(costs)) / 2


def calibrated_ratios(scores: np.ndarray, comparisons: Comparisons, rows: np.ndarray) -> np.ndarray | None:
    """The natural-log likelihood ratios of some rows, each from a calibration on the other half of the people.

    None if a half has too few genuine or impostor scores.
    """
    half, other_half = (
        (side & 1).astype(bool) for side in (comparisons.probe_person, comparisons.reference_person)
    )
    finite, ratios = np.isfinite(scores), np.empty(len(rows))
    for side in (False, True):
        known = (half != side) & (other_half != side) & finite
        mates, others = (
            thinned(scores[known & (comparisons.genuine == c)], _MOST_FITTED) for c in (True, False)
        )
        if min(len(mates), len(others)) < _LEAST_FITTED:
            return None
        raw = np.concatenate([mates, others])
        curve = Curve.fit(raw, np.arange(len(raw)) < len(mates), np.ones(len(raw)))
        own = half[rows] == side
        asked = np.clip(scores[rows[own]], raw.min(), raw.max())
        ratios[own] = LN10 * curve.evidence(asked, np.ones(len(asked))).llr
    return ratios
