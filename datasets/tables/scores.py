"""Score files: multibio's CSV, bob's four layouts, and pyeer's pairs of files."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from multibio.datasets.sample import InputError
from multibio.datasets.tables.columns import QUALITY, companion, score_columns
from multibio.datasets.tables.numerals import MISSING, is_number
from multibio.datasets.tables.sides import Names, linked_people, read_labels, read_names, together
from multibio.datasets.tables.table import Table, read_table

PathLike = str | os.PathLike[str]

_PROBE = ("probe", "probe_id", "query", "probe_template_id", "probe_key")
_REFERENCE = ("reference", "reference_id", "gallery", "bio_ref_template_id", "bio_ref_key")
_GENUINE = ("genuine", "is_genuine", "label", "mated")
_PROBE_PERSON = ("probe_subject", "probe_subject_id")
_REFERENCE_PERSON = ("reference_subject", "reference_subject_id", "bio_ref_subject_id")
_ATTACK = ("probe_attack_type",)
_KNOWN = (*_PROBE, *_REFERENCE, *_GENUINE, *_PROBE_PERSON, *_REFERENCE_PERSON, *_ATTACK, "id", "index")

_PATH = ("path", "file", "filename", "file_name", "filepath", "file_path")
_HEAD_BYTES = 4096
_MOST_IN_HISTOGRAM = 50_000_000


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """Comparisons and their scores. What the file does not give is None.

    Attributes:
        matchers: The names of the columns of ``scores``.
        scores: (rows, matchers), NaN where missing.
        genuine: (rows,) whether both sides are one person.
        people: (2, rows) a number for the person of the probe and of the reference.
        attack: (rows,) whether the probe is a presentation attack, and so neither genuine nor an impostor.
        table: The file as it was written.
        notes: Which columns were not taken as scores, and why.
    """

    name: str
    matchers: list[str]
    scores: np.ndarray = field(repr=False)
    genuine: np.ndarray | None = field(default=None, repr=False)
    probe: Names | None = field(default=None, repr=False)
    reference: Names | None = field(default=None, repr=False)
    people: np.ndarray | None = field(default=None, repr=False)
    attack: np.ndarray | None = field(default=None, repr=False)
    table: Table | None = field(default=None, repr=False)
    notes: Sequence[str] = ()

    @property
    def bona_fide(self) -> slice | np.ndarray:
        """The rows that are no attack."""
        return slice(None) if self.attack is None else ~self.attack

    @property
    def quality(self) -> np.ndarray | None:
        """From 0 to 1, shaped as ``scores``, if each matcher has a column such as ``face_quality``."""
        columns = [found for name in self.matchers if (found := self.beside(name, QUALITY)) is not None]
        return np.stack(columns, axis=1) if len(columns) == len(self.matchers) else None

    def beside(self, system: str, what: str) -> np.ndarray | None:
        """(rows,) the numbers of a column such as ``face_tried``, if there is one."""
        column = self.table and companion(self.table, system, what)
        return self.table.numbers(column, missing=True) if self.table and column else None

    def labels(self) -> np.ndarray:
        """``genuine``, for a use that cannot do without it."""
        if self.genuine is None:
            raise InputError(f"{self.name} has no column 'genuine', with 1 for the same person and else 0")
        return self.genuine


def read_scores(path: PathLike, matchers: Sequence[str] = (), *, labelled: bool = True) -> ScoreFile:
    """Read a score file, with the named columns of scores or else all of them.

    One of pyeer's files is read with the other, if their names differ only by "genuine" and "impostor".
    Unless ``labelled``, a column ``genuine`` is not read, and may hold anything.
    """
    table = _read(Path(path))
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    if table.has_header:
        return _named_columns(table, matchers, labelled)
    if len(table.columns) == 1:
        return read_score_pair(*_pyeer_pair(Path(path)))
    return _bob_columns(table)


def read_score_pair(genuine: PathLike, impostor: PathLike, histogram: bool = False) -> ScoreFile:
    """pyeer's two files, with a score at the end of each line.

    With ``histogram``, or that word in its name, line n of the impostors' file counts the score n, from 0.
    """
    paths = [Path(genuine), Path(impostor)]
    if "impost" in paths[0].name.lower() and "genuine" in paths[1].name.lower():
        paths.reverse()
    tables = [_read(path) for path in paths]
    mates, others = (table.numbers(table.columns[-1], missing=True) for table in tables)
    if histogram or "histogram" in paths[1].name.lower():
        if (wrong := ~(others >= 0) | (others != np.floor(others))).any():
            raise tables[1].error(int(wrong.argmax()), "a histogram has a count on each line")
        if others.sum() > _MOST_IN_HISTOGRAM:
            raise InputError(f"{paths[1]} counts more than the limit of {_MOST_IN_HISTOGRAM:,} scores")
        others = np.repeat(np.arange(len(others)), others.astype(int))
    scores = np.concatenate([mates, others])[:, None]
    return ScoreFile(f"{paths[0]} and {paths[1]}", ["score"], scores, np.arange(len(scores)) < len(mates))


def lists_samples(path: PathLike) -> bool:
    """Whether a file begins as a manifest does: with a column of paths, and none of labels."""
    if not Path(path).is_file():
        return False  # a pipe can be read only once
    with suppress(InputError, OSError), Path(path).open("rb") as file:
        head = read_table(b"".join(file.readlines(_HEAD_BYTES)), expect=_PATH)
        return bool(head.find(*_PATH)) and not head.find(*_GENUINE)
    return False


def _read(path: Path) -> Table:
    """The file's table. A first row that ends in a number, and has no name that we know, is no header."""
    try:
        table = read_table(path, expect=_KNOWN)
    except InputError:
        # The first row of bob's layouts repeats an id, which no header may.
        with suppress(InputError):
            if len(table := read_table(path, header=False)) and is_number(
                next(table.cells(table.columns[-1]))
            ):
                return table
        raise
    last = table.columns[-1]
    if table.has_header and not table.find(*_KNOWN) and (is_number(last) or last.lower() in MISSING):
        return read_table(path, header=False)
    return table


