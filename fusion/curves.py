"""One matcher's raw scores to the score scale, in one condition, for samples of any quality."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from multibio.fusion.evidence import LN10, MATES, Evidence, fit_mates

ODDS = np.array([-2, -1, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4])
"""The levels at which thresholds are kept: log10 of the odds against a stranger reaching one."""

QUALITIES = np.array([0.25, 0.5, 0.75])
"""Poor, middling and good pairs have thresholds of their own. Between them, scores are interpolated."""

_TAIL_COUNT = 30  # the tail is modelled from the last level that this many impostors reach...
_TAIL_SHARE = 0.005  # ...or this share of them, since a few look-alikes fill the top of a large set
_LEAST_IN_BAND = 1000  # impostors, for a band of quality to get its own thresholds
_LEAST_MATES_IN_BAND = 20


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
        band = _band(quality)
        bands = [raw[~genuine & (band == b)] for b in range(len(QUALITIES))]
        table = np.array([_fit_thresholds(b if len(b) >= _LEAST_IN_BAND else raw[~genuine]) for b in bands])
        table += margin * np.maximum(table - table[:, ODDS == 0], 0)
        # A poorer pair never gets an easier threshold.
        table = np.maximum.accumulate(table[::-1])[::-1]
        return cls(table, np.zeros(len(QUALITIES), MATES)).with_mates(raw[genuine], quality[genuine])

    @classmethod
    def strictest(cls, curves: Sequence["Curve"]) -> "Curve":
        """The highest threshold of any curve at each level, with the first curve's mates."""
        return cls(np.max([curve.thresholds for curve in curves], axis=0), curves[0].mates)

    def with_mates(self, raw: np.ndarray, quality: np.ndarray) -> "Curve":
        """The same thresholds, with the genuine scores modelled on these."""
        scores, band = self.score(raw, quality), _band(quality)
        bands = [scores[band == b] for b in range(len(QUALITIES))]
        mates = np.array([fit_mates(b if len(b) >= _LEAST_MATES_IN_BAND else scores) for b in bands], MATES)
        # A poorer pair is never surer to show a mate.
        mates["miss"] = np.maximum.accumulate(mates["miss"][::-1])[::-1]
        return Curve(self.thresholds, mates)

    def towards(self, other: "Curve", share: float) -> "Curve":
        """Part of the way to another curve."""
        return Curve(self.thresholds + share * (other.thresholds - self.thresholds), self.mates)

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
    """The raw score at each of ``ODDS``: quantiles as far as the data reach, then an exponential tail.

    Impostor scores mostly fall off faster than that, so the tail understates the evidence.
    """
    rates = 1 / (1 + 10**ODDS)
    tail = float(np.clip(_TAIL_COUNT / len(impostor), _TAIL_SHARE, 0.25))
    *quantiles, start = np.quantile(impostor, 1 - np.append(rates, tail))
    excess = impostor[impostor > start] - start
    scale = excess.mean() if len(excess) else max(float(np.std(impostor)), abs(start), 1.0)
    thresholds = np.where(rates < tail, start + scale * np.log(tail / rates), quantiles)
    # Tied raw scores must get the lowest of the levels that they span.
    return thresholds + 1e-6 * scale * np.arange(1, len(ODDS) + 1)


def _odds(raw: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Interpolate, and go on in straight lines at both ends so that scores never tie."""
    below = np.minimum(raw - thresholds[0], 0) * (ODDS[-1] - ODDS[0]) / (thresholds[-1] - thresholds[0])
    above = np.maximum(raw - thresholds[-1], 0) * (ODDS[-1] - ODDS[-2]) / (thresholds[-1] - thresholds[-2])
    return np.interp(raw, thresholds, ODDS) + below + above


def _band(quality: np.ndarray) -> np.ndarray:
    return np.searchsorted((QUALITIES[1:] + QUALITIES[:-1]) / 2, quality)
