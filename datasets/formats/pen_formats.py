"""The ways in which pen data is saved, each to named columns of numbers."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import Any

import numpy as np

from multibio.datasets.formats.pen_columns import tell_columns
from multibio.datasets.sample import InputError, Sample, SampleError
from multibio.datasets.tables.table import Table, read_table

MAX_POINTS = 100_000  # over a minute and a half at 1,000 points a second
MAX_BYTES = 16 * 2**20
MAX_UNNAMED = 9  # columns: a wider array is a picture
_TOO_MANY = f"the signature is over the limit of {MAX_POINTS:,} points; save one to a file"

Signals = dict[str, np.ndarray]
"""Columns of equal length: ``x``, ``y`` and any other keys of ``_NAMES``. NaN is a missing value."""

_NAMES = {
    "x": ("x", "xcoord", "xcoordinate", "xpos", "xposition", "posx", "positionx", "penx", "clientx"),
    "y": ("y", "ycoord", "ycoordinate", "ypos", "yposition", "posy", "positiony", "peny", "clienty"),
    "time": ("t", "time", "timestamp", "ts", "ms", "millis", "seconds", "elapsed"),
    "pressure": ("pressure", "p", "force", "press", "penpressure"),
    "down": (
        "button",
        "buttons",
        "buttonstatus",
        "pendown",
        "down",
        "pen",
        "penstatus",
        "penstate",
        "contact",
    ),
    "up": ("penup", "up"),
    "stroke": ("stroke", "strokeid", "strokeindex", "strokenumber"),
    "azimuth": ("azimuth", "azimuthangle", "az"),
    "altitude": ("altitude", "altitudeangle", "alt", "elevation"),
}
_SIGNAL_OF = {name: signal for signal, names in _NAMES.items() for name in names}
_UNIT = re.compile(r"[(\[].*|[\s_](s|ms|[uµμn]s|sec|seconds|px|mm|cm|deg|rad)$")
_STATES = {"true": 1, "down": 1, "yes": 1, "false": 0, "up": 0, "no": 0}
_PICTURE = re.compile(
    rb'\x89PNG|\xff\xd8\xff|GIF8|BM..\0|II\*\0|MM\0\*|RIFF....WEBP|....ftyp|%PDF|P[1-6]\s|<|"?data:', re.S
)
_NEEDED = "pen data is needed: the points in writing order, as CSV, JSON strokes or SVC text"


def read_signals(sample: Sample) -> Signals:
    """The columns of a sample, which is told apart by its content."""
    if isinstance(sample.source, np.ndarray):
        signals = _from_array(sample.source)
    else:
        with sample.open() as file:
            content = file.read(MAX_BYTES + 1)
        start = content[:256].removeprefix(BOM_UTF8).lstrip()
        if _PICTURE.match(start):
            raise SampleError(f"this is a picture, but {_NEEDED}")
        if len(content) > MAX_BYTES:
            raise SampleError(
                f"the file is over the limit of {MAX_BYTES >> 20} MiB; save one signature to a file"
            )
        signals = _from_json(content) if start.startswith((b"{", b"[")) else _from_text(content)
    if "x" not in signals or "y" not in signals:
        raise SampleError(f"there is no x and y; {_NEEDED}")
    if len(signals["x"]) > MAX_POINTS:
        raise SampleError(_TOO_MANY)
    if "up" in signals:
        signals.setdefault("down", 1.0 - (signals.pop("up") > 0))
    return signals


def _named(names: Iterable[str]) -> dict[str, str]:
    """Which of these names holds each signal, without regard to case, spacing and units."""
    keys = {name: re.sub(r"[\W_]", "", _UNIT.sub("", name.lower())) for name in names}
    return {_SIGNAL_OF[key]: name for name, key in reversed(keys.items()) if key in _SIGNAL_OF}


def _from_array(array: np.ndarray) -> Signals:
    if array.dtype.names:
        return {
            signal: array[name].astype(float).ravel() for signal, name in _named(array.dtype.names).items()
        }
    return tell_columns(_rows(array))


def _rows(array: np.ndarray) -> np.ndarray:
    if array.ndim != 2 or array.shape[1] > MAX_UNNAMED or array.dtype.kind not in "uif":
        raise SampleError(f"an array of {array.dtype} {array.shape} is not a row for each point; {_NEEDED}")
    if len(array) > MAX_POINTS:
        raise SampleError(_TOO_MANY)
    return array.astype(float)


def _from_text(content: bytes) -> Signals:
    try:
        table = read_table(content, "the file", expect=_SIGNAL_OF, max_bytes=MAX_BYTES)
        if len(table) > MAX_POINTS:
            raise SampleError(_TOO_MANY)
        if table.has_header:
            return {signal: _column(table, signal, name) for signal, name in _named(table.columns).items()}
        if len(table.columns) > MAX_UNNAMED:
            raise SampleError(
                f"{len(table.columns)} unnamed columns cannot be told apart; name them x, y, t and so on"
            )
        rows = np.column_stack([table.numbers(name, missing=True) for name in table.columns])
    except InputError as error:
        raise SampleError(str(error)) from error
    count = content[:32].removeprefix(BOM_UTF8).partition(b"\n")[0].strip()
    if count.isdigit() and len(table) < int(count) - 1:
        raise SampleError(f"the file is cut short: it has {len(table)} of {int(count)} points; copy it again")
    return tell_columns(rows)


def _column(table: Table, signal: str, name: str) -> np.ndarray:
    if signal == "stroke":
        return table.labels(name)[0].astype(float)
    if signal in ("down", "up") and {text.lower() for text in table.text(name)} <= _STATES.keys():
        return np.array([_STATES[text.lower()] for text in table.text(name)], float)
    return table.numbers(name, missing=True)


def _from_json(content: bytes) -> Signals:
    # Counted before parsing, which takes many times the memory. A point has a bracket, and its stroke another.
    if content.count(b"[") + content.count(b"{") > 2 * MAX_POINTS:
        raise SampleError(_TOO_MANY)
    try:
        strokes = _told(_strokes(json.loads(content)))
    except SampleError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise SampleError(
            f"the JSON is damaged, or not strokes of points ({error}); save it again"
        ) from error
    if not strokes:
        raise SampleError("the JSON has no points with an x and a y; write the signature before saving it")
    lengths = [len(stroke["x"]) for stroke in strokes]
    signals = {"stroke": np.repeat(np.arange(len(strokes), dtype=float), lengths)}
    for name in set().union(*strokes):
        parts = [stroke.get(name, np.full(len(stroke["x"]), np.nan)) for stroke in strokes]
        if [part.shape for part in parts] != [(length,) for length in lengths]:
            raise SampleError(f"the JSON does not have one {name} for each point; save it again")
        signals[name] = np.concatenate(parts)
    return signals


def _told(strokes: list[Signals | np.ndarray]) -> list[Signals]:
    """The strokes that have points. The columns of those that are bare rows are told from all of them together."""
    named = [stroke for stroke in strokes if isinstance(stroke, dict) and len(stroke.get("x", ()))]
    if not (bare := [stroke for stroke in strokes if isinstance(stroke, np.ndarray)]):
        return named
    if named:
        raise ValueError("some points have names and others have none")
    number = np.repeat(np.arange(len(bare)), [len(rows) for rows in bare])
    signals = tell_columns(_rows(np.concatenate(bare)), number)
    starts = np.flatnonzero(np.diff(number)) + 1
    pieces = zip(*(np.split(values, starts) for values in signals.values()), strict=True)
    return [dict(zip(signals, piece, strict=True)) for piece in pieces]


def _strokes(node: Any) -> list[Signals | np.ndarray]:
    """The strokes in a JSON value. A stroke is a list of points, or an object with a list for each signal."""
    if isinstance(node, dict):
        if "x" in (names := _named(key for key, value in node.items() if isinstance(value, list))):
            return [{signal: np.array(node[name], float) for signal, name in names.items()}]
        keys = {key.lower(): key for key in node}
        inner = [keys[key] for key in ("strokes", "points", "lines", "signature", "data") if key in keys]
        return _strokes(node[inner[0]]) if inner else []
    if not isinstance(node, list) or not node:
        return []
    first = node[0]
    if isinstance(first, dict) and "x" in _named(
        k for k, value in first.items() if not isinstance(value, list)
    ):
        names = _named(dict.fromkeys(key for point in node for key in point))
        return [{signal: np.array([p.get(name) for p in node], float) for signal, name in names.items()}]
    if isinstance(first, list) and first and isinstance(first[0], int | float):
        return [np.array(node, float)]
    return [stroke for child in node for stroke in _strokes(child)]
