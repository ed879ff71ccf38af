"""What ``inspect`` shows of signatures."""

from typing import TYPE_CHECKING

import numpy as np

from multibio.matchers.panels import Panel
from multibio.matchers.signature.channels import FRAME_STEP
from multibio.matchers.signature.motion import RATE, Motion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINKS = 30  # lines between aligned points


def stages(motion: Motion) -> list[Panel]:
    speed = np.hypot(np.gradient(motion.x), np.gradient(motion.y))

    def ink(axes: "Axes") -> None:
        _write(axes, motion)
        down = motion.down
        axes.scatter(motion.x[down], motion.y[down], c=speed[down], s=7, cmap="plasma", zorder=3)

    def signals(axes: "Axes") -> None:
        named = {"x": motion.x, "y": motion.y, "speed": speed, "pressure": motion.pressure}
        shown = {name: values for name, values in named.items() if values is not None}
        for row, values in enumerate(shown.values()):
            axes.plot(np.arange(len(values)) / RATE, (values - values.mean()) / np.ptp(values) - row, lw=1)
        axes.set_yticks(-np.arange(len(shown)), list(shown))
        axes.set_xlabel("seconds")

    return [Panel("Strokes, brighter where faster", draw=ink, span=2), Panel("Signals", draw=signals, span=2)]


def warping(first: Motion, second: Motion, path: np.ndarray) -> list[Panel]:
    """``path`` has the aligned frames of the two signatures' channels."""
    frames = path * FRAME_STEP
    below = first.y.max() - second.y.min() + 0.3

    def links(axes: "Axes") -> None:
        ours, theirs = frames[:: max(1, len(frames) // LINKS)].T
        axes.plot([first.x[ours], second.x[theirs]], [first.y[ours], second.y[theirs] + below], "C1", lw=0.5)
        _write(axes, first)
        _write(axes, second, below)

    def course(axes: "Axes") -> None:
        axes.plot(*frames[[0, -1]].T / RATE, ":", color="grey")
        axes.plot(*frames.T / RATE)
        axes.set(xlabel="first, seconds", ylabel="second, seconds")

    return [Panel("Aligned points", draw=links, span=2), Panel("Warping path", draw=course)]


def _write(axes: "Axes", motion: Motion, below: float = 0) -> None:
    """Draw the strokes with y running down, as on a screen."""
    axes.plot(motion.x, np.where(motion.down, motion.y + below, np.nan), color="black", lw=1)
    axes.set_aspect("equal", "datalim")
    axes.yaxis.set_inverted(True)
    axes.set_axis_off()
