"""The edge field: a coarse map of the directions of a picture's edges, whatever their contrast."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.ear.framing import halvings

CELL = 4  # px: cell i of a field lies on pixel CELL * i
BLACK_LEVEL = 0.25  # of the mean, added before the logarithm so that noise in dark hair stays small
SURROUND = (9, 9)  # px over which contrast is evened out
FAINT = 0.3  # of the mean contrast: edges much weaker than this are not boosted
HOLLOW_SURROUND = (11, 11)  # px against which a pixel is dark or light

# These bring the further channels of a detailed field to about the spread of the first four.
SQUARE_WEIGHT = 0.7
RELIEF_WEIGHT = 0.5
USUAL_STRENGTH = 0.7  # of an edge, once contrast is evened out


class _Edges(NamedTuple):
    """For each pixel: its brightness, the gain that evens out contrast, and its gradient in polar form."""

    smooth: np.ndarray
    gain: np.ndarray
    strength: np.ndarray
    direction: np.ndarray  # complex, of length 1


def log_brightness(grey: np.ndarray) -> np.ndarray:
    """A picture in which the same fold has the same contrast in light and in shade."""
    return np.log(grey + np.float32(BLACK_LEVEL * grey.mean() + 1))


def brightness_pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The halvings of a picture's log brightness, from which edge fields are cut."""
    return halvings(log_brightness(grey))


def edge_field(pixels: np.ndarray, seen: np.ndarray | int = 1) -> np.ndarray:
    """(rows, columns, 4): the gradient, then the gradient at twice its angle, which has no light or dark side."""
    return _field(_edges(pixels, seen))


def detailed_field(pixels: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """(rows, columns, 8): the edge field, the gradient at four times its angle, the relief and the strength."""
    smooth, gain, strength, direction = edges = _edges(pixels, seen)
    square = SQUARE_WEIGHT * strength * np.square(np.square(direction))
    relief = RELIEF_WEIGHT * (smooth - cv2.blur(smooth, HOLLOW_SURROUND)) * gain * seen
    return np.dstack([_field(edges), _cells(square.real, square.imag, relief, strength - USUAL_STRENGTH)])


def _edges(pixels: np.ndarray, seen: np.ndarray | int) -> _Edges:
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0.6)
    x, y = cv2.Sobel(smooth, -1, 1, 0, ksize=1) * seen, cv2.Sobel(smooth, -1, 0, 1, ksize=1) * seen
    strength = np.sqrt(x * x + y * y)
    contrast = cv2.blur(strength, SURROUND)
    gain = 1 / (contrast + (FAINT * contrast.mean() + 1e-4))
    unit = 1 / (strength + 1e-6)
    return _Edges(smooth, gain, strength * gain, cv2.merge([x * unit, y * unit]).view(np.complex64)[..., 0])


def _field(edges: _Edges) -> np.ndarray:
    gradient = edges.strength * edges.direction
    doubled = gradient * edges.direction
    return _cells(gradient.real, gradient.imag, doubled.real, doubled.imag)


def _cells(*channels: np.ndarray) -> np.ndarray:
    return cv2.pyrDown(cv2.pyrDown(cv2.merge(channels)))
