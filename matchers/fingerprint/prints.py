"""The template of a print, and the views of it that compiled code takes."""

from typing import NamedTuple

import numpy as np

from multibio.matchers.compiled import inner
from multibio.matchers.fingerprint.cylinders import describe
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.ridge_map import RidgeMap
from multibio.matchers.templates import Template, Templates

MOST_MINUTIAE = 72  # the clearest are kept; with the largest ridge map, they fill 16 KB

X, Y, DIRECTION, QUALITY, FORKS = range(5)  # the columns of "minutiae", in the order of ``Minutiae``
# The fields of "frame". PERIOD is the mean from ridge to ridge, or 0 for a record, which has no ridges.
STEP, LEFT, TOP, COLUMNS, PERIOD, GUESSED, WIDTH, HEIGHT = range(8)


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


def pack(
    minutiae: Minutiae, ridges: RidgeMap, period: float, guessed: bool, size: tuple[float, float]
) -> dict[str, np.ndarray]:
    """The arrays of a template. ``size`` is the picture's width and height."""
    best = minutiae.take(np.argsort(-minutiae.quality, kind="stable")[:MOST_MINUTIAE])
    frame = [ridges.step, ridges.left, ridges.top, ridges.nodes.shape[1], period, guessed, *size]
    return {
        "minutiae": np.stack(best, axis=1).astype(np.float32),
        "cylinders": describe(best, ridges),
        "nodes": ridges.nodes.reshape(-1, 4),
        "frame": np.array([frame], np.float32),
    }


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
