"""The YuNet face detector (Wu, Peng and Yu, 2023): boxes and five landmarks from one small network."""

import math
from functools import cache, lru_cache
from itertools import product

import cv2
import numpy as np

from multibio.matchers.face.alignment import Face, Frame, apply, mirror, warp
from multibio.matchers.face.exposure import brighten
from multibio.matchers.face.yunet_graph import streamline
from multibio.matchers.networks.runtime import Network

STRIDES = (8, 16, 32)  # px between the cells of its three output grids
CANDIDATE = 0.5  # confidence that earns a second look
CONFIRMED = 0.8  # confidence needed on either look
OVERLAP = 0.3  # intersection over union at which two boxes are one face
LONGEST_SIDE = 2048  # px, which bounds the work on a panorama
MARGIN = 32  # px of black around a picture, so that a face that fills it gets an outline
DOUBTFUL_SEARCHES = (
    (0, MARGIN),
    (0, 0),
    (1, MARGIN),
    (3, MARGIN),
)  # quarter turns and margins, tried in turn

TILED_PIXELS = 16_000_000  # a larger photo is reduced to this many, which take about a second
TILE = 1024  # px
TILE_OVERLAP = 128  # px: a face up to this size is whole in some tile

CLOSE_UP_SIDE = 96  # px
CLOSE_UP = Frame(-17, -13, CLOSE_UP_SIDE / 146, (CLOSE_UP_SIDE, CLOSE_UP_SIDE))  # the head with a little room
CENTRED = 0.2  # of the close-up's side: a face further from its middle is a neighbour

# It stays in float32: it is quick anyway, and its landmarks steer all else.
NETWORK = Network("yunet", (1, -1, -1, 3), exact=True, edit=streamline)
FIXED_UP_TO = (
    288  # px a side: a small picture takes a third less time in a copy that is compiled for its shape
)


def find_faces(rgb: np.ndarray, side: int, turns: int = 0) -> list[Face]:
    """Every face, in the picture's own pixels.

    They are sought in a copy whose shorter side is at most ``side`` px, after so many quarter turns to the left.
    """
    return _confirmed(rgb, _candidates(rgb, side, turns))


def find_doubtful_faces(rgb: np.ndarray, side: int) -> list[Face]:
    """All that may be a face, such as one that is masked, cut off or far tilted. Much of it is not."""
    searches = (_candidates(rgb, side, turns, margin) for turns, margin in DOUBTFUL_SEARCHES)
    return next(filter(None, searches), [])


def find_small_faces(rgb: np.ndarray) -> list[Face]:
    """The faces from about 10 px up to ``TILE_OVERLAP``, sought tile by tile at full resolution."""
    scale = min(1, (TILED_PIXELS / rgb[..., 0].size) ** 0.5)
    copy = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    size, stride = np.array(copy.shape[1::-1]), TILE - TILE_OVERLAP
    all_confidences, all_points = [], []
    for left, top in product(*(range(0, max(length - TILE_OVERLAP, 1), stride) for length in size)):
        confidences, points = _run(copy[top : top + TILE, left : left + TILE])
        # Each tile answers for the faces whose centres are nearer to its middle than to a neighbour's.
        corner = np.array([left, top])
        first = np.where(corner > 0, TILE_OVERLAP / 2 - STRIDES[0], -np.inf)
        last = np.where(corner + TILE < size, TILE - TILE_OVERLAP / 2 + STRIDES[0], np.inf)
        centres, extents = points[:, :2].mean(axis=1), points[:, 1] - points[:, 0]
        own = ((centres >= first) & (centres < last) & (extents <= TILE_OVERLAP)).all(axis=1)
        all_confidences.append(confidences[own])
        all_points.append((points[own] + corner + 0.5) / scale - 0.5)
    return _confirmed(rgb, _distinct(np.concatenate(all_confidences), np.concatenate(all_points)))


def look_again(rgb: np.ndarray, face: Face) -> Face:
    """Steady the landmarks by an upright close-up. Where that fails, as in a tight crop, the first look stands."""
    again = look_closely(rgb, face, CLOSE_UP.to_picture(face))
    return face if again.confidence < min(face.confidence, CONFIRMED) else again


