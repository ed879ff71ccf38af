"""The ridges between the minutiae, as a grid of four bytes a node from which they can be drawn again."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, disc
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.resolution import TYPICAL_PERIOD

CLARITY, ANGLE, PHASE, FREQUENCY = range(4)  # the bytes of a node; a clarity of 0 is outside the print
LARGEST_BYTE = CLEAREST = 255
HALF_TURN, RIGHT_ANGLE = 256, 128  # in units of angle, so that a byte wraps as the direction of a ridge does
CYCLE = 256  # units of phase from one ridge to the next
ANGLE_UNIT = np.pi / HALF_TURN  # radians
PHASE_UNIT = 2 * np.pi / CYCLE  # radians
FREQUENCY_UNIT = 1 / 64  # ridges to a step of the grid, so that the map is the same at any scale
LEAST_STEP = 8  # pixels; about a ridge
MOST_NODES = 1600  # a larger print gets a coarser grid

INFERRED_MARGIN = 20  # pixels around the outermost minutiae that are taken to be on the print
INFERRED_CLARITY = 240  # of 255; lower lets the strangers of some sensors score higher than others


class RidgeMap(NamedTuple):
    """Nodes of shape (rows, columns, 4), ``step`` pixels apart, with the first at ``left`` and ``top``."""

    nodes: np.ndarray
    step: float
    left: float
    top: float


def map_ridges(stages: Stages) -> RidgeMap:
    """The map of a picture."""
    inside = cv2.erode(stages.mask, disc(1))
    x, y, step = _lay_grid(*(CELL * side for side in cv2.boundingRect(inside)))
    cells, pixels = np.ix_(y // CELL, x // CELL), np.ix_(y, x)
    phase = np.arctan2(stages.quadrature[pixels], stages.enhanced[pixels])
    nodes = np.empty((len(y), len(x), 4), np.uint8)
    nodes[..., CLARITY] = inside[cells] * (1 + (CLEAREST - 1) * stages.clarity[cells])
    nodes[..., ANGLE] = np.minimum(stages.angle[cells] / ANGLE_UNIT, LARGEST_BYTE)
    nodes[..., PHASE] = np.rint(phase / PHASE_UNIT) % CYCLE
    nodes[..., FREQUENCY] = np.minimum(np.rint(step / stages.period[cells] / FREQUENCY_UNIT), LARGEST_BYTE)
    return RidgeMap(nodes, step, x[0], y[0])


def infer_ridges(minutiae: Minutiae) -> RidgeMap:
    """The map of a record, which has no phase: ridges of the usual spacing, along the nearest minutiae."""
    around = INFERRED_MARGIN * np.exp(2j * np.pi * np.arange(8) / 8)
    places = minutiae.x + 1j * minutiae.y
    rim = (places[:, None] + around).ravel()
    hull = cv2.convexHull(np.column_stack([rim.real, rim.imag]).astype(np.int32))
    x, y, step = _lay_grid(*cv2.boundingRect(hull))
    closeness = (np.abs((x + 1j * y[:, None])[..., None] - places) ** 2 + TYPICAL_PERIOD**2) ** -2
    doubled = np.angle(closeness @ (minutiae.quality * np.exp(2j * minutiae.angle))) % (2 * np.pi)
    inside = np.zeros((len(y), len(x)), np.uint8)
    nodes = np.zeros((len(y), len(x), 4), np.uint8)
    corners = np.rint((hull - (x[0], y[0])) / step).astype(np.int32)
    nodes[..., CLARITY] = cv2.fillConvexPoly(inside, corners, (INFERRED_CLARITY,))
    nodes[..., ANGLE] = np.minimum(doubled / 2 / ANGLE_UNIT, LARGEST_BYTE)
    nodes[..., FREQUENCY] = min(round(step / TYPICAL_PERIOD / FREQUENCY_UNIT), LARGEST_BYTE)
    return RidgeMap(nodes, step, x[0], y[0])


def _lay_grid(left: int, top: int, width: int, height: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The x and the y of the nodes that cover a box, and their step."""
    step = LEAST_STEP
    while np.ceil(width / step) * np.ceil(height / step) > MOST_NODES:
        step += 1
    return np.arange(left + 1, left + width, step), np.arange(top + 1, top + height, step), step
