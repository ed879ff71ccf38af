"""A Gabor filter in two passes: a blur that follows the ridges' curve, then a wave across them."""

from functools import cache

import cv2
import numpy as np
from numpy import float32, uintp

from multibio.matchers.fingerprint.cells import CELL, blur, disc, expand, shrink
from multibio.matchers.fingerprint.instructions import filter_cell
from multibio.matchers.fingerprint.orientation import structure_tensor
from multibio.matchers.maths.compiled import kernel

ALONG = 6.0  # pixels: the blur's sigma
ALONG_TAPS = 6  # each way, out to two sigmas
ACROSS = 0.42  # periods: the sigma of the wave's envelope
ACROSS_TAPS = 8  # each way
ANGLES = 64
PERIODS = np.arange(5, 15.1, 0.5)  # pixels
PERIOD_SMOOTHING = 4.0  # cells
SOBEL_GAIN = 7.55  # 8 for the slowest waves, and less for ridges
STEEPNESS = (
    0.4,
    0.95,
)  # the sine of a wave's phase step over a pixel, for the longest and the shortest period

BROKEN = (
    0.3,
    0.6,
)  # ridges of less clarity than the first are mended in full, and of more than the second not
BROKEN_SMOOTHING = 2.5  # cells over which that is judged
MENDING_PASSES = 2
POOR_ACROSS = 0.55  # periods: a wider envelope, which lets less noise through


def smooth_along(ridges: np.ndarray, mask: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Close the gaps and pores in the ridges, and wipe the specks between them."""
    weights = np.exp(-2 * (np.arange(-ALONG_TAPS, ALONG_TAPS + 1, dtype=float32) / ALONG_TAPS) ** 2)
    smooth = np.zeros_like(ridges)
    stride = 2 * ALONG / ALONG_TAPS
    weights, offsets = weights / weights.sum(), np.zeros(len(weights), np.int64)
    _follow(ridges.ravel(), mask, np.cos(angle), np.sin(angle), stride, weights, offsets, smooth.ravel())
    return smooth


def mend(smooth: np.ndarray, mask: np.ndarray, angle: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Blur further along the ridges where they are unclear, to join the dots of a dry finger."""
    share = expand(np.interp(blur(clear, BROKEN_SMOOTHING), BROKEN, (1, 0)).astype(float32))
    for _ in range(MENDING_PASSES):
        smooth = smooth + share * (smooth_along(smooth, mask, angle) - smooth)
    return smooth


def estimate_period(smooth: np.ndarray, mask: np.ndarray, coherence: np.ndarray) -> np.ndarray:
    """Pixels from ridge to ridge in each cell, from how steep the wave is for its height."""
    wave = blur(smooth, 1.0)
    weight = cv2.erode(mask, disc(1)) * coherence**2
    slope = blur(structure_tensor(wave).energy * weight, PERIOD_SMOOTHING)
    height = blur(shrink(wave * wave) * weight, PERIOD_SMOOTHING)
    return 2 * np.pi / np.arcsin(np.clip(np.sqrt(slope / (height + 1e-9)) / SOBEL_GAIN, *STEEPNESS))


def filter_across(
    smooth: np.ndarray, mask: np.ndarray, angle: np.ndarray, period: np.ndarray, across: float = ACROSS
) -> tuple[np.ndarray, np.ndarray]:
    """The cosine and the sine of the ridges' phase, times their strength.

    The phase is 0 on a ridge, and grows towards ``angle`` plus a right angle.
    """
    steps, even, odd = _waves(across)
    angles = np.minimum(angle * (ANGLES / np.pi), ANGLES - 1).astype(np.uint8)
    periods = np.clip((period - PERIODS[0]) / (PERIODS[1] - PERIODS[0]) + 0.5, 0, len(PERIODS) - 1)
    offsets = steps[..., 0] + smooth.shape[1] * steps[..., 1]
    cos, sin = np.zeros_like(smooth), np.zeros_like(smooth)
    _cross(
        smooth.ravel(), mask, angles, periods.astype(np.uint8), offsets, even, odd, cos.ravel(), sin.ravel()
    )
    return cos, sin


def clarity(ridges: np.ndarray, enhanced: np.ndarray, coherence: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each cell: how far the enhanced ridges were really there."""
    shared, first, second = (blur(shrink(p), 1.5) for p in (ridges * enhanced, ridges**2, enhanced**2))
    return np.clip(shared * np.sqrt(coherence / (first * second + 1e-6)), 0, 1)


@cache
def _waves(across: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixel steps across each angle, (angles, taps, 2), and even and odd weights, (angles, periods, taps)."""
    angle = (np.arange(ANGLES) + 0.5) * np.pi / ANGLES
    normal = np.stack([-np.sin(angle), np.cos(angle)], axis=1)[:, None]
    taps = np.arange(-ACROSS_TAPS, ACROSS_TAPS + 1)[:, None]
    steps = np.rint(taps * normal / np.abs(normal).max(axis=2, keepdims=True))
    cycles = (steps * normal).sum(axis=2)[:, None] / PERIODS[:, None]
    envelope = np.exp(-((cycles / across) ** 2) / 2)

    def matched(wave: np.ndarray) -> np.ndarray:
        weights = envelope * (wave - np.average(wave, axis=2, weights=envelope, keepdims=True))
        return (weights / (weights * wave).sum(axis=2, keepdims=True)).astype(float32)

    return steps.astype(np.int64), matched(np.cos(2 * np.pi * cycles)), matched(-np.sin(2 * np.pi * cycles))


@kernel
def _follow(
    pixels: np.ndarray,
    mask: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
    stride: float,
    weights: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Filter each cell along the line of flow through its centre."""
    width = mask.shape[1] * CELL
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if not mask[row, column]:
                continue
            for way in (-1, 1):
                x, y, dx, dy = 0.0, 0.0, way * stride * cos[row, column], way * stride * sin[row, column]
                for tap in range(1, ALONG_TAPS + 1):
                    x, y = x + dx, y + dy
                    offsets[ALONG_TAPS + way * tap] = int(np.rint(y) * width + np.rint(x))
                    ahead = uintp(row + 0.5 + (y + dy / 2) / CELL), uintp(column + 0.5 + (x + dx / 2) / CELL)
                    forward = np.copysign(stride, cos[ahead] * dx + sin[ahead] * dy)
                    dx, dy = forward * cos[ahead], forward * sin[ahead]
            filter_cell(pixels, (row * width + column) * CELL, width, offsets, weights, out)


@kernel
def _cross(
    pixels: np.ndarray,
    mask: np.ndarray,
    angles: np.ndarray,
    periods: np.ndarray,
    offsets: np.ndarray,
    even: np.ndarray,
    odd: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
) -> None:
    width = mask.shape[1] * CELL
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if mask[row, column]:
                corner = (row * width + column) * CELL
                angle, period = angles[row, column], periods[row, column]
                filter_cell(pixels, corner, width, offsets[angle], even[angle, period], cos)
                filter_cell(pixels, corner, width, offsets[angle], odd[angle, period], sin)
