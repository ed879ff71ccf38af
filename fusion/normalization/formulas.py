"""The published normalisations of one matcher's similarities, after Nandakumar (2005).

Each takes the genuine and the impostor training scores, and gives the parameters of a mapping.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from multibio.fusion.columns import crossing, first_positive, spread

_SIGMOID_TAIL = 0.02  # of each class, left out of the overlap
_HAMPEL_SHARES = (0.70, 0.85, 0.95)  # of the scores that lie within a, b and c of the median
_BIWEIGHT_LOCATION, _BIWEIGHT_SCALE = 6.0, 9.0  # Tukey's cut-offs, in median absolute deviations
_ROUNDS = 30  # of reweighting; the estimates settle within about ten
_PARZEN_KNOTS = 200  # for each class, and again spread evenly
_SILVERMAN = 0.9  # the factor in his rule of thumb for a window's width
_GAUSSIAN_IQR = 1.34  # the interquartile range, in standard deviations
_QUADRIC_CENTRES = (0.01, 0.99)  # the two quadrics meet inside the range, so that neither divides by zero


class Formula(NamedTuple):
    """``apply(scores, *fit(genuine, impostor))`` normalises."""

    fit: Callable[[np.ndarray, np.ndarray], Sequence[Any]]
    apply: Callable[..., np.ndarray]


def _pooled(fit: Callable[[np.ndarray], tuple[float, float]]) -> Formula:
    """A shift and a scale that are estimated without the labels."""
    return Formula(lambda *classes: fit(np.concatenate(classes)), lambda s, shift, scale: (s - shift) / scale)


def _minmax(scores: np.ndarray) -> tuple[float, float]:
    return scores.min(), first_positive(np.ptp(scores))


def _decimal(scores: np.ndarray) -> tuple[float, float]:
    return 0, 10 ** np.ceil(np.log10(first_positive(scores.max(), -scores.min())))


def _zscore(scores: np.ndarray) -> tuple[float, float]:
    return scores.mean(), first_positive(scores.std())


def _mad(scores: np.ndarray) -> tuple[float, float]:
    """Where over half the scores tie, the mean absolute deviation stands in for the median one."""
    median = np.median(scores)
    deviations = np.abs(scores - median)
    return median, first_positive(np.median(deviations), deviations.mean())


def _biweight(scores: np.ndarray) -> tuple[float, float]:
    """Tukey's biweight location, and the square root of the biweight midvariance."""
    location, mad = _mad(scores)
    for _ in range(_ROUNDS):
        weights = np.maximum(1 - ((scores - location) / (_BIWEIGHT_LOCATION * mad)) ** 2, 0) ** 2
        location = np.average(scores, weights=weights)
    squares = np.minimum(((scores - location) / (_BIWEIGHT_SCALE * mad)) ** 2, 1)
    variance = len(scores) * np.sum((scores - location) ** 2 * (1 - squares) ** 4)
    return location, first_positive(np.sqrt(variance) / abs(np.sum((1 - squares) * (1 - 5 * squares))), mad)


def _hampel(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the genuine scores, weighted by Hampel's influence function."""
    location = np.median(genuine)
    a, b, c = np.quantile(np.abs(genuine - location), _HAMPEL_SHARES)
    if a == 0:
        return location, first_positive(genuine.std(), impostor.std())
    for _ in range(_ROUNDS):
        distance = np.abs(genuine - location)
        weights = a / np.maximum(distance, a) * np.interp(distance, [b, c + 1e-9 * a], [1, 0])
        location = np.average(genuine, weights=weights)
    deviation = np.sqrt(np.average((genuine - location) ** 2, weights=weights))
    return location, first_positive(deviation, a)


def _tanh(scores: np.ndarray, location: float, scale: float) -> np.ndarray:
    return (np.tanh((scores - location) / scale) + 1) / 2


def _overlap(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float, float]:
    """The crossing, and the overlap's width on each side. A side without overlap gets a share of the gap."""
    centre = crossing(genuine, impostor)
    apart = abs(np.median(genuine) - np.median(impostor)) / 4
    below = centre - np.quantile(genuine, _SIGMOID_TAIL)
    above = np.quantile(impostor, 1 - _SIGMOID_TAIL) - centre
    return centre, first_positive(below, apart), first_positive(above, apart)


def _double_sigmoid(scores: np.ndarray, centre: float, below: float, above: float) -> np.ndarray:
    return expit(2 * (scores - centre) / np.where(scores < centre, below, above))


def _overlap_centre(genuine: np.ndarray, impostor: np.ndarray) -> tuple[float, float, float]:
    least, width = _minmax(np.concatenate([genuine, impostor]))
    return least, width, np.clip(((genuine.min() + impostor.max()) / 2 - least) / width, *_QUADRIC_CENTRES)


def _two_quadrics(scores: np.ndarray, least: float, width: float, centre: float) -> np.ndarray:
    n = (scores - least) / width
    return np.where(n <= centre, n * np.abs(n) / centre, centre + np.sqrt((1 - centre) * np.abs(n - centre)))


def _parzen(genuine: np.ndarray, impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores across the training range, and the log ratio of the two densities at each."""
    shares = np.linspace(0, 1, _PARZEN_KNOTS)
    knots = np.concatenate([np.quantile(genuine, shares), np.quantile(impostor, shares)])
    knots = np.sort(np.concatenate([knots, knots.min() + shares * np.ptp(knots)]))
    return knots, _log_density(genuine, knots) - _log_density(impostor, knots)


def _log_density(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Gaussian windows, as wide as Silverman's rule says, on scores that are rounded to the knots."""
    width = _SILVERMAN * spread(scores) / _GAUSSIAN_IQR * len(scores) ** (-1 / 5)
    counts = np.bincount(np.searchsorted((knots[1:] + knots[:-1]) / 2, scores), minlength=len(knots))
    exponents = -0.5 * ((knots[:, None] - knots[counts > 0]) / width) ** 2
    return logsumexp(exponents, axis=1, b=counts[counts > 0] / (len(scores) * width))


def _posterior(scores: np.ndarray, knots: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    return expit(np.interp(scores, knots, log_odds))


FORMULAS = {
    "none": _pooled(lambda scores: (0, 1)),
    "minmax": _pooled(_minmax),
    "decimal": _pooled(_decimal),
    "zscore": _pooled(_zscore),
    "mad": _pooled(_mad),
    "sigmoid": Formula(_overlap, _double_sigmoid),
    "tanh": Formula(_hampel, _tanh),
    "biweight": _pooled(_biweight),
    "qq": Formula(_overlap_centre, _two_quadrics),
    "parzen": Formula(_parzen, _posterior),
}
