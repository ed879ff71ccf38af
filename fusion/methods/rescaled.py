"""Any fusion method's output on the score scale, so that the requested rate holds whichever is chosen.

The method is given calibrated scores, whose distribution among strangers is known. So strangers can be
simulated, and an output scores by the share of them that reach it.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from multibio.fusion.calibration.evidence import LN10

if TYPE_CHECKING:
    from multibio.fusion.methods.base import Method

_STRANGERS = 40_000
_FAR_MEAN = 3.0  # half of the scores are drawn this high and weighted down, to reach far into the tail


@dataclass(frozen=True, eq=False)
class Rescaled:
    """A method that was fitted on calibrated scores, one column a trait.

    Attributes:
        method: Fitted already.
        people: The enrolled people are numbered from 1 up to this.
    """

    method: "Method"
    people: int
    _simulated: dict[bytes, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    def score(self, scores: np.ndarray, person: np.ndarray, quality: np.ndarray) -> np.ndarray:
        """-log10 of the false match rate of each row. ``scores`` and ``quality`` are NaN for an absent trait."""
        present = ~np.isnan(scores)
        # All that a method takes from quality is which traits have the best.
        patterns = present * (1 + (quality == np.fmax.reduce(quality, axis=1, keepdims=True))) / 2
        fused = np.fmax.reduce(scores, axis=1)
        for pattern in np.unique(patterns[present.sum(axis=1) > 1], axis=0):
            rows = (patterns == pattern).all(axis=1)
            outputs, levels = self._strangers(pattern)
            below = np.searchsorted(outputs, self._output(scores[rows], person[rows], pattern)) - 1
            fused[rows] = levels[np.maximum(below, 0)]
        return fused

    def _output(self, scores: np.ndarray, person: np.ndarray, pattern: np.ndarray) -> np.ndarray:
        """The method's output as the real part, and the sum of scores as the imaginary one, which breaks ties."""
        quality = np.broadcast_to(pattern, scores.shape)
        output = self.method.decision_function(scores, reference=person, quality=quality)
        return output + 1j * np.nansum(scores, axis=1)

    def _strangers(self, pattern: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outputs of simulated strangers, rising, and the score of each.

        ``pattern`` has a value for each trait: 0 if it is absent, 1 if it has the best quality, and else a half.
        """
        if (key := pattern.tobytes()) not in self._simulated:
            chance = np.random.default_rng(0)
            means = chance.choice([1 / LN10, _FAR_MEAN], (_STRANGERS, len(pattern)))
            scores = np.where(pattern > 0, chance.exponential(means), np.nan)
            far = np.exp((LN10 - 1 / _FAR_MEAN) * scores) / (LN10 * _FAR_MEAN)
            weights = np.nanprod(2 / (1 + far), axis=1)
            outputs = self._output(scores, chance.integers(self.people, size=_STRANGERS) + 1, pattern)
            order = np.argsort(outputs)
            reached = np.cumsum(weights[order][::-1])[::-1]
            self._simulated[key] = outputs[order], np.log10(reached[0] / reached)
        return self._simulated[key]
