"""Gabor jets: the strength of each stripe direction and width, on a grid over an aligned face."""

from functools import cache

import cv2
import numpy as np

FREQUENCIES = (0.3, 0.21, 0.15, 0.1)  # cycles a pixel
ORIENTATIONS = 6
ENVELOPE = 0.5  # periods in a filter's standard deviation
STRIDE = 2  # px between responses
POOL = 2  # responses a side in a cell of the grid


def even_light(grey: np.ndarray) -> np.ndarray:
    """Take out shading and equalise contrast, after Tan and Triggs, 2010."""
    toned = (grey.astype(np.float32) + 1) ** 0.2
    detail = cv2.GaussianBlur(toned, (0, 0), 0.7) - cv2.GaussianBlur(toned, (0, 0), 2)
    detail /= np.mean(np.abs(detail) ** 0.1) ** 10 + 1e-9
    detail /= np.mean(np.minimum(np.abs(detail), 10) ** 0.1) ** 10 + 1e-9
    return np.tanh(detail / 10)


def jets(lit: np.ndarray) -> np.ndarray:
    """Pooled magnitudes, (rows, columns, bands), with each band standardised over the face."""
    down, across = _bank(*lit.shape)
    magnitudes = np.abs(down @ lit @ across).transpose(1, 2, 0)
    pooled = np.sqrt(cv2.resize(magnitudes, None, fx=1 / POOL, fy=1 / POOL, interpolation=cv2.INTER_AREA))
    return (pooled - pooled.mean(axis=(0, 1))) / (pooled.std(axis=(0, 1)) + 1e-9)


@cache
def _bank(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each filter as two matrices: one that filters and thins out the rows, and one for the columns."""
    frequency = np.repeat(FREQUENCIES, ORIENTATIONS)[:, None, None]
    angle = np.tile(np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS, len(FREQUENCIES))[:, None, None]

    def filters(length: int, share: np.ndarray) -> np.ndarray:
        cycles = frequency * (np.arange(length) - np.arange((STRIDE - 1) / 2, length, STRIDE)[:, None])
        envelope = np.exp(-0.5 * np.minimum((cycles / ENVELOPE) ** 2, 50))
        return (envelope * np.exp(2j * np.pi * share * cycles)).astype(np.complex64)

    return filters(height, np.sin(angle)), filters(width, np.cos(angle)).transpose(0, 2, 1)
