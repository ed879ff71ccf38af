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

SYMBOLS = {"●": "o", "■": "s", "▲": "^", "◆": "D", "▼": "v", "✚": "P", "✖": "X"}
"""Matplotlib's markers, by the characters that stand for them in the legend."""

_SYMBOL_GAP = 0.045  # of the frame's side, between two symbols on curves that coincide
_LEAST_TURNS = 4  # so that a few curves are not crowded with symbols
_MOST_RANKS = 20
_INK, _GRID = "#55606e", "#e4e8ee"
_DET_TICKS = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8)


class Line(NamedTuple):
    """One system's curves. Its ``symbol`` is one of ``SYMBOLS``, and ``turn``, from 0 to 1, staggers those."""

    system: System
    colour: str
    symbol: str
    turn: float


Curve = tuple[Line, np.ndarray, np.ndarray]  # with its points' x and y


def roc(lines: Sequence[Line]) -> str:
    axes, least = _axes("False match rate", "Genuine accepts"), _least_fmr(lines)
    errors = ((line, *line.system.curves.errors) for line in lines)
    curves = _plot(axes, [(line, np.maximum(fmr, least), 1 - fnmr) for line, fmr, fnmr in errors])
    _log_rates(axes, least)
    _shares(axes, 0.9, 1)
    return _svg(_marked(axes, curves))


def det(lines: Sequence[Line]) -> str:
    """On normal-deviate axes. A rate of zero lies along the edge."""
    axes = _axes("False match rate", "False non-match rate")
    least = _least_fmr(lines), min(0.5 / max(line.system.verification.genuine for line in lines), 0.005)
    errors = ((line, *line.system.curves.errors) for line in lines)
    curves = _plot(
        axes,
        [
            (line, ndtri(np.clip(fmr, least[0], 0.999)), ndtri(np.clip(fnmr, least[1], 0.999)))
            for line, fmr, fnmr in errors
        ],
    )
    axes.axline((0, 0), slope=1, color=_INK, linewidth=0.6, linestyle=":")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(_DET_TICKS), [*map(rate_label, _DET_TICKS)])
    top = max(axes.dataLim.y1, ndtri(0.2)) + 0.1
    axes.set(xlim=(ndtri(least[0]) - 0.1, ndtri(0.6)), ylim=(ndtri(least[1]) - 0.1, min(top, ndtri(0.9))))
    return _svg(_marked(axes, curves))


def cmc(lines: Sequence[Line]) -> str:
    axes = _axes("Rank", "Found within that rank")
    shares = ((line, found.cmc[:_MOST_RANKS]) for line in lines if (found := line.system.identification))
    curves = _plot(axes, [(line, np.arange(len(own)) + 1, np.array(own)) for line, own in shares])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 5, 10]))
    _shares(axes, 0.9, 1)
    return _svg(_marked(axes, curves))


def open_set(lines: Sequence[Line]) -> str:
    axes = _axes("Strangers named (FPIR)", "Enrolled people not named (FNIR)")
    least = 0.5 / max(found.unmated for line in lines if (found := line.system.identification))
    curves = _plot(
        axes,
        [
            # No threshold, however low, names a person who is not first.
            (line, np.maximum(errors[0], least), np.maximum(errors[1], 1 - found.rank1.value))
            for line in lines
            if (errors := line.system.curves.open_set) and (found := line.system.identification)
        ],
    )
    _log_rates(axes, least)
    _shares(axes, 0, 0.1)
    return _svg(_marked(axes, curves))


def distributions(system: System) -> str:
    """Each class is scaled to its own peak, so that a narrow one does not flatten a wide one."""
    title = "Distance, with its sign turned" if system.distance else "Score"
    axes, curves = _axes(f"{title} (higher is more alike)", "Count, against the class's peak"), system.curves
    for shares, colour in ((curves.impostor, IMPOSTOR), (curves.genuine, GENUINE)):
        heights = shares / shares.max()
        axes.stairs(heights, curves.edges, fill=True, color=colour, alpha=0.45, zorder=3)
        axes.stairs(heights, curves.edges, color=colour, linewidth=1, zorder=4)
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _svg(axes)


CURVES: dict[str, Callable[[Sequence[Line]], str]] = {"ROC": roc, "DET": det}
SEARCH_CURVES: dict[str, Callable[[Sequence[Line]], str]] = {"CMC": cmc, "Open set": open_set}


def _plot(axes: Axes, curves: list[Curve]) -> list[Curve]:
    """The fusion is wide and lies underneath, so a trait that does as well still shows."""
    for line, x, y in curves:
        width, layer = (3.6, 3) if line.system.kind == "fusion" else (1.5, 4)
        axes.plot(x, y, color=line.colour, linewidth=width, zorder=layer, solid_capstyle="round")
    return curves


def _marked(axes: Axes, curves: Sequence[Curve]) -> Axes:
    """Symbols along each curve, once the axes have their limits.

    They stand at even steps of x + y, or of x - y on a falling curve, and each line has its own turn in a step.
    So curves that coincide, wholly or in part, show their symbols side by side there.
    """
    axes.autoscale_view()
    to_frame = axes.transData + axes.transAxes.inverted()
    step = _SYMBOL_GAP * max(len(curves), _LEAST_TURNS)
    for line, x, y in curves:
        points = to_frame.transform(np.column_stack([x, y]))
        rising = np.prod(points[-1] - points[0]) >= 0
        progress = points @ [1, 1 if rising else -1]
        order = np.argsort(progress, kind="stable")
        stops = np.arange(-1 + line.turn * step, 2, step)
        places = (np.interp(stops, progress[order], own[order], np.nan, np.nan) for own in points.T)
        [symbols] = axes.plot(*places, SYMBOLS[line.symbol], color=line.colour, transform=axes.transAxes)
        symbols.set(markeredgecolor="white", markeredgewidth=0.6, markersize=6.5, zorder=5)
    return axes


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


def _axes(x: str, y: str) -> Axes:
    axes = Figure((4.5, 3.2)).add_axes((0.15, 0.15, 0.8, 0.83))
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
