"""Find the print in the picture, and even out its contrast."""

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, blur, disc, expand, filled_patches, shrink
from multibio.matchers.fingerprint.orientation import NEAR, structure_tensor

GRAIN = 0.8  # pixels; finer detail is noise and pores
SHADING = 0.9  # cells; coarser detail is pressure and lighting
DIRECTED = 0.8  # the weight of parallel lines in a cell's strength, against that of any detail
BLANK = 0.1  # of the greatest strength; a cell with less is blank
CLEAREST = 0.92  # the quantile of the other cells that stands for the clearest ridges
FOREGROUND = 0.25  # of the strength of the picture's clearest ridges
LEAST_STRENGTH = 3.0  # a Sobel response to ridges about one grey level deep
LEAST_PATCH = 450  # cells: 4.3 mm a side
FAINTEST = 0.04  # of the strongest contrast; fainter detail is not raised in full
SOFTENING = 0.2  # of the contrast of clear ridges; in spectra, fainter detail is not raised in full
SOFT_PEAK = 1.3  # times the contrast, which a sine wave hardly exceeds
MARGIN = 5  # empty cells around the print, so that no filter or walk leaves the array


def band_pass(pixels: np.ndarray) -> np.ndarray:
    """Detail of about the size of ridges, positive where dark, in whole cells."""
    height, width = (side - side % CELL for side in pixels.shape)
    grey = pixels[:height, :width].astype(np.float32)
    return expand(blur(shrink(grey), SHADING)) - blur(grey, GRAIN)


def find_lines(detail: np.ndarray) -> list[np.ndarray]:
    """The cells of each patch of parallel lines, holes included, as 0 and 1, from the largest down."""
    tensor = structure_tensor(detail).blurred(NEAR)
    strength = np.sqrt(blur(DIRECTED * tensor.directed + (1 - DIRECTED) * tensor.energy, 1.0))
    levels = np.sort(strength[::2, ::2], axis=None)
    blank = levels.searchsorted(BLANK * levels[-1])
    clearest = levels[int(CLEAREST * (len(levels) - 1) + (1 - CLEAREST) * blank)]
    mask = (strength > max(FOREGROUND * clearest, LEAST_STRENGTH)).astype(np.uint8)
    mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc(3)), cv2.MORPH_OPEN, disc(3))
    return [cv2.erode(patch, disc(1)) for patch in filled_patches(mask, LEAST_PATCH)]


def crop(detail: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """Both arrays cut to the print and its margin, and where their corner lies in the picture, as x and y."""
    left, top, width, height = cv2.boundingRect(mask)
    detail = detail[top * CELL : (top + height) * CELL, left * CELL : (left + width) * CELL]
    mask = mask[top : top + height, left : left + width]
    corner = ((left - MARGIN) * CELL, (top - MARGIN) * CELL)
    return _framed(detail, MARGIN * CELL), _framed(mask, MARGIN), corner


def _framed(values: np.ndarray, margin: int) -> np.ndarray:
    return cv2.copyMakeBorder(values, margin, margin, margin, margin, cv2.BORDER_CONSTANT)


def measure_contrast(detail: np.ndarray) -> np.ndarray:
    """The root mean square of the detail around each cell, in grey levels."""
    return np.sqrt(blur(shrink(detail * detail), 1.0))


def normalise(detail: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Faint ridges raised to the contrast of strong ones. Peaks are cut, so that no blot outweighs a ridge."""
    return np.clip(detail * expand(1 / (contrast + FAINTEST * contrast.max())), -1, 1)


def soften(detail: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """As ``normalise``, for spectra: faint parts stay fainter, peaks are cut less, and only the mask is kept."""
    contrast = measure_contrast(detail)
    least = SOFTENING * np.percentile(contrast[mask > 0], 80) + 1e-3
    return np.clip(detail * expand(mask / (contrast + least)), -SOFT_PEAK, SOFT_PEAK)
