"""An evaluation's plots: as bare SVG for the report, which has its own legend, and as a figure for a paper."""

import io
import threading
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import ndtri

from multibio.pipeline.evaluation.figures import PLOT_TITLE, Figures, System, plot_format
from multibio.pipeline.evaluation.tables import rate_label

GENUINE, IMPOSTOR = "#1b7f79", "#d1495b"

SYMBOLS = {"●": "o", "■": "s", "▲": "^", "◆": "D", "▼": "v", "✚": "P", "✖": "X"}
"""Matplotlib's markers, by the characters that stand for them in the legend."""

# Okabe and Ito's colours, which colour-blind readers tell apart, and two more.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#8c6d31")
_FUSION_COLOUR = "#16202c"
_SYMBOL_GAP = 0.045  # of the frame's side, between two symbols on curves that coincide
_LEAST_TURNS = 4  # so that a few curves are not crowded with symbols
_MOST_RANKS = 20
_INK, _GRID = "#55606e", "#e4e8ee"
_DET_TICKS = (1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8)
_LOG_TICKS = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1)
_CLEAR_OF_ZERO = 1.9  # how many times the rate at which zero is drawn the next tick must be
_WIDTH, _HEIGHT = 4.5, 3.2  # inches, of one plot
_LEGEND_LINE = 0.2  # inches
_DPI = 300
_saving = threading.Lock()  # Matplotlib's settings are shared by all threads


class Line(NamedTuple):
    """One system's curves. Its ``symbol`` is one of ``SYMBOLS``, and ``turn``, from 0 to 1, staggers those."""

    system: System
    colour: str
    symbol: str
    turn: float


Curve = tuple[Line, np.ndarray, np.ndarray]  # with its points' x and y


def lines_of(systems: Sequence[System]) -> list[Line]:
    """A colour and a symbol for each system. The first fusion is black."""
    fusion, colours = next((system for system in systems if system.kind == "fusion"), None), cycle(_COLOURS)
    return [
        Line(system, _FUSION_COLOUR if system is fusion else next(colours), symbol, n / len(systems))
        for n, (system, symbol) in enumerate(zip(systems, cycle(SYMBOLS)))
    ]


def roc(lines: Sequence[Line], axes: Axes) -> None:
    _frame(axes, "False match rate", "Genuine accepts")
    least = _least_rates(lines)[0]
    curves = _plot(axes, [(line, np.maximum(fmr, least), tar) for line, fmr, tar in _curves(lines, "roc")])
    _log_rates(axes, least)
    _shares(axes, 0.9, 1)
    _mark(axes, curves)


def det(lines: Sequence[Line], axes: Axes) -> None:
    """On normal-deviate axes. A rate of zero lies along the edge."""
    _frame(axes, "False match rate", "False non-match rate")
    least = _least_rates(lines)
    curves = _plot(
        axes,
        [
            (line, ndtri(np.clip(fmr, least[0], 0.999)), ndtri(np.clip(fnmr, least[1], 0.999)))
            for line, fmr, fnmr in _curves(lines, "det")
        ],
    )
    axes.axline((0, 0), slope=1, color=_INK, linewidth=0.6, linestyle=":")
    for axis, zero in zip((axes.xaxis, axes.yaxis), least, strict=True):
        _rate_ticks(axis, _DET_TICKS, zero, ndtri)
    top = max(axes.dataLim.y1, ndtri(0.2)) + 0.1
    axes.set(xlim=(ndtri(least[0]) - 0.1, ndtri(0.6)), ylim=(ndtri(least[1]) - 0.1, min(top, ndtri(0.9))))
    _mark(axes, curves)


def cmc(lines: Sequence[Line], axes: Axes) -> None:
    _frame(axes, "Rank", "Found within that rank")
    curves = _plot(axes, [(line, x[:_MOST_RANKS], y[:_MOST_RANKS]) for line, x, y in _curves(lines, "cmc")])
    for line, x, y in (curve for curve in curves if len(curve[1]) == 1):  # one point makes no line
        axes.plot(x, y, SYMBOLS[line.symbol], color=line.colour)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 5, 10], min_n_ticks=1))
    _shares(axes, 0.9, 1)
    _mark(axes, curves)


def open_set(lines: Sequence[Line], axes: Axes) -> None:
    _frame(axes, "Strangers named (FPIR)", "Enrolled people not named (FNIR)")
    least = 0.5 / max(found.unmated for line in lines if (found := line.system.identification))
    curves = _plot(axes, [(line, np.maximum(fpir, least), y) for line, fpir, y in _curves(lines, "open-set")])
    _log_rates(axes, least)
    _shares(axes, 0, 0.1)
    _mark(axes, curves)


def distributions(system: System, axes: Axes) -> None:
    """Each class is scaled to its own peak, so that a narrow one does not flatten a wide one."""
    title, curves = "Distance, with its sign turned" if system.distance else "Score", system.curves
    _frame(axes, f"{title} (higher is more alike)", "Count, against the class's peak")
    for shares, colour in ((curves.impostor, IMPOSTOR), (curves.genuine, GENUINE)):
        heights = shares / (shares.max() or 1)
        axes.stairs(heights, curves.edges, fill=True, color=colour, alpha=0.45, zorder=3)
        axes.stairs(heights, curves.edges, color=colour, linewidth=1, zorder=4)
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


