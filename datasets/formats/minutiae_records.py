"""Finger minutiae records: read ISO/IEC 19794-2 (2005, 2011) and ANSI 378 (2004, 2009, AM1); write ISO 2005.

All start with ``FMR``, and ISO and ANSI share version numbers, so they are told apart by which layout fits.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multibio.datasets.sample import Sample, SampleError

MAGIC = b"FMR\0"
MAX_BYTES = 2**20  # ten fingers take about 5 KB
OTHER, ENDING, BIFURCATION = range(3)

_RESOLUTIONS = range(39, 2001)  # pixels a centimetre: 100 to 5,000 dpi
_CM_PER_INCH = 2.54
_PLACE_BITS = 14
_MINUTIA = [("x", ">u2"), ("y", ">u2"), ("angle", "u1"), ("quality", "u1")]
_ISO_TURN, _ANSI_TURN = 256, 180  # units of angle in a circle
_BEST = 100  # the highest quality; 0, 254 and 255 stand for none
_LENGTH_SLACK = 2  # bytes by which a length may fall short; some writers leave out a field of that size


@dataclass(frozen=True, eq=False)
class FingerView:
    """The minutiae of one impression.

    Attributes:
        x, y: Pixels from the left and from the top, at the resolution ``dpi`` both ways.
        angle: Radians from the x axis towards the y axis. The standards count the other way round.
        type: ``ENDING``, ``BIFURCATION`` or ``OTHER``.
        quality: From 0 to 1, or NaN where the record gives none.
        size: The width and height of the image. Some makers write a wrong one.
        position: The standards' number of the finger: 1 to 5 from the right thumb, 6 to 10 from the left.
    """

    x: np.ndarray
    y: np.ndarray
    angle: np.ndarray
    type: np.ndarray
    quality: np.ndarray
    dpi: float
    size: tuple[int, int]
    position: int = 0


def is_record(sample: Sample) -> bool:
    if isinstance(sample.source, np.ndarray):
        return False
    with sample.open() as file:
        return file.read(len(MAGIC)) == MAGIC


def read_record(sample: Sample) -> list[FingerView]:
    """Every impression in a record of any of these standards."""
    with sample.open() as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise SampleError("the minutiae record is over the limit of 1 MB; export one finger to a file")
    try:
        cursor = _Cursor(content)
        magic, version = cursor.take("4s4s")
        if magic != MAGIC or version not in _LAYOUTS:
            raise _Misfit("its version is none of ISO 19794-2 (2005, 2011) and ANSI 378 (2004, 2009, AM1)")
        return _first_that_fits(content, _LAYOUTS[version])
    except _Misfit as error:
        raise SampleError(f"the minutiae record cannot be read: {error}; export it again") from None


def write_record(view: FingerView) -> bytes:
    """One impression, of at most 255 minutiae, as an ISO/IEC 19794-2:2005 record."""
    rows = np.zeros(len(view.x), _MINUTIA)
    x, y = (np.rint(place).clip(0, 2**_PLACE_BITS - 1).astype(int) for place in (view.x, view.y))
    rows["x"], rows["y"] = view.type.astype(int) << _PLACE_BITS | x, y
    rows["angle"] = np.rint(-view.angle * _ISO_TURN / (2 * np.pi)) % _ISO_TURN
    rows["quality"] = np.nan_to_num(np.rint(view.quality * _BEST).clip(1, _BEST))
    overall = int(rows["quality"].sum() / max(len(rows), 1))
    resolution = round(view.dpi / _CM_PER_INCH)
    header = struct.pack(">2x4HBx", *view.size, resolution, resolution, 1)
    body = header + struct.pack(">BxBB", view.position, overall, len(rows)) + rows.tobytes() + bytes(2)
    return MAGIC + b" 20\0" + struct.pack(">I", 12 + len(body)) + body


class _Misfit(Exception):
    """The bytes do not follow a layout."""


class _Cursor:
    """Reads big-endian fields, and never past the end."""

    def __init__(self, content: bytes, at: int = 0) -> None:
        self.content, self.at = content, at

    def read(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self.content):
            raise _Misfit("it ends before the fingers and minutiae that it announces")
        return self.content[self.at - count : self.at]

    def take(self, fields: str) -> tuple:
        return struct.unpack(f">{fields}", self.read(struct.calcsize(f">{fields}")))


class _Frame(NamedTuple):
    """An image's size in pixels, and its pixels a centimetre."""

    width: int
    height: int
    across: int
    down: int


_Layout = Callable[[_Cursor], list[FingerView]]


