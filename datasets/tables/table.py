"""The one reader and writer of tables, as people and spreadsheets save them."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from multibio.datasets.sample import InputError
from multibio.datasets.tables.body import JOIN, cut_blocks, read_runs
from multibio.datasets.tables.head import HEAD_LINES, column_key, read_head
from multibio.datasets.tables.numerals import MISSING, decimal_mark, is_doubtful, is_number, to_number

__all__ = ["Table", "column_key", "read_table", "read_text", "write_table"]

MAX_BYTES = 2**30  # of text, after unpacking: about 20 million rows of four scores

_DECIMAL_ROWS = 500  # that are looked at for a column's decimal mark
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_RISKY_INITIALS = frozenset((*_FORMULA, "'"))
_PLAIN_NEGATIVE = re.compile(r"-[0-9]+\.?[0-9]*")
_ESCAPED = re.compile(r"^'(?='*[=+\-@\t\r])")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text, turned into numbers on request. Any method takes a column's name in any case.

    Attributes:
        name: What errors call the file.
        columns: The names as the header writes them; ``1``, ``2`` and so on where there is no header.
            A column that the header leaves unnamed, such as a row index, is left out.
        has_header: Whether the file names its columns.
        lines: (rows,) the line of the file on which each row starts, from 1.
    """

    name: str
    columns: tuple[str, ...]
    has_header: bool
    lines: np.ndarray = field(repr=False)
    _blocks: dict[str, list[str]] = field(repr=False)
    _decimal: str

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names that is there."""
        return next(filter(None, map(self._by_key.get, map(column_key, names))), None)

    def require(self, *names: str) -> str:
        """As ``find``, but a missing column is an error."""
        if (column := self.find(*names)) is None:
            found = f"its columns are {', '.join(self.columns)}" if self.has_header else "it has no header"
            raise InputError(f"{self.name} has no column {names[0]!r}; {found}")
        return column

    def error(self, row: int, message: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.name}, line {self.lines[row]}: {message}")

    def text(self, column: str) -> list[str]:
        """A column as written, without surrounding spaces. ``007`` stays ``007``."""
        return list(self.cells(column))

    def cells(self, column: str) -> Iterator[str]:
        """As ``text``, without holding the whole column in memory."""
        blocks = self._blocks[self.require(column)]
        return chain.from_iterable(map(_text if "'" in b else str.strip, b.split(JOIN)) for b in blocks)

    def labels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """A column as (rows,) indices into its distinct texts, which are in order of first appearance."""
        written: dict[str, int] = defaultdict(count().__next__)
        indices = np.fromiter(map(written.__getitem__, self._written(column)), np.int32, len(self))
        distinct: dict[str, int] = defaultdict(count().__next__)
        merged = np.array([distinct[_text(cell)] for cell in written], np.int32)
        return merged[indices], list(distinct)

    def numbers(self, column: str, *, missing: bool = False) -> np.ndarray:
        """A column as (rows,) ``float64``. With ``missing``, an empty cell or ``NA`` is NaN, not an error."""
        values, row, decimal = np.empty(len(self)), 0, self._decimal_of(column)
        for block in self._blocks[self.require(column)]:
            parsed = _plain_numbers(block, decimal, missing)
            if parsed is None:
                cells = enumerate(block.split(JOIN), row)
                parsed = np.array(
                    [self._number(cell.strip(), at, column, decimal, missing) for at, cell in cells]
                )
            values[row : row + len(parsed)] = parsed
            row += len(parsed)
        return values

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {column_key(column): column for column in self.columns}

    def _written(self, column: str) -> Iterator[str]:
        return chain.from_iterable(block.split(JOIN) for block in self._blocks[self.require(column)])

    def _decimal_of(self, column: str) -> str:
        return decimal_mark(islice(self.cells(column), _DECIMAL_ROWS)) or self._decimal

    def _number(self, cell: str, row: int, column: str, decimal: str, missing: bool) -> float:
        if missing and cell.lower() in MISSING:
            return np.nan
        if is_doubtful(cell) and decimal not in cell:
            advice = "write numbers without thousands separators, and all with the same decimal mark"
            raise self.error(row, f"{cell!r} in column {column} can be read in two ways; {advice}")
        if (value := to_number(cell, decimal)) is None:
            problem = f"{cell!r} in column {column} is not a number" if cell else f"column {column} is empty"
            raise self.error(row, problem)
        return value


def _text(cell: str) -> str:
    cell = cell.strip()
    return _ESCAPED.sub("", cell) if cell.startswith("'") else cell


def _plain_numbers(block: str, decimal: str, missing: bool) -> np.ndarray | None:
    """A whole block at once, or None if some cell needs a closer look."""
    if "_" in block or (decimal == "," and "." in block):
        return None
    cells = block.replace(decimal, ".").split(JOIN)
    if missing and ("" in cells or "NA" in block):
        cells = ["nan" if cell in ("", "NA") else cell for cell in cells]
    with suppress(ValueError):
        values = np.fromiter(map(float, cells), float, len(cells))
        if missing or not np.isnan(values).any():
            return values
    return None


def read_table(
    source: Path | bytes,
    name: str | None = None,
    *,
    expect: Collection[str] = (),
    header: bool | None = None,
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Read a table in UTF-8, plain or gzipped, with commas, semicolons, tabs or spaces between its columns.

    Args:
        source: A file, or its contents.
        name: What errors call it; the path by default.
        expect: Names of columns that the header may have. They tell it from a title above it.
        header: Whether the first row names the columns. By default it does, unless it is all numbers.
        max_bytes: The most text to read, after unpacking.
    """
    name = name or ("the table" if isinstance(source, bytes) else str(source))
    with _opened(source, name) as file:
        return _table(name, read_runs(file, name, max_bytes), expect, header)


