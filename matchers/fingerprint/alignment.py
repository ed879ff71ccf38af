"""Grow a pairing of minutiae outwards from one seed: tight near its pins, and forgiving far from them."""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32, uintp

from multibio.matchers.fingerprint.instructions import popcount
from multibio.matchers.fingerprint.pairing import Candidates, rotation
from multibio.matchers.fingerprint.prints import COS, SIN, X, Y
from multibio.matchers.fingerprint.skin import FROM_X, FROM_Y, TO_X, TO_Y, VARIANCE, Motion, Skin, lay, pin
from multibio.matchers.maths.compiled import inner

WOBBLE = 0.2  # radians: the error in the direction of a minutia
SEED_FIT = 0.15  # the least fit with the seed of a candidate that is pinned early
GATE = 12.0  # squared standard deviations within which a pair is pinned
LOOSEST = 100.0  # squared pixels; no other is pinned where the skin's place is less sure than this
CAUTION = 0.05  # squared standard deviations that a squared pixel of such doubt adds to a pair's cost
FAVOUR = 20.0  # and that the seed takes off
LEVER = 25.0  # pixels; a minutia's direction weighs on the rotation as a point this far out would
REACH = 20.0  # pixels from its rigid place within which a minutia's partner is sought
FAN = 0.2  # and the share of its distance from the centre
LEAST_COS = 0.72  # of the angle between their directions
ROOM = 600.0  # squared pixels; a miss of this variance is no surer than chance
MOST_OPTIONS = 256  # pairs; real prints have about 40
WORD = 32  # bits

_BITS = uint32(1) << np.arange(WORD, dtype=uint32)
_RANKS = 1024  # to a squared standard deviation of cost
_BARRED = 2**30  # the rank of an option that may not be pinned


class Alignment(NamedTuple):
    """Paired minutiae, by index, and the warp that they give.

    Attributes:
        surprise: For each pair, the log of how much likelier it is for the same finger than by chance.
    """

    first: np.ndarray
    second: np.ndarray
    surprise: np.ndarray
    skin: Skin


@inner
def align(
    first: np.ndarray, second: np.ndarray, candidates: Candidates, seed: int, zoom: float32
) -> Alignment:
    """Pin the likeliest pair that is left, again and again."""
    skin = lay(first, _rigid_motion(first, second, candidates, seed, zoom))
    own, other = _shortlist(first, second, skin)
    favour = _favour(own, other, candidates, seed)
    pins, partners = np.empty(len(first), np.int64), np.empty(len(first), np.int64)
    surprise, errors = np.empty(len(first), float32), np.empty(len(own), float32)
    pinned, options = 0, len(own)
    while True:
        chosen = _likeliest(skin.points, second, own, other, favour, errors[:options])
        if chosen < 0:
            return Alignment(pins[:pinned], partners[:pinned], surprise[:pinned], skin)
        i, j = own[chosen], other[chosen]
        pins[pinned], partners[pinned] = i, j
        surprise[pinned] = np.log(float32(ROOM) / skin.points[VARIANCE, i]) - errors[chosen] / 2
        pin(skin, pinned, i, second[j, X], second[j, Y])
        pinned += 1
        options = _without(i, j, own, other, favour, options)


@inner
def _without(i: int, j: int, own: np.ndarray, other: np.ndarray, favour: np.ndarray, options: int) -> int:
    """Drop the options that use either minutia, and count the rest."""
    kept = 0
    for k in range(options):
        one, partner = own[k], other[k]
        own[uintp(kept)], other[uintp(kept)], favour[uintp(kept)] = one, partner, favour[k]
        kept += (one != i) & (partner != j)
    return kept


