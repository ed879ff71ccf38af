"""How the skin moved between two prints.

What a rigid motion leaves over is modelled as a Gaussian process. Each pair of minutiae pins the skin there,
and tells both where every other point should land and how surely.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.prints import COS, SIN, X, Y
from multibio.matchers.maths.compiled import inner

JITTER = 3.6  # pixels: the error in the place of a minutia
BULGE = 9.0  # pixels: how far skin moves locally
SPAN = 110.0  # pixels over which it moves together
STRAIN = 0.05  # the stretch or shear of the whole print
POINTER = 8.0  # pixels from a minutia to the point that tracks its direction

# The rows of ``Skin.points``. A place on the first print is measured from the centre of the motion.
FROM_X, FROM_Y, TO_X, TO_Y, VARIANCE = range(5)


class Motion(NamedTuple):
    """A rotation about a point of the first print, which lands on a point of the second.

    ``cos`` and ``sin`` are multiplied by the zoom, if there is one.
    """

    x: float32
    y: float32
    to_x: float32
    to_y: float32
    cos: float32
    sin: float32


class Skin(NamedTuple):
    """The first print as it lies on the second, given the pins so far.

    Attributes:
        points: (5, points). The first half is the minutiae, and the second a point ahead of each.
        factor: A row for each pin, of the Cholesky factor of the points' covariance.
        pull: (3, pins): each pin's miss in x and in y, in standard deviations, and that deviation.
    """

    motion: Motion
    points: np.ndarray
    factor: np.ndarray
    pull: np.ndarray


@inner
def lay(minutiae: np.ndarray, motion: Motion) -> Skin:
    """The skin before any pin."""
    count = len(minutiae)
    points = np.empty((5, 2 * count), float32)
    for i in range(count):
        points[FROM_X, i], points[FROM_Y, i] = minutiae[i, X] - motion.x, minutiae[i, Y] - motion.y
        points[FROM_X, count + i] = points[FROM_X, i] + float32(POINTER) * minutiae[i, COS]
        points[FROM_Y, count + i] = points[FROM_Y, i] + float32(POINTER) * minutiae[i, SIN]
    for k in range(2 * count):
        x, y = points[FROM_X, k], points[FROM_Y, k]
        points[TO_X, k], points[TO_Y, k] = _moved(motion, x, y)
        points[VARIANCE, k] = _covariance(x, y, x, y) + float32(JITTER**2)
    return Skin(motion, points, np.empty((count, 2 * count), float32), np.empty((3, count), float32))


@inner
def pin(skin: Skin, pinned: int, i: int, to_x: float, to_y: float) -> None:
    """After ``pinned`` others, fix minutia ``i`` to a place on the second print."""
    points, factor = skin.points, skin.factor
    spread, x, y = np.sqrt(points[VARIANCE, i]), points[FROM_X, i], points[FROM_Y, i]
    pull_x, pull_y = (to_x - points[TO_X, i]) / spread, (to_y - points[TO_Y, i]) / spread
    skin.pull[0, pinned], skin.pull[1, pinned], skin.pull[2, pinned] = pull_x, pull_y, spread
    row, from_x, from_y = factor[pinned], points[FROM_X], points[FROM_Y]
    for k in range(len(row)):
        row[k] = _covariance(x, y, from_x[k], from_y[k]) / spread
    for earlier in range(pinned):
        _add(row, -factor[earlier, i] / spread, factor[earlier])
    _add(points[TO_X], pull_x, row)
    _add(points[TO_Y], pull_y, row)
    variance = points[VARIANCE]
    for k in range(len(row)):
        variance[k] -= row[k] * row[k]


@inner
def warp(
    skin: Skin, pins: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where any points land, from the centre of the motion, and their squared distance to the nearest pin."""
    to_x, to_y, gap = np.empty(len(x), float32), np.empty(len(x), float32), np.empty(len(x), float32)
    for k in range(len(x)):
        to_x[k], to_y[k] = _moved(skin.motion, x[k], y[k])
        gap[k] = np.inf
    force = np.empty((2, len(pins)), float32)
    for n in range(len(pins) - 1, -1, -1):
        force_x, force_y = skin.pull[0, n], skin.pull[1, n]
        for later in range(n + 1, len(pins)):
            force_x -= skin.factor[n, pins[later]] * force[0, later]
            force_y -= skin.factor[n, pins[later]] * force[1, later]
        force[0, n] = force_x = force_x / skin.pull[2, n]
        force[1, n] = force_y = force_y / skin.pull[2, n]
        pin_x, pin_y = skin.points[FROM_X, pins[n]], skin.points[FROM_Y, pins[n]]
        for k in range(len(x)):
            together = _covariance(pin_x, pin_y, x[k], y[k])
            to_x[k] += together * force_x
            to_y[k] += together * force_y
            gap[k] = min(gap[k], (x[k] - pin_x) * (x[k] - pin_x) + (y[k] - pin_y) * (y[k] - pin_y))
    return to_x, to_y, gap


@inner
def unmoved(motion: Motion, x: float32, y: float32) -> tuple[float32, float32]:
    """Where a point of the second print lies on the first, by the motion alone."""
    squared = motion.cos * motion.cos + motion.sin * motion.sin
    x, y = (x - motion.to_x) / squared, (y - motion.to_y) / squared
    return motion.x + motion.cos * x + motion.sin * y, motion.y + motion.cos * y - motion.sin * x


@inner
def _add(total: np.ndarray, weight: float32, values: np.ndarray) -> None:
    for k in range(len(total)):
        total[k] += weight * values[k]


@inner
def _moved(motion: Motion, x: float32, y: float32) -> tuple[float32, float32]:
    return motion.to_x + motion.cos * x - motion.sin * y, motion.to_y + motion.sin * x + motion.cos * y


@inner
def _covariance(x: float32, y: float32, other_x: float32, other_y: float32) -> float32:
    """How two points of the skin move together."""
    gap = (x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)
    local = float32(BULGE**2 * SPAN**2) / (float32(SPAN**2) + gap)
    return local + float32(STRAIN**2) * (x * other_x + y * other_y)
