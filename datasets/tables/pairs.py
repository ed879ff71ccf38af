"""Lists of pairs to compare: LFW's ``pairs.txt``, VoxCeleb's and Kaldi's trials, and CSV."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np

from multibio.datasets.names import words_of
from multibio.datasets.sample import InputError
from multibio.datasets.tables.head import HEAD_LINES, column_key
from multibio.datasets.tables.numerals import is_number
from multibio.datasets.tables.sides import Names, label_of, read_labels, read_names, together
from multibio.datasets.tables.table import Table, read_table, read_text

Pairs = str | os.PathLike[str] | Iterable[Sequence[object]]
"""A file that lists pairs, or its rows: two names, and perhaps whether they are one person."""

_NOUNS = ("file", "path", "image", "img", "sample", "filename", "utt", "utterance", "audio", "wav", "id")
_SIDES = [
    ("a", "b"),
    ("probe", "reference"),
    ("probe", "gallery"),
    ("first", "second"),
    ("left", "right"),
    ("enroll", "test"),
    ("enrol", "test"),
    ("modelid", "segmentid"),
    ("file_x", "file_y"),
    *((noun + one, noun + other) for noun in _NOUNS for one, other in ("12", ("_1", "_2"), ("_a", "_b"))),
]
_LABEL = ("genuine", "is_genuine", "label", "mated", "same", "is_same", "issame", "target", "targettype")
# Of which other names for that column are made, such as `same_person`. `same_gender` is not one.
_LABEL_WORDS = {
    *_LABEL,
    *("is", "match", "matched", "truth", "ground", "true", "gt", "y", "key", "class"),
    *("person", "identity", "subject", "speaker"),
}
_FOLD = "fold"
_KNOWN = (*(name for names in _SIDES for name in names), *_LABEL, _FOLD)

_HEAD_CHARACTERS = 4096
_LFW_CELL = re.compile(r'[^\s,;"]+')
_LFW_CSV_COLUMN = "imagenum1"  # in the header of the lists' copies as CSV


@dataclass(frozen=True, eq=False)
class PairList:
    """Pairs in the order of their list. What the list does not give is None.

    Attributes:
        name: What messages call the list.
        sides: The names of each pair's two samples; ``numbers`` are (2, pairs).
        genuine: (pairs,) whether both sides are one person.
        folds: (pairs,) the number of each pair's fold, from 0.
        modality: The trait, if the format is that of one trait.
        folder: Where the list lies.
    """

    name: str
    sides: Names = field(repr=False)
    genuine: np.ndarray | None = field(default=None, repr=False)
    folds: np.ndarray | None = field(default=None, repr=False)
    modality: str | None = None
    folder: Path | None = None

    def __len__(self) -> int:
        return self.sides.numbers.shape[1]


def read_pairs(pairs: Pairs) -> PairList:
    """Read a list in any of the formats, which is told from its first lines."""
    if not isinstance(pairs, str | os.PathLike):
        return _given_rows(list(pairs))
    path = Path(pairs)
    text = read_text(path)
    found = _lfw(str(path), text) or _columns(str(path), text.encode())
    return replace(found, folder=path.parent)


@contextmanager
def not_a_list(*paths: Path) -> Iterator[None]:
    """Around the use of files as scores. If that fails and one is a list of pairs, the error says so."""
    try:
        yield
    except InputError as error:
        if mistaken := next(filter(_begins_as_list, paths), None):
            raise InputError(
                f"{mistaken} is a list of pairs, and has no scores; give it with --pairs, "
                "beside the folder of samples or the file of scores"
            ) from error
        raise


def read_folds(table: Table) -> np.ndarray | None:
    """(rows,) the number of each row's fold, if the table has such a column."""
    return read_names(table, [column]).numbers if (column := table.find(_FOLD)) else None


def _begins_as_list(path: Path) -> bool:
    """As LFW's does, under its counts; or as VoxCeleb's and Kaldi's do, with two names and a label."""
    if not path.is_file():
        return False  # a pipe can be read only once
    with suppress(OSError, ValueError), path.open(encoding="utf-8-sig") as file:
        first, *rows = filter(None, map(_LFW_CELL.findall, file.read(_HEAD_CHARACTERS).split("\n")[:-1]))
        if all(map(str.isdecimal, first)):
            return bool(rows) and all(map(_lfw_files, rows))
        return all(map(_is_trial, (first, *rows)))
    return False


def _is_trial(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if label_of(cell) is None]
    return (len(cells), len(names)) == (3, 2) and not any(map(is_number, names))


def _given_rows(rows: Sequence[Sequence[object]]) -> PairList:
    if any(isinstance(row, str) for row in rows) or {len(row) for row in rows} not in ({2}, {3}):
        raise InputError("pairs are rows of two names, or rows of two names and whether they are one person")
    first, second, *marks = ([*map(str, column)] for column in zip(*rows, strict=True))
    labels = [label_of(mark) for column in marks for mark in column]
    if None in labels:
        at = labels.index(None)
        raise InputError(f"pair {at + 1}: {marks[0][at]!r} is neither 1 (genuine) nor 0 (impostor)")
    return PairList("the pairs", _numbered(first, second), np.array(labels) if marks else None)


