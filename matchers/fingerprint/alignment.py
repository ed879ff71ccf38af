"""Lay one print over the other, letting the skin stretch.

What a rigid motion leaves over is modelled as a Gaussian process. Each accepted pair pins the skin there, and
tells both where every other minutia should land and how surely. So the pairing grows outwards from its seed,
tight near the pins and forgiving far from them.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from multibio.matchers.compiled import inner, kernel
from multibio.matchers.fingerprint.pairing import Candidates
from multibio.matchers.fingerprint.prints import DIRECTION, Print, X, Y

JITTER = 3.0  # pixels: the error in the place of a minutia
BULGE = 9.0  # pixels: how far skin moves locally
SPAN = 110.0  # pixels over which it moves together
STRAIN = 0.05  # the stretch or shear of the whole print
WOBBLE = 0.22  # radians: the error in the direction of a minutia
SEED_FIT = 0.15  # the least fit with the seed of a pair that helps to set the rigid motion
SEED_GATE = 12.0  # squared standard deviations within which such a pair is pinned
GATE = 9.0  # and any other pair
LOOSEST = 100.0  # squared pixels; no pair is sought where the skin's place is less sure than this
LEVER = 25.0  # pixels; a minutia's direction weighs on the rotation as a point this far out would


class Motion(NamedTuple):
    """A rotation about a point of the first print, which lands on a point of the second."""

    x: float
    y: float
    to_x: float
    to_y: float
    cos: float
    sin: float


class Alignment(NamedTuple):
    """Paired minutiae, by index, and the warp that they give.

    Attributes:
        pull: (2, pairs): how each pin draws the skin in x and in y.
        surprise: For each pair, the log of how much likelier it is for the same finger than by chance.
    """

    first: np.ndarray
    second: np.ndarray
    motion: Motion
    pull: np.ndarray
    surprise: np.ndarray


@inner
def covariance(x: float32, y: float32, other_x: float32, other_y: float32) -> float32:
    """How two points of the skin move together. They are measured from the motion's centre."""
    gap = (x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)
    local = float32(BULGE**2 * SPAN**2) / (float32(SPAN**2) + gap)
    return local + float32(STRAIN**2) * (x * other_x + y * other_y)


@kernel
def align(first: Print, second: Print, candidates: Candidates, seed: int) -> Alignment:
    """Grow a pairing from one candidate."""
    motion = _rigid_motion(first.minutiae, second.minutiae, candidates, seed)
    count, others = len(first.minutiae), len(second.minutiae)
    x, y, variance = np.empty(count, float32), np.empty(count, float32), np.empty(count, float32)
    to_x, to_y = np.empty(count, float32), np.empty(count, float32)
    for i in range(count):
        x[i], y[i] = first.minutiae[i, X] - motion.x, first.minutiae[i, Y] - motion.y
        to_x[i] = motion.to_x + motion.cos * x[i] - motion.sin * y[i]
        to_y[i] = motion.to_y + motion.sin * x[i] + motion.cos * y[i]
        variance[i] = covariance(x[i], y[i], x[i], y[i]) + JITTER**2
    own, other, twist, seeded = _shortlist(
        first.minutiae, second.minutiae, to_x, to_y, motion, candidates, seed
    )

    pins, partners, surprise = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, float32)
    factor, pull = np.empty((count, count), float32), np.empty((2, count), float32)
    spread = np.empty(count, float32)
    pinned, options = 0, len(own)
    while True:
        chosen, least, misfit = -1, np.inf, 0.0
        for k in range(options):
            i, j = own[k], other[k]
            miss = (second.minutiae[j, X] - to_x[i]) ** 2 + (second.minutiae[j, Y] - to_y[i]) ** 2
            error = miss / variance[i] + twist[k]
            allowed = error < SEED_GATE if seeded[k] > 0 else error < GATE and variance[i] < LOOSEST
            cost = error + variance[i] * 0.05 - 20 * seeded[k]
            if allowed and cost < least:
                chosen, least, misfit = k, cost, error
        if chosen < 0:
            break
        i, j = own[chosen], other[chosen]
        pins[pinned], partners[pinned] = i, j
        surprise[pinned] = np.log(600 / variance[i]) - misfit / 2
        spread[pinned] = np.sqrt(variance[i])
        pull[0, pinned] = (second.minutiae[j, X] - to_x[i]) / spread[pinned]
        pull[1, pinned] = (second.minutiae[j, Y] - to_y[i]) / spread[pinned]
        row = factor[pinned]
        for k in range(count):
            row[k] = covariance(x[i], y[i], x[k], y[k])
        for earlier in range(pinned):
            shared = factor[earlier, i]
            for k in range(count):
                row[k] -= shared * factor[earlier, k]
        for k in range(count):
            row[k] /= spread[pinned]
            to_x[k] += row[k] * pull[0, pinned]
            to_y[k] += row[k] * pull[1, pinned]
            variance[k] -= row[k] * row[k]
        pinned += 1
        kept = 0
        for k in range(options):
            if own[k] != i and other[k] != j:
                own[kept], other[kept], twist[kept], seeded[kept] = own[k], other[k], twist[k], seeded[k]
                kept += 1
        options = kept
    for pin in range(pinned - 1, -1, -1):
        for axis in range(2):
            for later in range(pin + 1, pinned):
                pull[axis, pin] -= factor[pin, pins[later]] * pull[axis, later]
            pull[axis, pin] /= spread[pin]
    return Alignment(pins[:pinned], partners[:pinned], motion, pull, surprise[:pinned])


