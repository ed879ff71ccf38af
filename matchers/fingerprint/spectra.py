"""The spectrum of the picture around each block, in which ridges are one peak and most other marks are not."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32, uintp
from numpy.lib.stride_tricks import sliding_window_view

from multibio.matchers.fingerprint.cells import CELL
from multibio.matchers.maths.compiled import kernel

BLOCK = 2 * CELL  # pixels from one spectrum to the next
WINDOW = 48  # pixels a side that go into one: about five ridges
FINEST = 5.2  # pixels: the shortest wave that is measured
DIRECTIONS = np.arange(24) * np.pi / 24
BEAM = 0.1  # radians: the sigma of the waves that count for one direction
BAND = 0.3  # and that of the log of their period

FLOOR = 0.2  # the quantile of a wave's power over the blocks that is taken for its noise
FLOOR_BLOCKS = 600  # are enough to measure that
LEAST_FLOOR = 0.8  # of the usual noise at that period; a wave with less is not raised for it
TILT = 0.35  # of the noise's slope over the periods that is taken out; ridges themselves make the rest

_STEPS = int(WINDOW / FINEST)
# Each wave's cycles a window, downwards and across. A wave and its opposite are one.
_DOWN, _ACROSS = np.array(
    [
        (down, across)
        for down in range(-_STEPS, _STEPS + 1)
        for across in range(_STEPS + 1)
        if (across > 0 or down > 0) and np.hypot(down, across) < WINDOW / FINEST
    ]
).T.copy()
_PLACES = (np.arange(WINDOW) + 0.5) / WINDOW - 0.5
_PHASES = 2 * np.pi * np.arange(_STEPS + 1)[:, None] * _PLACES
_HANN = np.cos(np.pi * _PLACES) ** 2 / (WINDOW / 2)
_FOURIER = (_HANN * np.vstack([np.cos(_PHASES), np.sin(_PHASES)])).astype(float32)


class Waves(NamedTuple):
    """The cycles a pixel of each wave of a spectrum, and the angle along which its crests run."""

    frequency: np.ndarray
    angle: np.ndarray


WAVES = Waves(
    np.hypot(_DOWN, _ACROSS, dtype=float32) / WINDOW, (np.arctan2(_DOWN, _ACROSS) + np.pi / 2) % np.pi
)


def local_spectra(pixels: np.ndarray) -> np.ndarray:
    """The power of each of ``WAVES``, (rows, columns, waves). A block that the picture only begins counts."""
    margin, (height, width) = (WINDOW - BLOCK) // 2, pixels.shape
    framed = np.pad(pixels, [(margin, margin + -height % BLOCK), (margin, margin + -width % BLOCK)])
    rows = _transform(framed)
    sums = _transform(rows.reshape(-1, framed.shape[1]).T)
    power = np.empty((len(rows), len(sums), len(_DOWN)), float32)
    _square(sums.reshape(len(sums), 2, _STEPS + 1, len(rows), 2, _STEPS + 1), _DOWN, _ACROSS, power)
    return power


def whiten(power: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Spectra less what is the same all over the blocks ``inside``: a smear's streaks, or the lines of paper.

    Ridges curve, so any one wave is theirs in only some of the blocks.
    """
    some = power[inside][:: 1 + np.count_nonzero(inside) // FLOOR_BLOCKS]
    floor = np.sort(some, axis=0)[int(FLOOR * len(some))] + float32(1e-7)
    usual = np.exp(by_period(np.log(floor)))
    return power / ((floor / usual + LEAST_FLOOR) * (usual / usual.mean()) ** TILT)


def by_direction(power: np.ndarray, period: float) -> np.ndarray:
    """The power of waves of about this period in each of ``DIRECTIONS``, (rows, columns, directions)."""
    weights = beams(BEAM) * band(period)[:, None]
    return power @ (weights / weights.sum(axis=0))


def by_period(power: np.ndarray) -> np.ndarray:
    """In place of each wave's value, the mean over all directions at its period."""
    return power @ _rings().T


def band(period: float) -> np.ndarray:
    """From 0 to 1, how near each wave is to a period."""
    return np.exp(-((np.log(WAVES.frequency * float32(period)) / BAND) ** 2) / 2)


@cache
def beams(sigma: float) -> np.ndarray:
    """From 0 to 1, how near each wave is to each direction, (waves, directions)."""
    askew = (WAVES.angle[:, None] - DIRECTIONS + np.pi / 2) % np.pi - np.pi / 2
    return np.exp(-((askew / sigma) ** 2) / 2).astype(float32)


def to_blocks(cells: np.ndarray) -> np.ndarray:
    """The mean of each block."""
    whole = np.pad(cells, [(0, side % 2) for side in cells.shape], "edge").astype(float32)
    return cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def to_cells(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A value for each cell of a grid of this shape."""
    return cv2.resize(blocks, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)[: shape[0], : shape[1]]


def _transform(values: np.ndarray) -> np.ndarray:
    """The sums with cosines and then with sines down each block's window, (blocks, 2 * steps, columns)."""
    return _FOURIER @ sliding_window_view(values, WINDOW, axis=0)[::BLOCK].transpose(0, 2, 1)


@kernel
def _square(sums: np.ndarray, downs: np.ndarray, acrosses: np.ndarray, power: np.ndarray) -> None:
    """``sums`` are (columns, cosine or sine, cycles across, rows, cosine or sine, cycles down)."""
    for column in range(power.shape[1]):
        for row in range(power.shape[0]):
            for wave in range(power.shape[2]):
                across, down, way = (
                    uintp(acrosses[wave]),
                    uintp(abs(downs[wave])),
                    float32(np.sign(downs[wave])),
                )
                real = sums[column, 0, across, row, 0, down] - way * sums[column, 1, across, row, 1, down]
                imaginary = (
                    sums[column, 1, across, row, 0, down] + way * sums[column, 0, across, row, 1, down]
                )
                power[row, column, wave] = real * real + imaginary * imaginary


@cache
def _rings() -> np.ndarray:
    """(waves, waves): the mean over the waves of each one's period."""
    near = np.exp(-2 * ((WAVES.frequency[:, None] - WAVES.frequency) * WINDOW) ** 2)
    return near / near.sum(axis=1, keepdims=True)
