"""Soft traits from tables and mappings. A number is a measurement; any other text names a class."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from multibio.datasets.names import clean_name
from multibio.datasets.notices import log
from multibio.datasets.sample import InputError
from multibio.datasets.tables.numerals import MISSING, is_number
from multibio.datasets.tables.table import Table, column_key, read_table

Value = float | str
Values = dict[str, Value]
"""One observation, by trait. What is missing or rejected is not there."""

Soft = str | os.PathLike[str] | bytes | Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""A table's path or contents, or values as ``read_subjects`` and ``read_probes`` describe."""

REJECTED = "reject"
MOST_TRAITS = 64

_SUBJECT = ("subject", "subject_id", "person", "person_id", "identity", "id", "name")
_PROBE = ("probe", "path", "file", "filename", "file_name")
_NO_TRAITS = {*_SUBJECT, *_PROBE, "modality", "unit"}
_NO_VALUE = MISSING - {"none"} | {REJECTED, "unknown", "?"}  # "none" is a class of beard, or of glasses
_WITH_UNIT = re.compile(r"\d+([.,]\d+)? ?(mm|cm|m|in|ft|kg|lbs?|y|yrs?|years?|['’′].*)")
_LARGEST = 1e15


def read_subjects(given: Soft) -> dict[str, list[Values]]:
    """Each person's observations in order, from a table with a ``subject`` column or a mapping by name.

    A mapping holds ``{"height": 172, "eyes": "brown"}`` for each name, or a list of those.
    """
    people: dict[str, list[Values]] = defaultdict(list)
    if isinstance(given, Mapping):
        for name, rows in given.items():
            people[clean_name(str(name))] += map(_values, rows if isinstance(rows, list | tuple) else [rows])
        require_one_kind(row for rows in people.values() for row in rows)
    else:
        table = _table(given)
        for name, values in _named_rows(table, table.require(*_SUBJECT)):
            people[name].append(values)
    return dict(people)


def read_probes(given: Soft, probes: Sequence[str]) -> dict[str, Values]:
    """The values of those of these probes that have any.

    ``given`` is a table with a ``probe`` column, a mapping by probe, or a list in the probes' order. For a lone
    probe it may be the values themselves, or a table of one row.
    """
    if isinstance(given, list | tuple):
        if len(given) != len(probes):
            raise InputError(f"there are {len(given)} sets of soft traits for {len(probes)} probes")
        return _by_probe(zip(probes, map(_values, given), strict=True), probes)
    if isinstance(given, Mapping):
        if given and all(isinstance(values, Mapping) for values in given.values()):
            return _by_probe(((str(name), _values(values)) for name, values in given.items()), probes)
        if len(probes) > 1:
            raise InputError("several probes need their soft traits by probe, or as a list in their order")
        return {probe: _values(given) for probe in probes}
    table = _table(given)
    if len(table) == len(probes) == 1 and not table.find(*_PROBE):
        return {probes[0]: _rows(table)[0]}
    return _by_probe(_named_rows(table, table.require(*_PROBE)), probes)


def read_classes(given: Soft, trait: str) -> dict[str, str]:
    """The class of each person who has one, for one discrete trait."""
    key, classes = _trait(trait), {}
    for name, rows in read_subjects(given).items():
        values = {row[key] for row in rows if key in row}
        if len(values) > 1 or any(isinstance(value, float) for value in values):
            raise InputError(f"{name} must have one {trait}, and in words")
        if values:
            classes[name] = str(values.pop())
    if not classes:
        raise InputError(f"nobody has a label for {trait}")
    return classes


def require_one_kind(observations: Iterable[Values]) -> None:
    """Refuse a trait that is a number in one place and a class in another."""
    first: Values = {}
    for values in observations:
        for trait, value in values.items():
            if type(first.setdefault(trait, value)) is not type(value):
                kinds = "numbers" if isinstance(first[trait], float) else "words"
                raise InputError(f"the soft trait {trait} is given in {kinds}, so it cannot be {value!r}")


def _table(given: Soft) -> Table:
    if not isinstance(given, str | os.PathLike | bytes):
        raise InputError(f"soft traits are a table's path or a mapping, not a {type(given).__name__}")
    return read_table(given if isinstance(given, bytes) else Path(given), expect=_SUBJECT + _PROBE)


def _named_rows(table: Table, column: str) -> Iterator[tuple[str, Values]]:
    for row, (name, values) in enumerate(zip(table.text(column), _rows(table), strict=True)):
        if not name:
            raise table.error(row, f"column {column} is empty")
        yield clean_name(name), values


def _rows(table: Table) -> list[Values]:
    columns = [column for column in table.columns if column_key(column) not in _NO_TRAITS]
    if not table.has_header or not len(table) or not 0 < len(columns) <= MOST_TRAITS:
        raise InputError(f"{table.name} must have a header that names 1 to {MOST_TRAITS} traits, and rows")
    rows: list[Values] = [{} for _ in range(len(table))]
    for column in columns:
        trait = _trait(column)
        for row, value in zip(rows, _column(table, column), strict=True):
            if value is not None:
                row[trait] = value
    return rows