def _pyeer_pair(path: Path) -> tuple[Path, Path]:
    genuine, impostor = (
        path.with_name(re.sub("genuine|impostor", word, path.name)) for word in ("genuine", "impostor")
    )
    if genuine == impostor or not (genuine.is_file() and impostor.is_file()):
        raise InputError(
            f"{path} has scores without labels; give the genuine file and then the impostor file"
        )
    return genuine, impostor


def _bob_columns(table: Table) -> ScoreFile:
    """bob's rows: a label and a score, or the claimed person, perhaps a model, the real one, a probe, a score."""
    if len(table.columns) not in (2, 4, 5):
        raise InputError(
            f"{table.name} has no header; name its columns probe,reference,genuine and the matchers"
        )
    *ids, score = table.columns
    scores = ScoreFile(table.name, ["score"], table.numbers(score, missing=True)[:, None], table=table)
    if len(ids) == 1:
        return replace(scores, genuine=read_labels(table, ids[0]))
    return _of_people(scores, table, ids[-2:], ids[:-2])


def _named_columns(table: Table, wanted: Sequence[str], labelled: bool) -> ScoreFile:
    probe, reference, genuine = (table.find(*names) for names in (_PROBE, _REFERENCE, _GENUINE))
    file = ScoreFile(
        table.name,
        [],
        np.empty((len(table), 0)),
        genuine=read_labels(table, genuine) if genuine and labelled else None,
        probe=read_names(table, [probe]) if probe else None,
        reference=read_names(table, [reference]) if reference else None,
        attack=_is_attack(table, attack) if (attack := table.find(*_ATTACK)) else None,
        table=table,
    )
    if (ours := table.find(*_PROBE_PERSON)) and (theirs := table.find(*_REFERENCE_PERSON)):
        file = _of_people(file, table, [ours, *filter(None, [probe])], [theirs, *filter(None, [reference])])
    elif file.probe and file.reference and file.genuine is not None:
        file = replace(file, people=linked_people(together(file.probe, file.reference), file.genuine))
    if named := wanted or (["score"] if table.find("bio_ref_subject_id") else []):
        columns, notes = {c: table.numbers(c, missing=True) for c in map(table.require, named)}, list[str]()
    else:
        sides = [side.numbers for side in (file.probe, file.reference) if side]
        columns, notes = score_columns(table, _KNOWN, file.genuine, sides)
    return replace(file, matchers=list(columns), scores=np.stack([*columns.values()], axis=1), notes=notes)


def _is_attack(table: Table, column: str) -> np.ndarray:
    numbers, texts = table.labels(column)
    return np.array([text.lower() not in MISSING for text in texts])[numbers]


def _of_people(scores: ScoreFile, table: Table, probe: Sequence[str], reference: Sequence[str]) -> ScoreFile:
    """The file with who is who. Each side is named by its columns, of which the first holds the person."""
    people, _ = together(read_names(table, probe[:1]), read_names(table, reference[:1]))
    genuine = people[0] == people[1] if scores.genuine is None else scores.genuine
    return replace(
        scores,
        genuine=genuine,
        people=people,
        probe=read_names(table, probe),
        reference=read_names(table, reference),
    )
