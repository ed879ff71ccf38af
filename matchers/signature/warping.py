"""Dynamic time warping of byte channels, in a band about the diagonal."""

import numpy as np

from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.signature.channels import POSITION_CHANNELS, PRESSURE_CHANNELS, STEPS, WEIGHTS
from multibio.matchers.templates import Templates

BAND = 0.12  # of a signature's length: how far the alignment may stray from a steady pace
STRETCH_COST = 0.07  # standard deviations, for a step that advances only one of the two
# Forgers fail in different ways. Those who get the movement right miss the shape, a small part of the sum,
# so the distance is a geometric mean of all channels and of position alone.
SHAPE_SHARE = 0.15

_CHANNELS = len(WEIGHTS)
_WEIGHT = np.cumsum(list(WEIGHTS.values()))[[-1 - PRESSURE_CHANNELS, -1]] * STEPS  # without and with pressure
_SHAPE_WEIGHT = (WEIGHTS["x"] + WEIGHTS["y"]) * STEPS
_LANES = 32
_OUTSIDE = 2**30


def distances(first: Templates, second: Templates) -> np.ndarray:
    """How far aligned frames differ, in standard deviations: (first, second). Both came from ``with_style``."""
    result = np.empty((len(first), len(second)))
    longest = [np.diff(side.offsets["channels"]).max() for side in (first, second)]
    totals, path = _workspace(*longest)
    _all_pairs(*_columns(first), *_columns(second), totals, path, result)
    return result


def alignment(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pairs of frames, (steps, 2), along the best path between two signatures' channels."""
    if len(first) < len(second):
        return alignment(second, first)[:, ::-1]
    totals, path = _workspace(len(first), len(second))
    return path[: _one_pair(first.flatten(), second.flatten(), totals, path)][::-1]


def _columns(templates: Templates) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    frames, ink = (np.require(templates.data[name], np.uint8, ["C", "W"]) for name in ("channels", "ink"))
    return frames.ravel(), ink, templates.offsets["channels"], templates.data["has_pressure"] > 0


def _workspace(one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for the totals and the path of two signatures of up to so many frames."""
    return np.empty((one + 2) * (other + 2), np.int32), np.empty((one + other, 2), np.int64)


@kernel
def _all_pairs(
    frames: np.ndarray,
    ink: np.ndarray,
    starts: np.ndarray,
    pressed: np.ndarray,
    other_frames: np.ndarray,
    other_ink: np.ndarray,
    other_starts: np.ndarray,
    other_pressed: np.ndarray,
    totals: np.ndarray,
    path: np.ndarray,
    result: np.ndarray,
) -> None:
    for row in range(len(pressed)):
        for column in range(len(other_pressed)):
            first = frames[_CHANNELS * starts[row] : _CHANNELS * starts[row + 1]]
            second = other_frames[_CHANNELS * other_starts[column] : _CHANNELS * other_starts[column + 1]]
            first_ink, second_ink = ink[starts[row] :], other_ink[other_starts[column] :]
            # The longer goes first, so that the band, and with it the result, is the same both ways round.
            if len(first) < len(second):
                first, second, first_ink, second_ink = second, first, second_ink, first_ink
            pressure = pressed[row] and other_pressed[column]
            steps = _warp(first, second, pressure, totals, path)
            result[row, column] = _along(path[:steps], first, second, first_ink, second_ink, pressure)


@kernel
def _one_pair(first: np.ndarray, second: np.ndarray, totals: np.ndarray, path: np.ndarray) -> int:
    return _warp(first, second, np.bool_(False), totals, path)


@inner
def _along(
    path: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    first_ink: np.ndarray,
    second_ink: np.ndarray,
    pressure: np.bool_,
) -> float:
    """The distance along a path, without the steps where both pens are lifted."""
    used = _CHANNELS if pressure else _CHANNELS - PRESSURE_CHANNELS
    steps = shape = total = 0
    for step in range(len(path)):
        i, j = path[step, 0], path[step, 1]
        if first_ink[i] or second_ink[j]:
            steps += 1
            for channel in range(_CHANNELS):
                one, other = (
                    first[np.uint64(i * _CHANNELS + channel)],
                    second[np.uint64(j * _CHANNELS + channel)],
                )
                apart = int(abs(np.int32(one) - np.int32(other)))
                total += apart * (channel < used)
                shape += apart * (channel < POSITION_CHANNELS)
    return (
        (total / _WEIGHT[int(pressure)]) ** (1 - SHAPE_SHARE) * (shape / _SHAPE_WEIGHT) ** SHAPE_SHARE / steps
    )


@inner
def _warp(
    first: np.ndarray, second: np.ndarray, pressure: np.bool_, totals: np.ndarray, path: np.ndarray
) -> int:
    """Write the cheapest path, from its end, and give its length. ``first`` is not the shorter.

    ``totals`` becomes rows of the least cost of reaching each cell. Only the band and its border are written.
    """
    n, m = len(first) // _CHANNELS, len(second) // _CHANNELS
    width = m + 2
    reach = int(BAND * m) + m // n + 2
    stretch = int(STRETCH_COST * _WEIGHT[int(pressure)])
    used = _CHANNELS if pressure else _CHANNELS - PRESSURE_CHANNELS
    # With each channel in a row of its own, and padded, the costs come a whole vector at a time.
    others = np.zeros((_CHANNELS, m + _LANES), np.int16)
    for j in range(m):
        for channel in range(used):
            others[channel, j] = second[j * _CHANNELS + channel]
    costs = np.empty(m + _LANES, np.int16)
    frame = np.zeros(_CHANNELS, np.int16)
    totals[:width].fill(_OUTSIDE)
    totals[0] = 0
    for i in range(n):
        centre = i * (m - 1) // (n - 1)
        low, high = max(0, centre - reach), min(m, centre + reach + 1)
        for channel in range(used):
            frame[channel] = first[i * _CHANNELS + channel]
        for block in range(0, high - low, _LANES):
            for lane in range(_LANES):
                cost = np.int16(0)
                for channel in range(_CHANNELS):
                    theirs = others[channel, np.uint64(low + block + lane)]
                    cost = np.int16(cost + abs(np.int16(frame[channel] - theirs)))
                costs[np.uint64(block + lane)] = cost
        above, here = totals[i * width + low :], totals[(i + 1) * width + low :]
        here[0] = here[high - low + 1] = total = _OUTSIDE
        for j in range(high - low):
            total = min(costs[j] + min(above[j], above[j + 1] + stretch), costs[j] + stretch + total)
            here[j + 1] = total
    return _trace_back(totals, n, m, stretch, path)


@inner
def _trace_back(totals: np.ndarray, n: int, m: int, stretch: int, path: np.ndarray) -> int:
    i, j, steps, width = n - 1, m - 1, 0, m + 2
    while i >= 0:
        path[steps, 0], path[steps, 1] = i, j
        steps += 1
        both = totals[i * width + j]
        down, across = totals[i * width + j + 1] + stretch, totals[(i + 1) * width + j] + stretch
        i -= min(both, down) <= across
        j -= min(both - 1, across) < down
    return steps
