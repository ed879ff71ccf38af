"""The pictures that all face matchers show."""

from typing import TYPE_CHECKING

import numpy as np

from multibio.matchers.face.alignment import Face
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


def basis_panels(name: str, axes: np.ndarray, size: tuple[int, int]) -> list[Panel]:
    """The first few rows of a basis, as pictures of (width, height) ``size``."""
    return [Panel(f"{name} {n}", axis.reshape(size[::-1])) for n, axis in enumerate(axes[:7], 1)]
