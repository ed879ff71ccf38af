"""The rows of a table, cut into columns a block at a time."""

import gzip
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

import numpy as np

from multibio.datasets.sample import InputError
from multibio.datasets.tables.head import parse_rows, trimmed

JOIN = "\0"
"""Between the cells of a block's column, which is one string: a tenth of the memory of a list."""

_MAX_LINE = 2**20  # characters
_RUN = 2**17  # characters that are read at a time
_PARSED_ROWS = 500  # few enough to stay in the processor's cache, and not to wake the garbage collector


class Block(NamedTuple):
    """Some rows: the line on which each starts, and each column's cells with ``JOIN`` between them."""

    lines: np.ndarray
    columns: list[str]


def read_runs(file: BinaryIO, name: str, max_bytes: int) -> Iterator[str]:
    """The text of a plain or gzipped file in runs of whole lines, within the limits."""
    with io.BufferedReader(file) as buffered:  # type: ignore[type-var]
        if buffered.peek(4).startswith(b"PK\3\4"):
            raise InputError(f'{name} is a zip archive or a workbook; unpack it, or save it as "CSV UTF-8"')
        packed = buffered.peek(2).startswith(b"\x1f\x8b")
        text = io.TextIOWrapper(gzip.GzipFile(fileobj=buffered) if packed else buffered, "utf-8-sig")
        size = 0
        while run := text.read(_RUN):
            end = text.readline(_MAX_LINE)
            size += len(run := run + end)
            if JOIN in run or len(end) == _MAX_LINE:
                raise InputError(f'{name} is not a table in plain text; save it as "CSV UTF-8"')
            if size > max_bytes:
                raise InputError(f"{name} is over the limit of {max_bytes >> 20} MiB of text; split it")
            yield run


def cut_blocks(runs: Iterator[str], delimiter: str, width: int, line: int, name: str) -> Iterator[Block]:
    """The rows that follow ``line``. Plain runs are split at once, which is far quicker than the CSV parser."""
    for run in runs:
        if '"' in run:  # a quoted cell may reach into the next run
            yield from _parsed(chain([run], runs), delimiter, width, line, name)
            return
        rows = run.count("\n")
        if columns := _even_columns(run, delimiter, width):
            yield Block(np.arange(line + 1, line + 1 + rows, dtype=np.int32), columns)
        else:
            yield from _parsed([run], delimiter, width, line, name)
        line += rows


def _even_columns(run: str, delimiter: str, width: int) -> list[str] | None:
    """Each column's cells, or None unless every line has ``width`` of them and the first is filled."""
    *cells, rest = run.replace("\n", f"{delimiter}\n{delimiter}").split(
        delimiter
    )  # a line's end is a cell too
    *columns, ends = (cells[at :: width + 1] for at in range(width + 1))
    even = not rest and len(columns[0]) == ends.count("\n") == run.count("\n") > 0
    filled = all(map(str.strip, columns[0])) and (delimiter != " " or all(cells))
    return [*map(JOIN.join, columns)] if even and filled else None


def _parsed(runs: Iterable[str], delimiter: str, width: int, line: int, name: str) -> Iterator[Block]:
    """The rows, by the CSV parser. Empty ones are left out, and short ones are filled up."""
    rows = parse_rows(chain.from_iterable(map(io.StringIO, runs)), delimiter, strict=True)
    while block := list(islice(rows, _PARSED_ROWS)):
        kept = {}
        for row in block:
            cells = row if len(row) == width and row[0].strip() else trimmed(row)
            if len(cells) > width:
                raise InputError(
                    f"{name}, line {line + 1}: {len(cells)} cells in a table of {width} columns; "
                    "put quotes around a value that has the delimiter in it"
                )
            if cells:
                kept[line + 1] = cells if len(cells) == width else cells + [""] * (width - len(cells))
            line += 1 + "".join(row).count("\n")
        if kept:
            yield Block(np.array(list(kept), np.int32), [*map(JOIN.join, zip(*kept.values(), strict=True))])
