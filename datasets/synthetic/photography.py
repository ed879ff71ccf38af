"""What the synthetic photos of faces, ears and hands share: the colour of skin, and the file."""

import cv2
import numpy as np


def skin_colour(palette: np.ndarray, tone: float, darkest: float) -> np.ndarray:
    """The RGB at a ``tone`` from 0 to ``darkest``, over which the rows of a palette are spread evenly."""
    return np.array([np.interp(tone, np.linspace(0, darkest, len(palette)), own) for own in palette.T])


def jpeg(rgb: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()
