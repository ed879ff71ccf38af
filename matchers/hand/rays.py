"""Reading a picture along lines. Points are complex: x + iy."""

import cv2
import numpy as np


def values_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A ``uint8`` image at points of any shape, as ``float32`` from 0 to 1, with 0 beyond its frame."""
    pairs = points.astype(np.complex64, copy=False).reshape(-1, points.shape[-1], 1).view(np.float32)
    return cv2.remap(image, pairs, None, cv2.INTER_LINEAR).reshape(points.shape) * np.float32(1 / 255)


def run_length(cover: np.ndarray) -> np.ndarray:
    """For how many steps along the last axis the cover lasts, to a fraction of a step."""
    return np.minimum.accumulate(cover, axis=-1).sum(axis=-1) - 0.5
