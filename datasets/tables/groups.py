"""People sorted into groups by a table of their attributes, such as VoxCeleb's ``vox1_meta.csv``."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from multibio.datasets.names import clean_name
from multibio.datasets.sample import InputError
from multibio.datasets.tables.numerals import MISSING
from multibio.datasets.tables.table import column_key, read_table

AttributeTable = str | os.PathLike[str] | Mapping[str, Mapping[str, object]]
"""A table with a column of people and one for each attribute, or each person's attributes by name."""

_PERSON = ("subject", "subject_id", "person", "person_id", "identity", "speaker", "speaker_id")
_KALDI_TABLE = re.compile(r"(?:spk|utt)2(\w+)")  # such as spk2gender, which has no header
_MOST_UNASKED, _MOST_GROUPS = 12, 200  # values of an attribute that was not asked for, and of one that was
_NO_VALUE = MISSING - {"none", "na"}  # which may be a kind of glasses, and a region


@dataclass(frozen=True)
class Grouping:
    """A table's columns, of which one names people. ``by`` are those to group by; if none, all that suit."""

    name: str
    columns: Mapping[str, Sequence[str]]
    by: Sequence[str]

    def groups(self, named: Iterable[tuple[str, int]]) -> tuple[dict[tuple[str, str], list[int]], list[str]]:
        """The numbers of the people who have each value of each attribute, and notes on what was left out.

        ``named`` has the names that the table may use, of people or of their samples, with the person's number.
        """
        everyone, people_called = _directory(named)
        owners = {c: [*map(people_called, cells)] for c, cells in self.columns.items() if c not in self.by}
        covered = {column: len(set[int]().union(*own)) for column, own in owners.items() if any(own)}
        if not covered:
            raise InputError(
                f"{self.name} has no column that names these people, such as {everyone[min(everyone)]}"
            )
        key = max(covered, key=lambda column: (column_key(column) in _PERSON, covered[column]))
        if people_called(key) and column_key(key) not in _PERSON:
            raise InputError(f"{self.name} begins with {key}; add a header that names its columns")
        groups: dict[tuple[str, str], list[int]] = {}
        notes = []
        for column in self.by or [column for column in self.columns if column != key]:
            members = _members(self.columns[column], owners[key])
            if objection := _objection(members, everyone, bool(self.by)):
                if self.by:
                    raise InputError(f"{self.name}: {column} {objection}")
                notes.append(f"No rates by {column}: it {objection}.")
                continue
            groups |= {(column, value): sorted(members[value]) for value in sorted(members)}
            if lacking := everyone.keys() - set().union(*members.values()):
                some = f"{len(lacking):,} of the people, such as {everyone[min(lacking)]}"
                notes.append(f"{self.name} gives no {column} for {some}.")
        if not groups:
            raise InputError(
                " ".join([f"{self.name} has no attribute that sorts people into groups.", *notes])
            )
        return groups, notes


def read_attributes(source: AttributeTable, by: Sequence[str] = ()) -> Grouping:
    """The table, which must have the columns ``by``."""
    name, columns = _columns(source)
    known = {column_key(column): column for column in columns}
    if unknown := [one for one in by if column_key(one) not in known]:
        raise InputError(f"{name} has no column {unknown[0]!r}; its columns are {', '.join(columns)}")
    return Grouping(name, columns, [*dict.fromkeys(known[column_key(one)] for one in by)])


def _columns(source: AttributeTable) -> tuple[str, dict[str, list[str]]]:
    if not isinstance(source, Mapping):
        kaldi = _KALDI_TABLE.fullmatch(Path(source).name)
        table = read_table(Path(source), expect=_PERSON, header=not kaldi)
        titles = (_PERSON[0], kaldi[1]) if kaldi else table.columns
        cells = ([*map(clean_name, table.cells(column))] for column in table.columns)
        return table.name, dict(zip(titles, cells, strict=False))
    names = dict.fromkeys(name for own in source.values() for name in own)
    columns = {name: [_text(own.get(name)) for own in source.values()] for name in names}
    return "the table of attributes", {**columns, _PERSON[0]: [*map(_text, source)]}


def _text(value: object) -> str:
    return "" if value is None else clean_name(str(value))


def _directory(named: Iterable[tuple[str, int]]) -> tuple[dict[int, str], Callable[[str], set[int]]]:
    """Each person's first name in ``named``, and a look-up of the people whom a cell names."""
    everyone: dict[int, str] = {}
    exact, loose = defaultdict[str, set[int]](set), defaultdict[str, set[str]](set)
    for name, person in named:
        everyone.setdefault(person, name)
        exact[name].add(person)
        loose[_loosely(name)].add(name)

    def people_called(cell: str) -> set[int]:
        names = {cell} if cell in exact else loose.get(_loosely(cell), set())
        return exact[next(iter(names))] if cell and len(names) == 1 else set()

    return everyone, people_called


def _loosely(name: str) -> str:
    """A spreadsheet turns ``007`` into ``7``, and a folder ``Ann_Lee`` is ``Ann Lee`` in a table."""
    return name.casefold().replace("_", " ").lstrip("0")


def _members(cells: Sequence[str], owners: Sequence[set[int]]) -> dict[str, set[int]]:
    """The people who have each value. Values that differ only by case are one."""
    spelt: dict[str, str] = {}
    members = defaultdict[str, set[int]](set)
    for cell, people in zip(cells, owners, strict=True):
        if people and cell.casefold() not in _NO_VALUE:
            members[spelt.setdefault(cell.casefold(), cell)] |= people
    return members


def _objection(members: Mapping[str, set[int]], everyone: Mapping[int, str], asked: bool) -> str:
    """Why an attribute gives no groups; empty if it does."""
    value_of: dict[int, str] = {}
    for value, people in members.items():
        for person in people:
            if value_of.setdefault(person, value) != value:
                return f"is both {value_of[person]} and {value} for {everyone[person]}"
    if not members:
        return "is empty for these people"
    if len(members) > _MOST_GROUPS:
        return f"has {len(members):,} values, and the limit is {_MOST_GROUPS}"
    if not asked and not 1 < len(members) <= min(_MOST_UNASKED, len(value_of) - 1):
        return f"has {len(members):,} value{'s' * (len(members) > 1)} for these people; --by takes it all the same"
    return ""