def _column(table: Table, column: str) -> list[Value | None]:
    """A column with any number in it is all numbers: a slip must not turn measurements into classes."""
    indices, texts = table.labels(column)
    classes = [_class(text) for text in texts]
    for index, text in enumerate(classes):
        if text and _WITH_UNIT.fullmatch(text):
            problem = f"{text!r} in column {column} has a unit; write plain numbers, all in one unit"
            raise table.error(int(np.argmax(indices == index)), problem)
    if not any(text and is_number(text) for text in classes):
        return [classes[index] for index in indices.tolist()]
    numbers = table.numbers(column, missing=True)
    if (absurd := np.abs(numbers) > _LARGEST).any():
        raise table.error(int(absurd.argmax()), f"the number in column {column} is too large")
    return [None if number != number else number for number in numbers.tolist()]


def _trait(name: str) -> str:
    return column_key(clean_name(name))


def _class(text: str) -> str | None:
    text = clean_name(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".")
    return None if text in _NO_VALUE else text


def _values(given: object) -> Values:
    if not isinstance(given, Mapping) or len(given) > MOST_TRAITS:
        raise InputError(f"soft traits are a mapping of up to {MOST_TRAITS}, such as {{'height': 172}}")
    values = {_trait(str(trait)): _value(trait, value) for trait, value in given.items()}
    return {trait: value for trait, value in values.items() if value is not None}


def _value(trait: str, value: object) -> Value | None:
    if isinstance(value, str) and is_number(value.strip()):
        raise InputError(f"the soft trait {trait} is the text {value!r}; give a number, or a class in words")
    if isinstance(value, str | bool | np.bool_):
        return _class(str(value))
    if value is None or (isinstance(value, Real) and value != value):
        return None
    if isinstance(value, Real) and abs(value) <= _LARGEST:  # type: ignore[operator]
        return float(value)
    raise InputError(f"the soft trait {trait} must be a finite number or a word, not {value!r}")


class _Probes:
    """The names of one call's probes, and the ways in which a row may write one."""

    def __init__(self, probes: Sequence[str]) -> None:
        self._whole = {_tails(probe)[0]: probe for probe in probes}
        self._ends: dict[str, list[str]] = defaultdict(list)
        for path, probe in self._whole.items():
            for end in {*_tails(path), *_tails(path.removesuffix(PurePosixPath(path).suffix))}:
                self._ends[end].append(probe)

    def find(self, name: str) -> tuple[str | None, bool]:
        """The probe that a row names, or whose folder it names a file in; and whether the name is inexact."""
        path = PurePosixPath(_tails(name)[0])
        folders = ((folder, self._at(str(folder))) for folder in path.parents[:-1])
        inside = (probe for folder, probe in folders if probe and _tails(probe)[-1] == folder.name)
        return self._at(str(path)) or next(inside, None), str(path) not in self._whole

    def _at(self, path: str) -> str | None:
        """The probe of this path, of a shorter one, or the only one whose path ends so."""
        meant = self._ends.get(path, [])
        if path not in self._whole and len(meant) > 1:
            raise InputError(f"the soft traits of {path} could be those of {meant[0]} or of {meant[1]}")
        return next(chain((self._whole[tail] for tail in _tails(path) if tail in self._whole), meant), None)


def _by_probe(rows: Iterable[tuple[str, Values]], probes: Sequence[str]) -> dict[str, Values]:
    known = _Probes(probes)
    offers: dict[str, list[tuple[bool, Values]]] = defaultdict(list)
    for name, values in rows:
        probe, inexact = known.find(name)
        if probe is not None:
            offers[probe].append((inexact, values))
    found = {probe: _only(probe, some) for probe, some in offers.items()}
    if probes and not found:
        raise InputError(f"the soft traits name none of the probes, such as {probes[0]}")
    if absent := [probe for probe in probes if probe not in found]:
        log.warning("Probes with no soft traits: %d, such as %s.", len(absent), absent[0])
    return found


def _only(probe: str, offers: Sequence[tuple[bool, Values]]) -> Values:
    """The values of the rows that name a probe most exactly, which must agree."""
    nearest = min(inexact for inexact, _ in offers)
    joined: Values = {}
    for trait, value in (item for inexact, values in offers if inexact == nearest for item in values.items()):
        if joined.setdefault(trait, value) != value:
            raise InputError(f"{probe} has two values of the soft trait {trait}; give it one row")
    return joined


def _tails(path: str) -> list[str]:
    """``a/b/c``, ``b/c`` and ``c``."""
    parts = [part for part in re.split(r"[/\\]", clean_name(path)) if part not in ("", ".")] or [""]
    return ["/".join(parts[start:]) for start in range(len(parts))]
