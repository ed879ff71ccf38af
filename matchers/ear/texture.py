"""The texture map of an upright ear: in each cell, the directions of its folds and grain, and its dark spots."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.ear.edges import log_brightness
from multibio.matchers.ear.framing import Cut, Frame
from multibio.matchers.maths.dual_tree import ANGLES, transform
from multibio.matchers.vectors import unit_rows

FRAME = Frame((128, 192), 1.5)
ROWS, COLUMNS = 18, 12
OVAL = FRAME.oval((ROWS, COLUMNS), reach=1.5)  # each cell's weight, which fades away from the ear
INNER_OVAL = FRAME.oval((ROWS, COLUMNS), reach=1.3)
INNER_LENGTH = 12  # of the inner cells as a vector: the scale at which a perceptron learns well
LEVELS = 3
CHANNELS = LEVELS * len(ANGLES) + 1  # each level's subbands, the finest first, and then spots
POOLING = 0.6  # cells: the deviation of the Gaussian over which a cell gathers
FAINT = 0.2  # of a level's mean magnitude: detail much weaker than this is not boosted

SPOT_RADIUS = 1.2  # px
SPOT_WEIGHT = 1.3  # a subband has 1

FLAT_SIDE = 9  # px of a square in which no photo has one grey level throughout
LEAST_PAINT = 0.005  # of the frame
PAINT_REACH = 25  # px of a square round a flat pixel, which takes in the edge of the paint


class Texture(NamedTuple):
    """What a picture shows of an ear.

    Attributes:
        cells: (ROWS, COLUMNS, CHANNELS). Each channel has a mean of 0, and together a deviation of 1.
        seen: (ROWS, COLUMNS), the share of each cell that lies inside the picture.
    """

    cells: np.ndarray
    seen: np.ndarray


def describe(cut: Cut, mixing: np.ndarray) -> Texture:
    """The texture of an ear that was cut to ``FRAME``, with its channels whitened by the ``mixing`` matrix."""
    pixels, seen = log_brightness(cut.pixels), cut.seen.astype(np.float32)
    levels = [_pool(_even(np.abs(level)), seen) for level in transform(pixels, LEVELS).subbands]
    cells = np.dstack([*levels, SPOT_WEIGHT * _pool(_spots(pixels), seen)]) @ mixing
    return Texture(cells / (cells.std() + 1e-9), _shrink(seen, (ROWS, COLUMNS)))


def inner_cells(cells: np.ndarray) -> np.ndarray:
    """The ear's own part of maps (count, ...) as rows, without the spots, which an earring would swamp."""
    inner = (cells[..., :-1] * INNER_OVAL)[:, INNER_OVAL[..., 0] > 0]
    return INNER_LENGTH * unit_rows(inner.reshape(len(cells), -1))


def without_paint(cut: Cut) -> Cut:
    """The cut with a painted-out background counted as unseen. Its outline would be the same for everyone."""
    ranges = cv2.morphologyEx(cut.pixels, cv2.MORPH_GRADIENT, np.ones((FLAT_SIDE, FLAT_SIDE), np.uint8))
    flat = cut.seen * (ranges < 0.01)
    if flat.mean() < LEAST_PAINT:
        return cut
    return Cut(cut.pixels, cut.seen * (1 - cv2.dilate(flat, np.ones((PAINT_REACH, PAINT_REACH), np.uint8))))


def blurred(maps: np.ndarray) -> np.ndarray:
    """Maps (..., ROWS, COLUMNS, channels) under a Gaussian of one cell."""
    across = _gather(COLUMNS, COLUMNS, 1) @ maps
    return (_gather(ROWS, ROWS, 1) @ across.reshape(*maps.shape[:-2], -1)).reshape(maps.shape)


def _even(magnitudes: np.ndarray) -> np.ndarray:
    """Each subband's share of the detail at its place, which light changes far less than the amount."""
    amount = cv2.GaussianBlur(magnitudes.mean(axis=0), (0, 0), 1)
    return np.sqrt(magnitudes / (amount + (FAINT * amount.mean() + 1e-9)))


def _spots(pixels: np.ndarray) -> np.ndarray:
    """(1, height, width): moles and pits, where brightness curves upwards in every direction."""
    smooth = cv2.GaussianBlur(pixels, (0, 0), SPOT_RADIUS)
    xx, yy, xy = cv2.Sobel(smooth, -1, 2, 0), cv2.Sobel(smooth, -1, 0, 2), cv2.Sobel(smooth, -1, 1, 1)
    ridge = np.sqrt(np.square(xx - yy) / 4 + np.square(xy))
    least_curvature = np.maximum((xx + yy) / 2 - ridge, 0)
    return (least_curvature / (cv2.blur(ridge, (27, 27)) + (ridge.mean() / 2 + 1e-9)))[None]


def _pool(maps: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Maps (count, height, width) to cells (ROWS, COLUMNS, count), centred and scaled over what is seen."""
    weight = cv2.erode(_shrink(seen, maps.shape[1:]), np.ones((3, 3), np.uint8))
    mean = np.tensordot(maps, weight) / (weight.sum() + 1e-9)
    centred = (maps - mean[:, None, None]) * weight
    cells = _gather(ROWS, maps.shape[1]) @ centred @ _gather(COLUMNS, maps.shape[2]).T
    return cells.transpose(1, 2, 0) / (cells.std() + 1e-9)


def _gather(cells: int, pixels: int, deviation: float = POOLING) -> np.ndarray:
    """(cells, pixels): a Gaussian round each cell's middle."""
    places, middles = (np.arange(0.5, length, dtype=np.float32) for length in (pixels, cells))
    offsets = places * cells / pixels - middles[:, None]
    weights = np.exp(-0.5 * np.minimum(np.square(offsets / deviation), 40))  # the cap keeps denormals out
    return weights / weights.sum(axis=1, keepdims=True)


def _shrink(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_AREA)
