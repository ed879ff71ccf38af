"""Kingsbury's two-dimensional dual-tree complex wavelet transform, forward only.

Filtering along an axis, with its mirrored borders and decimation, is linear. So each level after the
first is a matrix on the left of the picture and another on its right, which are built once for each length.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

ANGLES = (15, 45, 75, 105, 135, 165)  # degrees from the horizontal of the edges that each subband answers

# The near-symmetric (5, 7)-tap pair of the first level, and the 10-tap Q-shift filter of the others.
FIRST_LOWPASS = np.array([-1, 5, 12, 5, -1]) / 20
FIRST_HIGHPASS = np.array([3, -15, -73, 170, -73, -15, 3]) / 280
Q_SHIFT = np.array([
    0.05113040528383166, -0.01397537024688884, -0.10983605166597087, 0.26383956105893763, 0.7666284677930372,
    0.5636557101270515, 0.0008736226952171, -0.1002312195074762, -0.00168968127252815, -0.00618188189211644,
])  # fmt: skip


class Pyramid(NamedTuple):
    """A picture's last lowpass, and each level's complex subbands: (6, height, width), halved at every level."""

    lowpass: np.ndarray
    subbands: list[np.ndarray]


def transform(picture: np.ndarray, levels: int) -> Pyramid:
    """Decompose a grey picture whose sides are multiples of ``2 ** levels``, in single precision."""
    if picture.ndim != 2 or any(side % 2**levels for side in picture.shape):
        raise ValueError(
            f"{levels} levels need two sides that are multiples of {2**levels}, not {picture.shape}"
        )
    lowpass, subbands = np.ascontiguousarray(picture, np.float32), []
    for level in range(levels):
        lowpass, *details = _later_level(lowpass) if level else _first_level(lowpass)
        subbands.append(_oriented(details))
    return Pyramid(lowpass, subbands)


def _first_level(picture: np.ndarray) -> list[np.ndarray]:
    """The lowpass, and the horizontal, diagonal and vertical details, all at the picture's size."""
    low, high = FIRST_LOWPASS, FIRST_HIGHPASS
    return [
        cv2.sepFilter2D(picture, -1, across, down, borderType=cv2.BORDER_REFLECT)
        for across, down in ((low, low), (low, high), (high, high), (high, low))
    ]


def _later_level(picture: np.ndarray) -> list[np.ndarray]:
    """The same four, at half its size."""
    filtered = _filter_bank(picture.shape[0]) @ picture @ _filter_bank(picture.shape[1]).T
    rows, columns = picture.shape[0] // 2, picture.shape[1] // 2
    low, high = filtered[:rows], filtered[rows:]
    return [low[:, :columns], high[:, :columns], high[:, columns:], low[:, columns:]]


def _oriented(details: list[np.ndarray]) -> np.ndarray:
    """Horizontal, diagonal and vertical details, with their trees interleaved, to six complex subbands."""
    height, width = len(details[0]) // 2, details[0].shape[1] // 2
    subbands = np.empty((len(ANGLES), height, width), np.complex64)
    for rising, falling, detail in zip(subbands, subbands[::-1], details, strict=False):
        pairs = (detail * np.float32(np.sqrt(0.5))).view(np.complex64)  # a number from a column of each tree
        even, odd = pairs[::2], 1j * pairs[1::2]
        rising[:], falling[:] = even + odd, even - odd
    return subbands


@cache
def _filter_bank(length: int) -> np.ndarray:
    """The rows of a later level's lowpass and then of its highpass, in which the two trees alternate."""
    ends = np.arange(0, length, 4) + len(Q_SHIFT)
    highpass = Q_SHIFT * (-1) ** np.arange(1, len(Q_SHIFT) + 1)
    pairs = [
        (_convolution(Q_SHIFT[::-1], ends, length), _convolution(Q_SHIFT, ends + 1, length)),
        (_convolution(highpass[::-1], ends + 1, length), _convolution(highpass, ends, length)),
    ]
    return np.vstack([np.stack(trees, axis=1).reshape(-1, length) for trees in pairs], dtype=np.float32)


def _convolution(taps: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """A row for each of ``ends``, which lays ``taps`` backwards from there on every second sample."""
    positions = (ends[:, None] - 2 * np.arange(len(taps))) % (2 * length)
    mirrored = np.minimum(positions, 2 * length - 1 - positions)
    matrix = np.zeros((len(ends), length))
    np.add.at(matrix, (np.arange(len(ends))[:, None], mirrored), taps)
    return matrix
