"""Score files: multibio's CSV, the results of its verbs, Kaldi's, bob's four layouts, and pyeer's pairs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import eq
from pathlib import Path
from typing import Literal

import numpy as np

from multibio.datasets.sample import InputError
from multibio.datasets.tables.columns import QUALITY, companion, score_columns
from multibio.datasets.tables.head import HEAD_LINES
from multibio.datasets.tables.numerals import MISSING, is_number
from multibio.datasets.tables.sides import Names, label_of, linked_people, read_labels, read_names, together
from multibio.datasets.tables.table import Table, read_table

PathLike = str | os.PathLike[str]

_PROBE = ("probe", "probe_id", "query", "probe_template_id", "probe_key")
_REFERENCE = ("reference", "reference_id", "gallery", "bio_ref_template_id", "bio_ref_key")
_GENUINE = ("genuine", "is_genuine", "label", "mated")
_PROBE_PERSON = ("probe_subject", "probe_subject_id")
_REFERENCE_PERSON = ("reference_subject", "reference_subject_id", "bio_ref_subject_id")
_ATTACK = ("probe_attack_type",)
_KNOWN = (*_PROBE, *_REFERENCE, *_GENUINE, *_PROBE_PERSON, *_REFERENCE_PERSON, *_ATTACK, "id", "index")

COMPARED = ("a", "b", "score", "decision")  # as `compare` writes them
SEARCHED = ("probe", "rank", "subject", "score", "decision")  # as `identify` does
_PAIR_COLUMNS = ("a", "b", "fold")
_KALDI_LABELS = {"target", "nontarget"}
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
        person_names: Of the numbers in ``people``, where the file has them.
        form: What the rows are: any ``comparisons``, a list of ``pairs``, or the candidates of ``searches``.
        calibrated: The scores are -log10 of a false match rate.
        rows: (rows,) each one's row in ``table``, or -1; None if they are the table's own.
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
    person_names: Sequence[str] = field(default=(), repr=False)
    form: Literal["comparisons", "pairs", "searches"] = "comparisons"
    calibrated: bool = False
    rows: np.ndarray | None = field(default=None, repr=False)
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
        if not self.table or not column:
            return None
        numbers = self.table.numbers(column, missing=True)
        return numbers if self.rows is None else np.append(numbers, np.nan)[self.rows]

    def labels(self) -> np.ndarray:
        """``genuine``, for a use that cannot do without it."""
        if self.genuine is None:
            raise InputError(f"{self.name} has no column 'genuine', with 1 for the same person and else 0")
        return self.genuine


def read_scores(
    path: PathLike, matchers: Sequence[str] = (), *, labelled: bool = True, listed: bool = False
) -> ScoreFile:
    """Read a score file, with the named columns of scores or else all of them.

    One of pyeer's files is read with the other, if their names differ only by "genuine" and "impostor".
    Unless ``labelled``, a column ``genuine`` is not read, and may hold anything. Scores that are ``listed``
    get their names and labels from a list of pairs, and so may stand alone on their lines.
    """
    table = _read(Path(path))
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    if table.has_header:
        return scores_in(table, matchers, labelled)
    if len(table.columns) == 1 and listed:
        return ScoreFile(table.name, ["score"], table.numbers("1", missing=True)[:, None], table=table)
    if len(table.columns) == 1:
        return read_score_pair(*_pyeer_pair(Path(path)))
    return _kaldi_columns(table) or _bob_columns(table)


def scores_in(table: Table, matchers: Sequence[str] = (), labelled: bool = True) -> ScoreFile:
    """The scores of a table that has a header. The arguments are as for ``read_scores``."""
    if labelled and all(map(table.find, SEARCHED)) and not table.find(*_GENUINE):
        if others := [name for name in matchers if table.require(name) != table.find("score")]:
            raise InputError(
                f"{table.name} lists the best people by score, so {others[0]} cannot be measured"
            )
        scores = table.numbers("score", missing=True)[:, None]
        return ScoreFile(table.name, ["score"], scores, table=table, form="searches", calibrated=True)
    return (_pair_columns if _names_pairs(table) else _named_columns)(table, matchers, labelled)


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
    """The file's table. A first row that has a score, and no name that we know, is no header."""
    try:
        table = read_table(path, expect=_KNOWN)
    except InputError:
        # The first row of bob's layouts repeats an id, which no header may.
        with suppress(InputError):
            table = read_table(path, header=False)
            if len(table) and _has_score([next(table.cells(column)) for column in table.columns]):
                return table
        raise
    if table.has_header and not table.find(*_KNOWN) and _has_score(table.columns):
        return read_table(path, header=False)
    return table


