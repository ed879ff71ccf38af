"""The pictures that both ear matchers show."""

from typing import TYPE_CHECKING

import numpy as np

from multibio.matchers.ear.detection import Ear
from multibio.matchers.ear.framing import RADII
from multibio.matchers.panels import Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def detection_panel(ear: Ear) -> Panel:
    def draw(axes: "Axes") -> None:
        angles = np.linspace(0, 2 * np.pi, 60)
        oval = ear.pose @ [RADII[0] * np.cos(angles), RADII[1] * np.sin(angles), np.ones_like(angles)]
        axes.plot(*oval, color="lime", linewidth=1.5, scalex=False, scaley=False)

    return Panel("Left ear" if np.linalg.det(ear.pose[:, :2]) < 0 else "Right ear", ear.grey, draw)
