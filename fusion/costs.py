"""Cllr, the cost in bits of trusting scores as likelihood ratios: 0 is perfect, and 1 is no evidence."""

import numpy as np

from multibio.fusion.columns import thinned
from multibio.fusion.comparisons import Comparisons
from multibio.fusion.curves import Curve
from multibio.fusion.evidence import LN10
from multibio.fusion.rates import Rates

_MOST_FITTED = 200_000  # comparisons of each class
_KNOTS = 2000  # scores at which a calibration is worked out, and between which it is interpolated


def bits(log_ratios: np.ndarray, genuine: np.ndarray | bool) -> np.ndarray:
    """The cost of each natural-log likelihood ratio."""
    with np.errstate(invalid="ignore"):
        return np.logaddexp(0, np.where(genuine, -log_ratios, log_ratios)) / np.log(2)


def cllr(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """Of scores that are natural-log likelihood ratios."""
    return float(np.nanmean(bits(genuine, True)) + np.nanmean(bits(impostor, False))) / 2


def min_cllr(rates: Rates) -> float:
    """Under the best rising calibration of these very scores, which pooling adjacent violators finds."""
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


def calibrated_ratios(scores: np.ndarray, comparisons: Comparisons) -> np.ndarray | None:
    """Natural-log likelihood ratios, each from a calibration on the other half of the people.

    None if a half has no genuine or no impostor score.
    """
    half, other_half = comparisons.probe_person % 2, comparisons.reference_person % 2
    ratios = np.full(len(scores), np.nan)
    for side in (0, 1):
        known = (half != side) & (other_half != side) & np.isfinite(scores)
        mates, others = (thinned(scores[known & (comparisons.genuine == c)], _MOST_FITTED) for c in (1, 0))
        if not (len(mates) and len(others)):
            return None
        raw = np.concatenate([mates, others])
        curve = Curve.fit(raw, np.arange(len(raw)) < len(mates), np.ones(len(raw)))
        knots = np.unique([np.quantile(one, np.linspace(0, 1, _KNOTS)) for one in (mates, others)])
        at_knots = LN10 * curve.evidence(knots, np.ones(len(knots))).llr
        ratios[half == side] = np.interp(scores[half == side], knots, at_knots)
    return np.where(np.isnan(scores), np.nan, ratios)
