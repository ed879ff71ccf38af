"""Calibrated scores as evidence, and their sum on the same scale.

A score is -log10 of a false match rate, so an impostor's score has a known distribution: it passes ``s``
with probability ``10 ** -s``. One model of the genuine scores then gives the likelihood ratio, and the
distribution of a sum of log ratios follows by convolution. That is why a requested rate holds for any subset
of traits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import ArrayLike

LN10 = np.log(10)

MATES = np.dtype([("miss", np.float32), ("typical", np.float32)])
"""How genuine comparisons score: a share ``miss`` like impostors, the rest around ``typical``."""

_SHAPE = (
    3  # of the rest's gamma distribution; the likelihood ratio rises with the score if typical > 3 / ln 10
)
_LEAST_TYPICAL = 1.5
_LEAST_MISS = 0.004  # no trait is trusted to rule a person out at odds over 250 to 1
_TIE_BREAK = 0.02  # log ratio a score: keeps the order of scores so low that the model calls them equal
_TIE_BREAK_UP_TO = 2  # score

_PRIOR_MISS, _PRIOR_TYPICAL = 0.3, 4.0  # what is assumed of mates before any is seen...
_PRIOR_MATES = 2  # ...with the weight of this many
_FIT_ROUNDS = 30
_EXACT_UP_TO = 12  # score; past it, tries multiply the rate exactly as far as floats can tell

_STEP = 0.02  # of the grid of log ratios that is convolved
_SCORES = np.concatenate([np.linspace(0, 4, 201)[:-1], np.linspace(4, 32, 113)])
_SUM_LIMIT = 16  # past this log ratio, a sum's score grows one for one


@dataclass(frozen=True)
class Evidence:
    """Scores from one source, NaN where missing, each with its model of genuine scores (``MATES``)."""

    score: np.ndarray
    mates: np.ndarray

    @classmethod
    def missing(cls, count: int) -> "Evidence":
        return cls(np.full(count, np.nan), np.zeros(count, MATES))

    @classmethod
    def join(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(np.concatenate([p.score for p in parts]), np.concatenate([p.mates for p in parts]))

    def __getitem__(self, rows: np.ndarray | slice) -> "Evidence":
        return Evidence(self.score[rows], self.mates[rows])

    @property
    def llr(self) -> np.ndarray:
        """log10 of how much likelier each score is from the same person than from a stranger; 0 if missing."""
        present = ~np.isnan(self.score)
        llr = np.zeros(len(present))
        llr[present] = _llr(self.score[present], self.mates["miss"][present], self.mates["typical"][present])
        return llr


def fit_mates(scores: np.ndarray) -> tuple[float, float]:
    """``MATES`` from genuine scores, by expectation-maximisation from a weak prior."""
    miss, typical = _PRIOR_MISS, _PRIOR_TYPICAL
    for _ in range(_FIT_ROUNDS):
        missed = miss * 10 ** -_llr(scores, miss, typical, tie_break=0)
        miss = max((missed.sum() + _PRIOR_MATES * _PRIOR_MISS) / (len(scores) + _PRIOR_MATES), _LEAST_MISS)
        typical = max(((1 - missed) @ scores + _PRIOR_TYPICAL) / ((1 - missed).sum() + 1), _LEAST_TYPICAL)
    return float(miss), float(typical)


def best_of(score: np.ndarray, tries: ArrayLike) -> np.ndarray:
    """The score of the best of several tries, any of which might have been a false match."""
    capped = np.minimum(score, _EXACT_UP_TO)
    with np.errstate(divide="ignore"):
        rate = -np.expm1(np.multiply(tries, np.log1p(-(10.0**-capped))))
    return score - capped - np.log10(rate)


def average(sources: Sequence[Evidence]) -> Evidence:
    """Several matchers of one trait as one source. They err together, so their evidence must not add."""
    if len(sources) == 1:
        return sources[0]
    scores, mates = np.array([s.score for s in sources]), np.array([s.mates for s in sources])
    weights = ((1 - mates["miss"]) * mates["typical"]) ** 2
    total = weights.sum(axis=0)
    mean = Evidence.missing(len(total))
    np.divide(np.nansum(weights * scores, axis=0), total, out=mean.score, where=total > 0)
    for name in ("miss", "typical"):
        np.divide((weights * mates[name]).sum(axis=0), total, out=mean.mates[name], where=total > 0)
    return mean


def fuse(sources: Sequence[Evidence]) -> np.ndarray:
    """The score of independent sources together; NaN where all are missing."""
    if len(sources) == 1:
        return sources[0].score
    fused = np.fmax.reduce([source.score for source in sources])
    total = np.sum([source.llr for source in sources], axis=0)
    mates = np.stack([source.mates for source in sources], axis=1)
    _, which = np.unique(mates.view(f"V{mates.itemsize * len(sources)}").ravel(), return_inverse=True)
    for rows in np.split(np.argsort(which), np.cumsum(np.bincount(which)))[:-1]:
        present = sorted(model for model in mates[rows[0]].tolist() if any(model))
        if len(present) > 1:
            sums, scores = _sum_distribution(tuple(present))
            fused[rows] = np.interp(total[rows], sums, scores) + np.maximum(total[rows] - sums[-1], 0)
    return fused


def _llr(score: np.ndarray, miss: ArrayLike, typical: ArrayLike, tie_break: float = _TIE_BREAK) -> np.ndarray:
    miss, rate = np.asarray(miss, float), _SHAPE / np.asarray(typical, float)
    gamma = _SHAPE * np.log(rate) + (_SHAPE - 1) * np.log(np.maximum(score, 1e-9)) - rate * score - np.log(2)
    impostor = np.log(LN10) - LN10 * score
    return np.logaddexp(np.log(miss), np.log1p(-miss) + gamma - impostor) / LN10 + tie_break * np.minimum(
        score, _TIE_BREAK_UP_TO
    )


@lru_cache(maxsize=4096)
def _sum_distribution(models: tuple[tuple[float, float], ...]) -> tuple[np.ndarray, np.ndarray]:
    """Sums of log ratios, rising, and the score of each: -log10 of the chance that a stranger reaches it."""
    lowest, chances = zip(*(_llr_distribution(*model) for model in models), strict=True)
    reached = np.cumsum(reduce(np.convolve, chances)[::-1])[::-1]
    sums = sum(lowest) + _STEP * (np.arange(len(reached)) + (len(models) - 1) / 2)
    known = (sums <= _SUM_LIMIT) & (reached > 0)
    return np.append(sum(lowest), sums[known]), np.append(0, np.maximum(-np.log10(reached[known]), 0))


def _llr_distribution(miss: float, typical: float) -> tuple[float, np.ndarray]:
    """A stranger's least log ratio, and the chance of each step up from it."""
    llr = _llr(_SCORES, miss, typical)
    reached = 10 ** -np.interp(np.arange(llr[0], llr[-1], _STEP), llr, _SCORES)
    return llr[0], -np.diff(reached, append=0)
