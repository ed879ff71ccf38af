"""A score file as an experiment to evaluate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.tables.columns import CALIBRATED, PLAIN, TRIED
from multibio.datasets.tables.scores import ScoreFile
from multibio.datasets.tables.sides import Names
from multibio.datasets.tables.table import column_key
from multibio.fusion import DEFAULT_METHOD
from multibio.fusion.columns import is_distance, split_classes
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.pipeline.evaluation.experiment import Experiment, Scored, joint_name

NO_DISTANCES = "none"


def file_experiment(file: ScoreFile, distances: Sequence[str]) -> Experiment:
    """Each column of scores is a matcher. ``distances`` are as for ``distance_columns``."""
    turned = [] if file.calibrated else [file.matchers[at] for at in distance_columns(file, distances)]
    notes = [*file.notes, *(f"{name} is read as a distance: lower is more alike." for name in turned)]
    given = zip(file.matchers, file.scores.T, strict=True)
    columns, rows = {name: -raw if name in turned else raw for name, raw in given}, file.bona_fide
    singles = [_single(file, name, raw, name in turned) for name, raw in columns.items()]
    fusable, fused = _tried(file, joint_name(columns)) & np.any([one.tried for one in singles], axis=0), {}
    if (together := file.beside(joint_name(columns), CALIBRATED)) is not None:
        fused[DEFAULT_METHOD] = partial(Scored, DEFAULT_METHOD, "fusion", "", together[rows], fusable, True)
    if any(single.calibrated for single in singles) and not file.calibrated:
        notes.append(f"Where a matcher has a column that ends in _{CALIBRATED}, the figures are of that.")
    if file.people is not None and file.probe and file.reference:
        sides = file.probe.numbers, file.reference.numbers, *file.people
        comparisons = Comparisons(file.labels(), *sides)[rows]
        people = len(np.union1d(*map(np.unique, file.people[:, rows])))
        named = partial(_named, file.person_names, [file.reference, file.probe], file.people[::-1])
    else:
        comparisons, people = Comparisons.anonymous(file.labels()[rows]), None
        named = partial(_named, (), (), ())
        notes.append(
            "The scores do not say who is who. Intervals and folds are over comparisons, so they are too "
            "optimistic if people repeat."
        )
    quality = file.quality
    return Experiment(
        file.name,
        "Each row of the file is one comparison.",
        comparisons,
        _row_names(file, rows),
        singles,
        columns={name: raw[rows] for name, raw in columns.items()},
        fusable=fusable,
        people=people,
        named=named,
        quality={} if quality is None else dict(zip(file.matchers, quality[rows].T, strict=True)),
        plain={name: own[rows] for name in columns if (own := file.beside(name, PLAIN)) is not None},
        fused=fused,
        notes=notes,
    )


def _named(
    person_names: Sequence[str], sides: Sequence[Names], people: Iterable[np.ndarray]
) -> Iterator[tuple[str, int]]:
    yield from ((name, number) for number, name in enumerate(person_names))
    for side, person in zip(sides, people, strict=True):
        yield from side.beside(person)


def _single(file: ScoreFile, name: str, raw: np.ndarray, distance: bool) -> Scored:
    """One matcher, by its calibrated scores if the file has them."""
    calibrated = file.beside(name, CALIBRATED)
    scores = raw if calibrated is None else calibrated
    attacks = None if file.attack is None else scores[file.attack]
    single = Scored(
        name, "matcher", "", scores[file.bona_fide], _tried(file, name), attacks=attacks, column=name
    )
    return (
        replace(single, calibrated=True)
        if file.calibrated or calibrated is not None
        else replace(single, distance=distance)
    )


def _tried(file: ScoreFile, system: str) -> np.ndarray:
    """Which bona fide rows a matcher or a fusion had the samples for: all, unless the file says otherwise."""
    flags = file.beside(system, TRIED)
    return (np.ones_like(file.labels()) if flags is None else flags != 0)[file.bona_fide]


def _row_names(file: ScoreFile, rows: slice | np.ndarray) -> Callable[[int, Sequence[str]], tuple[str, str]]:
    """What to call a row's two sides. It keeps only the names, so that the file's text can be freed."""
    if file.probe and file.reference:
        probe, reference = (Names(side.numbers[rows], side.texts) for side in (file.probe, file.reference))
        return lambda row, traits: (probe.of(row), reference.of(row))
    if file.table:
        lines = file.table.lines[rows]
        return lambda row, traits: (f"line {lines[row]}", "")
    return lambda row, traits: (f"score {row + 1}", "")


def distance_columns(file: ScoreFile, names: Sequence[str]) -> list[int]:
    """The numbers of the columns in which lower is more alike: the named ones, or else as the labels show."""
    rows = file.bona_fide
    classes = [split_classes(column[rows], file.labels()[rows]) for column in file.scores.T]
    for matcher, pair in zip(file.matchers, classes, strict=True):
        for kind, scores in zip(("genuine", "impostor"), pair, strict=True):
            if not len(scores):
                raise InputError(f"{file.name} has no {kind} score in the column {matcher}")
    if not names:
        return [at for at, pair in enumerate(classes) if is_distance(*pair)]
    known = [column_key(matcher) for matcher in file.matchers]
    if unknown := [name for name in names if column_key(name) not in (*known, NO_DISTANCES)]:
        raise InputError(
            f"{file.name} has no scores called {unknown[0]!r}; it has {', '.join(file.matchers)}"
        )
    return [at for at, key in enumerate(known) if key in map(column_key, names)]