def _first_that_fits(content: bytes, layouts: tuple[_Layout, ...]) -> list[FingerView]:
    """If none fits, the complaint is that of the layout that got furthest."""
    misfits = []
    for layout in layouts:
        cursor = _Cursor(content, 8)
        try:
            views = layout(cursor)
            if content[cursor.at :].strip(b"\0"):
                raise _Misfit("it holds more than the fingers and minutiae that it announces")
            return views
        except _Misfit as misfit:
            misfits.append((cursor.at, str(misfit)))
    raise _Misfit(max(misfits, key=lambda misfit: misfit[0])[1])


def _iso_2005(cursor: _Cursor) -> list[FingerView]:
    _check_length(cursor, *cursor.take("I"))
    return _views_of_one_frame(cursor, _ISO_TURN)


def _ansi_2004(cursor: _Cursor) -> list[FingerView]:
    _check_length(cursor, cursor.take("H")[0] or cursor.take("I")[0])
    cursor.take("4x")  # the maker
    return _views_of_one_frame(cursor, _ANSI_TURN)


def _views_of_one_frame(cursor: _Cursor, turn: int) -> list[FingerView]:
    *frame, count = cursor.take("2x4HBx")
    views = []
    for _ in range(count):
        position, minutiae = cursor.take("B2xB")
        views.append(_view(cursor, _Frame(*frame), position, minutiae, turn))
    return views


def _iso_2011(cursor: _Cursor) -> list[FingerView]:
    _check_length(cursor, *cursor.take("I"))
    count, certified = cursor.take("HB")
    views = []
    for _ in range(count):
        cursor.read(5 * cursor.take("18xB")[0])  # length, date and device, then the quality blocks
        if certified:
            cursor.read(3 * cursor.take("B")[0])
        position, across, down, width, height, packing, minutiae = cursor.take("Bx2Hx2H2B")
        if (fields := packing >> 4) not in (5, 6):
            raise _Misfit(f"it gives a minutia {fields} bytes, and not 5 or 6")
        frame = _Frame(width, height, across, down)
        views.append(_view(cursor, frame, position, minutiae, _ISO_TURN, rated=fields == 6))
    return views


def _ansi_2009(cursor: _Cursor) -> list[FingerView]:
    _check_length(cursor, *cursor.take("I"))
    views = []
    for _ in range(cursor.take("7xBx")[0]):
        position, *frame, minutiae = cursor.take("B7x4HB")
        views.append(_view(cursor, _Frame(*frame), position, minutiae, _ANSI_TURN))
    return views


_LAYOUTS = {
    b" 20\0": (_iso_2005, _ansi_2004),
    b"020\0": (_iso_2005, _ansi_2004),  # as some writers spell it
    b"030\0": (_iso_2011, _ansi_2009),
    b"035\0": (_ansi_2009,),  # amendment 1, whose minutiae lie as in 2009
}


def _check_length(cursor: _Cursor, length: int) -> None:
    """Zeros may follow a record, as they do when it comes from a buffer of fixed size."""
    if length > len(cursor.content) or cursor.content[length + _LENGTH_SLACK :].strip(b"\0"):
        raise _Misfit(f"it is cut short or misstates its length ({len(cursor.content)} bytes are there)")


def _view(
    cursor: _Cursor, frame: _Frame, position: int, count: int, turn: int, rated: bool = True
) -> FingerView:
    """The minutiae at the cursor. The extended data after them is skipped."""
    if frame.across not in _RESOLUTIONS or frame.down not in _RESOLUTIONS:
        raise _Misfit(f"its resolution, {frame.across} by {frame.down} pixels a centimetre, is not credible")
    layout = np.dtype(_MINUTIA if rated else _MINUTIA[:-1])
    rows = np.frombuffer(cursor.read(count * layout.itemsize), layout)
    cursor.read(*cursor.take("H"))
    types, x = np.divmod(rows["x"], 2**_PLACE_BITS)
    if (types > BIFURCATION).any():
        raise _Misfit("a minutia has a type that the standard does not allow")
    if (rows["angle"] > turn).any():
        turn = _ISO_TURN  # an ANSI record that was converted from ISO without its angles
    quality = rows["quality"] if rated else np.zeros(count)
    squaring = frame.across / frame.down
    return FingerView(
        x.astype(float),
        rows["y"] % 2**_PLACE_BITS * squaring,
        rows["angle"] * (-2 * np.pi / turn) % (2 * np.pi),
        types.astype(np.uint8),
        np.where((quality > 0) & (quality <= _BEST), quality / _BEST, np.nan),
        frame.across * _CM_PER_INCH,
        (frame.width, round(frame.height * squaring)),
        position,
    )
