"""Grow a pairing of minutiae outwards from one seed: tight near its pins, and forgiving far from them."""

from typing import Annotated

import numpy as np
from numpy import float32, int32, uint32, uintp

from multibio.matchers.fingerprint.instructions import popcount
from multibio.matchers.fingerprint.pairing import CANDIDATES, Candidates
from multibio.matchers.fingerprint.prints import LANES, MOST_MINUTIAE, ByMinutia, Print
from multibio.matchers.fingerprint.skin import (
    JITTER,
    MOST_OPTIONS,
    POINTER,
    ByOption,
    Motion,
    Skin,
    covariance,
)
from multibio.matchers.maths.compiled import inner
from multibio.matchers.maths.records import Record

WOBBLE = float32(0.2)  # radians: the error in the direction of a minutia
SEED_FIT = float32(0.15)  # the least fit with the seed of a candidate that is pinned early
GATE = float32(12)  # squared standard deviations within which a pair is pinned
LOOSEST = float32(100)  # squared pixels; no other is pinned where the skin's place is less sure than this
CAUTION = float32(0.05)  # squared standard deviations that a squared pixel of such doubt costs a pair
FAVOUR = float32(20)  # and that the seed takes off
LEVER = float32(25)  # pixels; a minutia's direction weighs on the rotation as a point this far out would
REACH = float32(20)  # pixels from its rigid place within which a minutia's partner is sought
FAN = float32(0.2)  # and the share of its distance from the centre
LEAST_COS = float32(0.72)  # of the angle between their directions
ROOM = float32(600)  # squared pixels; a miss of this variance is no surer than chance
WORD = 32  # bits

# Costs are ranked as integers with the option in their low bits, so that one minimum finds both.
_RANKS = float32(1024)  # to a squared standard deviation of cost
_WHOLE = float32(2**30)  # turns a support into an integer without a tie
_BARRED = 2**22  # the rank of an option that may not be pinned


class Options(Record):
    """The pairs of minutiae that a rigid motion brings near each other. ``Skin`` has their places.

    Attributes:
        first, second: Their indices in the first print and in the second.
        others: While they are listed, a bit for each further partner of the first, from ``second`` on.
        cos, sin: The direction of the second.
        favour: How far the seed speaks for each.
        error: Its miss in place and in direction, in squared standard deviations.
        barred: Not 0 once either minutia is pinned, and in a slot that holds no pair.
    """

    first: Annotated[np.ndarray, uint32, MOST_OPTIONS + LANES]
    second: Annotated[np.ndarray, uint32, MOST_OPTIONS + LANES]
    others: Annotated[np.ndarray, uint32, MOST_OPTIONS + LANES]
    cos: ByOption
    sin: ByOption
    favour: ByOption
    error: ByOption
    barred: Annotated[np.ndarray, int32, MOST_OPTIONS + LANES]
    count: int


class Moved(Record):
    """The first print's minutiae after a rigid motion.

    Attributes:
        reach: The squared distance within which each one's partner is sought.
        near: A bit for each of a ``WORD`` of the second print's minutiae that may be that partner.
    """

    x: ByMinutia
    y: ByMinutia
    cos: ByMinutia
    sin: ByMinutia
    reach: ByMinutia
    near: Annotated[np.ndarray, uint32, MOST_MINUTIAE]


class Alignment(Record):
    """``count`` pairs of minutiae, by index.

    Attributes:
        surprise: For each pair, the log of how much likelier it is for the same finger than by chance.
    """

    first: Annotated[np.ndarray, uint32, MOST_MINUTIAE]
    second: Annotated[np.ndarray, uint32, MOST_MINUTIAE]
    surprise: ByMinutia
    count: int


@inner
def strongest_untried(candidates: Candidates) -> int:
    """``argmax`` without a branch: the index rides in the low bits."""
    best = 0
    for k in range(CANDIDATES):
        best = max(best, int(candidates.untried[k] * _WHOLE) * CANDIDATES + k)
    return best % CANDIDATES


@inner
def strike_off(candidates: Candidates, seed: int, alignment: Alignment) -> None:
    """A candidate that was pinned would only grow the same alignment again."""
    candidates.untried[seed] = 0
    for pin in range(alignment.count):
        i, j = alignment.first[pin], alignment.second[pin]
        for k in range(CANDIDATES):
            candidates.untried[k] *= float32((candidates.first[k] != i) | (candidates.second[k] != j))


@inner
def fit_motion(candidates: Candidates, seed: int, zoom: float32, motion: Motion) -> None:
    """The least-squares motion of the seed and the pairs that fit it."""
    xs, ys, us, vs = candidates.x, candidates.y, candidates.u, candidates.v
    total, x, y, u, v = candidates.support[seed], float32(0), float32(0), float32(0), float32(0)
    cos, sin = total * LEVER * LEVER * candidates.cos[seed], total * LEVER * LEVER * candidates.sin[seed]
    for k in range(CANDIDATES):
        weight = candidates.support[k] * candidates.fit[seed, k]
        dx, dy, du, dv = xs[k] - xs[seed], ys[k] - ys[seed], us[k] - us[seed], vs[k] - vs[seed]
        total += weight
        x, y, u, v = x + weight * dx, y + weight * dy, u + weight * du, v + weight * dv
        cos += weight * (dx * du + dy * dv + LEVER * LEVER * candidates.cos[k])
        sin += weight * (dx * dv - dy * du + LEVER * LEVER * candidates.sin[k])
    cos, sin = cos - (x * u + y * v) / total, sin - (x * v - y * u) / total
    scale = zoom / np.sqrt(cos * cos + sin * sin)
    motion.x, motion.y, motion.cos = xs[seed] + x / total, ys[seed] + y / total, cos * scale
    motion.to_x, motion.to_y, motion.sin = us[seed] + u / total, vs[seed] + v / total, sin * scale


