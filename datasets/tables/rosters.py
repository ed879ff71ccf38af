"""Lists of samples with their people, such as a protocol's enrolment list and its probe list."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from multibio.datasets.names import clean_name
from multibio.datasets.sample import InputError
from multibio.datasets.tables.head import HEAD_LINES
from multibio.datasets.tables.table import read_table, read_text

Roster = str | os.PathLike[str] | Mapping[str, Sequence[str]]
"""A file that lists samples, or the names of each person's samples."""

_PERSON = ("subject", "subject_id", "person", "person_id", "identity", "speaker", "speaker_id", "id", "name")
_SAMPLE = ("path", "file", "filename", "file_name", "filepath", "file_path", "probe", "sample", "utterance")


def read_roster(roster: Roster, is_sample: Callable[[str], object]) -> list[tuple[str, str]]:
    """Each listed sample's name and its person, who is empty where the list has only names.

    Without a header, a row is a sample; a sample and its person, in either order, as in Kaldi's ``utt2spk``; or
    a person and all their samples, as in its ``spk2utt``. ``is_sample`` tells which cells name samples.
    """
    if isinstance(roster, Mapping):
        return [(str(name), clean_name(person)) for person, names in roster.items() for name in names]
    text = read_text(Path(roster))
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    words = [line.split() for line in lines]
    if any(map(is_sample, lines[:HEAD_LINES])) and not _headed(lines[0]):
        return [(line, "") for line in lines]
    if any(len(row) > 2 and is_sample(row[1]) and is_sample(row[2]) for row in words[:HEAD_LINES]):
        return [(name, clean_name(person)) for person, *names in words for name in names]

    content, expect = text.encode(), (*_PERSON, *_SAMPLE)
    table = read_table(content, str(roster), expect=expect, header=False)
    if any(_headed(next(table.cells(column))) for column in table.columns):
        table = read_table(content, str(roster), expect=expect, header=True)
        sample, person = table.require(*_SAMPLE), table.find(*_PERSON)
    else:
        found = {c: sum(bool(is_sample(cell)) for cell in table.text(c)[:HEAD_LINES]) for c in table.columns}
        sample = max(found, key=found.__getitem__)
        if not found[sample]:
            raise InputError(f"{roster}: none of its first samples is there; it begins with {lines[0]!r}")
        person = next((column for column in reversed(table.columns) if column != sample), None)
    names, people = table.text(sample), table.text(person) if person else [""] * len(table)
    for column, cells in ((sample, names), (person, people)):
        if column and "" in cells:
            raise table.error(cells.index(""), f"column {column} is empty")
    if not names:
        raise InputError(f"{roster} lists no sample")
    return list(zip(names, map(clean_name, people), strict=True))


def _headed(cell: str) -> bool:
    return cell.lower().replace(" ", "_") in _SAMPLE
