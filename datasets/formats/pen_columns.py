"""Pen data with no header: which column holds which signal, told by its values.

x is taken to come before y, as nothing in the values tells them apart.
"""

import numpy as np

from multibio.datasets.sample import SampleError

SVC = ("x", "y", "time", "down", "azimuth", "altitude", "pressure")

_LEAST_ROWS = 10  # with fewer there is nothing to tell by, and no signature either
_STATES = 3  # the most values that a button has: up, down and moving
_RISING = (
    0.9  # of a clock's steps do not go back: a few stamps are out of order, or start again with a stroke
)
_STEADY = 0.6  # of its ticks are within a factor of two of the usual one, unlike an x that only grows
_LEAST_RUN = 5  # points in a stroke, on average
_LIFT = 4  # usual ticks: a longer gap parts two strokes
_LEAST_COHERENCE = 0.3  # correlation of neighbouring values: positions and pressures have over 0.7
_USUAL_STEPS = 0.8  # the share of a column's steps that are taken to lie within strokes
_CLEAR_INERTIA = 0.05  # by which both positions are smoother than the rest, to be told by it
_SURE_ENDS = 4  # of strokes: at fewer, a position may be low by chance
_LIGHT = 0.25  # rank among a column's values: pressure is under this where strokes begin and end


def tell_columns(table: np.ndarray, stroke: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """The signals in (points, columns), or a ``SampleError`` that names the columns in doubt.

    ``stroke`` is the number of each point's stroke, where the file groups its points.
    """
    if table.shape[1] < 2:
        raise SampleError("one column has no x and y; save a row for each point, with x, y and the time")
    whole = np.isfinite(table).all(axis=1)
    if whole.sum() < _LEAST_ROWS:
        whole = np.isfinite(table[:, :2]).all(axis=1)
    if whole.sum() < _LEAST_ROWS or table.shape[1] == 2:
        places = {"x": 0, "y": 1}
    else:
        places = _places(np.nan_to_num(table[whole]).T, None if stroke is None else stroke[whole])
    signals = {name: table[:, place] for name, place in places.items()}
    if "mark" in signals:
        signals["stroke"] = _strokes_from_marks(signals.pop("mark") > 0, signals["x"] + 1j * signals["y"])
    return signals


def _places(columns: np.ndarray, stroke: np.ndarray | None) -> dict[str, int]:
    kinds = [_kind(column, may_be_position=place < 2) for place, column in enumerate(columns)]
    if len(kinds) == len(SVC) and kinds[2] == "time" and kinds[3] in ("down", "constant"):
        return {name: place for place, name in enumerate(SVC)}
    # A position may rise as steadily as a clock, or stand still. Then it is told by coming first.
    if kinds.count("varying") < 2 or (kinds[2] == "time" and "varying" in kinds[:2]):
        kinds[:2] = "varying", "varying"
        if kinds[2:] == ["time", "time"] and columns[3, 0] > 1 and np.ptp(columns[3]) < np.ptp(columns[2]):
            kinds[3] = "varying"  # a pressure that only grows, and no second clock or count of the points
    found = {kind: [place for place, own in enumerate(kinds) if own == kind] for kind in set(kinds)}
    if len(clocks := found.get("time", [])) > 1:
        found["time"] = [place for place in clocks if (np.diff(columns[place]) != 1).any()] or clocks[:1]
    places: dict[str, int] = {}
    for kind, meaning in (
        ("time", "time"),
        ("stroke", "stroke"),
        ("down", "button"),
        ("mark", "stroke's end"),
    ):
        if len(own := found.get(kind, [])) > 1:
            raise _in_doubt(own, f"could each be the {meaning}")
        places |= dict.fromkeys([kind] * len(own), *own)
    ends = _stroke_ends(columns, places, stroke)
    return places | _positions_and_pressure(columns, found["varying"], ends)


def _kind(column: np.ndarray, may_be_position: bool) -> str:
    steps, values = np.diff(column), np.unique(column)
    changes = steps[steps != 0]
    if len(values) == 1:
        return "constant"
    if (
        (changes == 1).all()
        and _LEAST_RUN * len(changes) < len(column)
        and (steps[0] == 0 or len(values) > 2)
    ):
        return "stroke"
    if len(values) <= _STATES:
        single = not np.any((column[1:] > 0) & (column[:-1] > 0))
        return "constant" if values[0] != 0 else "mark" if single else "down"
    ticks = changes[changes > 0]
    if np.mean(steps >= 0) >= _RISING and len(ticks) >= _RISING * len(changes):
        steady = np.mean(abs(np.log2(ticks / np.median(ticks))) <= 1) >= _STEADY
        return "time" if steady or not may_be_position else "varying"
    return "varying"


def _stroke_ends(columns: np.ndarray, places: dict[str, int], stroke: np.ndarray | None) -> np.ndarray:
    """The rows at which strokes begin and end, as far as the other columns show them."""
    lifts = np.zeros(columns.shape[1] - 1, bool) if stroke is None else np.diff(stroke) != 0
    for kind, place in places.items():
        steps = np.diff(columns[place])
        if kind == "time":
            lifts |= steps > _LIFT * np.median(steps[steps > 0])
        elif kind != "mark":
            lifts |= steps > 0 if kind == "stroke" else steps < 0
    return np.flatnonzero(np.append(True, lifts) | np.append(lifts, True))


def _positions_and_pressure(columns: np.ndarray, varying: list[int], ends: np.ndarray) -> dict[str, int]:
    """Pressure is light at the ends of strokes, and rougher than a position. Pen angles are left unused."""
    if len(varying) == 2:
        return dict(zip("xy", varying, strict=True))
    if len(varying) == 3 and (beside := np.diff(varying) == 1).sum() == 1:  # x and y stand side by side
        return dict(
            zip(("x", "y", "pressure") if beside[0] else ("pressure", "x", "y"), varying, strict=True)
        )
    if erratic := [place for place in varying if _coherence(columns[place]) < _LEAST_COHERENCE]:
        raise _in_doubt(erratic, "cannot be a position, a pressure or a running time")
    light = {place for place in varying if np.mean(columns[place] < columns[place][ends, None]) < _LIGHT}
    inertia = {place: _inertia(columns[place]) for place in varying}
    *others, second, smoothest = sorted(varying, key=inertia.__getitem__)
    clear = inertia[second] - inertia[others[-1]] > _CLEAR_INERTIA
    pressures = light.intersection(others)
    sure = len(ends) >= _SURE_ENDS
    if len(others) == 1:
        # x, y and pressure is the usual order, and stands unless the values speak against it.
        roughest_last = others == varying[2:] and (pressures or clear or not sure)
        if roughest_last or light == {varying[2]} or not (light or clear):
            return dict(zip(("x", "y", "pressure"), varying, strict=True))
    if len(pressures) == 1 and ((light == pressures and sure) or (clear and (sure or len(others) == 1))):
        return {"x": min(second, smoothest), "y": max(second, smoothest), "pressure": pressures.pop()}
    raise _in_doubt(varying, "could each be a position or the pressure")


def _inertia(column: np.ndarray) -> float:
    """How well a step foretells the next. The few long ones, from stroke to stroke, are cut down."""
    steps = np.diff(column)
    limit = np.quantile(abs(steps), _USUAL_STEPS)
    return _coherence(steps.clip(-limit, limit))


def _strokes_from_marks(marked: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Stroke numbers from a flag on each stroke's first point or on its last: the pen jumps on the outer side."""
    moves = np.nan_to_num(abs(np.diff(points)))
    lifts = max(marked[1:], marked[:-1], key=lambda at: moves[at].sum())
    return np.cumsum(np.append(0, lifts)).astype(float)


def _coherence(values: np.ndarray) -> float:
    """The correlation of each value with the next."""
    centred = values - values.mean()
    return float(centred[1:] @ centred[:-1] / max(centred @ centred, np.finfo(float).tiny))


def _in_doubt(places: list[int], why: str) -> SampleError:
    numbers = ", ".join(str(place + 1) for place in places)
    return SampleError(
        f"there is no header, and column{'s' * (len(places) > 1)} {numbers} {why}; "
        "name the columns in a first line, such as x,y,t,pressure"
    )
