"""The pictures that both hand matchers show."""

from typing import TYPE_CHECKING

import numpy as np

from multibio.matchers.hand.fingers import Hand
from multibio.matchers.hand.measurements import EXTENT, STATIONS, Measurements
from multibio.matchers.panels import Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FINGERS = ("index", "middle", "ring", "little")
COLOURS = ("tab:red", "tab:orange", "tab:green", "tab:purple")


def fingers_panel(hand: Hand) -> Panel:
    def draw(axes: "Axes") -> None:
        axes.plot(hand.figure.outline.real, hand.figure.outline.imag, color="deepskyblue", linewidth=1)
        lines = hand.points(np.array([0, 1.3 * hand.figure.radius]), np.zeros(1))[..., 0]
        for line, name, colour in zip(lines, FINGERS, COLOURS, strict=True):
            axes.plot(line.real, line.imag, color=colour, marker="o", markevery=[0], markersize=3, label=name)
        axes.legend(fontsize=6, loc="best", handlelength=1)

    return Panel("Outline and fingers", hand.figure.pixels, draw)


def measurements_panel(hand: Hand, found: Measurements, stations: tuple[slice, ...]) -> Panel:
    """The lengths, the palm, and the mean width over each run of ``stations``."""

    def draw(axes: "Axes") -> None:
        tips, inward = hand.fingers.tip, hand.fingers.inward
        lines = [found.palm, found.valleys, *np.column_stack([tips, tips + inward * found.lengths])]
        for run in stations:
            middles = tips + inward * found.lengths * np.linspace(*EXTENT, STATIONS)[run].mean()
            offsets = found.sides[:, run].mean(axis=1) * [-1, 1]
            lines += list(middles[:, None] + 1j * hand.turn * inward[:, None] * offsets)
        for line in lines:
            axes.plot(line.real, line.imag, color="tab:red", linewidth=0.9)

    return Panel("Measurements", hand.figure.solid, draw)


def creases_panel(strips: np.ndarray, labels: tuple[str, ...] = FINGERS, title: str = "Creases") -> Panel:
    """Each of four strips, tip up, over its label."""

    def draw(axes: "Axes") -> None:
        for place, strip in enumerate(strips):
            axes.imshow(
                strip, "gray", vmin=-80, vmax=80, extent=(place - 0.42, place + 0.42, 0, 1), aspect="auto"
            )
        axes.set(xlim=(-0.5, 3.5), xticks=range(4), xticklabels=labels, yticks=[], frame_on=False)

    return Panel(title, draw=draw)