def _numbered(first: Sequence[str], second: Sequence[str]) -> Names:
    rows = np.arange(len(first))
    return together(Names(rows, first), Names(rows, second))


def _lfw(name: str, text: str) -> PairList | None:
    """LFW's lists, or None for another format.

    The first line gives the number of folds, if there are several, and of each fold's matched pairs. A matched
    pair is ``name n1 n2`` and a mismatched one is ``name1 n1 name2 n2``.
    """
    cut = ((line, _LFW_CELL.findall(written)) for line, written in enumerate(text.split("\n"), 1))
    filled = ((line, cells) for line, cells in cut if cells)
    top = list(islice(filled, HEAD_LINES))
    start = next((at for at, (_, cells) in enumerate(top) if _lfw_files(cells)), None)
    if start is None:
        return None
    above = top[start - 1][1] if start else []
    counts = [*map(int, above)] if len(above) <= 2 and all(map(str.isdecimal, above)) else []
    if not counts and _LFW_CSV_COLUMN not in map(column_key, above):
        # With no such line above, `ann 3 1` could as well be a trial with its label.
        rows_seen = [cells for _, cells in top[start:]]
        if not all(map(_lfw_files, rows_seen)) or all(label_of(row[-1]) is not None for row in rows_seen):
            return None
        if start or all(row[0].isdecimal() for row in rows_seen):
            return None
    rows = [*top[start:], *filled]
    files = []
    for line, cells in rows:
        if not (both := _lfw_files(cells)):
            raise InputError(f"{name}, line {line}: LFW's pairs are `name n1 n2` or `name1 n1 name2 n2`")
        files.append(both)
    if counts and len(rows) != (promised := 2 * int(np.prod(counts))):
        raise InputError(f"{name} has {len(rows):,} pairs, and its first line promises {promised:,}")
    folds = np.arange(len(rows)) // (2 * counts[1]) if len(counts) == 2 and counts[0] > 1 else None
    genuine = np.array([len(cells) == 3 or cells[0] == cells[2] for _, cells in rows])
    return PairList(name, _numbered(*zip(*files, strict=True)), genuine, folds, "face")


def _lfw_files(cells: Sequence[str]) -> tuple[str, str] | None:
    """The two files that a row of LFW's means, or None if it is no such row."""
    if len(cells) == 3:
        cells = [*cells[:2], cells[0], cells[2]]
    if len(cells) != 4 or not (cells[1].isdecimal() and cells[3].isdecimal()):
        return None
    first, second = (f"{who}/{who}_{int(number):04d}.jpg" for who, number in (cells[:2], cells[2:]))
    return first, second


def _columns(name: str, content: bytes) -> PairList:
    """A table whose header names the two sides, or else one whose labels show which column is which."""
    table = read_table(content, name, expect=_KNOWN, header=False)
    top = [list(islice(table.cells(column), HEAD_LINES)) for column in table.columns]
    marked = [at for at, cells in enumerate(top) if _mostly_labels(cells[1:] or cells)]
    first_row = [cells[0] for cells in top]
    headed = len(set(_KNOWN).intersection(map(column_key, first_row))) >= 2 or bool(
        marked and all(label_of(cell) is None for at, cell in enumerate(first_row) if at in marked)
    )
    if headed:
        table = read_table(content, name, expect=_KNOWN, header=True)
    if not len(table):
        raise InputError(f"{name} has no pairs")
    named = next((pair for pair in _SIDES if all(map(table.find, pair))), ())
    others = [column for column in table.columns if column not in map(table.find, (*named, _FOLD))]
    suspects = [c for c in others if not named or _LABEL_WORDS.issuperset(words_of(c))]
    label = table.find(*_LABEL) or _label_column(table, suspects)
    sides = named or [column for column in others if column != label]
    # Without a header, whatever follows the names and the label is a remark, such as a trial's condition.
    if len(sides) < 2 or (len(sides) > 2 and (headed or label not in table.columns[:3:2])):
        raise InputError(
            f"{name} is not a list of pairs as LFW, VoxCeleb or Kaldi write them; for a CSV, call the columns "
            f"of the files a and b, and that of the labels genuine. Its first row is: {', '.join(first_row)}"
        )
    both = together(*(read_names(table, [column]) for column in sides[:2]))
    return PairList(name, both, read_labels(table, label) if label else None, read_folds(table))


def _label_column(table: Table, columns: Sequence[str]) -> str | None:
    """The one column that holds labels, where no name says which."""
    found = [column for column in columns if _mostly_labels(list(islice(table.cells(column), HEAD_LINES)))]
    varied = [column for column in found if len(table.labels(column)[1]) == 2]
    if len(candidates := varied or found) > 1:
        raise InputError(
            f"{table.name}: the columns {' and '.join(candidates)} could each hold the labels; "
            "add a header that calls the right one genuine, and the files a and b"
        )
    return next(iter(candidates), None)


def _mostly_labels(cells: Sequence[str]) -> bool:
    """A mistyped label must be an error that names its line, and not turn the column into one of names."""
    return 2 * sum(label_of(cell) is not None for cell in cells) > len(cells)
