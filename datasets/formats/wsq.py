"""WSQ fingerprint images, checked before they are decoded.

The decoder, from NIST's NBIS, trusts its input, and WSQ has no checksum. Given coded data that does not fill the
image exactly, it prints, returns a scrambled picture or crashes the process. Only reading the codes shows that,
so they are counted here first. The decoder keeps its tables in global variables, but never lets go of the
interpreter's lock, so threads take turns.
"""

import re
import struct
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

import numpy as np
from PIL import Image

from multibio.datasets.formats.pixels import require_size

MAGIC = b"\xff\xa0"

_END, _FRAME, _BLOCK, _TRANSFORM, _QUANTIZER, _HUFFMAN, _RESTART, _COMMENT = range(0xA1, 0xA9)
_MARKER = re.compile(rb"\xff[^\x00]")
_MIN_SIDE = 32  # pixels; the coarsest subbands are a 32nd of each side
# Each subband's level in the wavelet tree, and its place in Z order among the squares of that level.
_SUBBANDS = [(5, z) for z in range(4)] + [(4, z) for z in range(1, 48)] + [(2, z) for z in range(3, 16)]
_FRAME_FIELDS = struct.Struct(">2xHH9x")  # the height and the width
_BIN_FIELDS = struct.Struct(">BH3x")  # a subband's bin width; the width of its zero bin follows
_BIN_CENTRE_BYTES, _TAP_BYTES = 3, 6
_MAX_DECIMALS = 38  # past this, a bin's width is zero in float32
_MAX_TABLES, _MAX_SYMBOLS = 8, 256  # of Huffman codes
_CODE_BITS = 16  # of the longest Huffman code
_MAX_ZERO_RUN = 100  # a symbol up to this is that many zeros
_EXTRA_BITS = {101: 8, 102: 8, 103: 16, 104: 16, 105: 8, 106: 16}  # symbols that a value follows
_LONG_RUNS = (105, 106)  # where that value is a number of zeros

Codes = list[tuple[int, int]]  # the length and symbol of the code that each 16 bits start with


class Segment(NamedTuple):
    """A marker's parameters, and for a block the coded coefficients that follow them."""

    marker: int
    body: bytes
    coded: bytes

    def __bytes__(self) -> bytes:
        return bytes([0xFF, self.marker]) + (len(self.body) + 2).to_bytes(2) + self.body + self.coded


def decode_wsq(data: bytes) -> Image.Image:
    """The image, with the resolution that its comment gives. Damage gives ``ValueError`` or ``struct.error``."""
    segments = list(_segments(data))
    size, widths = _layout(segments)
    require_size(*size)
    if _coded_area(size, widths) != _count_coefficients(segments):
        raise ValueError("the WSQ data does not fit the size of the image")
    import_module("wsq")  # gives Pillow the decoder
    # The decoder fails on a comment that gives no resolution, so it is shown none.
    kept = b"".join(bytes(segment) for segment in segments if segment.marker != _COMMENT)
    image = Image.frombytes("L", size, MAGIC + kept + bytes([0xFF, _END]), "wsq")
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


def _layout(segments: list[Segment]) -> tuple[tuple[int, int], list[tuple[int, int]]]:
    """The image's width and height, and each subband's bin width as its count of decimals and its digits."""
    markers = [segment.marker for segment in segments]
    leading = markers[: markers.index(_BLOCK)] if _BLOCK in markers else []
    if any(marker not in leading or markers.count(marker) > 1 for marker in (_FRAME, _TRANSFORM, _QUANTIZER)):
        raise ValueError("a WSQ table is missing or repeated")
    frame, filters, bins = (segments[markers.index(m)].body for m in (_FRAME, _TRANSFORM, _QUANTIZER))
    taps = sum((length + 1) // 2 for length in filters[:2])  # the filters are symmetric, so half is stored
    if 0 in filters[:2] or len(filters) != 2 + _TAP_BYTES * taps:
        raise ValueError("a WSQ table has the wrong length")
    height, width = _FRAME_FIELDS.unpack(frame)
    if min(width, height) < _MIN_SIDE:
        raise ValueError("the WSQ image is too small")
    return (width, height), list(_BIN_FIELDS.iter_unpack(bins[_BIN_CENTRE_BYTES:]))


def _coded_area(size: tuple[int, int], widths: list[tuple[int, int]]) -> int:
    """The area of the subbands that are coded: those whose bins have a width."""
    return sum(
        _subband_side(size[0], level, z) * _subband_side(size[1], level, z >> 1)
        for (level, z), (decimals, digits) in zip(_SUBBANDS, widths, strict=True)
        if digits and decimals < _MAX_DECIMALS
    )


def _subband_side(side: int, level: int, z: int) -> int:
    """Halve a side once a level. The low-pass half gets the odd pixel; it is the second under a second."""
    above = 0
    for shift in reversed(range(level)):
        half = z >> 2 * shift & 1
        side, above = (side + (half == above)) // 2, half
    return side


def _count_coefficients(segments: list[Segment]) -> int:
    tables: dict[bytes, Codes] = {}
    total = 0
    for segment in segments:
        if segment.marker == _HUFFMAN:
            tables.update(_huffman_tables(segment.body))
        elif segment.marker == _BLOCK:
            if segment.body not in tables:
                raise ValueError("a WSQ table is missing")
            total += _count_in_block(segment.coded.replace(b"\xff\x00", b"\xff"), tables[segment.body])
    return total


def _huffman_tables(body: bytes) -> Iterator[tuple[bytes, Codes]]:
    """Each table is its number, how many codes there are of each length, then their symbols in order."""
    while body:
        counts = body[1 : 1 + _CODE_BITS]
        lengths = [length for length, count in enumerate(counts, 1) for _ in range(count)]
        end = 1 + _CODE_BITS + len(lengths)
        overfull = sum(0.5**length for length in lengths) > 1
        if body[0] >= _MAX_TABLES or end > len(body) or len(lengths) > _MAX_SYMBOLS or overfull:
            raise ValueError("a WSQ code table is invalid")
        codes: Codes = []
        for length, symbol in zip(lengths, body[1 + _CODE_BITS : end], strict=True):
            codes += [(length, symbol)] * (1 << _CODE_BITS - length)
        yield body[:1], codes + [(_CODE_BITS, 0)] * ((1 << _CODE_BITS) - len(codes))
        body = body[end:]


def _count_in_block(coded: bytes, codes: Codes) -> int:
    octets = np.frombuffer(coded + b"\xff" * 6, np.uint8).astype(np.int32)
    windows = (octets[:-2] << 16 | octets[1:-1] << 8 | octets[2:]).tolist()  # 24 bits from each byte on
    at, total, size = 0, 0, 8 * len(coded)
    while at < size:
        length, symbol = codes[windows[at >> 3] >> 8 - (at & 7) & 0xFFFF]
        if at + length > size and size - at < 8:  # the padding of the last byte
            break
        if symbol in (0, 0xFF):
            raise ValueError("the WSQ data has an invalid code")
        at += length
        if symbol in _EXTRA_BITS:
            bits = _EXTRA_BITS[symbol]
            value = (windows[at >> 3] >> 8 - (at & 7) & 0xFFFF) >> 16 - bits
            total += value if symbol in _LONG_RUNS else 1
            at += bits
        else:
            total += symbol if symbol <= _MAX_ZERO_RUN else 1
    if at > size:
        raise ValueError("the WSQ file is cut short")
    return total
