"""Measurements to directions in which one person's photos vary alike every way, and the distance there."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.shipped import read_arrays

FOLDER = Path(__file__).parent
NEAREST = 0.02  # distance: nearer than this is the same picture


class Whitening(NamedTuple):
    """What ``scripts/fitting/hand_whitening.py`` learnt of some measurements, as ``float32``.

    Attributes:
        mean: Of each.
        limit: How far from the mean each is believed. Beyond that, it measured a ring or a shadow.
        matrix: The inverse root of their covariance within a person.
    """

    mean: np.ndarray
    limit: np.ndarray
    matrix: np.ndarray

    def directions(self, measurements: np.ndarray, usual: float = np.inf) -> np.ndarray:
        """Rows of measurements, whitened and scaled to unit length, but by no more than a ``usual`` length.

        Hands that all lie far from the mean, as another population's may, would otherwise be drawn together.
        """
        whitened = np.clip(measurements - self.mean, -self.limit, self.limit) @ self.matrix
        return whitened / np.clip(np.linalg.norm(whitened, axis=1, keepdims=True), 1e-12, usual)


@cache
def shipped(matcher: str) -> Whitening:
    return Whitening(**read_arrays(FOLDER / f"{matcher}.npz"))


def nearness(probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """-ln of the Euclidean distance, moved so that it is 0 for unit vectors at right angles.

    Strangers thin out exponentially on this scale, as a calibration assumes beyond its data.
    """
    halves = np.add.outer((probes**2).sum(axis=1), (references**2).sum(axis=1)) / 2
    return -0.5 * np.log(np.maximum(halves - probes @ references.T, NEAREST**2 / 2))
