"""Find the print in the picture, and even out its contrast."""

import cv2
import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.fingerprint.cells import CELL, blur, disc, expand, shrink
from multibio.matchers.fingerprint.orientation import structure_tensor

GRAIN = 0.8  # pixels; finer detail is noise and pores
SHADING = 0.9  # cells; coarser detail is pressure and lighting
FOREGROUND = 0.25  # of the strength of the picture's clearest ridges
LEAST_STRENGTH = 3.0  # a Sobel response to ridges about one grey level deep
FAINTEST = 0.04  # of the strongest contrast; fainter detail is not raised in full
MARGIN = 5  # empty cells around the print, so that no filter or walk leaves the array


def band_pass(pixels: np.ndarray) -> np.ndarray:
    """Detail of about the size of ridges, positive where dark, in whole cells."""
    height, width = (side - side % CELL for side in pixels.shape)
    grey = pixels[:height, :width].astype(np.float32)
    return expand(blur(shrink(grey), SHADING)) - blur(grey, GRAIN)


def find_print(detail: np.ndarray) -> np.ndarray:
    """The cells of the largest patch of parallel lines, holes included, as 0 and 1."""
    tensor = structure_tensor(detail).blurred(1.5)
    strength = np.sqrt(blur(0.8 * tensor.directed + 0.2 * tensor.energy, 1.0))
    levels = np.sort(strength[::2, ::2], axis=None)
    blank = levels.searchsorted(0.1 * levels[-1])
    clearest = levels[int(0.92 * (len(levels) - 1) + 0.08 * blank)]  # the 92nd percentile of the rest
    mask = (strength > max(FOREGROUND * clearest, LEAST_STRENGTH)).astype(np.uint8)
    mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc(3)), cv2.MORPH_OPEN, disc(3))
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        raise SampleError("the image shows no ridges; press the finger flat on the sensor")
    filled = cv2.drawContours(np.zeros_like(mask), [max(outlines, key=cv2.contourArea)], 0, (1,), cv2.FILLED)
    return cv2.erode(filled, disc(1))


def crop(detail: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """Both arrays cut to the print and its margin, and where their corner lies in the picture, as x and y."""
    left, top, width, height = cv2.boundingRect(mask)
    detail = detail[top * CELL : (top + height) * CELL, left * CELL : (left + width) * CELL]
    mask = mask[top : top + height, left : left + width]
    corner = ((left - MARGIN) * CELL, (top - MARGIN) * CELL)
    return _framed(detail, MARGIN * CELL), _framed(mask, MARGIN), corner


def _framed(values: np.ndarray, margin: int) -> np.ndarray:
    return cv2.copyMakeBorder(values, margin, margin, margin, margin, cv2.BORDER_CONSTANT)


def normalise(detail: np.ndarray) -> np.ndarray:
    """Faint ridges raised to the contrast of strong ones. Peaks are cut, so that no blot outweighs a ridge."""
    contrast = np.sqrt(blur(shrink(detail * detail), 1.0))
    return np.clip(detail * expand(1 / (contrast + FAINTEST * contrast.max())), -1, 1)
