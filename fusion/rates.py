"""Error rates of genuine and impostor scores. A score at or over the threshold is accepted."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from multibio.fusion.errors import FusionError

ROUNDING = 1e-9  # a rate times a count may fall this far short of the whole number that it stands for


@dataclass(frozen=True, eq=False)
class Rates:
    """The scores of both classes, sorted once. Every rate is then a binary search."""

    genuine: np.ndarray
    impostor: np.ndarray

    @classmethod
    def of(cls, genuine: ArrayLike, impostor: ArrayLike) -> Self:
        """NaN is a missing score, and is left out."""
        return cls(_sorted(genuine, "genuine"), _sorted(impostor, "impostor"))

    def fmr(self, threshold: ArrayLike) -> np.ndarray:
        """The share of impostors that are accepted."""
        return (len(self.impostor) - np.searchsorted(self.impostor, threshold)) / len(self.impostor)

    def fnmr(self, threshold: ArrayLike) -> np.ndarray:
        """The share of genuine comparisons that are rejected."""
        return np.searchsorted(self.genuine, threshold) / len(self.genuine)

    def threshold(self, fmr: ArrayLike) -> np.ndarray:
        """The lowest threshold that keeps the false match rate within ``fmr``."""
        allowed = np.floor(np.multiply(fmr, len(self.impostor)) + ROUNDING).astype(int)
        highest_rejected = self.impostor[np.maximum(len(self.impostor) - 1 - allowed, 0)]
        return np.where(allowed < len(self.impostor), np.nextafter(highest_rejected, np.inf), -np.inf)

    def eer_threshold(self) -> float:
        """The score at which the two error rates are closest; the lower, if two are equally close."""

        def gap(threshold: float) -> float:
            return float(self.fnmr(threshold) - self.fmr(threshold))

        near = []
        for scores in (self.genuine, self.impostor):
            at = bisect_left(scores, 0.0, key=gap)
            near += [*scores[max(at - 1, 0) : at + 1]]
        return float(min(sorted(near), key=lambda threshold: round(abs(gap(threshold)), 15)))

    def eer(self) -> float:
        """The mean of the two error rates, at the threshold where they are closest."""
        threshold = self.eer_threshold()
        return float(self.fmr(threshold) + self.fnmr(threshold)) / 2

    def curve(self, points: int = 200) -> tuple[np.ndarray, np.ndarray]:
        """The FMR as it falls to 0, and the rising FNMR, at thresholds that crowd towards low rates of either."""
        shares = np.geomspace(1 / len(self.impostor), 1, points)
        ranks = np.geomspace(1, len(self.genuine), points).astype(int) - 1
        thresholds = np.concatenate([self.threshold(np.append(shares, 0)), self.genuine[ranks]])
        thresholds = np.unique(np.minimum(thresholds, self.threshold(0)))
        return self.fmr(thresholds), self.fnmr(thresholds)


def eer(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The mean of the two error rates, at the threshold where they are closest."""
    return Rates.of(genuine, impostor).eer()


def fnmr_at(genuine: ArrayLike, impostor: ArrayLike, fmr: float) -> float:
    """The lowest false non-match rate that keeps the false match rate within ``fmr``."""
    rates = Rates.of(genuine, impostor)
    return float(rates.fnmr(rates.threshold(fmr)))


def _sorted(scores: ArrayLike, kind: str) -> np.ndarray:
    scores = np.sort(np.asarray(scores, float), axis=None)
    if not (present := np.searchsorted(scores, np.nan)):
        raise FusionError(f"error rates need at least one {kind} score")
    return scores[:present]
