"""Finding the ear: a search with the edge fields of an average ear, then alignment by supervised descent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.ear.edges import CELL, edge_field, log_brightness
from multibio.matchers.ear.framing import UPRIGHT, Cut, Frame, compose, halvings, magnification, posed
from multibio.matchers.ear.model import Model, shipped
from multibio.matchers.ear.texture import FRAME, describe
from multibio.matchers.imaging.quality import require_content

SMALLEST = 20  # px: the width of a tight crop, 50 px high, of an ear seen from behind
ENOUGH = 240  # px of the shorter side
LONGEST = 4  # the most that one side may be times the other

SEARCH = Frame((57, 61), 0.5)
LEANS = (-45, -30, -15, 0, 15, 30)  # degrees clockwise, of a right ear
WIDTHS = (0.62, 0.8, 1.0, 1.25)  # of an average ear's: a turned head narrows it
POSES = [(side * lean, side * width) for side in (1, -1) for lean in LEANS for width in WIDTHS]
OVERHANG = (3, 6)  # rows and columns by which the search window may stick out of a tight crop
SIZES = 1.15 * 0.86 ** np.arange(12)  # of the ear, over the largest that the picture could hold
USUAL_SIZES = 7  # the smaller rest cost the most, and are searched only if these gave no clear ear
SIZE_PRIOR = 0.25  # an exponent that favours a whole ear over its upper fold, which looks like a small one

ALIGN = Frame((49, 81), 0.7)
REACH = 1.3  # of the ear's radius: the edges that count
CANDIDATES = 4
ROUGH_STEPS, FINAL_STEPS = (0, 0), (1, 1)  # stages of the model: for every candidate, and then for the best

CLEAR = 0.45  # merit, the correlation of an edge field with the average ear's
LEAST_MERIT = 0.3
LEAST_LIKENESS = 0.29  # about one ear in 200 has less, and one picture of something else in 100 has more


@dataclass(frozen=True)
class Ear:
    """A grey picture, the pose of the ear in it, and how well an average ear's edges fit there, up to 1."""

    grey: np.ndarray
    pose: np.ndarray
    merit: float

    @cached_property
    def likeness(self) -> float:
        """About 0.5 for an ear and 0.1 for anything else, which may have nearly as much merit."""
        return float(describe(self.cut(FRAME), shipped().mixing).inner @ shipped().check)

    def cut(self, frame: Frame) -> Cut:
        """The upright ear in grey levels, as ``float32``, with all the detail that the frame can hold."""
        needed = frame.scale / magnification(self.pose)
        # A small ear is enlarged smoothly first: the kinks of a linear warp would be the same texture in all.
        zoom, way = (needed, cv2.INTER_CUBIC) if needed > 1 else (min(1.0, 1.5 * needed), cv2.INTER_AREA)
        grey = cv2.resize(self.grey.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=way).clip(0)
        offset = (zoom - 1) / 2
        return frame.cut([grey], compose(posed(0, 1, zoom, offset, offset), self.pose))


class _Candidate(NamedTuple):
    merit: float
    pose: np.ndarray


def locate(sample: Sample) -> Ear:
    """Read a sample and find its ear, or raise ``SampleError``."""
    grey = read_image(sample, "L", ENOUGH).pixels
    require_content(grey, SMALLEST)
    if max(grey.shape) > LONGEST * min(grey.shape):
        raise SampleError("the image is a narrow strip; crop it to the ear and a little round it")
    shrink = 1 / max(1, min(grey.shape) // ENOUGH)
    ear = find(cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), shipped())
    if ear.merit < LEAST_MERIT or ear.likeness < LEAST_LIKENESS:
        raise SampleError(
            "no ear found; use a side view of one upright, uncovered ear, at least a quarter of the image high"
        )
    return ear


def find(grey: np.ndarray, model: Model) -> Ear:
    """Whatever in a picture is most like an ear."""
    pyramid = halvings(log_brightness(grey))
    largest = min(grey.shape[0], 3 * grey.shape[1]) / 100

    def weighed(merit: float, pose: np.ndarray) -> float:
        return merit * min(1, magnification(pose) / largest) ** SIZE_PRIOR

    ears: list[Ear] = []
    for sizes in np.split(SIZES, [USUAL_SIZES]):
        found = [candidate for size in sizes for candidate in _search(pyramid, size * largest, model)]
        found.sort(key=lambda candidate: -weighed(*candidate))
        rough = [_align(pyramid, pose, ROUGH_STEPS, model) for _, pose in found[:CANDIDATES]]
        best = _align(pyramid, max(rough, key=lambda candidate: weighed(*candidate)).pose, FINAL_STEPS, model)
        ears.append(Ear(grey, best.pose, best.merit))
        if best.merit >= CLEAR:
            break
    return max(ears, key=lambda ear: weighed(ear.merit, ear.pose))


def _search(pyramid: list[np.ndarray], scale: float, model: Model) -> Iterator[_Candidate]:
    """The best place and pose for a right ear of this magnification, and for a left one."""
    shrink = SEARCH.scale / scale
    level = int(np.clip(-np.log2(shrink), 0, len(pyramid) - 1))
    field = edge_field(cv2.resize(pyramid[level], None, fx=shrink * 2**level, fy=shrink * 2**level))
    rows, columns = OVERHANG
    field = cv2.copyMakeBorder(field, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    windows = sliding_window_view(field, model.filters.shape[1:])[:, :, 0]
    responses = model.filters.reshape(len(POSES), -1) @ windows.reshape(-1, model.filters[0].size).T
    for first in (0, len(POSES) // 2):
        side = responses[first : first + len(POSES) // 2].reshape(-1, *windows.shape[:2])
        pose, row, column = np.unravel_index(side.argmax(), side.shape)
        x, y = (CELL * np.array([column - columns, row - rows]) + np.divide(SEARCH.size, 2)) / shrink - 0.5
        lean, width = POSES[first + int(pose)]
        yield _Candidate(side.max(), posed(lean, width, scale, x, y))


def _align(pyramid: list[np.ndarray], pose: np.ndarray, stages: tuple[int, ...], model: Model) -> _Candidate:
    """A better pose, and its merit."""
    for stage in stages:
        correction = np.append(edge_field(*ALIGN.cut(pyramid, pose)), np.float32(1)) @ model.steps[stage]
        pose = compose(pose, UPRIGHT + correction.reshape(2, 3))
    field = edge_field(*ALIGN.cut(pyramid, pose))
    energy = np.vdot(field, field * ALIGN.oval(field.shape, REACH))
    return _Candidate(float(np.vdot(field, model.upright) / np.sqrt(energy + 1e-6)), pose)
