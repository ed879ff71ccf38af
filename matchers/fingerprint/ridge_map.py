"""The ridges between the minutiae, as a grid of four bytes a node from which they can be drawn again."""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, disc

if TYPE_CHECKING:
    from multibio.matchers.fingerprint.extractor import Stages

CLARITY, ANGLE, PHASE, FREQUENCY = range(4)  # the bytes of a node; a clarity of 0 is outside the print
ANGLE_UNIT = np.pi / 256  # radians
PHASE_UNIT = 2 * np.pi / 256  # radians
FREQUENCY_UNIT = 1 / 64  # ridges to a step of the grid, so that the map is the same at any scale
LEAST_STEP = 8  # pixels; about a ridge
MOST_NODES = 1700  # a larger print gets a coarser grid


class RidgeMap(NamedTuple):
    """Nodes of shape (rows, columns, 4), ``step`` pixels apart, with the first at ``left`` and ``top``."""

    nodes: np.ndarray
    step: float
    left: float
    top: float


def map_ridges(stages: "Stages") -> RidgeMap:
    inside = cv2.erode(stages.mask, disc(1))
    x, y, step = _lay_grid(*(CELL * side for side in cv2.boundingRect(inside)))
    cells, pixels = np.ix_(y // CELL, x // CELL), np.ix_(y, x)
    nodes = np.empty((len(y), len(x), 4), np.uint8)
    nodes[..., CLARITY] = inside[cells] * (1 + 254 * stages.clarity[cells])
    nodes[..., ANGLE] = np.minimum(stages.angle[cells] / ANGLE_UNIT, 255)
    nodes[..., PHASE] = (
        np.rint(np.arctan2(stages.quadrature[pixels], stages.enhanced[pixels]) / PHASE_UNIT) % 256
    )
    nodes[..., FREQUENCY] = np.minimum(np.rint(step / stages.period[cells] / FREQUENCY_UNIT), 255)
    return RidgeMap(nodes, step, x[0], y[0])


def _lay_grid(left: int, top: int, width: int, height: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The x and the y of the nodes that cover a box, and their step."""
    step = LEAST_STEP
    while np.ceil(width / step) * np.ceil(height / step) > MOST_NODES:
        step += 1
    return np.arange(left + 1, left + width, step), np.arange(top + 1, top + height, step), step
