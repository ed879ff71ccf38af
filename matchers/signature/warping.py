"""Dynamic time warping of byte channels, in a band about the diagonal."""

import numpy as np

from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.signature.channels import PRESSURE_CHANNELS, STEPS, WEIGHTS
from multibio.matchers.templates import Templates

BAND = 0.12  # of a signature's length: how far the alignment may stray from a steady pace
STRETCH_COST = 0.07  # standard deviations, for a step that advances only one of the two

_CHANNELS = len(WEIGHTS)
_WEIGHT = np.cumsum(list(WEIGHTS.values()))[[-1 - PRESSURE_CHANNELS, -1]] * STEPS  # without and with pressure
_LANES = 32
_OUTSIDE = 2**30


def distances(first: Templates, second: Templates) -> np.ndarray:
    """The mean difference of aligned frames, in standard deviations: (first, second)."""
    result = np.empty((len(first), len(second)))
    _all_pairs(*_columns(first), *_columns(second), result)
    return result


def alignment(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pairs of frames, (steps, 2), along the best path between two signatures' channels."""
    totals = np.empty((len(first) + 1, len(second) + 1), np.int32)
    _one_pair(first.flatten(), second.flatten(), totals)
    stretch = STRETCH_COST * _WEIGHT[0]
    path = [(len(first), len(second))]
    while path[-1] != (1, 1):
        i, j = path[-1]
        steps = {(i - 1, j - 1): 0, (i - 1, j): stretch, (i, j - 1): stretch}
        path.append(min(steps, key=lambda cell: totals[cell] + steps[cell]))
    return np.array(path[::-1]) - 1


def _columns(templates: Templates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frames = np.require(templates.data["channels"], np.uint8, ["C", "W"]).ravel()
    return frames, templates.offsets["channels"] * _CHANNELS, templates.data["has_pressure"] > 0


@kernel
def _all_pairs(
    frames: np.ndarray,
    starts: np.ndarray,
    pressed: np.ndarray,
    other_frames: np.ndarray,
    other_starts: np.ndarray,
    other_pressed: np.ndarray,
    result: np.ndarray,
) -> None:
    for row in range(len(pressed)):
        for column in range(len(other_pressed)):
            first = frames[starts[row] : starts[row + 1]]
            second = other_frames[other_starts[column] : other_starts[column + 1]]
            # The longer goes first, so that the band, and with it the result, is the same both ways round.
            if len(first) < len(second):
                first, second = second, first
            totals = np.empty((2, len(second) // _CHANNELS + 1), np.int32)
            result[row, column] = _warp(first, second, pressed[row] and other_pressed[column], totals)


@kernel
def _one_pair(first: np.ndarray, second: np.ndarray, totals: np.ndarray) -> None:
    _warp(first, second, np.bool_(False), totals)


@inner
def _warp(first: np.ndarray, second: np.ndarray, pressure: np.bool_, totals: np.ndarray) -> float:
    """Fill in the least total cost of reaching each cell. The rows of ``totals`` are used in rotation."""
    n, m = len(first) // _CHANNELS, len(second) // _CHANNELS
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
    totals.fill(_OUTSIDE)
    totals[0, 0] = 0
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
        above, here = totals[i % len(totals)][low:], totals[(i + 1) % len(totals)][low:]
        here[0] = total = _OUTSIDE
        for j in range(high - low):
            total = min(costs[j] + min(above[j], above[j + 1] + stretch), costs[j] + stretch + total)
            here[j + 1] = total
    return 2 * totals[n % len(totals), m] / (n + m) / _WEIGHT[int(pressure)]
