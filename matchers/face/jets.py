"""Gabor jets: the strength of each stripe direction and width, on a grid over an aligned face."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from multibio.matchers.face.alignment import Frame
from multibio.matchers.maths.subspace import Whitening
from multibio.matchers.shipped import read_arrays

# How one face varies with pose, expression and light, in synthetic people: see scripts/fitting/face_whitening.py.
WHITENING = Path(__file__).with_name("whitening.npz")

FACE = Frame(21.5, 30, 0.8, (56, 64))  # from the brows to the chin, centred on the midline

FREQUENCIES = (0.3, 0.21, 0.15, 0.1)  # cycles a pixel
ORIENTATIONS = 6
ENVELOPE = 0.5  # periods in a filter's standard deviation
STRIDE = 2  # px between responses
POOL = 2  # responses a side in a cell of the grid
FLAT = 0.3  # of the usual response, added to a jet's length so that smooth skin is not blown up


def even_light(grey: np.ndarray) -> np.ndarray:
    """Take out shading and equalise contrast, after Tan and Triggs, 2010."""
    toned = (grey.astype(np.float32) + 1) ** 0.2
    detail = cv2.GaussianBlur(toned, (0, 0), 0.5) - cv2.GaussianBlur(toned, (0, 0), 1.2)
    detail /= np.mean(np.abs(detail) ** 0.1) ** 10 + 1e-9
    detail /= np.mean(np.minimum(np.abs(detail), 10) ** 0.1) ** 10 + 1e-9
    return np.tanh(detail / 10)


def magnitudes(lit: np.ndarray) -> np.ndarray:
    """Each filter's pooled response, over its mean: (rows, columns, frequencies, orientations)."""
    down, across = _bank()
    responses = np.abs(down @ lit @ across).transpose(1, 2, 0)
    pooled = cv2.resize(responses, None, fx=1 / POOL, fy=1 / POOL, interpolation=cv2.INTER_AREA)
    return (pooled / (pooled.mean(axis=(0, 1)) + 1e-9)).reshape(*pooled.shape[:2], -1, ORIENTATIONS)


def jets(aligned: np.ndarray) -> np.ndarray:
    """A face in ``FACE`` as one vector: each cell's normalised jet, added to that of its mirror cell.

    Turning the head or the lamp changes the two halves in opposite ways, so their sum is steadier than either.
    """
    strengths = magnitudes(even_light(aligned))
    grid = np.sqrt(strengths) / (np.sqrt(strengths.mean(axis=(2, 3), keepdims=True)) + FLAT)
    grid -= grid.mean(axis=(2, 3), keepdims=True)
    both = grid + grid[:, ::-1, :, -np.arange(ORIENTATIONS)]
    return both[:, : both.shape[1] // 2].ravel()


def resemblance(aligned: np.ndarray) -> float:
    """The cosine between a picture's jets and an average face's: about 0.6 for a face and 0.2 for clutter."""
    own, average = jets(aligned), generic_whitening().mean
    return float(own @ average / (np.linalg.norm(own) * np.linalg.norm(average) + 1e-9))


@cache
def generic_whitening() -> Whitening:
    return Whitening(**read_arrays(WHITENING))


@cache
def _bank() -> tuple[np.ndarray, np.ndarray]:
    """Each filter as two matrices: one that filters and thins out the rows, and one for the columns."""
    frequency = np.repeat(FREQUENCIES, ORIENTATIONS)[:, None, None]
    angle = np.tile(np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS, len(FREQUENCIES))[:, None, None]

    def filters(length: int, share: np.ndarray) -> np.ndarray:
        cycles = frequency * (np.arange(length) - np.arange((STRIDE - 1) / 2, length, STRIDE)[:, None])
        envelope = np.exp(-0.5 * np.minimum((cycles / ENVELOPE) ** 2, 50))
        return (envelope * np.exp(2j * np.pi * share * cycles)).astype(np.complex64)

    width, height = FACE.size
    return filters(height, np.sin(angle)), filters(width, np.cos(angle)).transpose(0, 2, 1)
