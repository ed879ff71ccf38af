"""Whether a WebM is whole. FFmpeg reads one that is cut short in silence, and its header may state no length."""

from io import SEEK_END
from typing import BinaryIO

MAGIC = b"\x1a\x45\xdf\xa3"  # of Matroska, of which WebM is a kind

_SEGMENT = 0x18538067  # the element that holds all the media
_LONGEST_NUMBER = 8  # bytes


def is_torn(file: BinaryIO) -> bool:
    """Whether a file is Matroska, and ends inside one of its elements (RFC 8794)."""
    size, position = file.seek(0, SEEK_END), file.seek(0)
    if file.read(len(MAGIC)) != MAGIC:
        return False
    while position < size:
        file.seek(position)
        (name, _), (marked, length) = _number(file), _number(file)
        if not name or not marked:  # damage, which the decoder passes over, or else the end
            return file.tell() >= size
        marker = 1 << 7 * length
        if (
            marked == 2 * marker - 1
        ):  # a recorder that streams leaves sizes unknown, so go through the contents
            position = file.tell()
            continue
        position = file.tell() + marked - marker
        if name == _SEGMENT:
            break
    return position > size


def _number(file: BinaryIO) -> tuple[int, int]:
    """The next number with its marker bit, or 0 if there is none, and its length in bytes."""
    first = file.read(1)
    length = _LONGEST_NUMBER + 1 - int.from_bytes(first).bit_length()
    whole = first + file.read(length - 1) if length <= _LONGEST_NUMBER else b""
    return (int.from_bytes(whole) if len(whole) == length else 0), length