CURVES: dict[str, tuple[str, Callable[[Sequence[Line], Axes], None]]] = {
    "roc": ("ROC", roc),
    "det": ("DET", det),
    "cmc": ("CMC", cmc),
    "open-set": ("Open set", open_set),
}
"""The title of each plot that has a line for each system, and what draws it."""


def svg(draw: Callable[[Axes], None]) -> str:
    """One plot as an element of a page. It has no names in it, so nothing needs escaping."""
    text, figure = io.StringIO(), Figure((_WIDTH, _HEIGHT))
    draw(figure.add_axes((0.15, 0.15, 0.8, 0.83)))
    figure.savefig(
        text, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]


def figure(figures: Figures, names: Sequence[str]) -> Figure:
    """The named plots, or else all curves, two in a row. Of many systems, only the headline ones."""
    names = names or [name for name in figures.plots if name in CURVES]
    lines = lines_of(figures.systems if len(figures.systems) <= len(SYMBOLS) else figures.headline)
    panels: list[tuple[str, Callable[[Axes], None]]] = []
    for name in names:
        figures.points(name)  # refuses a plot that is not there
        if name in CURVES:
            panels.append(("", partial(CURVES[name][1], lines)))
        else:
            panels += [(line.system.caption, partial(distributions, line.system)) for line in lines]
    keys = _keys(lines if CURVES.keys() & {*names} else (), "scores" in names)
    columns = min(len(panels), 2)
    rows, key_rows = -(-len(panels) // columns), -(-len(keys) // (2 * columns))
    page = Figure(
        (_WIDTH * columns, _HEIGHT * rows + _LEGEND_LINE * key_rows),
        layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1),
    )
    for place, (title, draw) in enumerate(panels, 1):
        draw(axes := page.add_subplot(rows, columns, place))
        axes.set_title(title, fontsize=9.5, parse_math=False)
    captions, handles = zip(*keys, strict=True)
    legend = page.legend(
        handles, captions, loc="outside upper center", ncols=2 * columns, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name may have dollar signs
    return page


def encoded(page: Figure, path: Path) -> bytes:
    """A figure in the format that a file's extension names."""
    content = io.BytesIO()
    with _saving, rc_context({"pdf.fonttype": 42}):  # TrueType, as publishers refuse the default Type 3
        page.savefig(content, format=plot_format(path), dpi=_DPI, metadata={"Title": PLOT_TITLE})
    return content.getvalue()


def _keys(lines: Sequence[Line], classes: bool) -> list[tuple[str, Artist]]:
    """The legend's entries: some lines, and perhaps the two classes of scores."""
    keys: list[tuple[str, Artist]] = [
        (line.system.caption, Line2D([], [], color=line.colour, marker=SYMBOLS[line.symbol]))
        for line in lines
    ]
    shades = {"genuine": GENUINE, "impostor": IMPOSTOR} if classes else {}
    return keys + [(kind, Patch(color=colour, alpha=0.6)) for kind, colour in shades.items()]


def _curves(lines: Sequence[Line], plot: str) -> list[Curve]:
    return [(line, *points) for line in lines if (points := line.system.points(plot))]


def _plot(axes: Axes, curves: list[Curve]) -> list[Curve]:
    """The fusion is wide and lies underneath, so a trait that does as well still shows."""
    for line, x, y in curves:
        width, layer = (3.6, 3) if line.colour == _FUSION_COLOUR else (1.5, 4)
        axes.plot(x, y, color=line.colour, linewidth=width, zorder=layer, solid_capstyle="round")
    return curves


def _mark(axes: Axes, curves: Sequence[Curve]) -> None:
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


def _least_rates(lines: Sequence[Line]) -> tuple[float, float]:
    """The FMR and the FNMR at which a rate of zero is drawn: half an error, or half a percent if that is less."""
    counts = [(found.impostor, found.genuine) for line in lines if (found := line.system.verification)]
    fmr, fnmr = np.minimum(0.5 / np.max(counts, axis=0), 0.005)
    return fmr, fnmr


def _log_rates(axes: Axes, least: float) -> None:
    axes.set_xscale("log")
    axes.minorticks_off()
    _rate_ticks(axes.xaxis, _LOG_TICKS, least, np.asarray)
    axes.set_xlim(least * 0.85, 1)


def _rate_ticks(axis: Axis, rates: Sequence[float], zero: float, place: Callable[..., np.ndarray]) -> None:
    """The axis has no room for a rate of zero, so the place where that is drawn is marked as 0."""
    rates = [rate for rate in rates if rate > _CLEAR_OF_ZERO * zero]
    axis.set_ticks(place([zero, *rates]), ["0", *map(rate_label, rates)])


def _shares(axes: Axes, low: float, high: float) -> None:
    """Percentages up the side, over at least this range, so that a trifle does not look large."""
    low, high = min(axes.dataLim.y0, low), max(axes.dataLim.y1, high)
    axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _frame(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, color=_INK, fontsize=9.5)
    axes.set_ylabel(y, color=_INK, fontsize=9.5)
    axes.tick_params(colors=_INK, labelsize=8.5, length=0, pad=5)
    axes.grid(color=_GRID, linewidth=0.7)
    axes.spines[:].set_color(_GRID)
    axes.spines[["top", "right"]].set_visible(False)
