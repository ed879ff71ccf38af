"""The coarse grid on which slowly changing properties of a print are measured."""

import cv2
import numpy as np

CELL = 4  # pixels a side


def shrink(pixels: np.ndarray) -> np.ndarray:
    """The mean of each cell."""
    for _ in range(2):  # OpenCV has a fast path for halving
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


def expand(cells: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """A value for each pixel."""
    return cv2.resize(cells, None, fx=CELL, fy=CELL, interpolation=interpolation)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, with ``sigma`` in steps of the array's own grid."""
    size = 2 * int(2.5 * sigma + 0.5) + 1
    return cv2.GaussianBlur(values, (size, size), sigma, borderType=cv2.BORDER_REFLECT)


def disc(radius: int) -> np.ndarray:
    """A round structuring element."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def filled_patches(mask: np.ndarray, least: float = 0) -> list[np.ndarray]:
    """Each connected patch of at least so many cells, holes included, from the largest down."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = sorted((o for o in outlines if cv2.contourArea(o) >= least), key=cv2.contourArea, reverse=True)
    return [cv2.drawContours(np.zeros_like(mask), [outline], 0, (1,), cv2.FILLED) for outline in large]
