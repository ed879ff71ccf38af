"""The report's plots, as SVG. No name is drawn: the page has the legend, and escapes it."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from multibio.pipeline.evaluation.figures import System
from multibio.pipeline.evaluation.tables import rate_label

GENUINE, IMPOSTOR = "#1b7f79", "#d1495b"

_INK, _GRID = "#55606e", "#e4e8ee"
_DET_TICKS = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8)


class Line(NamedTuple):
    system: System
    colour: str

    def draw(self, axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
        """The fusion is wide and lies underneath, so a trait that does as well still shows."""
        width, layer = (3.6, 3) if self.system.kind == "fusion" else (1.5, 4)
        axes.plot(x, y, color=self.colour, linewidth=width, zorder=layer, solid_capstyle="round")


def roc(lines: Sequence[Line]) -> str:
    axes, least = _axes("False match rate", "Genuine accepts"), _least_fmr(lines)
    for line in lines:
        fmr, fnmr = line.system.curves.errors
        line.draw(axes, np.maximum(fmr, least), 1 - fnmr)
    _log_rates(axes, least)
    _shares(axes, 0.9, 1)
    return _svg(axes)


def det(lines: Sequence[Line]) -> str:
    """On normal-deviate axes. A rate of zero lies along the edge."""
    axes = _axes("False match rate", "False non-match rate")
    least = _least_fmr(lines), min(0.5 / max(line.system.verification.genuine for line in lines), 0.005)
    for line in lines:
        x, y = (
            ndtri(np.clip(r, low, 0.999)) for r, low in zip(line.system.curves.errors, least, strict=True)
        )
        line.draw(axes, x, y)
    axes.axline((0, 0), slope=1, color=_INK, linewidth=0.6, linestyle=":")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(_DET_TICKS), [*map(rate_label, _DET_TICKS)])
    top = max(axes.dataLim.y1, ndtri(0.2)) + 0.1
    axes.set(xlim=(ndtri(least[0]) - 0.1, ndtri(0.6)), ylim=(ndtri(least[1]) - 0.1, min(top, ndtri(0.9))))
    return _svg(axes)


def cmc(lines: Sequence[Line]) -> str:
    axes = _axes("Rank", "Found within that rank")
    for line in lines:
        if found := line.system.identification:
            line.draw(axes, np.arange(len(found.cmc))[:20] + 1, np.array(found.cmc[:20]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 5, 10]))
    _shares(axes, 0.9, 1)
    return _svg(axes)


def open_set(lines: Sequence[Line]) -> str:
    axes = _axes("Strangers named (FPIR)", "Enrolled people not named (FNIR)")
    least = 0.5 / max(found.unmated for line in lines if (found := line.system.identification))
    for line in lines:
        if (curve := line.system.curves.open_set) and (found := line.system.identification):
            # No threshold, however low, names a person who is not first.
            line.draw(axes, np.maximum(curve[0], least), np.maximum(curve[1], 1 - found.rank1.value))
    _log_rates(axes, least)
    _shares(axes, 0, 0.1)
    return _svg(axes)


def distributions(system: System) -> str:
    """Each class is scaled to its own peak."""
    axes, curves = _axes("", "", (2.9, 1.4), (0.05, 0.18, 0.9, 0.8)), system.curves
    for shares, colour in ((curves.impostor, IMPOSTOR), (curves.genuine, GENUINE)):
        axes.stairs(shares / shares.max(), curves.edges, fill=True, color=colour, alpha=0.65)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return _svg(axes)


CURVES: dict[str, Callable[[Sequence[Line]], str]] = {"ROC": roc, "DET": det}
SEARCH_CURVES: dict[str, Callable[[Sequence[Line]], str]] = {"CMC": cmc, "Open set": open_set}


def _least_fmr(lines: Sequence[Line]) -> float:
    return min(0.5 / max(line.system.verification.impostor for line in lines), 0.005)


def _log_rates(axes: Axes, least: float) -> None:
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xlim(min(least, 0.01) * 0.85, 1)
    axes.xaxis.set_major_formatter(lambda share, _: rate_label(share))


def _shares(axes: Axes, low: float, high: float) -> None:
    """Percentages up the side, over at least this range, so that a trifle does not look large."""
    low, high = min(axes.dataLim.y0, low), max(axes.dataLim.y1, high)
    axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _axes(
    x: str,
    y: str,
    inches: tuple[float, float] = (4.5, 3.2),
    box: tuple[float, float, float, float] = (0.15, 0.15, 0.8, 0.83),
) -> Axes:
    axes = Figure(inches).add_axes(box)
    axes.set_xlabel(x, color=_INK, fontsize=9.5)
    axes.set_ylabel(y, color=_INK, fontsize=9.5)
    axes.tick_params(colors=_INK, labelsize=8.5, length=0, pad=5)
    axes.grid(color=_GRID, linewidth=0.7)
    axes.spines[:].set_color(_GRID)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    text, figure = io.StringIO(), axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(
        text, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
