"""The edge field: a coarse map of the directions of a picture's edges, whatever their contrast."""

import cv2
import numpy as np

CELL = 4  # px: cell i of a field lies on pixel CELL * i
BLACK_LEVEL = 0.25  # of the mean, added before the logarithm so that noise in dark hair stays small
SURROUND = (9, 9)  # px over which contrast is evened out
FAINT = 0.3  # of the mean contrast: edges much weaker than this are not boosted


def log_brightness(grey: np.ndarray) -> np.ndarray:
    """A picture in which the same fold has the same contrast in light and in shade."""
    return np.log(grey + np.float32(BLACK_LEVEL * grey.mean() + 1))


def edge_field(pixels: np.ndarray, seen: np.ndarray | int = 1) -> np.ndarray:
    """(rows, columns, 4): the gradient, then the gradient at twice its angle, which has no light or dark side."""
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0.6)
    x, y = cv2.Sobel(smooth, -1, 1, 0, ksize=1) * seen, cv2.Sobel(smooth, -1, 0, 1, ksize=1) * seen
    strength = np.sqrt(x * x + y * y)
    contrast = cv2.blur(strength, SURROUND)
    gain = 1 / (contrast + (FAINT * contrast.mean() + 1e-4))
    doubled = gain / (strength + 1e-6)
    field = cv2.merge([x * gain, y * gain, (x * x - y * y) * doubled, 2 * x * y * doubled])
    return cv2.pyrDown(cv2.pyrDown(field))
