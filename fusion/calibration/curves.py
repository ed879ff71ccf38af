"""A curve from raw scores to calibrated ones: a table of thresholds by quality and by false match rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from multibio.fusion.calibration.evidence import LN10, MATES, Evidence, fit_mates

ODDS = np.array([-2, -1, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4])
"""The levels at which thresholds are kept: log10 of the odds against a stranger reaching one."""

QUALITIES = np.array([0.25, 0.5, 0.75])
"""Poor, middling and good pairs have thresholds of their own. Between them, scores are interpolated."""

_TAIL_COUNT = 30  # the tail is modelled from the last level that this many impostors reach...
_TAIL_SHARE = 0.005  # ...or this share of them, since a few look-alikes fill the top of a large set
_MOST_TAIL_SHARE = 0.25  # of a small set: any more would be the body of its distribution
_TIE_STEP = 1e-6  # of the tail's mean excess, by which each threshold is kept over the one before
_LEAST_IN_BAND = 1000  # impostors, for a band of quality to get its own thresholds
_LEAST_MATES_IN_BAND = 20  # genuine comparisons, for it to get its own model of them
_UNMEASURED_MARGIN = 0.15  # by which a band that is poorer than any measured is stricter than the next better
_UNRAISED_ODDS = 1.0  # a floor leaves thresholds up to these odds alone, as they decide no match
_UNMEASURED_MISS = 0.15  # of mates that are poorer than any measured, so that such a sample rules nobody out


@dataclass(frozen=True)
class Curve:
    """A calibration for one kind of template and one number of enrolled samples.

    Attributes:
        thresholds: Raw scores, (``QUALITIES``, ``ODDS``), rising along the odds.
        mates: How genuine comparisons score at each of ``QUALITIES``.
    """

    thresholds: np.ndarray
    mates: np.ndarray

    @classmethod
    def fit(cls, raw: np.ndarray, genuine: np.ndarray, quality: np.ndarray, margin: float = 0.0) -> "Curve":
        """Fit on labelled comparisons. ``margin`` stretches the upper thresholds by that share."""
        return cls.over([(raw[~genuine], quality[~genuine])], margin).with_mates(
            raw[genuine], quality[genuine]
        )

    @classmethod
    def over(cls, sets: Sequence[tuple[np.ndarray, np.ndarray]], margin: float) -> "Curve":
        """The highest thresholds that any set of impostors calls for. A set is its raw scores and qualities.

        The genuine scores are not modelled yet: see ``with_mates``.
        """
        table = np.full((len(QUALITIES), len(ODDS)), np.nan)
        for raw, quality in sets:
            band = _band(quality)
            counts = np.bincount(band, minlength=len(QUALITIES))
            for own in np.flatnonzero(counts >= min(_LEAST_IN_BAND, counts.max())).tolist():
                # The commonest band also stands for the pairs that are too few to have their own thresholds.
                rows = (band == own) | ((own == counts.argmax()) & (counts[band] < _LEAST_IN_BAND))
                table[own] = np.fmax(table[own], _stretched(_fit_thresholds(raw[rows]), margin))
        best = np.flatnonzero(~np.isnan(table[:, 0]))[-1]
        table[best:] = table[best]
        # A poorer pair never gets an easier threshold, and one poorer than any measured gets a harder one.
        for own in reversed(range(best)):
            unmeasured = np.isnan(table[own, 0])
            table[own] = np.fmax(table[own], _stretched(table[own + 1], _UNMEASURED_MARGIN * unmeasured))
        return cls(table, np.zeros(len(QUALITIES), MATES))

    @classmethod
    def strictest(cls, curves: Sequence["Curve"]) -> "Curve":
        """The highest threshold of any curve at each level, with the first curve's mates."""
        return cls(np.max([curve.thresholds for curve in curves], axis=0), curves[0].mates)

    def with_mates(self, raw: np.ndarray, quality: np.ndarray) -> "Curve":
        """The same thresholds, with the genuine scores modelled on these."""
        scores, band = self.score(raw, quality), _band(quality)
        mates, counts = (
            np.array([fit_mates(scores)] * len(QUALITIES), MATES),
            np.bincount(band, minlength=len(QUALITIES)),
        )
        for own in np.flatnonzero(counts >= _LEAST_MATES_IN_BAND):
            mates[own] = fit_mates(scores[band == own])
        unmeasured = (counts < _LEAST_MATES_IN_BAND) & (np.arange(len(counts)) < counts.argmax())
        mates["miss"][unmeasured] = np.maximum(mates["miss"][unmeasured], _UNMEASURED_MISS)
        # A poorer pair is never surer to show a mate.
        mates["miss"] = np.maximum.accumulate(mates["miss"][::-1])[::-1]
        return Curve(self.thresholds, mates)

    def towards(self, other: "Curve", share: float) -> "Curve":
        """A curve whose thresholds lie ``share`` of the way from these to those of ``other``."""
        return Curve(self.thresholds + share * (other.thresholds - self.thresholds), self.mates)

    def lowered(self, other: "Curve", share: float) -> "Curve":
        """A curve that is moved down towards ``other`` by ``share`` of the gap between them.

        All qualities move by the smallest of their gaps, so that poor pairs keep their stricter thresholds.
        """
        gap = np.minimum((other.thresholds - self.thresholds).max(axis=0), 0)
        return Curve(self.thresholds + share * gap, self.mates)

    def raised(self, level: float, raw: float) -> "Curve":
        """A curve on which a score of ``level`` needs a raw score of at least ``raw``."""
        shortfall = np.maximum(raw - np.array([np.interp(level, ODDS, row) for row in self.thresholds]), 0)
        share = np.clip((ODDS - _UNRAISED_ODDS) / (level - _UNRAISED_ODDS), 0, 1)
        return Curve(self.thresholds + np.outer(shortfall, share), self.mates)

    def score(self, raw: np.ndarray, quality: np.ndarray) -> np.ndarray:
        """-log10 of the false match rate at each raw score."""
        position = np.interp(quality, QUALITIES, np.arange(len(QUALITIES)))
        odds = np.zeros(len(raw))
        for band, thresholds in enumerate(self.thresholds):
            weight = np.maximum(1 - np.abs(position - band), 0)
            if weight.any():
                odds += weight * _odds(raw, thresholds)
        return np.logaddexp(0, LN10 * odds) / LN10

    def evidence(self, raw: np.ndarray, quality: np.ndarray) -> Evidence:
        return Evidence(self.score(raw, quality), self.mates[_band(quality)])