@inner
def _likeliest(
    points: np.ndarray,
    second: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    favour: np.ndarray,
    errors: np.ndarray,
) -> int:
    """Which option to pin next, or -1. ``errors`` is filled with each one's, in squared standard deviations."""
    least = _BARRED * MOST_OPTIONS
    for k in range(len(errors)):
        i, j = uintp(own[k]), uintp(other[k])
        ahead, variance = uintp(own[k] + points.shape[1] // 2), points[VARIANCE, i]
        miss_x, miss_y = second[j, X] - points[TO_X, i], second[j, Y] - points[TO_Y, i]
        dx, dy = points[TO_X, ahead] - points[TO_X, i], points[TO_Y, ahead] - points[TO_Y, i]
        askew = dx * second[j, SIN] - dy * second[j, COS]
        error = (miss_x * miss_x + miss_y * miss_y) / variance
        error += askew * askew / ((dx * dx + dy * dy) * float32(WOBBLE**2))
        allowed = (error < GATE) & ((favour[k] > 0) | (variance < LOOSEST))
        cost = error + float32(CAUTION) * variance - favour[k]
        # Costs are ranked as integers with the option in their low bits, which needs no branch.
        rank = (int(cost * float32(_RANKS)) + _BARRED // 2) & (_BARRED - 1) | (not allowed) * _BARRED
        least = min(least, rank * MOST_OPTIONS + k)
        errors[k] = error
    return least % MOST_OPTIONS if least < _BARRED * MOST_OPTIONS else -1


@inner
def _rigid_motion(
    first: np.ndarray, second: np.ndarray, candidates: Candidates, seed: int, zoom: float32
) -> Motion:
    """The least-squares motion of the seed and the pairs that fit it."""
    total = x = y = u = v = cos = sin = 0.0
    for k in range(len(candidates.support)):
        weight = candidates.support[k] * (1.0 if k == seed else candidates.fit[seed, k])
        i, j = candidates.first[k], candidates.second[k]
        turn_cos, turn_sin = rotation(first, i, second, j)
        total += weight
        x, y = x + weight * first[i, X], y + weight * first[i, Y]
        u, v = u + weight * second[j, X], v + weight * second[j, Y]
        cos += weight * (first[i, X] * second[j, X] + first[i, Y] * second[j, Y] + LEVER**2 * turn_cos)
        sin += weight * (first[i, X] * second[j, Y] - first[i, Y] * second[j, X] + LEVER**2 * turn_sin)
    cos, sin = cos - (x * u + y * v) / total, sin - (x * v - y * u) / total
    scale = zoom / np.sqrt(cos * cos + sin * sin)
    return Motion(
        float32(x / total),
        float32(y / total),
        float32(u / total),
        float32(v / total),
        float32(cos * scale),
        float32(sin * scale),
    )


@inner
def _shortlist(first: np.ndarray, second: np.ndarray, skin: Skin) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that the rigid motion brings near each other. They are tested a word of bits at a time."""
    points, motion = skin.points, skin.motion
    own, other = np.empty(MOST_OPTIONS, np.int64), np.empty(MOST_OPTIONS, np.int64)
    block = np.empty((4, WORD), float32)
    count = 0
    for start in range(0, len(second), WORD):
        for j in range(WORD):
            for column in (X, Y, COS, SIN):
                block[column, j] = second[start + j, column] if start + j < len(second) else 0
        for i in range(len(first)):
            reach = float32(REACH) + float32(FAN) * np.sqrt(points[FROM_X, i] ** 2 + points[FROM_Y, i] ** 2)
            cos = motion.cos * first[i, COS] - motion.sin * first[i, SIN]
            sin = motion.sin * first[i, COS] + motion.cos * first[i, SIN]
            near = uint32(0)
            for j in range(WORD):
                dx, dy = block[X, j] - points[TO_X, i], block[Y, j] - points[TO_Y, i]
                along = cos * block[COS, j] + sin * block[SIN, j] > float32(LEAST_COS)
                near = uint32(near | (_BITS[j] if along & (dx * dx + dy * dy < reach * reach) else uint32(0)))
            while near and count < MOST_OPTIONS:
                rest = uint32(near & (near - uint32(1)))
                own[count], other[count] = i, start + popcount(uint32(near - rest - 1))
                near, count = rest, count + 1
    return own[:count], other[:count]


@inner
def _favour(own: np.ndarray, other: np.ndarray, candidates: Candidates, seed: int) -> np.ndarray:
    """How far the seed speaks for each pair."""
    favour = np.zeros(len(own), float32)
    for k in range(len(candidates.first)):
        fit = float32(1) if k == seed else candidates.fit[seed, k]
        if fit > SEED_FIT:
            i, j = candidates.first[k], candidates.second[k]
            gain = float32(FAVOUR) * fit * candidates.support[k] / candidates.support[seed]
            for n in range(len(own)):
                favour[n] += gain * float32((own[n] == i) & (other[n] == j))
    return favour