@inner
def _rigid_motion(first: np.ndarray, second: np.ndarray, candidates: Candidates, seed: int) -> Motion:
    """The least-squares motion of the seed and the pairs that fit it."""
    total = x = y = u = v = cos = sin = 0.0
    for k in range(len(candidates.support)):
        weight = candidates.support[k] * (1.0 if k == seed else candidates.fit[seed, k])
        i, j = candidates.first[k], candidates.second[k]
        if weight > 0:
            turn = second[j, DIRECTION] - first[i, DIRECTION]
            total += weight
            x, y = x + weight * first[i, X], y + weight * first[i, Y]
            u, v = u + weight * second[j, X], v + weight * second[j, Y]
            cos += weight * (
                first[i, X] * second[j, X] + first[i, Y] * second[j, Y] + LEVER**2 * np.cos(turn)
            )
            sin += weight * (
                first[i, X] * second[j, Y] - first[i, Y] * second[j, X] + LEVER**2 * np.sin(turn)
            )
    turn = np.arctan2(sin - (x * v - y * u) / total, cos - (x * u + y * v) / total)
    return Motion(x / total, y / total, u / total, v / total, np.cos(turn), np.sin(turn))


@inner
def _shortlist(first, second, to_x, to_y, motion, candidates, seed):
    size = len(first) * len(second)
    own, other = np.empty(size, np.int64), np.empty(size, np.int64)
    twist, seeded = np.empty(size, float32), np.empty(size, float32)
    rotation = np.arctan2(motion.sin, motion.cos)
    count = 0
    for i in range(len(first)):
        reach = 20 + 0.2 * np.hypot(first[i, X] - motion.x, first[i, Y] - motion.y)
        for j in range(len(second)):
            if (second[j, X] - to_x[i]) ** 2 + (second[j, Y] - to_y[i]) ** 2 < reach**2:
                turn = second[j, DIRECTION] - first[i, DIRECTION] - rotation
                turn -= 2 * np.pi * np.rint(turn / (2 * np.pi))
                if (turn / WOBBLE) ** 2 < SEED_GATE:
                    own[count], other[count], twist[count], seeded[count] = i, j, (turn / WOBBLE) ** 2, 0
                    for k in range(len(candidates.first)):
                        if candidates.first[k] == i and candidates.second[k] == j:
                            fit = 1.0 if k == seed else candidates.fit[seed, k]
                            if fit > SEED_FIT:
                                seeded[count] = fit * candidates.support[k] / candidates.support[seed]
                    count += 1
    return own[:count], other[:count], twist[:count], seeded[:count]


@kernel
def warp(first: Print, alignment: Alignment, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where points of the first print lie on the second."""
    motion = alignment.motion
    centre_x, centre_y = float32(motion.x), float32(motion.y)
    to_x, to_y = np.empty_like(x), np.empty_like(y)
    for k in range(len(x)):
        to_x[k] = motion.to_x + motion.cos * (x[k] - centre_x) - motion.sin * (y[k] - centre_y)
        to_y[k] = motion.to_y + motion.sin * (x[k] - centre_x) + motion.cos * (y[k] - centre_y)
    for pin, i in enumerate(alignment.first):
        pin_x, pin_y = first.minutiae[i, X] - centre_x, first.minutiae[i, Y] - centre_y
        pull_x, pull_y = alignment.pull[0, pin], alignment.pull[1, pin]
        for k in range(len(x)):
            together = covariance(pin_x, pin_y, x[k] - centre_x, y[k] - centre_y)
            to_x[k] += together * pull_x
            to_y[k] += together * pull_y
    return to_x, to_y
