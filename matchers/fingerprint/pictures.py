"""Pictures of the stages of extraction, and of two prints' paired minutiae."""

from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, expand
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.panels import Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENDING, _FORK, _PAIRED, _LONE = "#d55e00", "#0072b2", "#009e73", "#777777"  # told apart by the colour-blind
_TAIL = 14  # pixels of the line that shows a minutia's direction
_MARGIN = 30  # pixels around the minutiae of a print that is drawn beside another


def stage_panels(stages: Stages, minutiae: Minutiae) -> list[Panel]:
    """``minutiae`` are those that the template keeps, in the scan's coordinates."""
    left, top = stages.corner
    grey = _cut(stages.scan, left, top, *stages.binary.shape[::-1])
    inside = expand(stages.mask, cv2.INTER_NEAREST)[..., None] > 0
    marks = minutiae._replace(x=minutiae.x - left, y=minutiae.y - top)
    return [
        Panel("mask", np.where(inside, _colour(grey), _colour(grey) * (0.75, 0.6, 0.55))),
        Panel("orientation", _faded(grey), partial(_draw_flow, stages)),
        Panel("enhanced", -stages.enhanced),
        Panel("binary", 1 - stages.binary),
        Panel("skeleton", 1 - stages.skeleton),
        Panel(_census(marks), _faded(grey), partial(_draw_by_type, marks)),
    ]


def record_panel(minutiae: Minutiae) -> Panel:
    paper, marks = _framed(None, minutiae)
    return Panel(_census(marks), _faded(paper), partial(_draw_by_type, marks))


def pair_panel(scans: list[np.ndarray | None], minutiae: list[Minutiae], partners: np.ndarray) -> Panel:
    """Two prints side by side. A record has no scan. ``partners`` has -1 for a minutia of the first with none."""
    (left, first), (right, second) = map(_framed, scans, minutiae)
    height, width = max(len(left), len(right)), left.shape[1]
    both = np.hstack([_cut(grey, 0, 0, grey.shape[1], height) for grey in (left, right)])
    second = second._replace(x=second.x + width)
    paired = np.flatnonzero(partners >= 0)
    own, other = first.take(paired), second.take(partners[paired])

    def draw(axes: "Axes") -> None:
        axes.plot([own.x, other.x], [own.y, other.y], color=_PAIRED, linewidth=0.5, alpha=0.6)
        for marks, colour in ((first, _LONE), (second, _LONE), (own, _PAIRED), (other, _PAIRED)):
            _draw_marks(axes, marks, colour)

    title = f"{len(paired)} pairs in the best alignment, of {len(first.x)} and {len(second.x)} minutiae"
    return Panel(title, _faded(both), draw, span=2)


def _census(marks: Minutiae) -> str:
    return f"minutiae: {np.sum(~marks.forks)} endings (orange),\n{np.sum(marks.forks)} bifurcations (blue)"


def _framed(scan: np.ndarray | None, marks: Minutiae) -> tuple[np.ndarray, Minutiae]:
    """The part of a scan around its minutiae, or blank paper, and their places on that."""
    left, top = int(marks.x.min()) - _MARGIN, int(marks.y.min()) - _MARGIN
    width, height = (int(np.ptp(place)) + 2 * _MARGIN for place in (marks.x, marks.y))
    grey = np.full((height, width), 235) if scan is None else _cut(scan, left, top, width, height)
    return grey, marks._replace(x=marks.x - left, y=marks.y - top)


def _cut(grey: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """A box of a picture, white where it juts out."""
    shift = np.array([[1, 0, -left], [0, 1, -top]], float)
    return cv2.warpAffine(grey.astype(np.uint8), shift, (width, height), borderValue=(255,))


def _colour(grey: np.ndarray) -> np.ndarray:
    return np.dstack([grey / 255] * 3)


def _faded(grey: np.ndarray) -> np.ndarray:
    return 0.55 + 0.45 * _colour(grey)


def _draw_flow(stages: Stages, axes: "Axes") -> None:
    rows, columns = (3 * index for index in np.nonzero(stages.mask[::3, ::3]))
    x, y, angle = CELL * (columns + 0.5), CELL * (rows + 0.5), stages.angle[rows, columns]
    dx, dy = 4.5 * np.cos(angle), 4.5 * np.sin(angle)
    axes.plot([x - dx, x + dx], [y - dy, y + dy], color=_FORK, linewidth=0.9)


def _draw_by_type(marks: Minutiae, axes: "Axes") -> None:
    _draw_marks(axes, marks.take(~marks.forks), _ENDING)
    _draw_marks(axes, marks.take(marks.forks), _FORK)


def _draw_marks(axes: "Axes", marks: Minutiae, colour: str) -> None:
    """A ring and a tail for each minutia. The ring is larger for a higher quality."""
    x, y = marks.x, marks.y
    axes.scatter(x, y, 4 + 26 * marks.quality, facecolors="none", edgecolors=colour, linewidths=1)
    tips = x + _TAIL * np.cos(marks.angle), y + _TAIL * np.sin(marks.angle)
    axes.plot([x, tips[0]], [y, tips[1]], color=colour, linewidth=1)
