"""The one reader of pen data: SVC text, tables, JSON strokes and arrays to a trace."""

from dataclasses import dataclass, field

import numpy as np

from multibio.datasets.formats.pen_formats import Signals, read_signals
from multibio.datasets.sample import Sample, SampleError

LEAST_POINTS = 10

_FAR = 1e12  # in any unit: a position beyond it, or NaN, stands for no position
_TIME_UNITS = (1.0, 1e-3, 1e-6, 1e-9)  # s
_SLOWEST_STEP = 0.25  # s from point to point. Pens take 0.001 to 0.05, so only one unit is plausible.
_USUAL_STEP = 0.01  # s, assumed where there is no clock
_USUAL_LIFT = 0.12  # s between strokes, assumed where the clock does not tell
_LONGEST_COUNT = 600  # points: fewer than this, stamped 0, 1, 2..., are numbered and not timed in ms
_UNMARKED_LIFT = 0.06  # s, and four usual steps: such a gap ends a stroke where the file marks none


@dataclass(frozen=True, eq=False)
class Trace:
    """The points at which the pen touched, in writing order.

    Attributes:
        xy: (points, 2), in the device's units.
        time: Seconds from the first point, strictly rising.
        stroke: The number of each point's stroke, from 0.
        timed: Whether the device gave the times. Otherwise they assume 100 points a second.
        pressure: In the device's units; None if it is absent or never changes. So are the two pen angles.
    """

    xy: np.ndarray = field(repr=False)
    time: np.ndarray = field(repr=False)
    stroke: np.ndarray = field(repr=False)
    timed: bool
    pressure: np.ndarray | None = field(repr=False)
    azimuth: np.ndarray | None = field(repr=False)
    altitude: np.ndarray | None = field(repr=False)


def read_trace(sample: Sample) -> Trace:
    """Decode a signature, whatever its format, units and rate."""
    signals = read_signals(sample)
    touching, starts = _contact(signals)
    if touching.sum() < LEAST_POINTS:
        raise SampleError(f"the pen touched at only {touching.sum()} points; write the whole signature")
    signals = {name: values[touching] for name, values in signals.items()}
    lifts = np.diff(np.cumsum(starts)[touching]) > 0
    stamps = signals.get("time")
    steps = None if stamps is None else _steps(stamps, lifts)
    xy = np.column_stack([signals["x"], signals["y"]])
    if not lifts.any():
        lifts = _jumps(xy) if steps is None else steps > max(_UNMARKED_LIFT, 4 * np.median(steps))
    return Trace(
        xy,
        np.cumsum(np.append(0, np.where(lifts, _USUAL_LIFT, _USUAL_STEP) if steps is None else steps)),
        np.cumsum(np.append(0, lifts)),
        steps is not None,
        _measured(signals.get("pressure")),
        _measured(signals.get("azimuth")),
        _measured(signals.get("altitude")),
    )


def _contact(signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    """Which points are on the surface, and which start a stroke."""
    touching = np.abs([signals["x"], signals["y"]]).max(axis=0) < _FAR
    starts = np.zeros_like(touching)
    for name in ("down", "pressure"):
        if name in signals and (signals[name] > 0).any():
            # SVC marks a stroke's first point as up, and other devices the points in the air before it.
            up = signals[name] == 0
            first = up & ~np.append(up[1:], True)
            touching &= ~up | first
            starts |= first
            break
    if "stroke" in signals:
        starts[1:] |= np.abs(np.diff(signals["stroke"])) > 0
    starts[1:] |= ~touching[:-1]
    return touching, starts


def _steps(stamps: np.ndarray, lifts: np.ndarray) -> np.ndarray | None:
    """Seconds from each point to the next, or None if the stamps are no usable clock."""
    steps = np.diff(stamps)
    ticking = ~lifts & (steps > 0)
    if not np.isfinite(steps).all() or ticking.sum() < max(LEAST_POINTS / 2, len(steps) / 20):
        return None
    tick = np.median(steps[ticking])
    if tick == 1 and (steps[~lifts] == 1).all() and len(steps) < _LONGEST_COUNT:
        return None
    steps = steps * next((unit for unit in _TIME_UNITS if tick * unit < _SLOWEST_STEP), _TIME_UNITS[-1])
    # Points that arrive in a batch share one stamp, so they share the time until the next one.
    ticks = np.flatnonzero(lifts | (steps > 0))
    shares = np.diff(ticks, prepend=-1)
    usual = np.median((steps[ticks] / shares)[~lifts[ticks]])
    even = np.full(len(steps), usual)
    even[: ticks[-1] + 1] = np.repeat(np.where(lifts[ticks], usual, steps[ticks] / shares), shares)
    return np.where(lifts, np.where(steps > 0, steps, _USUAL_LIFT), even)


def _jumps(xy: np.ndarray) -> np.ndarray:
    """Which moves are too sudden for a pen on the surface."""
    lengths = np.linalg.norm(np.diff(xy, axis=0), axis=1)
    beside = np.maximum(np.append(0, lengths[:-1]), np.append(lengths[1:], 0))
    return lengths > 3 * np.maximum(beside, lengths.mean() / 2)


def _measured(values: np.ndarray | None) -> np.ndarray | None:
    """A signal with its gaps filled, if it really varies. A mouse or a finger gives one or two values."""
    if values is None or len(np.unique(values[known := np.isfinite(values)])) <= 3:
        return None
    return np.interp(np.arange(len(values)), np.flatnonzero(known), values[known])
