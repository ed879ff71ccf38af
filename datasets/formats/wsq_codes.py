"""WSQ's Huffman codes: bits to the quantiser's bin numbers."""

from collections.abc import Iterator

import numpy as np

Codes = list[tuple[int, int]]
"""The length and the symbol of the code that each 16 bits start with."""

_MAX_TABLES, _MAX_SYMBOLS = 8, 256
_CODE_BITS = 16  # of the longest code
_MAX_ZERO_RUN = 100  # a symbol up to this is that many zeros
# Symbols that a number follows: its bits, and its sign. With no sign, it is a count of zeros.
_ESCAPES = {101: (8, 1), 102: (8, -1), 103: (16, 1), 104: (16, -1), 105: (8, 0), 106: (16, 0)}
_ZERO_BIN = 180  # any other symbol is this plus a bin number


def huffman_tables(body: bytes) -> Iterator[tuple[bytes, Codes]]:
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


def decode_block(coded: bytes, codes: Codes, numbers: np.ndarray) -> int:
    """Write a block's bin numbers into ``numbers``, which starts as zeros, and return how many it has."""
    coded = coded.replace(b"\xff\x00", b"\xff")
    octets = np.frombuffer(coded + b"\xff" * 6, np.uint8).astype(np.int32)
    windows = (octets[:-2] << 16 | octets[1:-1] << 8 | octets[2:]).data  # 24 bits from each byte on
    out, at, count, size, room = numbers.data, 0, 0, 8 * len(coded), len(numbers)
    while at < size:
        length, symbol = codes[windows[at >> 3] >> 8 - (at & 7) & 0xFFFF]
        if at + length > size and size - at < 8:  # the padding of the last byte
            break
        if symbol in (0, 0xFF) or count >= room:
            raise ValueError("the WSQ data has an invalid code")
        at += length
        if symbol <= _MAX_ZERO_RUN:
            count += symbol
        elif symbol in _ESCAPES:
            bits, sign = _ESCAPES[symbol]
            value = (windows[at >> 3] >> 8 - (at & 7) & 0xFFFF) >> 16 - bits
            out[count] = sign * value
            count += 1 if sign else value
            at += bits
        else:
            out[count] = symbol - _ZERO_BIN
            count += 1
    if at > size:
        raise ValueError("the WSQ file is cut short")
    return count