def _fit_thresholds(impostor: np.ndarray) -> np.ndarray:
    """The raw score at each of ``ODDS``.

    These are quantiles as far as the data reach. Beyond, they follow ``_tail_shape``, scaled so that the scores in
    the tail exceed its start by as much on average as the real ones do.
    """
    rates = 1 / (1 + 10**ODDS)
    tail = float(np.clip(_TAIL_COUNT / len(impostor), _TAIL_SHARE, _MOST_TAIL_SHARE))
    *quantiles, start = np.quantile(impostor, 1 - np.append(rates, tail))
    excess = impostor[impostor > start] - start
    scale = excess.mean() if len(excess) else max(float(np.std(impostor)), abs(start), 1.0)
    thresholds = np.where(rates < tail, start + scale * _tail_shape(tail, rates), quantiles)
    # Tied raw scores must get the lowest of the levels that they span.
    return thresholds + _TIE_STEP * scale * np.arange(1, len(ODDS) + 1)


def _tail_shape(tail: float, rates: np.ndarray) -> np.ndarray:
    """How far past the tail's start each rate lies, in mean excesses.

    It is normal down to ``_TAIL_SHARE`` and exponential from there. Impostor scores mostly fall off faster than
    that, so the far tail understates the evidence.
    """
    normal = NormalDist()

    def mean_excess(rate: float) -> float:
        return normal.pdf(normal.inv_cdf(rate)) / rate + normal.inv_cdf(rate)

    near = [normal.inv_cdf(tail) - normal.inv_cdf(max(rate, _TAIL_SHARE)) for rate in rates]
    far = mean_excess(_TAIL_SHARE) * np.maximum(np.log(_TAIL_SHARE / rates), 0)
    return (near + far) / mean_excess(tail)


def _stretched(thresholds: np.ndarray, share: float) -> np.ndarray:
    """The thresholds over the median, moved further from it by this share."""
    return thresholds + share * np.maximum(thresholds - thresholds[ODDS == 0], 0)


def _odds(raw: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Each raw score's place among ``ODDS``. Past both ends it goes on in a line, so that scores never tie."""
    below = np.minimum(raw - thresholds[0], 0) * (ODDS[-1] - ODDS[0]) / (thresholds[-1] - thresholds[0])
    above = np.maximum(raw - thresholds[-1], 0) * (ODDS[-1] - ODDS[-2]) / (thresholds[-1] - thresholds[-2])
    return np.interp(raw, thresholds, ODDS) + below + above


def _band(quality: np.ndarray) -> np.ndarray:
    """The index of the nearest of ``QUALITIES``."""
    return np.searchsorted((QUALITIES[1:] + QUALITIES[:-1]) / 2, quality)
