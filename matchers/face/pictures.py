"""The pictures that all face matchers show."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.face.alignment import STANDARD_SIDE, Face, Frame
from multibio.matchers.face.tracking import Track, retrace
from multibio.matchers.panels import Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def detection_panel(pixels: np.ndarray, face: Face) -> Panel:
    def draw(axes: "Axes") -> None:
        left, top, width, height = face.box - [0.5, 0.5, 0, 0]
        xs, ys = left + width * np.array([0, 1, 1, 0, 0]), top + height * np.array([0, 0, 1, 1, 0])
        axes.plot(xs, ys, color="lime", linewidth=1.5, scalex=False, scaley=False)
        axes.plot(*face.landmarks.T, "o", color="red", markersize=3, scalex=False, scaley=False)

    return Panel("Face and landmarks", pixels, draw)


def track_panels(sample: Sample, track: Track) -> list[Panel]:
    """A clip's best frame, and the face in each frame that was merged."""
    crop, crops, panels = Frame(0, 0, 1, (STANDARD_SIDE, STANDARD_SIDE)), [], []
    for look, rgb in retrace(sample, track, per_second=0):
        crops.append(crop.cut(rgb, look.face))
        if look is track.best[0]:
            panels.append(replace(detection_panel(rgb, look.face), title=f"Best frame, at {look.time:.1f} s"))
    times = ", ".join(f"{time:.1f}" for time in sorted(look.time for look in track.best))
    return [*panels, Panel(f"Merged, at {times} s", np.hstack(crops), span=3)]


def basis_panels(name: str, axes: np.ndarray, size: tuple[int, int]) -> list[Panel]:
    """The first few rows of a basis, as pictures of (width, height) ``size``."""
    return [Panel(f"{name} {n}", axis.reshape(size[::-1])) for n, axis in enumerate(axes[:7], 1)]