def look_at_box(rgb: np.ndarray, face: Face, share: float) -> Face:
    """Look in a close-up of which the face's box fills this share. It owes nothing to the landmarks so far."""
    scale = face.box[2:].max() / share / CLOSE_UP_SIDE
    corner = face.box[:2] + face.box[2:] / 2 - scale * CLOSE_UP_SIDE / 2
    return look_closely(rgb, face, np.column_stack([scale * np.eye(2), corner]))


def look_closely(rgb: np.ndarray, face: Face, to_picture: np.ndarray) -> Face:
    """Detect a face anew in a close-up and its mirror image, and average the landmarks.

    ``to_picture`` maps the close-up into the picture. The confidence is the lower of the two; if it is 0, the
    landmarks are the old ones.
    """
    close_up = brighten(warp(rgb, to_picture, CLOSE_UP.size, cv2.BORDER_CONSTANT))
    confidences, points = _run(cv2.hconcat([close_up, cv2.flip(close_up, 1)]))
    across, down = (points[:, 0] + points[:, 1]).T / (2 * CLOSE_UP_SIDE)  # each box's centre, in sides
    centred = np.maximum(np.abs(across % 1 - 0.5), np.abs(down - 0.5)) < CENTRED
    plain, mirrored = centred & (across < 1), centred & (across > 1)
    confidence = float(min(confidences[half].max(initial=0) for half in (plain, mirrored)))
    if not confidence:
        return Face(face.box, face.landmarks, 0.0)
    landmarks, weights = points[:, 2:], (confidences - CANDIDATE) * centred
    landmarks[mirrored] = mirror(landmarks[mirrored], 2 * CLOSE_UP_SIDE)
    steady = landmarks.transpose(1, 2, 0) @ weights / weights.sum()
    return Face(face.box, apply(to_picture, steady), confidence)


def _candidates(rgb: np.ndarray, side: int, turns: int = 0, margin: int = 0) -> list[Face]:
    height, width = rgb.shape[:2]
    scale = min(1, side / min(height, width), LONGEST_SIDE / max(height, width))
    size = math.ceil(width * scale), math.ceil(height * scale)
    copy = brighten(_reduced(rgb, size))
    copy = np.rot90(cv2.copyMakeBorder(copy, margin, margin, margin, margin, cv2.BORDER_CONSTANT), turns)
    confidences, points = _run(copy)
    turn = 1j**turns
    turned_back = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
    from_centre = (points - (np.array(copy.shape[1::-1]) - 1) / 2) @ turned_back
    return _distinct(confidences, (from_centre / size + 0.5) * (width, height) - 0.5)


def _reduced(rgb: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A copy of this width and height. To average by halves is several times as quick as by any other ratio."""
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2))
    return cv2.resize(rgb, size)


def _distinct(confidences: np.ndarray, points: np.ndarray) -> list[Face]:
    """The most confident of the cells that see each face."""
    boxes = np.hstack([points[:, :2].min(axis=1), np.abs(points[:, 1] - points[:, 0])])
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), confidences.tolist(), 0, OVERLAP)
    return [Face(boxes[n], points[n, 2:], float(confidences[n])) for n in kept]


def _confirmed(rgb: np.ndarray, faces: list[Face]) -> list[Face]:
    return [f for f in faces if f.confidence >= CONFIRMED or look_again(rgb, f).confidence >= CONFIRMED]


def _run(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells that see a face: their confidences, and their points (cells, 7, 2), two corners first."""
    below, beside = (-length % STRIDES[-1] for length in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    network = _fixed_network(*padded.shape[:2]) if max(padded.shape) <= FIXED_UP_TO else NETWORK
    ((cells,),) = network(padded[None])
    seeing = np.flatnonzero(cells[:, 0] > CANDIDATE)
    origins, strides = _grid(*padded.shape[:2])
    seen = cells[seeing]
    return seen[:, 0], (origins[seeing] + seen[:, 1:].reshape(-1, 7, 2)) * strides[seeing]


@cache
def _fixed_network(height: int, width: int) -> Network:
    return Network("yunet", (1, height, width, 3), exact=True, edit=streamline)


@lru_cache(maxsize=16)
def _grid(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's column and row, (cells, 1, 2), and its stride, (cells, 1, 1), in the network's order."""
    levels = [np.indices((height // stride, width // stride))[::-1].reshape(2, -1).T for stride in STRIDES]
    return np.concatenate(levels)[:, None], np.repeat(STRIDES, [*map(len, levels)])[:, None, None]
