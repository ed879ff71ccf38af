"""WSQ, the FBI's compression of fingerprint images: Huffman-coded, quantised subbands of a wavelet tree.

The only decoder that Python can install has no wheel for ARM, and crashes the process on a damaged file. The tests
hold this one to it.
"""

import re
import struct
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from PIL import Image

from multibio.datasets.formats import wsq_subbands
from multibio.datasets.formats.pixels import require_size
from multibio.datasets.formats.wsq_codes import Codes, decode_block, huffman_tables

MAGIC = b"\xff\xa0"

_END, _FRAME, _BLOCK, _TRANSFORM, _QUANTIZER, _HUFFMAN, _RESTART, _COMMENT = range(0xA1, 0xA9)
_MARKER = re.compile(rb"\xff[^\x00]")
_MIN_SIDE = 32  # pixels; the coarsest subbands are a 32nd of each side
# A fraction is stored as its count of decimals and its digits.
_FRAME_FIELDS = struct.Struct(">2xHHBHBH3x")  # height, width, and the pixels' mean and scale
_TAP_FIELDS = struct.Struct(">?BI")  # whether it is negative, and its size
_BIN_FIELDS = struct.Struct(">BH")
_MAX_TAPS = 32


class Segment(NamedTuple):
    """A marker's parameters, and for a block the coded coefficients that follow them."""

    marker: int
    body: bytes
    coded: bytes


def decode_wsq(data: bytes) -> Image.Image:
    """The image, with the resolution that its comment gives. Damage gives ``ValueError`` or ``struct.error``."""
    segments = list(_segments(data))
    height, width, *levels = _FRAME_FIELDS.unpack(_table(segments, _FRAME))
    require_size(width, height)
    if min(width, height) < _MIN_SIDE:
        raise ValueError("the WSQ image is too small")
    subbands = _subbands(segments, wsq_subbands.shapes(height, width))
    mean, scale = _fraction(*levels[:2]), _fraction(*levels[2:])
    with np.errstate(over="ignore", invalid="ignore"):
        pixels = wsq_subbands.synthesise(subbands, *_filters(_table(segments, _TRANSFORM))) * scale + mean
    if not np.isfinite(pixels).all():
        raise ValueError("the WSQ filters are invalid")
    image = Image.fromarray(np.clip(pixels + 0.5, 0, 255).astype(np.uint8))
    comments = b"\n".join(segment.body for segment in segments if segment.marker == _COMMENT)
    if ppi := re.search(rb"^PPI +(\d{1,6})", comments, re.MULTILINE):
        image.info["dpi"] = (int(ppi[1]),) * 2
    return image


def _segments(data: bytes) -> Iterator[Segment]:
    at = len(MAGIC)
    while (marker := data[at : at + 2]) != bytes([0xFF, _END]):
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        following = _MARKER.search(data, end)
        if following is None:
            raise ValueError("the WSQ file is cut short")
        if marker[0] != 0xFF or not _FRAME <= marker[1] <= _COMMENT or marker[1] == _RESTART or end < at + 4:
            raise ValueError("an unknown WSQ marker")
        stop = following.start() if marker[1] == _BLOCK else end
        yield Segment(marker[1], data[at + 4 : end], data[end:stop])
        at = stop


def _table(segments: list[Segment], marker: int) -> bytes:
    found = [segment.body for segment in segments if segment.marker == marker]
    if len(found) != 1:
        raise ValueError("a WSQ table is missing or repeated")
    return found[0]


def _fraction(decimals: int, digits: int) -> np.float32:
    """Rounded after each division, as in NIST's decoder, so that the pixels are the same to the last bit."""
    return reduce(lambda value, _: value / 10, range(decimals), np.float32(digits))


def _filters(table: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The low-pass and high-pass analysis filters. Each is symmetric, so only its second half is stored."""
    low, high = table[:2]
    taps = [(-1) ** negative * _fraction(*size) for negative, *size in _TAP_FIELDS.iter_unpack(table[2:])]
    split = (low + 1) // 2
    if not (0 < low <= _MAX_TAPS and 0 < high <= _MAX_TAPS) or (low + high) % 2:
        raise ValueError("the WSQ filters are invalid")
    if len(taps) != split + (high + 1) // 2:
        raise ValueError("a WSQ table has the wrong length")
    low_half, high_half, odd = np.array(taps[:split]), np.array(taps[split:]), low % 2
    mirror = 1 if odd else -1  # an even high-pass filter is antisymmetric
    return np.r_[low_half[odd:][::-1], low_half], np.r_[mirror * high_half[odd:][::-1], high_half]


def _subbands(segments: list[Segment], shapes: list[tuple[int, int]]) -> list[np.ndarray]:
    """Each subband's coefficients. One whose bins have no width was not coded, and is all zeros."""
    centre, *bins = (_fraction(*size) for size in _BIN_FIELDS.iter_unpack(_table(segments, _QUANTIZER)))
    widths, zero_widths = bins[::2], bins[1::2]
    areas = [rows * columns * bool(width) for (rows, columns), width in zip(shapes, widths, strict=True)]
    coded = np.split(_bin_numbers(segments, sum(areas)).astype(np.float32), np.cumsum(areas[:-1]))
    return [
        (np.sign(numbers) * ((abs(numbers) - centre) * width + zero_width / 2)).reshape(shape)
        if width
        else np.zeros(shape, np.float32)
        for numbers, shape, width, zero_width in zip(coded, shapes, widths, zero_widths, strict=True)
    ]


def _bin_numbers(segments: list[Segment], count: int) -> np.ndarray:
    """The bin of every coded coefficient. WSQ has no checksum, so only their count shows that data was lost."""
    tables: dict[bytes, Codes] = {}
    numbers, filled = np.zeros(count, np.int32), 0
    for segment in segments:
        if segment.marker == _HUFFMAN:
            tables.update(huffman_tables(segment.body))
        elif segment.marker == _BLOCK:
            if segment.body not in tables:
                raise ValueError("a WSQ table is missing")
            filled += decode_block(segment.coded, tables[segment.body], numbers[filled:])
    if filled != count:
        raise ValueError("the WSQ data does not fit the size of the image")
    return numbers