def _has_score(row: Sequence[str]) -> bool:
    """Whether a row ends in a score, has one before its label, or has a fraction."""
    return _is_score(row[-2] if len(row) > 1 and row[-1] in _KALDI_LABELS else row[-1]) or any(
        map(_is_fraction, row)
    )


def _is_score(cell: str) -> bool:
    return is_number(cell) or cell.lower() in MISSING


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.isdecimal()


def _kaldi_columns(table: Table) -> ScoreFile | None:
    """Two ids with a score after or before them, and perhaps a label; or just a score and Kaldi's label."""
    first = {column: next(table.cells(column)) for column in table.columns}
    labels = [column for column, cell in first.items() if cell in _KALDI_LABELS]
    if (
        not labels and len(first) == 4 and not _bob_with_whole_scores(table)
    ):  # as bob's rows have, whose ids are not all 0 and 1
        likely = [column for column, cell in first.items() if label_of(cell) is not None]
        labels = [c for c in likely if {*map(label_of, table.labels(c)[1])} == {True, False}]
    rest = [column for column in first if column not in labels]
    scores = [column for column in rest[-1:] + rest[:1] if _is_score(first[column])]
    if (len(rest), len(labels)) not in ((3, 0), (3, 1), (1, 1)) or not scores:
        return None
    score = max(scores, key=lambda column: _is_fraction(first[column]))
    sides = [column for column in rest if column != score]
    if any(_is_fraction(first[column]) for column in sides):
        return None
    genuine = read_labels(table, labels[0]) if labels else None
    file = ScoreFile(table.name, ["score"], table.numbers(score, missing=True)[:, None], genuine, table=table)
    if not sides:
        return file
    return replace(
        file, probe=read_names(table, sides[:1]), reference=read_names(table, sides[1:]), form="pairs"
    )


def _bob_with_whole_scores(table: Table) -> bool:
    """Scores of 0 and 1 look like labels. But no cell is then a fraction, and some claim is of the real person."""
    top = (cell for column in table.columns for cell in islice(table.cells(column), HEAD_LINES))
    return not any(map(_is_fraction, top)) and any(map(eq, *map(table.cells, table.columns[:2])))


def _names_pairs(table: Table) -> bool:
    """Whether the columns ``a`` and ``b`` name samples, and are not two matchers."""
    if not (table.find("a") and table.find("b")) or table.find(*_PROBE):
        return False
    return bool(table.find("decision", "fold")) or not _is_score(next(table.cells("a")))


def _pair_columns(table: Table, wanted: Sequence[str], labelled: bool) -> ScoreFile:
    """The results of ``compare``, or of ``evaluate`` on a list of pairs."""
    label, compared = table.find(*_GENUINE), all(map(table.find, COMPARED))
    genuine = read_labels(table, label) if label and labelled else None
    a, b = (read_names(table, [column]) for column in ("a", "b"))
    file = ScoreFile(table.name, [], np.empty((len(table), 0)), genuine, a, b, table=table, form="pairs")
    file = _with_scores(file, table, wanted or ["score"] * compared, (*_KNOWN, *_PAIR_COLUMNS))
    return replace(file, calibrated=compared and file.matchers == [table.find("score")])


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
    return _with_scores(
        file, table, wanted or (["score"] if table.find("bio_ref_subject_id") else []), _KNOWN
    )


def _with_scores(file: ScoreFile, table: Table, named: Sequence[str], known: Sequence[str]) -> ScoreFile:
    """The file with the ``named`` columns, or else with all that hold scores and have no ``known`` use."""
    if named:
        columns, notes = {c: table.numbers(c, missing=True) for c in map(table.require, named)}, list[str]()
    else:
        sides = [side.numbers for side in (file.probe, file.reference) if side]
        columns, notes = score_columns(table, known, file.genuine, sides)
    return replace(file, matchers=list(columns), scores=np.stack([*columns.values()], axis=1), notes=notes)


def _is_attack(table: Table, column: str) -> np.ndarray:
    numbers, texts = table.labels(column)
    return np.array([text.lower() not in MISSING for text in texts])[numbers]


def _of_people(scores: ScoreFile, table: Table, probe: Sequence[str], reference: Sequence[str]) -> ScoreFile:
    """The file with who is who. Each side is named by its columns, of which the first holds the person."""
    people, names = together(read_names(table, probe[:1]), read_names(table, reference[:1]))
    genuine = people[0] == people[1] if scores.genuine is None else scores.genuine
    return replace(
        scores,
        genuine=genuine,
        people=people,
        person_names=names,
        probe=read_names(table, probe),
        reference=read_names(table, reference),
    )
