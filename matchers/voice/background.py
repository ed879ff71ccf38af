"""What speech is like in general, and a recording's departure from that.

The statistics in ``background.npz`` are fitted by ``scripts/fitting/voice_background.py`` on speakers of
LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0).
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.shipped import read_arrays
from multibio.matchers.vectors import unit_rows

FILE = Path(__file__).with_name("background.npz")

_RELEVANCE = 2  # frames: a component with so few says half as much as it might
_RIDGE = 0.3  # on a covariance's diagonal, as a few hundred frames do not settle its small eigenvalues
_COVARIANCE_WEIGHT = 1.5  # against the means, which depend more on the microphone


class Background(NamedTuple):
    """A Gaussian mixture over frames of features, with the means and variances as (components, features).

    ``sphering``, (features, features), gives the frames of everyone together a unit covariance.
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    sphering: np.ndarray

    def supervector(self, frames: np.ndarray) -> np.ndarray:
        """How a recording's frames differ from everyone's, as one vector."""
        shifts, shape = (unit_rows(part[None])[0] for part in (self._shifts(frames), self._shape(frames)))
        return np.concatenate([shifts, _COVARIANCE_WEIGHT * shape])

    def moments(self, frames: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """How far each run of frames lies from the means of its components: (starts, components × features)."""
        shares = self._shares(frames)
        weights = (shares.sum(axis=0)[:, None] + _RELEVANCE) * self.variances
        runs = zip(np.split(frames, starts[1:]), np.split(shares, starts[1:]), strict=True)
        return np.array([(self._pulls(*run) / np.sqrt(weights)).ravel() for run in runs], np.float32)

    def _shifts(self, frames: np.ndarray) -> np.ndarray:
        """How far the frames pull each component's mean, in standard errors."""
        return self.moments(frames, np.zeros(1, int))[0]

    def _shares(self, frames: np.ndarray) -> np.ndarray:
        """The probability that each frame comes from each component: (frames, components)."""
        offsets = 0.5 * (self.means**2 / self.variances + np.log(self.variances)).sum(axis=1)
        fit = frames @ (self.means / self.variances).T - np.square(frames) @ (0.5 / self.variances).T
        fit += np.log(self.weights) - offsets
        shares = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -30))  # no slow subnormal numbers
        return shares / shares.sum(axis=1, keepdims=True)

    def _pulls(self, frames: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return shares.T @ frames - shares.sum(axis=0)[:, None] * self.means

    def _shape(self, frames: np.ndarray) -> np.ndarray:
        """The matrix logarithm of the frames' covariance. A microphone moves the frames but leaves this."""
        sphered = (frames - frames.mean(axis=0)) @ self.sphering
        values, axes = np.linalg.eigh(sphered.T @ sphered / len(frames))
        return (axes * np.log(values + _RIDGE) @ axes.T)[np.triu_indices(len(values))]


@cache
def shipped(name: str) -> dict[str, np.ndarray]:
    """The arrays of one named tuple in ``background.npz``, where each is stored as ``name.field``."""
    prefix = f"{name}."
    return {
        key.removeprefix(prefix): array for key, array in read_arrays(FILE).items() if key.startswith(prefix)
    }
