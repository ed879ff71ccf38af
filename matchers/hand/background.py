"""A plain background of any colour under uneven light, and how each pixel differs from it."""

import cv2
import numpy as np

COLOUR_WEIGHT = 0.8  # of each of the two colour differences, whose sum stands in for their length
BLACK = 30  # grey levels added to the background's colour: black has none, so it counts as grey
PATCHES = 24  # a side, on which the background is fitted
STIFFNESS = (1e-6, 0.01, 0.01, 1, 1, 1)  # against each term of that surface: the rim says little of its bulge


def differences(pixels: np.ndarray) -> np.ndarray:
    """Each pixel less the background, in grey levels: (height, width, 3) of brightness and two axes of colour."""
    background = _background(pixels)
    grey = background.mean(axis=(0, 1)) + BLACK
    axes = np.linalg.qr(np.column_stack([grey, [1, 0, 0], [0, 0, 1]]))[0].T
    axes[0] = abs(axes[0]) / np.sqrt(3)
    axes[1:] *= COLOUR_WEIGHT
    behind = cv2.resize(background, pixels.shape[1::-1])
    return cv2.transform(cv2.subtract(pixels, behind, dtype=cv2.CV_32F), axes)


def _background(pixels: np.ndarray) -> np.ndarray:
    """A small picture of the background: a smooth surface through what is like most of the frame's edge."""
    small = cv2.resize(pixels, (PATCHES, PATCHES), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = small.reshape(-1, 3).astype(float)
    y, x = (np.indices((PATCHES, PATCHES)).reshape(2, -1) + 0.5) * 2 / PATCHES - 1
    terms = np.column_stack([np.ones_like(x), x, y, x * y, x * x, y * y])
    rim = np.maximum(abs(x), abs(y)) > 0.9
    surface = np.median(colours[rim], axis=0)
    # The rim comes first: under uneven light, pale skin may be nearer to its median than its own far side is.
    for trusted in (rim, rim, True, True):
        misfit = np.linalg.norm(colours - surface, axis=1)
        plain = terms.T * (trusted & (misfit <= 2.5 * np.sort(misfit[rim])[rim.sum() // 2] + 4))
        surface = terms @ np.linalg.solve(plain @ terms + np.diag(STIFFNESS), plain @ colours)
    return surface.reshape(small.shape).clip(0, 255).round().astype(np.uint8)
