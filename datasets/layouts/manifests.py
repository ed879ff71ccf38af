"""A table that lists samples: ``subject,modality,path`` and an optional ``unit``."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from multibio.datasets.attributes import EXPIRES, SUSPENDED, Attributes, clean_attributes
from multibio.datasets.layouts.labels import FILLERS, Sorter
from multibio.datasets.layouts.listing import File, OnSkip
from multibio.datasets.names import clean_name, words_of
from multibio.datasets.notices import log
from multibio.datasets.sample import InputError, Sample
from multibio.datasets.tables.table import Table, read_table
from multibio.datasets.traits import CLIP_WORDS, clean_modality, clean_unit

_SUBJECT = ("subject", "subject_id", "person", "person_id", "identity", "id", "name")
_PATH = ("path", "file", "filename", "file_name", "filepath", "file_path")
_MODALITY = ("modality", "trait")

GROUPING_COLUMNS = ("file", "group", "reason")
"""Those that ``multibio group`` writes. There a group is a person, unless a subject column has been added."""

# Words in a column's name: those of an identifier, and those of something other than a person.
_IDENTIFIER = re.compile(r"id$|^(no|nr|number|code|badge|e?mail|login|subject|person|dob|birth.*)$|name$")
_NOT_OF_PEOPLE = FILLERS.union(
    words_of(
        """file row record session take capture captured taken device camera sensor date time timestamp year age
        note notes comment comments quality pose size width height dpi duration hash url source split
        site location department team role"""
    )
)
_LEAST_FOR_PATTERN = 3  # names with several rows, from which a column's values show what it describes

_WINDOWS_BYTES = {ord(char): n for n in range(128, 160) for char in bytes([n]).decode("cp1252", "ignore")}
_ESCAPED_BYTE = re.compile(r"\\(?:x|udc)([89a-f][0-9a-f])")


def read_manifest(
    manifest: Path, sorter: Sorter, on_skip: OnSkip, by_name: bool = False
) -> tuple[list[tuple[str, Sample]], dict[str, Attributes]]:
    """Each row's person and sample, and each person's attributes. Paths start from the manifest's folder.

    Unless ``by_name`` is set, rows that share a name but differ in another identifying column are an error.
    """
    table = read_table(manifest, expect=_SUBJECT + _PATH)
    subjects = [*map(clean_name, table.text(_subject_column(table)))]
    return list(_samples(manifest, table, subjects, sorter, on_skip)), _attributes(
        manifest, table, subjects, by_name
    )


def _is_grouping(table: Table) -> bool:
    return all(map(table.find, GROUPING_COLUMNS))


def _subject_column(table: Table) -> str:
    return table.require(*_SUBJECT, *(["group"] if _is_grouping(table) else []))


def _samples(
    manifest: Path, table: Table, subjects: Sequence[str], sorter: Sorter, on_skip: OnSkip
) -> Iterator[tuple[str, Sample]]:
    paths = table.text(table.require(*_PATH))
    traits, units = (
        table.text(column) if (column := table.find(*names)) else [""] * len(table)
        for names in (_MODALITY, ("unit",))
    )
    # A clip was grouped by one trait, and its voice may be someone else's than its face.
    most_traits = 1 if _is_grouping(table) else None
    for line, subject, written, trait, unit in zip(table.lines, subjects, paths, traits, units, strict=True):
        name, modality = written.replace("\\", "/"), clean_modality(trait.lower())
        if modality in CLIP_WORDS:
            modality = ""
        if modality and sorter.given and modality != sorter.given.lower():
            sorter.others.append(name)
        elif not name or not subject:
            missing = _subject_column(table).lower() if name else "path"
            on_skip(name or manifest.name, f"line {line} of {manifest.name} has no {missing}")
        elif (path := _locate(manifest.parent, written)) is None:
            on_skip(name, f"no such file (line {line} of {manifest.name})")
        else:
            told = sorter.given or modality
            for modality in [told] if told else _traits_of(path, name, sorter)[:most_traits]:
                yield subject, Sample(path, modality, name, clean_unit(unit))


def _attributes(
    manifest: Path, table: Table, subjects: Sequence[str], by_name: bool
) -> dict[str, Attributes]:
    """The values of each other column in which every person has just one. Any other column describes samples."""
    people: dict[str, dict[str, str]] = defaultdict(dict)
    used = {table.find(*names) for names in (_SUBJECT, _PATH, _MODALITY, ("unit",))}
    used |= {*map(table.find, GROUPING_COLUMNS)} if _is_grouping(table) else set()
    for column in (column for column in table.columns if column not in used):
        cells: dict[str, list[str]] = defaultdict(list)
        for subject, cell in zip(subjects, table.text(column), strict=True):
            if subject and cell:
                cells[subject].append(clean_name(cell))
        distinct = {
            subject: [*{cell.casefold(): cell for cell in own}.values()] for subject, own in cells.items()
        }
        split = [subject for subject, values in distinct.items() if len(values) > 1]
        if (
            split
            and not by_name
            and _identifies(column, distinct, len(split), sum(len(own) > 1 for own in cells.values()))
        ):
            first, second = distinct[split[0]][:2]
            raise InputError(
                f"{manifest}: is {split[0]} one person or several? The rows differ in {column} ({first}, "
                f"{second}). If they are several, give each a name of their own, or call that column subject. "
                "If they are one, give --layout person."
            )
        if split and column.casefold() in (SUSPENDED, EXPIRES):
            raise InputError(f"{manifest}: the rows of {split[0]} differ in {column}")
        if split:
            log.info(
                "The column %s is not an attribute, since the rows of %s differ in it.", column, split[0]
            )
        for subject, [value] in () if split else distinct.items():
            try:
                people[subject] |= {
                    name: own for name, own in clean_attributes({column: value}).items() if own
                }
            except InputError as error:
                raise table.error(subjects.index(subject), str(error)) from None
    return dict(people)


def _identifies(column: str, distinct: Mapping[str, Sequence[str]], split: int, repeated: int) -> bool:
    """Whether a column tells people apart. Of the ``repeated`` names with several rows, ``split`` differ in it."""
    values = [value for own in distinct.values() for value in own]
    if 2 * len(set(values)) <= len(values):  # mostly shared between names, as a site or a session is
        return False
    words = words_of(column)
    if _NOT_OF_PEOPLE.intersection(words) and not any(word.startswith("birth") for word in words):
        return False
    if repeated >= _LEAST_FOR_PATTERN and split == repeated:  # it counts rows or samples
        return False
    steady = repeated < _LEAST_FOR_PATTERN or 2 * split < repeated
    return (steady and len(set(values)) == len(values)) or any(map(_IDENTIFIER.search, words))


def _locate(folder: Path, written: str) -> Path | None:
    """The file, whose accents may be composed in the table and decomposed on the disk, or the reverse."""
    for name in _spellings(written):
        for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
            if os.path.isfile(folder / form):  # noqa: PTH113 - Path.is_file raises on a name that is too long
                return folder / form
    return None


def _spellings(written: str) -> Iterator[str]:
    """What a path in a table may stand for, the likeliest first."""
    names = [written]
    with suppress(UnicodeError):  # Excel opens UTF-8 as Windows-1252, and then saves Zoë as ZoÃ«
        names.append(written.translate(_WINDOWS_BYTES).encode("latin-1").decode())
    for name in dict.fromkeys(names):
        yield name.replace("\\", "/")
        if "\\" in name:  # a part of the name, or the escape of a byte that is not valid text
            yield name
            yield _ESCAPED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), name)


def _traits_of(path: Path, name: str, sorter: Sorter) -> list[str]:
    file = File.at(path, tuple(name.split("/")[:-1]))
    return [sample.modality for sample in sorter.samples(file, file.folders, file.stem)]
