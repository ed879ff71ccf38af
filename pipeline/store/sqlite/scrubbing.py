"""Erasing in place what SQLite leaves of deleted rows.

With ``secure_delete`` it zeroes a row as it deletes it. But when it moves rows between pages, it may leave a
copy in a page's unallocated region, between the cell pointers and the cells. Its own remedy, ``VACUUM``, needs
room for the file twice over. The layout is that of https://www.sqlite.org/fileformat2.html#b_tree_pages
"""

import os
import struct
from collections.abc import Iterable
from typing import IO

from multibio.pipeline.store.errors import Damaged

_PAGE_SIZE_AT = 16  # bytes into the file
_LARGEST_PAGE = 65536  # bytes; two bytes cannot hold it, so it is written as 1 for a size and 0 for an offset
_INTERIOR_HEADER, _LEAF_HEADER = 12, 8  # bytes; the first ends in the number of the last child
_HEADER_BYTES = {
    2: _INTERIOR_HEADER,
    5: _INTERIOR_HEADER,
    10: _LEAF_HEADER,
    13: _LEAF_HEADER,
}  # by type of page


def zero_unallocated(file: IO[bytes], roots: Iterable[int]) -> None:
    """Zero that region in every page of some b-trees, while no connection writes.

    SQLite never reads those bytes, so readers may go on, and a crash midway harms nothing.
    """
    file.seek(_PAGE_SIZE_AT)
    size = int.from_bytes(file.read(2))
    size = _LARGEST_PAGE if size == 1 else size
    pending, seen = list(roots), set()
    while pending:
        number = pending.pop()
        file.seek((number - 1) * size)
        page = file.read(size)
        if number in seen or len(page) < size or page[0] not in _HEADER_BYTES:
            raise Damaged(f"page {number}")
        seen.add(number)
        start, end, children = _layout(page, number)
        pending += children
        if page.count(0, start, end) < end - start:
            file.seek((number - 1) * size + start)
            file.write(bytes(end - start))
    os.fsync(file.fileno())


def _layout(page: bytes, number: int) -> tuple[int, int, list[int]]:
    """Where a page's unallocated region starts and ends, and the numbers of the pages below it."""
    kind, _, count, content = struct.unpack_from(">BHHH", page)
    header = _HEADER_BYTES[kind]
    start, end = header + 2 * count, content or _LARGEST_PAGE
    if not start <= end <= len(page):
        raise Damaged(f"page {number}")
    cells = struct.unpack_from(f">{count}H", page, header)
    if min(cells, default=end) < end:
        raise Damaged(f"page {number}")
    links = [*cells, _LEAF_HEADER] if header == _INTERIOR_HEADER else []
    return start, end, [int.from_bytes(page[link : link + 4]) for link in links]