@inner
def list_options(first: Print, second: Print, motion: Motion, moved: Moved, options: Options) -> None:
    """Minutiae are tested a word of bits at a time, and no branch depends on the outcome."""
    width, cos, sin, near = (first.count + LANES - 1) & -LANES, motion.cos, motion.sin, moved.near
    for i in range(width):
        x, y = first.x[i] - motion.x, first.y[i] - motion.y
        moved.x[i], moved.y[i] = motion.to_x + cos * x - sin * y, motion.to_y + sin * x + cos * y
        x, y, reach = first.cos[i], first.sin[i], REACH + FAN * np.sqrt(x * x + y * y)
        moved.cos[i], moved.sin[i] = cos * x - sin * y, sin * x + cos * y
        moved.reach[i], near[i] = reach * reach, 0
    count = 0
    for j in range(second.count):
        x, y, cos, sin, bit = second.x[j], second.y[j], second.cos[j], second.sin[j], uint32(1 << j % WORD)
        for i in range(width):
            dx, dy = x - moved.x[i], y - moved.y[i]
            along = cos * moved.cos[i] + sin * moved.sin[i] > LEAST_COS
            near[i] |= bit * (along & (dx * dx + dy * dy < moved.reach[i]))
        if j % WORD == WORD - 1 or j == second.count - 1:
            for i in range(first.count):
                slot = uintp(count)
                options.first[slot], options.second[slot], options.others[slot] = i, j & -WORD, near[i]
                count, near[i] = count + (near[i] != 0), 0
    k = 0
    while k < count:  # each takes its lowest bit, and queues any others
        others, slot = options.others[k], uintp(count)
        rest = uint32(others & (others - 1))
        options.first[slot], options.second[slot] = options.first[k], options.second[k]
        options.others[slot] = rest
        options.second[k] += popcount(uint32(others - rest - 1))
        count, k = count + ((rest != 0) & (count < MOST_OPTIONS)), k + 1
    options.count = count


@inner
def lay(first: Print, second: Print, moved: Moved, options: Options, skin: Skin) -> None:
    """The skin before any pin."""
    for k in range(options.count):
        i, j = options.first[k], options.second[k]
        skin.x[k] = x = first.x[i] - skin.motion.x
        skin.y[k] = y = first.y[i] - skin.motion.y
        skin.ahead_x[k], skin.ahead_y[k] = x + POINTER * first.cos[i], y + POINTER * first.sin[i]
        skin.miss_x[k], skin.miss_y[k] = second.x[j] - moved.x[i], second.y[j] - moved.y[i]
        skin.heading_x[k], skin.heading_y[k] = POINTER * moved.cos[i], POINTER * moved.sin[i]
        options.cos[k], options.sin[k] = second.cos[j], second.sin[j]
    skin.pins, skin.width = 0, (options.count + LANES - 1) & -LANES
    for k in range(skin.width):
        x, y = skin.x[k], skin.y[k]
        skin.variance[k] = covariance(x, y, x, y) + JITTER * JITTER
        options.favour[k], options.barred[k] = 0, k >= options.count


@inner
def favour(candidates: Candidates, seed: int, options: Options, width: int) -> None:
    for k in range(CANDIDATES):
        fit = float32(1) if k == seed else candidates.fit[seed, k]
        if fit > SEED_FIT:
            i, j = candidates.first[k], candidates.second[k]
            gain = FAVOUR * fit * candidates.support[k] / candidates.support[seed]
            for n in range(width):
                options.favour[n] += gain * float32((options.first[n] == i) & (options.second[n] == j))


@inner
def pair_likeliest(skin: Skin, options: Options, alignment: Alignment) -> int:
    """Add the likeliest option that is left to an alignment, and tell which that is, or -1."""
    least = int32(_BARRED * MOST_OPTIONS)
    for k in range(skin.width):
        miss_x, miss_y, dx, dy = skin.miss_x[k], skin.miss_y[k], skin.heading_x[k], skin.heading_y[k]
        askew = dx * options.sin[k] - dy * options.cos[k]
        variance, favoured = skin.variance[k], options.favour[k]
        error = (miss_x * miss_x + miss_y * miss_y) / variance
        options.error[k] = error = error + askew * askew / ((dx * dx + dy * dy) * (WOBBLE * WOBBLE))
        allowed = (error < GATE) & ((favoured > 0) | (variance < LOOSEST)) & (options.barred[k] == 0)
        rank = (int32((error + CAUTION * variance - favoured) * _RANKS) + _BARRED // 2) & (_BARRED - 1)
        least = min(least, int32((rank | (not allowed) * _BARRED) * MOST_OPTIONS + k))
    alignment.count = pins = skin.pins
    if least >= _BARRED * MOST_OPTIONS:
        return -1
    chosen = least % MOST_OPTIONS
    alignment.first[pins], alignment.second[pins] = i, j = options.first[chosen], options.second[chosen]
    alignment.surprise[pins] = np.log(ROOM / skin.variance[chosen]) - options.error[chosen] / float32(2)
    for k in range(skin.width):
        options.barred[k] |= (options.first[k] == i) | (options.second[k] == j)
    return int(chosen)
