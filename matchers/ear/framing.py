"""Where an ear is in a picture, and the warp that stands it upright in a standard frame.

A pose is the 2×3 transform to a picture's pixels from the ear's own plane. There, lengths are in hundredths of
the ear's height, from its middle, with x towards the face and y down. A left ear's pose includes a mirror.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

UPRIGHT = np.eye(2, 3)
HEIGHT = 100  # of an ear, in its own lengths
RADII = (28, 52)  # of the oval that just holds an ear
FADE = 0.3  # of a radius


class Cut(NamedTuple):
    """An upright ear, and for each of its pixels 1 if it lies inside the picture, else 0."""

    pixels: np.ndarray
    seen: np.ndarray


@dataclass(frozen=True)
class Frame:
    """A window of (width, height) pixels round the ear's middle, at ``scale`` pixels to a unit of length."""

    size: tuple[int, int]
    scale: float

    def cut(self, pyramid: list[np.ndarray], pose: np.ndarray) -> Cut:
        """Sample the ear from the halving of the picture that is just fine enough."""
        left, top = (1 - np.array(self.size)) / 2 / self.scale
        to_picture = compose(pose, np.array([[1 / self.scale, 0, left], [0, 1 / self.scale, top]]))
        level = int(np.clip(np.log2(magnification(pose) / self.scale) + 0.3, 0, len(pyramid) - 1))
        picture, to_level = pyramid[level], to_picture / 2**level
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(picture, to_level, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        inside = cv2.warpAffine(np.ones(picture.shape, np.uint8), to_level, self.size, flags=flags)
        return Cut(pixels, inside)

    def oval(self, shape: tuple[int, ...], reach: float, pose: np.ndarray = UPRIGHT) -> np.ndarray:
        """Weights (rows, columns, 1) over the frame: 1 on the ear, fading to 0 at ``reach`` times its radius."""
        rows, columns = shape[:2]
        cells = (np.indices((columns, rows)).T + 0.5) / (columns, rows)
        points = ((cells - 0.5) * self.size / self.scale) @ np.linalg.inv(pose[:, :2]).T
        radius = np.linalg.norm(points / RADII, axis=2, keepdims=True)
        return np.clip((reach - radius) / FADE, 0, 1).astype(np.float32, order="C")


def halvings(picture: np.ndarray) -> list[np.ndarray]:
    """The picture, and ever smaller ones of which pixel ``i`` lies on pixel ``2 * i`` of the one before."""
    pyramid = [picture]
    while max(pyramid[-1].shape) > 64:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return pyramid


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The 2×3 transform that applies ``inner`` and then ``outer``."""
    both = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def correction(pose: np.ndarray, true: np.ndarray) -> np.ndarray:
    """What must be added to the identity, for ``pose`` after it to give the ``true`` pose."""
    return compose(cv2.invertAffineTransform(pose), true) - UPRIGHT


def distance(pose: np.ndarray, true: np.ndarray) -> float:
    """The root mean square distance between two poses' ovals, in the lengths of the ``true`` one."""
    return float(np.linalg.norm(correction(true, pose) * [*np.divide(RADII, np.sqrt(2)), 1]))


def magnification(pose: np.ndarray) -> float:
    """The picture's pixels in a unit of the ear's height."""
    return float(np.hypot(*pose[:, 1]))


def posed(lean: float, width: float, scale: float = 1, x: float = 0, y: float = 0) -> np.ndarray:
    """The pose of an ear ``lean`` degrees clockwise, at (x, y). A negative ``width`` mirrors it first."""
    cos, sin = scale * np.cos(np.radians(lean)), scale * np.sin(np.radians(lean))
    return np.array([[width * cos, -sin, x], [width * sin, cos, y]])
