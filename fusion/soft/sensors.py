"""How a sensor errs on one soft trait, and the likelihoods that follow, after Nandakumar (2005).

Values are floats: a measurement, or the number of a class. ``beta``, from 0 to 1, flattens a likelihood.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

_PRIOR_ERRORS = 5  # a default counts as this many measurements
_ACCURACY = 0.9  # by default; the papers' classifiers reach 0.82 to 0.96
_MOST_ACCURACY = 0.99
_SIGMA_OF_SPREAD = 1 / 3  # by default, as in the papers: an error of 5 cm on heights that spread by 15
_SIGMA_OF_SIZE = 0.03  # and at least this share of a typical value, since a few people show no spread
_ONE_SIGMA_QUANTILES = (0.16, 0.5, 0.84)  # a Gaussian's middle, and one standard deviation to each side
_OUTLIER, _USUAL = 2.5, 0.9  # times this quantile of the errors' sizes: 4 standard deviations of a Gaussian


@dataclass(frozen=True)
class Discrete:
    """A trait of some ``classes``, read rightly at the rate ``accuracy`` and else as any other class."""

    classes: int = 2
    accuracy: float = _ACCURACY

    bias: ClassVar[float] = 0.0
    default_beta: ClassVar[float] = 0.5  # the thesis's for verification

    @classmethod
    def fit(cls, population: np.ndarray, enrolled: np.ndarray, observed: np.ndarray) -> Self:
        """From everyone's values, and any pairs of an enrolled and an observed value of one person."""
        classes = max(len(np.unique(population)), 2)
        accuracy = (np.sum(enrolled == observed) + _PRIOR_ERRORS * _ACCURACY) / (
            len(enrolled) + _PRIOR_ERRORS
        )
        return cls(classes, float(np.clip(accuracy, 1 / classes, _MOST_ACCURACY)))

    def log_likelihood(self, observed: ArrayLike, enrolled: ArrayLike, beta: float = 1.0) -> np.ndarray:
        """log10 of the chance of ``observed``, raised to the power ``beta`` and normalised again."""
        right, wrong = self.accuracy**beta, ((1 - self.accuracy) / (self.classes - 1)) ** beta
        chances = np.log10(np.array([right, wrong]) / (right + (self.classes - 1) * wrong))
        return np.where(np.equal(observed, enrolled), *chances)


@dataclass(frozen=True)
class Continuous:
    """A trait that is measured ``bias`` too high, with a Gaussian error of ``sigma``."""

    sigma: float
    bias: float = 0.0

    default_beta: ClassVar[float] = 0.75  # the thesis's for verification

    @classmethod
    def fit(cls, population: np.ndarray, enrolled: np.ndarray, observed: np.ndarray) -> Self:
        """As ``Discrete.fit``. A few gross errors, such as slips of the pen, count for little."""
        low, typical, high = np.quantile(population, _ONE_SIGMA_QUANTILES)
        default = float(max(_SIGMA_OF_SPREAD * (high - low) / 2, _SIGMA_OF_SIZE * abs(typical))) or 1.0
        if not len(errors := observed - enrolled):
            return cls(default)
        centre = np.median(errors)
        reach = _OUTLIER * np.quantile(np.abs(errors - centre), _USUAL)
        errors = errors.clip(centre - reach, centre + reach)
        trust = len(errors) / (len(errors) + _PRIOR_ERRORS)
        bias = trust * errors.mean()
        sigma = np.sqrt(np.mean(np.square(errors - bias))) or default
        return cls(float(sigma**trust * default ** (1 - trust)), float(bias))

    def log_likelihood(self, observed: ArrayLike, enrolled: ArrayLike, beta: float = 1.0) -> np.ndarray:
        """log10 of the density of ``observed``, with ``sigma / beta`` for the error. ``beta`` is above 0."""
        sigma = self.sigma / beta
        deviation = (np.subtract(observed, enrolled) - self.bias) / sigma
        return -np.square(deviation) / (2 * np.log(10)) - np.log10(sigma * np.sqrt(2 * np.pi))


Trait = Discrete | Continuous