def read_text(path: Path) -> str:
    """A file's text, under the rules of ``read_table``, for a layout that has to be tried in several ways."""
    with _opened(path, str(path)) as file:
        return "".join(read_runs(file, str(path), MAX_BYTES))


@contextmanager
def _opened(source: Path | bytes, name: str) -> Iterator[BinaryIO]:
    """The file. Whatever goes wrong in reading it is an error that names it."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(f'{name} is not text in UTF-8; save it as "CSV UTF-8"') from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is damaged or cut short: {error}") from error
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV, perhaps through a quote left open: {error}") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from error


def _table(name: str, runs: Iterator[str], expect: Collection[str], header: bool | None) -> Table:
    top = list(io.StringIO(next(runs, "")))
    if (head := read_head(top[:HEAD_LINES], expect)) is None:
        raise InputError(f"{name} is empty")
    if header is None:
        header = not all(is_number(cell) or cell.lower() in MISSING for cell in head.cells)
    names = [_text(cell).lstrip("# ") if header else str(at) for at, cell in enumerate(head.cells, 1)]
    for key, times in Counter(map(column_key, filter(None, names))).items():
        if times > 1:
            raise InputError(f"{name}, line {head.start + 1}: {times} columns are named {key!r}")

    above = head.start + header
    blocks = list(cut_blocks(chain(["".join(top[above:])], runs), head.delimiter, len(names), above, name))
    lines = np.concatenate([np.empty(0, np.int32), *(block.lines for block in blocks)])
    named = {column: [block.columns[at] for block in blocks] for at, column in enumerate(names) if column}
    return Table(name, tuple(named), header, lines, named, head.decimal)


def write_table(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV row by row to a file opened with ``newline=""``.

    None and NaN are empty cells. Text that a spreadsheet would run as a formula gets a leading apostrophe,
    which ``read_table`` takes off again. Numbers stay numbers, also when they come already formatted.
    """
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in chain([header], rows))


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return None if value != value else value
    if value[:1] not in _RISKY_INITIALS or _PLAIN_NEGATIVE.fullmatch(value):
        return value
    return f"'{value}" if value.lstrip("'").startswith(_FORMULA) and not is_number(value) else value
