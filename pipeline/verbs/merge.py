"""Galleries that were made apart, joined in one step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.pipeline.engine.consistency import clearly_differ
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.training import current_scorer
from multibio.pipeline.execution import batched
from multibio.pipeline.records.session import MOST_IN_BLOCK, Session
from multibio.pipeline.results import Enrolment
from multibio.pipeline.search.index import Index


def merge(index: Index, sources: Sequence[Index], force: bool) -> tuple[Enrolment, list[int]]:
    """Add everyone of every source, or else nobody. Also gives the numbers of those who gained samples."""
    target = index.database
    for source in sources:
        source.matchers()
        if target.exists() and source.database.path.samefile(target.path):
            raise InputError(f"{target.path}: cannot be merged into itself")
        if source.database.encrypted and not target.encrypted:
            raise InputError(f"{source.database.path}: is encrypted, so {target.path} must be too")
    report, newcomers = Enrolment(), []
    with target.writing(create=True) as ours:
        for source in sources:
            with source.database.reading() as theirs:
                _adopt_matchers(ours, theirs, str(source.database.path))
                records, scorers = theirs.records(), cache(partial(_best_scorers, ours, theirs))
                for done, batch in enumerate(batched(records, MOST_IN_BLOCK), 1):
                    stored = theirs.entries_of(batch)
                    if not force:
                        _refuse_namesakes(ours, scorers, {p: records[p]["name"] for p in batch}, stored)
                    newcomers += _copy(ours, theirs, {p: records[p] for p in batch}, stored, report)
                    progress("Merging", min(done * MOST_IN_BLOCK, len(records)), len(records))
        report.matchers = ours.settings.matchers
    return report, newcomers


def _adopt_matchers(ours: Session, theirs: Session, source: str) -> None:
    enrolled = ours.settings.matchers
    for modality, names in theirs.settings.matchers.items():
        if set(enrolled.get(modality, names)) != set(names):
            raise InputError(
                f"{source}: its {modality} is enrolled with {' and '.join(names)}, not with "
                f"{' and '.join(enrolled[modality])}; nothing was merged"
            )
    for key, column in theirs.settings.columns.items():
        ours.add_matcher(column.matcher)
        ours.settings.columns[key].matcher  # noqa: B018 - raises if our own templates are of another version


def _best_scorers(ours: Session, theirs: Session) -> list[Scorer]:
    """Each of their matchers' scorers, from the gallery that trained it on more."""
    return [
        current_scorer(
            ours if (ours.settings.columns[key].fitted_on or 0) > column.templates else theirs, key
        )
        for key, column in theirs.settings.columns.items()
    ]


def _refuse_namesakes(
    ours: Session,
    scorers: Callable[[], list[Scorer]],
    names: Mapping[int, str],
    stored: Mapping[str, Entries],
) -> None:
    shared = {number: person for number, name in names.items() if (person := ours.person(name))}
    for number, person in shared.items():
        own = {key: some for key, all_ in stored.items() if (some := all_.take(all_.owner == number))}
        if clearly_differ(own, scorers(), ours.entries_of([person])):
            raise InputError(
                f"{names[number]} is two different people in these galleries; nothing was merged. Enrol one of "
                "them under another name, or use --force if they are one"
            )


def _copy(
    ours: Session,
    theirs: Session,
    records: Mapping[int, dict],
    stored: Mapping[str, Entries],
    report: Enrolment,
) -> list[int]:
    """Copy some people's samples and templates under our own numbers."""
    moved: dict[int, tuple[int, int]] = {}  # their sample's number to our person's and sample's
    for number, record in records.items():
        name = record["name"]
        person = ours.person(name) or ours.add_person(name)
        if len(record) > 1:
            ours.save_record(person, record | ours.records([person])[person])
        for their_sample, sample in theirs.samples(number).items():
            if person in ours.owners(sample.modality, sample.digest):
                report.unchanged += 1
            else:
                moved[their_sample] = person, ours.add_sample(person, sample)
                report.added[name] = report.added.get(name, 0) + 1
    for key, entries in stored.items():
        if entries := entries.take(np.isin(entries.labels["sample"], list(moved))):
            labels = entries.labels.copy()
            labels["owner"], labels["sample"] = np.array([moved[s] for s in labels["sample"].tolist()]).T
            ours.add_entries(key, replace(entries, labels=labels))
    return list({person for person, _ in moved.values()})
