"""Measurements to directions in which one person's photos vary alike every way, and the distance there."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.vectors import unit_rows

FOLDER = Path(__file__).parent
NEAREST = 0.02  # distance: nearer than this is the same picture


class Whitening(NamedTuple):
    """What ``scripts/fit_hand_whitening.py`` learnt of some measurements, as ``float32``.

    Attributes:
        mean: Of each.
        limit: How far from the mean each is believed. Beyond that, it measured a ring or a shadow.
        matrix: The inverse root of their covariance within a person.
    """

    mean: np.ndarray
    limit: np.ndarray
    matrix: np.ndarray

    def directions(self, measurements: np.ndarray) -> np.ndarray:
        """Rows of measurements, whitened and scaled to unit length."""
        return unit_rows(np.clip(measurements - self.mean, -self.limit, self.limit) @ self.matrix)


@cache
def shipped(matcher: str) -> Whitening:
    with np.load(FOLDER / f"{matcher}.npz") as arrays:
        return Whitening(**arrays)


def nearness(probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """-ln of the Euclidean distance between unit vectors, moved so that it is 0 at right angles.

    Strangers thin out exponentially on this scale, as a calibration assumes beyond its data.
    """
    return -0.5 * np.log(np.maximum(1 - probes @ references.T, NEAREST**2 / 2))
