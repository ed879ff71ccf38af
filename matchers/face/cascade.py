"""The built-in face detector: scikit-image's boosted cascade of local binary patterns, run by our own loop.

The library's runner is slow to import and tells nothing of how sure it is.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from multibio.matchers.maths.compiled import inner, kernel

WINDOW = 24  # px, the size that the cascade was trained at
SCALE_STEP = 1.12  # a face answers over a range of sizes about 1.4 wide, so at three scales or so
SMALLEST = 1 / 8  # of the shorter side: smaller faces are not sought
MARGIN = 0.15  # of a window may hang over each edge, as it does in a tight crop
NEIGHBOUR = 0.3  # windows whose centres and sizes differ by less than this share of a side are one face


class _Cascade(NamedTuple):
    """Stages of stumps. A stump looks up the pattern of its 3×3 blocks in a table of 256 votes."""

    stage_ends: np.ndarray
    stage_thresholds: np.ndarray
    blocks: np.ndarray  # (stumps, 4): left, top, width and height of the first block
    votes: np.ndarray  # (stumps, 256)


def find_windows(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Upright, frontal faces: boxes (faces, 4) as left, top, width and height, and how many windows saw each."""
    hits = [np.empty((0, 3))]
    side = max(WINDOW, SMALLEST * min(grey.shape))
    while side * (1 - 2 * MARGIN) <= min(grey.shape):
        hits.append(_scan(grey, side))
        side *= SCALE_STEP
    return _group(np.concatenate(hits))


@cache
def _cascade() -> _Cascade:
    package = Path(find_spec("skimage").origin).parent  # type: ignore[union-attr, arg-type]
    root = ElementTree.parse(package / "data" / "lbpcascade_frontalface_opencv.xml")

    def numbers(tag: str) -> np.ndarray:
        return np.array([str(element.text).split() for element in root.iter(tag)], float)

    nodes = numbers("internalNodes").astype("<i4")
    feature, masks = nodes[:, 2], np.ascontiguousarray(nodes[:, 3:])
    in_mask = np.unpackbits(masks.view(np.uint8), axis=1, bitorder="little")
    leaves = numbers("leafValues").astype(np.float32)
    return _Cascade(
        np.cumsum([len(stage) for stage in root.iter("weakClassifiers")]),
        numbers("stageThreshold").ravel() - 1e-5,
        numbers("rect").astype(np.int64)[feature],
        np.where(in_mask, leaves[:, :1], leaves[:, 1:]),
    )


def _scan(grey: np.ndarray, side: float) -> np.ndarray:
    """The windows of one size that pass every stage: (windows, 3) as centre x, centre y and side."""
    pad = round(MARGIN * WINDOW)
    size = np.round(np.array(grey.shape[::-1]) * WINDOW / side).astype(int)
    small = cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA)
    integral = cv2.integral(cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE))
    passed = np.zeros(np.maximum(np.array(integral.shape) - WINDOW, 0), np.bool_)
    _run(integral, *_cascade(), passed)
    centres = (np.argwhere(passed)[:, ::-1] + WINDOW / 2 - pad) * grey.shape[::-1] / size
    return np.column_stack([centres, np.full(len(centres), side)])


@kernel
def _run(
    integral: np.ndarray,
    stage_ends: np.ndarray,
    stage_thresholds: np.ndarray,
    blocks: np.ndarray,
    votes: np.ndarray,
    passed: np.ndarray,
) -> None:
    for top in range(passed.shape[0]):
        for left in range(passed.shape[1]):
            stump, alive = 0, True
            for stage in range(len(stage_ends)):
                total = 0.0
                while stump < stage_ends[stage]:
                    x, y = left + blocks[stump, 0], top + blocks[stump, 1]
                    total += votes[stump, _pattern(integral, x, y, blocks[stump, 2], blocks[stump, 3])]
                    stump += 1
                if total < stage_thresholds[stage]:
                    alive = False
                    break
            passed[top, left] = alive


@inner
def _pattern(integral: np.ndarray, left: int, top: int, width: int, height: int) -> int:
    """A bit for each of the eight outer blocks, clockwise from the top left: is it as bright as the centre?"""
    centre = _block_sum(integral, left + width, top + height, width, height)
    pattern = 0
    for column, row in ((0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1)):
        block = _block_sum(integral, left + column * width, top + row * height, width, height)
        pattern = 2 * pattern + (block >= centre)
    return pattern


@inner
def _block_sum(integral: np.ndarray, left: int, top: int, width: int, height: int) -> int:
    # Unsigned, so that Numba leaves out its check for negative indices.
    x0, x1, y0, y1 = np.uint32(left), np.uint32(left + width), np.uint32(top), np.uint32(top + height)
    return integral[y1, x1] - integral[y1, x0] - integral[y0, x1] + integral[y0, x0]


def _group(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the densest cluster of windows into a face, drop the windows on that face, and repeat."""
    apart = np.abs(hits[:, None] - hits).max(axis=2) / np.maximum(hits[:, None, 2], hits[:, 2])
    near = apart < NEIGHBOUR
    boxes, support = [], []
    while near.any():
        members = near[near.sum(axis=1).argmax()]
        x, y, side = hits[members].mean(axis=0)
        boxes.append([x - side / 2, y - side / 2, side, side])
        support.append(members.sum())
        spent = members | (np.abs(hits[:, :2] - [x, y]).max(axis=1) < side / 2)
        near[spent] = near[:, spent] = False
    return np.reshape(boxes, (-1, 4)), np.array(support, int)
