"""The template of a print, and the views of it that compiled code takes."""

from typing import NamedTuple

import numpy as np

from multibio.matchers.fingerprint.cylinders import describe
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.ridge_map import RidgeMap
from multibio.matchers.maths.compiled import inner
from multibio.matchers.templates import Template, Templates

MOST_MINUTIAE = 72  # the clearest are kept; with the largest ridge map, they take under 16,000 bytes

X, Y, COS, SIN, QUALITY, FORKS = range(6)  # the columns of "minutiae", whose rows run from the best down
# The fields of "frame": four place the ridge map, and the rest are those of ``Source``.
STEP, LEFT, TOP, COLUMNS, PERIOD, FLAGS, WIDTH, HEIGHT, CORNER_X, CORNER_Y = range(10)
# The flags: the resolution was estimated; the picture has several fingers; another of them is larger.
GUESSED, SEVERAL, LESSER = 1, 2, 4


class Source(NamedTuple):
    """What a template was made from, in pixels at 500 dpi.

    Attributes:
        period: The mean from ridge to ridge, or 0 for a record, which has no ridges.
        flags: The sum of those that hold.
        corner_x, corner_y: The point of the image from which the template's places are measured.
    """

    period: float
    flags: int
    width: float
    height: float
    corner_x: float = 0
    corner_y: float = 0


class Print(NamedTuple):
    """One template. ``nodes`` is its ridge map, row after row."""

    minutiae: np.ndarray
    cylinders: np.ndarray
    nodes: np.ndarray
    frame: np.ndarray


class Prints(NamedTuple):
    """Many templates end to end."""

    minutiae: np.ndarray
    cylinders: np.ndarray
    nodes: np.ndarray
    frames: np.ndarray
    minutia_starts: np.ndarray
    node_starts: np.ndarray


def pack(minutiae: Minutiae, ridges: RidgeMap, source: Source) -> dict[str, np.ndarray]:
    """The arrays of a template."""
    best = minutiae.best(MOST_MINUTIAE)
    columns = best.x, best.y, np.cos(best.angle), np.sin(best.angle), best.quality, best.forks
    return {
        "minutiae": np.column_stack(columns).astype(np.float32),
        "cylinders": describe(best, ridges),
        "nodes": ridges.nodes.reshape(-1, 4),
        "frame": np.array(
            [[ridges.step, ridges.left, ridges.top, ridges.nodes.shape[1], *source]], np.float32
        ),
    }


def minutiae_of(template: Template) -> Minutiae:
    """A template's minutiae, where they lie in its image at 500 dpi."""
    x, y, cos, sin, quality, forks = template["minutiae"].T
    frame = template["frame"][0]
    return Minutiae(x + frame[CORNER_X], y + frame[CORNER_Y], np.arctan2(sin, cos), quality, forks > 0)


def view(template: Template) -> Print:
    return Print(*_frozen(*(template[name] for name in Print._fields[:-1]), template["frame"][0]))


def view_all(templates: Templates) -> Prints:
    arrays = (templates.data[name] for name in Print._fields)
    return Prints(*_frozen(*arrays, templates.offsets["minutiae"], templates.offsets["nodes"]))


def _frozen(*arrays: np.ndarray) -> list[np.ndarray]:
    """Read-only and contiguous, so that kernels are compiled once, wherever the arrays came from."""
    views = [np.ascontiguousarray(array).view() for array in arrays]
    for array in views:
        array.flags.writeable = False
    return views


@inner
def print_at(prints: Prints, index: int) -> Print:
    first, last = prints.minutia_starts[index], prints.minutia_starts[index + 1]
    nodes = prints.nodes[prints.node_starts[index] : prints.node_starts[index + 1]]
    return Print(prints.minutiae[first:last], prints.cylinders[first:last], nodes, prints.frames[index])


@inner
def flags_of(one: Print) -> int:
    return int(one.frame[FLAGS])
