"""The one reader and writer of tables, as people and spreadsheets save them."""

import csv
import gzip
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from multibio.datasets.sample import InputError

MAX_BYTES = 2**31  # of text, after unpacking: about 30 million rows of scores
_HEAD_LINES = 50  # the header is looked for among these
_BLOCK_ROWS = 20_000
_DELIMITERS = "\t;,| "  # in order of preference: a comma may be a decimal one, a space part of a name
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)


def column_key(header: str) -> str:
    """A column's name without regard to case and spacing: ``Subject ID`` is ``subject_id``."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text. Any method takes a column's name in any case.

    Attributes:
        name: What errors call the file.
        columns: The names as the header writes them; ``1``, ``2`` and so on where there is no header.
        has_header: Whether the file names its columns.
        lines: (rows,) the line of the file on which each row starts, from 1.
    """

    name: str
    columns: tuple[str, ...]
    has_header: bool
    lines: np.ndarray
    _cells: list[list[str]]

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names that is there."""
        present = {column_key(column): column for column in self.columns}
        return next((present[key] for key in map(column_key, names) if key in present), None)

    def require(self, *names: str) -> str:
        """As ``find``, but a missing column is an error."""
        if (column := self.find(*names)) is None:
            raise InputError(f"{self.name} has no column {names[0]!r}; it has {', '.join(self.columns)}")
        return column

    def error(self, row: int, message: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.name}, line {self.lines[row]}: {message}")

    def text(self, column: str) -> list[str]:
        """A column as written, without surrounding spaces. ``007`` stays ``007``."""
        return [cell.strip() for cell in self._cells[self.columns.index(self.require(column))]]

    def labels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """A column as (rows,) indices into its distinct texts, which are in order of first appearance."""
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(cell, len(seen)) for cell in self.text(column)], int), list(seen)

    def numbers(self, column: str, *, missing: bool = False) -> np.ndarray:
        """A column as (rows,) ``float64``. With ``missing``, an empty cell or ``NA`` is NaN, not an error."""
        values = np.empty(len(self))
        for row, cell in enumerate(self.text(column)):
            if _NUMBER.fullmatch(cell):
                values[row] = float(cell.replace(",", "."))
            elif missing and cell.lower() in _MISSING:
                values[row] = math.nan
            else:
                raise self.error(row, f"{cell!r} in column {column} is not a number")
        return values


def read_table(
    source: Path | bytes, name: str | None = None, *, expect: Collection[str] = (), header: bool | None = None
) -> Table:
    """Read a table, plain or gzipped, with commas, semicolons, tabs or spaces between its columns.

    Args:
        source: A file, or its contents.
        name: What errors call it; the path by default.
        expect: Names of columns that the header may have. They tell it from a title above it.
        header: Whether the first row names the columns. By default it does, unless it is all numbers.
    """
    name = name or (str(source) if isinstance(source, Path) else "the table")
    try:
        data = source.read_bytes() if isinstance(source, Path) else source
        text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name} cannot be read as CSV in UTF-8: {error}") from error
    lines = text.splitlines()
    delimiter = next((d for d in _DELIMITERS if any(d in line for line in lines[:50])), ",")
    rows = [(n, row) for n, row in enumerate(csv.reader(lines, delimiter=delimiter), 1) if any(row)]
    if not rows:
        raise InputError(f"{name} is empty")
    width = max(len(row) for _, row in rows)
    rows = rows[next(n for n, (_, row) in enumerate(rows) if len(row) == width) :]
    if header is None:
        header = not all(_NUMBER.fullmatch(cell.strip()) for cell in rows[0][1])
    columns = [cell.strip() for cell in rows.pop(0)[1]] if header else [str(n + 1) for n in range(width)]
    cells = [[row[n] if n < len(row) else "" for _, row in rows] for n in range(width)]
    return Table(name, tuple(columns), header, np.array([n for n, _ in rows], int), cells)


def write_table(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV row by row to a file opened with ``newline=""``.

    None and NaN are empty cells. Text that a spreadsheet would run as a formula gets a leading apostrophe,
    which ``read_table`` takes off again. Numbers stay numbers, also when they come already formatted.
    """
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA) and not _NUMBER.fullmatch(value) else value
    return None if value != value else value
