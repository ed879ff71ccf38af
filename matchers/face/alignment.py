"""A found face, the choice among several, and the warp that puts a face in a standard position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.contract import NoSubject

# Where the eyes, the nose tip and the mouth's corners belong in a 112 px crop: the convention of ArcFace
# (Deng et al., 2019), on which SFace was trained.
STANDARD = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
STANDARD_SIDE = 112
MIRRORED = [1, 0, 2, 4, 3]  # what each landmark becomes in a mirror

NO_FACE = "no face found; use a photo in which the face is upright, lit and seen from the front"

OFF_CENTRE = 0.35  # of the picture's size: a face this far from the centre counts as 0.6 times as wide
DOMINANCE = 1.25  # how many times as prominent as every other face the subject must be
FINEST_SAMPLING = 4  # samples along each side of a crop's pixel, at most

_AS_COMPLEX = np.array([1, 1j])  # a point (x, y) times this is x + iy
_GRID = (np.indices((16, 16)).reshape(2, -1) + 0.5) / 16  # points spread over a unit square: (2, 256)


@dataclass(frozen=True)
class Face:
    """One face in a picture, in its pixels.

    Attributes:
        box: Left, top, width and height.
        landmarks: (5, 2), x and y in the order of ``STANDARD``.
        confidence: From 0 to 1, that this is a face.
    """

    box: np.ndarray
    landmarks: np.ndarray
    confidence: float

    @cached_property
    def to_standard(self) -> np.ndarray:
        """The map from the picture to the standard crop."""
        return similarity(self.landmarks, STANDARD)

    @cached_property
    def span(self) -> float:
        """How many of the picture's pixels the side of the standard crop covers."""
        return STANDARD_SIDE * magnification(similarity(STANDARD, self.landmarks))

    def scaled(self, factor: float) -> "Face":
        """The same face in a copy of the picture that is so many times as large."""
        return Face(self.box * factor, (self.landmarks + 0.5) * factor - 0.5, self.confidence)


class SeveralFaces(NoSubject):
    """No face is clearly the subject. ``rivals`` are those that could be."""

    def __init__(self, message: str, rivals: Sequence[Face] = ()) -> None:
        super().__init__(message)
        self.rivals = rivals


def dominant(faces: Sequence[Face], shape: tuple[int, ...]) -> Face:
    """The face that clearly stands out by size and centrality in a picture of this shape."""
    if not faces:
        raise SampleError(NO_FACE)
    if len(faces) == 1:
        return faces[0]
    each = prominence(faces, shape)
    rivals = [face for face, own in zip(faces, each, strict=True) if DOMINANCE * own > each.max()]
    if len(rivals) > 1:
        raise SeveralFaces(
            f"{len(faces)} faces, and none is clearly the subject; crop the photo to one person", rivals
        )
    return rivals[0]


def prominence(faces: Sequence[Face], shape: tuple[int, ...]) -> np.ndarray:
    """Each face's size in px, lessened by its distance from the centre of a picture of this shape."""
    boxes = np.array([face.box for face in faces])
    offsets = (boxes[:, :2] + boxes[:, 2:] / 2) / shape[1::-1] - 0.5
    return np.sqrt(boxes[:, 2] * boxes[:, 3]) * np.exp(-0.5 * (offsets**2).sum(axis=1) / OFF_CENTRE**2)


def similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The 2×3 rotation, scaling and shift that takes points (n, 2) closest to others, by least squares."""
    start, end = source @ _AS_COMPLEX, target @ _AS_COMPLEX
    start_mean, end_mean = (sum(points.tolist()) / len(points) for points in (start, end))
    centred = start - start_mean
    turn = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end_mean - turn * start_mean
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def magnification(transform: np.ndarray) -> float:
    return math.hypot(transform[0, 0], transform[0, 1])


def apply(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ transform[:, :2].T + transform[:, 2]


def mirror(landmarks: np.ndarray, width: int) -> np.ndarray:
    """Landmarks (..., 5, 2) as they lie in the mirror image of a picture."""
    return landmarks[..., MIRRORED, :] * [-1, 1] + [width - 1, 0]


def warp(pixels: np.ndarray, to_picture: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """The crop of (width, height) ``size`` whose pixels ``to_picture`` maps into the picture.

    A large face is sampled finely and then averaged down, so that its texture does not alias.
    """
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if (fine := int(min(magnification(to_picture) + 0.5, FINEST_SAMPLING))) <= 1:
        return cv2.warpAffine(pixels, to_picture, size, flags=flags, borderMode=border)
    transform = np.column_stack([to_picture[:, :2] / fine, apply(to_picture, np.full(2, 0.5 / fine - 0.5))])
    crop = cv2.warpAffine(pixels, transform, (size[0] * fine, size[1] * fine), flags=flags, borderMode=border)
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Frame:
    """A part of the standard crop's plane, from its left and top, at ``scale`` pixels to one of the crop's."""

    left: float
    top: float
    scale: float
    size: tuple[int, int]

    @property
    def landmarks(self) -> np.ndarray:
        """Where the landmarks belong in this frame."""
        return (STANDARD - [self.left, self.top]) * self.scale

    def to_picture(self, face: Face) -> np.ndarray:
        """The map from this frame to the picture that shows the face."""
        return cv2.invertAffineTransform(
            (face.to_standard - [[0, 0, self.left], [0, 0, self.top]]) * self.scale
        )

    def cut(self, pixels: np.ndarray, face: Face, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The face, turned upright and scaled into this frame."""
        return warp(pixels, self.to_picture(face), self.size, border)

    def coverage(self, face: Face, shape: tuple[int, ...]) -> float:
        """The share of this frame that lies inside a picture of this shape."""
        to_picture = self.to_picture(face)
        x, y = to_picture[:, :2] * self.size @ _GRID + to_picture[:, 2:]
        return np.count_nonzero((x >= 0) & (y >= 0) & (x < shape[1]) & (y < shape[0])) / len(x)
