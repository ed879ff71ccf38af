"""The template of a print, and the views of it that compiled code takes."""

from typing import Annotated, NamedTuple, TypeVarTuple, cast

import numpy as np
from numpy import float32, uint32, uintp

from multibio.matchers.fingerprint.cylinders import describe
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.ridge_map import MOST_NODES, RidgeMap
from multibio.matchers.maths.compiled import inner
from multibio.matchers.maths.records import Record
from multibio.matchers.templates import Template, Templates

MOST_MINUTIAE = 72  # the clearest are kept; with the largest ridge map, they take under 16,000 bytes
LANES = 8  # numbers in a vector instruction; loops are padded to whole vectors

X, Y, COS, SIN, QUALITY, FORKS = range(6)  # the columns of "minutiae", whose rows run from the best down
# The fields of "frame": four place the ridge map, and the rest are those of ``Source``.
STEP, LEFT, TOP, COLUMNS, PERIOD, FLAGS, WIDTH, HEIGHT, CORNER_X, CORNER_Y = range(10)
# The flags: the resolution was estimated; the picture has several fingers; another of them is larger;
# it is an index's sketch, which is never stored.
GUESSED, SEVERAL, LESSER, SKETCH = 1, 2, 4, 8

Arrays = TypeVarTuple("Arrays")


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


class Prints(NamedTuple):
    """Many templates end to end, less their cylinders. Each node of a ridge map is one little-endian word."""

    minutiae: np.ndarray
    nodes: np.ndarray
    frames: np.ndarray
    minutia_starts: np.ndarray
    node_starts: np.ndarray


ByMinutia = Annotated[np.ndarray, float32, MOST_MINUTIAE]


class Print(Record):
    """One template as it is compared. It has ``count`` minutiae, and ``size`` nodes, row after row."""

    x: ByMinutia
    y: ByMinutia
    cos: ByMinutia
    sin: ByMinutia
    quality: ByMinutia
    forks: ByMinutia
    nodes: Annotated[np.ndarray, uint32, MOST_NODES]
    frame: Annotated[np.ndarray, float32, CORNER_Y + 1]
    count: int
    size: int
    flags: int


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


def view(templates: Templates) -> Prints:
    data, offsets = templates.data, templates.offsets
    nodes = np.ascontiguousarray(data["nodes"]).view("<u4")[:, 0]
    return Prints(*frozen(data["minutiae"], nodes, data["frame"], offsets["minutiae"], offsets["nodes"]))


def frozen(*arrays: *Arrays) -> tuple[*Arrays]:
    """Read-only and contiguous, so that kernels are compiled once, wherever the arrays came from."""
    views = [np.ascontiguousarray(array).view() for array in arrays]
    for array in views:
        array.flags.writeable = False
    return cast(tuple[*Arrays], tuple(views))


@inner
def unpack(prints: Prints, index: int, one: Print) -> None:
    minutiae, nodes, frames, minutia_starts, node_starts = prints
    start = minutia_starts[index]
    one.count = count = min(minutia_starts[index + 1] - start, MOST_MINUTIAE)
    for i in range(count):
        row = uintp(start + i)
        one.x[i], one.y[i] = minutiae[row, X], minutiae[row, Y]
        one.cos[i], one.sin[i] = minutiae[row, COS], minutiae[row, SIN]
        one.quality[i], one.forks[i] = minutiae[row, QUALITY], minutiae[row, FORKS]
    start = node_starts[index]
    one.size = size = min(node_starts[index + 1] - start, MOST_NODES)
    for k in range(size):
        one.nodes[k] = nodes[uintp(start + k)]
    for field in range(CORNER_Y + 1):
        one.frame[field] = frames[index, field]
    one.flags = int(one.frame[FLAGS])
