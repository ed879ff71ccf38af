"""The two sides of a table's comparisons: what they are called, and whether they are one person."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from multibio.datasets.tables.table import Table

_GENUINE = "1 +1 true yes y genuine mated target tgt same match matched"
_IMPOSTOR = """0 -1 false no n impostor imposter imp non-mated nontarget non-target different diff
    mismatch mismatched non-match nonmatch"""
_LABELS = dict.fromkeys(_GENUINE.split(), True) | dict.fromkeys(_IMPOSTOR.split(), False)


class Names(NamedTuple):
    """A column of names: (rows,) ``numbers`` that index the distinct ``texts``."""

    numbers: np.ndarray
    texts: Sequence[str]

    def of(self, row: int) -> str:
        return self.texts[self.numbers[row]]

    def each(self) -> np.ndarray:
        return np.array(self.texts, str)[self.numbers]

    def beside(self, values: np.ndarray) -> Iterator[tuple[str, int]]:
        """Each distinct name, with what (rows,) ``values`` have in its first row."""
        numbers, rows = np.unique(self.numbers, return_index=True)
        return zip(map(self.texts.__getitem__, numbers), values[rows].tolist(), strict=True)


def label_of(text: str) -> bool | None:
    """Whether a word such as ``1`` or ``nontarget`` says that two sides are one person; None for any other."""
    return _LABELS.get(re.sub(r"([.,]0+)?(e[+-]?0+)?$", "", text.lower()))


def read_labels(table: Table, column: str) -> np.ndarray:
    """(rows,) whether each row is genuine."""
    numbers, texts = table.labels(column)
    labels = [*map(label_of, texts)]
    if None in labels:
        wrong = labels.index(None)
        problem = f"{texts[wrong]!r} in column {column} is neither 1 (genuine) nor 0 (impostor)"
        raise table.error(int(np.argmax(numbers == wrong)), problem)
    return np.array(labels)[numbers]


def read_names(table: Table, columns: Sequence[str]) -> Names:
    """What one or two columns call each row."""
    numbers, texts = table.labels(columns[0])
    if "" in texts:
        raise table.error(int(np.argmax(numbers == texts.index(""))), f"column {columns[0]} is empty")
    if len(columns) == 1:
        return Names(numbers, texts)
    inner, own = table.labels(columns[1])
    pairs, numbers = np.unique(numbers.astype(np.int64) * len(own) + inner, return_inverse=True)
    return Names(numbers, [f"{texts[pair // len(own)]}/{own[pair % len(own)]}" for pair in pairs])


def together(first: Names, second: Names) -> Names:
    """Both columns in one numbering, with ``numbers`` of (2, rows). The second's names come first."""
    number = {text: at for at, text in enumerate(dict.fromkeys([*second.texts, *first.texts]))}
    sides = [
        np.array([number[text] for text in side.texts], np.int32)[side.numbers] for side in (first, second)
    ]
    return Names(np.stack(sides), list(number))


def linked_people(sides: Names, genuine: np.ndarray) -> np.ndarray:
    """(2, rows) a person's number for each side, where samples that genuine rows link are one person.

    ``sides`` are as ``together`` gives them. A name that stands on both sides is taken as one sample, unless
    that would make an impostor row genuine.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def linked(numbers: np.ndarray, count: int) -> np.ndarray:
        links = coo_array((np.ones(genuine.sum()), tuple(numbers[:, genuine])), shape=(count, count))
        return connected_components(links, directed=False)[1][numbers]

    count = len(sides.texts)
    people = linked(sides.numbers, count)
    if (people[0] == people[1])[~genuine].any():
        return linked(sides.numbers + np.array([[count], [0]]), 2 * count)
    return people
