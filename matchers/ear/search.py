"""Where an ear may be: it fills the picture, or lies where the edges of an average ear fit best."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.matchers.ear.edges import CELL, edge_field
from multibio.matchers.ear.framing import HEIGHT, RADII, Frame, posed

WIDEST_CROP = 1.5  # the width over the height of a tight crop, which a tilted ear makes wide
CROP_MARGIN = 1.03  # a tight crop's sides, over those of the ear's oval
SLANTS = (-0.35, 0.0, 0.35, 0.65)  # of half a crop's width, by which the lobe lies towards the face

WINDOW = Frame((57, 61), 0.5)
LEANS = (-45, -30, -15, 0, 15, 30)  # degrees clockwise, of a right ear
WIDTHS = (0.62, 0.8, 1.0, 1.25)  # of an average ear's: a turned head narrows it
POSES = np.array([(side * lean, side * width) for side in (1, -1) for lean in LEANS for width in WIDTHS])
OVERHANG = (3, 6)  # rows and columns by which the window may stick out of the picture
LEAST_HEIGHT = 32  # px of an ear that is searched for
PEAK_REACH = 5  # cells of a square in which only the best place counts


class Sweep(NamedTuple):
    """One pass over a picture.

    Attributes:
        sizes: The ear's heights that are tried, as shares of the greatest that the picture could hold.
        poses: The rows of ``POSES`` that are tried.
        kept: How many places are passed on.
    """

    sizes: np.ndarray
    poses: np.ndarray
    kept: int


_FROM_THE_SIDE = np.flatnonzero(np.isin(np.abs(POSES[:, 1]), (0.8, 1.0)))
CLOSE_UP = Sweep(np.geomspace(1.15, 0.46, 7), np.arange(len(POSES)), 6)
HEAD = Sweep(np.geomspace(0.39, 0.19, 5), _FROM_THE_SIDE, 18)
BUST = Sweep(np.geomspace(0.155, 0.1, 3), _FROM_THE_SIDE, 12)


def proposals(pyramid: list[np.ndarray], filters: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Batches of rough poses, for ever smaller ears. Each costs more than the last, so stop at a clear ear."""
    height, width = pyramid[0].shape
    as_crop = crop_poses(height, width) if width <= WIDEST_CROP * height else []
    for sweep in (CLOSE_UP, HEAD, BUST):
        if poses := strongest(pyramid, filters, sweep) + (as_crop if sweep is CLOSE_UP else []):
            yield poses


def strongest(pyramid: list[np.ndarray], filters: np.ndarray, sweep: Sweep) -> list[np.ndarray]:
    """The poses in which the filters answer most strongly. There are none in a picture that is too small."""
    heights = sweep.sizes * tallest_ear(pyramid[0])
    found = [
        place
        for scale in heights[heights >= LEAST_HEIGHT] / HEIGHT
        for place in _places(pyramid, scale, filters, sweep)
    ]
    return [pose for _, pose in sorted(found, key=lambda place: -place[0])[: sweep.kept]]


def tallest_ear(picture: np.ndarray) -> int:
    """The height in pixels of the largest ear that a picture could hold, seen nearly edge on."""
    return min(picture.shape[0], 3 * picture.shape[1])


def crop_poses(height: int, width: int) -> list[np.ndarray]:
    """The poses of an ear that fills a picture of this size: a right ear at each slant, then a left one."""
    across, down = 2 * CROP_MARGIN * np.array(RADII)
    return [
        np.array(
            [
                [side * np.sqrt(1 - slant**2) * width / across, side * slant * width / down, (width - 1) / 2],
                [0, height / down, (height - 1) / 2],
            ]
        )
        for side in (1, -1)
        for slant in SLANTS
    ]


def _places(
    pyramid: list[np.ndarray], scale: float, filters: np.ndarray, sweep: Sweep
) -> Iterator[tuple[float, np.ndarray]]:
    """The strongest responses and their poses, for right ears of this magnification and for left ones."""
    shrink = WINDOW.scale / scale
    level = int(np.clip(-np.log2(shrink), 0, len(pyramid) - 1))
    field = edge_field(cv2.resize(pyramid[level], None, fx=shrink * 2**level, fy=shrink * 2**level))
    rows, columns = OVERHANG
    field = cv2.copyMakeBorder(field, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    windows = sliding_window_view(field, filters.shape[1:])[:, :, 0]
    responses = filters[sweep.poses].reshape(-1, filters[0].size) @ windows.reshape(-1, filters[0].size).T
    for side, poses in zip(np.split(responses, 2), np.split(POSES[sweep.poses], 2), strict=True):
        best = side.max(axis=0).reshape(windows.shape[:2])
        peaks = np.flatnonzero(best == cv2.dilate(best, np.ones((PEAK_REACH, PEAK_REACH), np.uint8)))
        for peak in peaks[np.argsort(-best.flat[peaks])[: sweep.kept // 3]]:
            row, column = divmod(peak, best.shape[1])
            corner = CELL * np.array([column - columns, row - rows])
            x, y = (corner + np.divide(WINDOW.size, 2)) / shrink - 0.5
            lean, width = poses[side[:, peak].argmax()]
            yield best[row, column], posed(lean, width, scale, x, y)
