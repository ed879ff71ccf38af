"""How a table is set out, judged from its first lines: the delimiter, the header and the decimal mark."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from multibio.datasets.tables.numerals import decimal_mark, is_number

HEAD_LINES = 100
# In order of preference: a comma may be a decimal one, and a space part of a name.
_DELIMITERS = "\t;,| "


class Head(NamedTuple):
    """What the first lines show."""

    delimiter: str
    start: int  # the number of lines above the header, or above the first row where there is none
    cells: list[str]  # of that header or row, up to the last that is filled
    decimal: str


class _Row(NamedTuple):
    start: int
    cells: list[str]


def column_key(header: str) -> str:
    """A column's name without regard to case and spacing: ``Subject ID`` is ``subject_id``."""
    return re.sub(r"[\s_-]+", "_", header.strip("# ").lower())


def parse_rows(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    """The cells of each row. A run of spaces is one delimiter. If ``strict``, an open quote is an error."""
    lines = map(str.strip, lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def trimmed(cells: list[str]) -> list[str]:
    """A row without surrounding spaces and without its empty last cells."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_head(lines: list[str], expect: Collection[str]) -> Head | None:
    """The head of a table, or None if it is empty. ``expect`` has names that the header may have."""
    readings = {delimiter: _rows(lines, delimiter) for delimiter in _DELIMITERS}
    if not all(readings.values()):
        return None
    delimiter, first = _by_names(readings, set(map(column_key, expect))) or _by_shape(readings)
    body = (cell for row in readings[delimiter] if row.start >= first.start for cell in row.cells)
    return Head(delimiter, first.start, first.cells, decimal_mark(body) or ("," if delimiter == ";" else "."))


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    rows = (_Row(start, trimmed(next(parse_rows([line], delimiter), []))) for start, line in enumerate(lines))
    return [row for row in rows if row.cells]


def _by_names(readings: dict[str, list[_Row]], expect: set[str]) -> tuple[str, _Row] | None:
    """The delimiter and the row that give most of the expected names. A space would split a title's words."""
    rows = [(delimiter, row) for delimiter in _DELIMITERS.strip(" ") for row in readings[delimiter]]
    hits = [(len(expect.intersection(map(column_key, row.cells))), len(row.cells) > 1) for _, row in rows]
    best = max(hits)
    return rows[hits.index(best)] if best[0] and (best[1] or len(_by_shape(readings)[1].cells) == 1) else None


def _by_shape(readings: dict[str, list[_Row]]) -> tuple[str, _Row]:
    """The first delimiter that splits the rows, and better still gives a header of words."""
    splitting = [
        (delimiter, _first_full(rows))
        for delimiter, rows in readings.items()
        if len(rows[-1].cells) > 1 or 2 * sum(len(row.cells) > 1 for row in rows) > len(rows)
    ]
    worded = [(delimiter, row) for delimiter, row in splitting if delimiter != " " and _is_words(row)]
    return (worded or splitting or [("\t", _first_full(readings["\t"]))])[0]


def _is_words(row: _Row) -> bool:
    return not any(map(is_number, row.cells))


def _first_full(rows: list[_Row]) -> _Row:
    """The first row that is as wide as the table, and is not a title or a remark above other words."""
    width = median_high(len(row.cells) for row in rows[len(rows) // 2 :])
    full = [row for row in rows if len(row.cells) >= width]
    for row, below in pairwise(full):
        lone = sum(map(bool, row.cells)) == 1 and not _is_words(full[-1])
        if not ((lone or row.cells[0].startswith("#")) and _is_words(row) and _is_words(below)):
            return row
    return full[-1]
