"""How the skin moved between two prints.

What a rigid motion leaves over is modelled as a Gaussian process. Each pair of minutiae pins the skin there,
and tells both where every other point should land and how surely.
"""

from typing import Annotated

import numpy as np
from numpy import float32, uint32

from multibio.matchers.fingerprint.prints import LANES, MOST_MINUTIAE, ByMinutia
from multibio.matchers.fingerprint.ridge_map import MOST_NODES
from multibio.matchers.maths.compiled import inner
from multibio.matchers.maths.records import Record

JITTER = float32(3.6)  # pixels: the error in the place of a minutia
BULGE = float32(9)  # pixels: how far skin moves locally
SPAN = float32(110)  # pixels over which it moves together
STRAIN = float32(0.05)  # the stretch or shear of the whole print
POINTER = float32(8)  # pixels from a minutia to the point that tracks its direction
MOST_OPTIONS = 256  # pairs of minutiae that may be pinned; real prints have about 40

_ROOM = MOST_OPTIONS + LANES
ByOption = Annotated[np.ndarray, float32, _ROOM]
ByPoint = Annotated[np.ndarray, float32, MOST_NODES + LANES]


class Motion(Record):
    """A rotation about a point of the first print, which lands on a point of the second.

    ``cos`` and ``sin`` are multiplied by the zoom, if there is one.
    """

    x: float32
    y: float32
    to_x: float32
    to_y: float32
    cos: float32
    sin: float32


class Skin(Record):
    """The first print as it lies on the second, given the ``pins`` so far, at each option: a pair that may be one.

    Attributes:
        x, y: The place of an option's first minutia, from the centre of the motion.
        ahead_x, ahead_y: That of a point ahead of it.
        miss_x, miss_y: The way from where the minutia lands to its partner.
        heading_x, heading_y: And to where the point ahead lands.
        variance: Of the miss, in squared pixels.
        factor, ahead_factor: A row for each pin, of the Cholesky factor of the points' covariance.
        row, ahead_row: The next of those, while it is worked out.
        pinned: The option of each pin.
        pull_x, pull_y, spread: Each pin's miss in standard deviations, and that deviation.
        width: How many options there are, padded to whole vectors.
    """

    x: ByOption
    y: ByOption
    ahead_x: ByOption
    ahead_y: ByOption
    miss_x: ByOption
    miss_y: ByOption
    heading_x: ByOption
    heading_y: ByOption
    variance: ByOption
    row: ByOption
    ahead_row: ByOption
    factor: Annotated[np.ndarray, float32, (MOST_MINUTIAE, _ROOM)]
    ahead_factor: Annotated[np.ndarray, float32, (MOST_MINUTIAE, _ROOM)]
    pinned: Annotated[np.ndarray, uint32, MOST_MINUTIAE]
    pull_x: ByMinutia
    pull_y: ByMinutia
    spread: ByMinutia
    motion: Motion
    pins: int
    width: int


class Points(Record):
    """``count`` points of the first print, where they land on the second, and what its ridge map has there.

    Attributes:
        x, y: Their places, from the centre of the motion.
        gap: The squared distance to the nearest pin.
        node: The nearest node, or 0 off the map.
        right, down: The way from that node to the point, in steps of the grid.
    """

    x: ByPoint
    y: ByPoint
    to_x: ByPoint
    to_y: ByPoint
    gap: ByPoint
    node: Annotated[np.ndarray, uint32, MOST_NODES + LANES]
    right: ByPoint
    down: ByPoint
    count: int


@inner
def pin(skin: Skin, option: int) -> None:
    """Fix an option's first minutia to its second."""
    pins, width, x, y, row, ahead_row = skin.pins, skin.width, skin.x, skin.y, skin.row, skin.ahead_row
    own_x, own_y, spread = x[option], y[option], np.sqrt(skin.variance[option])
    pull_x, pull_y = skin.miss_x[option] / spread, skin.miss_y[option] / spread
    skin.pinned[pins], skin.spread[pins] = option, spread
    skin.pull_x[pins], skin.pull_y[pins] = pull_x, pull_y
    for k in range(width):
        row[k] = covariance(own_x, own_y, x[k], y[k])
        ahead_row[k] = covariance(own_x, own_y, skin.ahead_x[k], skin.ahead_y[k])
    for earlier in range(pins):
        weight = skin.factor[earlier, option]
        for k in range(width):
            row[k] -= weight * skin.factor[earlier, k]
            ahead_row[k] -= weight * skin.ahead_factor[earlier, k]
    for k in range(width):
        skin.factor[pins, k] = here = row[k] / spread
        skin.ahead_factor[pins, k] = ahead = ahead_row[k] / spread
        skin.miss_x[k] -= pull_x * here
        skin.miss_y[k] -= pull_y * here
        skin.heading_x[k] += pull_x * (ahead - here)
        skin.heading_y[k] += pull_y * (ahead - here)
        skin.variance[k] -= here * here
    skin.pins = pins + 1


@inner
def settle(skin: Skin) -> None:
    """After the last pin, turn each one's pull into the force with which it holds the skin against the others."""
    for back in range(skin.pins):
        n = skin.pins - 1 - back
        skin.pull_x[n] = force_x = skin.pull_x[n] / skin.spread[n]
        skin.pull_y[n] = force_y = skin.pull_y[n] / skin.spread[n]
        for earlier in range(n):
            weight = skin.factor[earlier, skin.pinned[n]]
            skin.pull_x[earlier] -= weight * force_x
            skin.pull_y[earlier] -= weight * force_y


@inner
def warp(skin: Skin, points: Points) -> None:
    """Find where points land on a settled skin, and their gaps."""
    motion, x, y, width = skin.motion, points.x, points.y, (points.count + LANES - 1) & -LANES
    for k in range(width):
        points.to_x[k] = motion.to_x + motion.cos * x[k] - motion.sin * y[k]
        points.to_y[k] = motion.to_y + motion.sin * x[k] + motion.cos * y[k]
        points.gap[k] = np.inf
    for n in range(skin.pins):
        pin_x, pin_y = skin.x[skin.pinned[n]], skin.y[skin.pinned[n]]
        force_x, force_y = skin.pull_x[n], skin.pull_y[n]
        for k in range(width):
            together = covariance(pin_x, pin_y, x[k], y[k])
            points.to_x[k] += together * force_x
            points.to_y[k] += together * force_y
            gap, least = (pin_x - x[k]) * (pin_x - x[k]) + (pin_y - y[k]) * (pin_y - y[k]), points.gap[k]
            points.gap[k] = gap if gap < least else least


@inner
def covariance(x: float32, y: float32, other_x: float32, other_y: float32) -> float32:
    """How two points of the skin move together."""
    gap = (x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)
    local = BULGE * BULGE * SPAN * SPAN / (SPAN * SPAN + gap)
    return local + STRAIN * STRAIN * (x * other_x + y * other_y)
