"""Galleries that were made apart, joined in one step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.pipeline.engine.consistency import kinship
from multibio.pipeline.engine.entries import Entries, of_people
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.execution import batched
from multibio.pipeline.records.blocks import MOST_IN_BLOCK
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import Column, Settings
from multibio.pipeline.results import Enrolment
from multibio.pipeline.search.index import Index


def merge(index: Index, sources: Sequence[Index], force: bool) -> tuple[Enrolment, list[int]]:
    """Add everyone of every source, or else nobody. Also gives the numbers of those who gained samples."""
    target = index.database
    places = {}
    for source in sources:
        source.matchers()
        store = source.database.store
        if target.exists() and store.location() == target.store.location():
            raise InputError(f"{target.store.name}: cannot be merged into itself")
        if source.database.encrypted and not target.encrypted:
            raise InputError(f"{store.name}: is encrypted, so {target.store.name} must be too")
        places[store.location()] = source
    target.create()
    places[target.store.location()] = index
    report, newcomers = Enrolment(), []
    with ExitStack() as transactions:
        sessions = {  # in a fixed order, or two merges in opposite directions would wait for each other
            one: transactions.enter_context(target.writing() if one is index else one.database.scanning())
            for _, one in sorted(places.items())
        }
        ours = sessions[index]
        for source in filter(sessions.__contains__, sources):
            theirs = sessions[source]
            keys = _adopt_matchers(ours.settings, theirs.settings, source.database.store.name)
            records, scorers = (
                theirs.people.records(),
                partial(_best_scorers, index, ours, source, theirs, keys),
            )
            for done, batch in enumerate(batched(records, MOST_IN_BLOCK), 1):
                stored = {keys[key]: own for key, own in theirs.blocks.entries_of(batch).items()}
                theirs.people.expect(numbers=batch)
                ours.people.expect(records[p].name for p in batch)
                ours.samples.expect(
                    (s.modality, s.digest) for p in batch for s in theirs.samples.of(p).values()
                )
                report.unconfirmed += _unconfirmed(
                    ours, scorers, {p: records[p].name for p in batch}, stored, force
                )
                newcomers += _copy(ours, theirs, {p: records[p] for p in batch}, stored, report)
                progress("Merging", min(done * MOST_IN_BLOCK, len(records)), len(records))
            ours.samples.add_marks(theirs.samples.marks())
        report.unconfirmed = [name for name in report.unconfirmed if name in report.added]
        report.matchers = ours.settings.matchers
        ours.people.expect(report.added)
        ours.audit.record(
            "merge",
            {name: ours.people.require(name) for name in (*report.added, *report.updated)},
            added=sum(report.added.values()),
            force=force,
        )
    return report, newcomers


def _adopt_matchers(ours: Settings, theirs: Settings, source: str) -> dict[str, str]:
    """Gives our key for each of theirs. They differ for a user's model whose file had another name."""
    enrolled, keys = (
        ours.matchers,
        {key: ours.key_like(other) or key for key, other in theirs.columns.items()},
    )
    for modality, names in theirs.matchers.items():
        coming = {keys[key] for key, other in theirs.columns.items() if other.modality == modality}
        if modality in enrolled and coming != {
            k for k, one in ours.columns.items() if one.modality == modality
        }:
            raise InputError(
                f"{source}: its {modality} is enrolled with {' and '.join(names)}, not with "
                f"{' and '.join(enrolled[modality])}; nothing was merged"
            )
    for key, other in theirs.columns.items():
        empty = Column(other.modality, other.name, other.version, other.models, own=other.own)
        column = ours.columns.setdefault(keys[key], empty)
        if problem := other.problem or column.problem:
            raise InputError(problem)
        if column.checksums and other.checksums and column.checksums != other.checksums:
            raise InputError(
                f"{source}: its {other.name} was enrolled with another model file; nothing was merged"
            )
        column.checksums = column.checksums or other.checksums
    return keys


def _best_scorers(
    index: Index, ours: Session, source: Index, theirs: Session, keys: Mapping[str, str]
) -> list[Scorer]:
    """The scorer of each of their matchers, from the gallery that trained it on more."""
    return [
        index.fitted.scorer(ours, keys[key])
        if (ours.settings.columns[keys[key]].fitted_on or 0) > column.templates
        else replace(source.fitted.scorer(theirs, key), matcher=ours.settings.columns[keys[key]].matcher)
        for key, column in theirs.settings.columns.items()
    ]


def _unconfirmed(
    ours: Session,
    scorers: Callable[[], list[Scorer]],
    names: Mapping[int, str],
    stored: Mapping[str, Entries],
    force: bool,
) -> Iterator[str]:
    """The names in both galleries whose samples do not match. Unless forced, a clear mismatch is an error."""
    shared = {number: person for number, name in names.items() if (person := ours.people.find(name))}
    for number, person in shared.items():
        own = of_people(stored, partial(np.equal, number))
        found = kinship(own, scorers(), ours.blocks.entries_of([person]))
        if found == "different" and not force:
            raise InputError(
                f"{names[number]} is two different people in these galleries, or has given other fingers; nothing "
                "was merged. Rename one of them, or use --force if they are one"
            )
        if found != "same":
            yield names[number]


def _copy(
    ours: Session,
    theirs: Session,
    records: Mapping[int, Person],
    stored: Mapping[str, Entries],
    report: Enrolment,
) -> list[int]:
    """Copy some people's samples and templates under our own numbers."""
    moved: dict[int, tuple[int, int]] = {}  # their sample's number to our person's and sample's
    for number, record in records.items():
        name, record = record.name, replace(record, former_ids=())  # those are ids of another gallery's log
        if (person := ours.people.find(name)) is None:
            person = ours.people.add(record)
            report.created.append(name)
        elif (joined := ours.people[person].joined(record)) != ours.people[person]:
            report.updated += [name] if joined.attributes != ours.people[person].attributes else []
            ours.people.update(person, joined)
        for their_sample, sample in theirs.samples.of(number).items():
            if person in ours.samples.holders(sample.modality, sample.digest):
                report.unchanged += 1
            else:
                moved[their_sample] = person, ours.samples.add(person, sample)
                report.added[name] = report.added.get(name, 0) + 1
    for key, entries in stored.items():
        if entries := entries.take(np.isin(entries.labels["sample"], list(moved))):
            labels = entries.labels.copy()
            labels["person"], labels["sample"] = np.array([moved[s] for s in labels["sample"].tolist()]).T
            ours.blocks.add(key, replace(entries, labels=labels))
    return list({person for person, _ in moved.values()})
