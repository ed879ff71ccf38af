"""A trait moved to other matchers, from its source files, while the gallery is in use.

The new templates are staged beside the old, which go on serving, and one write then switches over.
"""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.attributes import SUSPENDED
from multibio.datasets.notices import progress
from multibio.matchers import Matcher
from multibio.matchers.registry import enrolled_matcher, preferred_to
from multibio.pipeline.engine import training
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.execution import parallel
from multibio.pipeline.records.encoding import decode_entries
from multibio.pipeline.records.fitting import store_scorer
from multibio.pipeline.records.samples import StoredSample
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import Column, Settings
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.results import Skipped
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import Names, named_matchers, with_files_read
from multibio.pipeline.verbs.relink import follow_models

Missing = Literal["drop", "suspend"]

_SECONDS_A_COMMIT = 1.0  # the most work that a crash can cost


@dataclass
class Upgrade:
    """What ``Gallery.upgrade`` did. It is true unless a trait is still waiting to switch.

    Attributes:
        matchers: The new matchers of each trait. Empty if there was nothing to upgrade.
        extracted: How many samples gained new templates in this run.
        missing: Each person's samples that have none, with the cause.
        switched: Whether the new matchers serve. If not, the old ones do, and the work so far is kept.
        suspended: Those who lost a whole trait and were suspended for it.
    """

    matchers: dict[str, list[str]] = field(default_factory=dict)
    extracted: int = 0
    missing: dict[str, list[Skipped]] = field(default_factory=dict)
    switched: bool = False
    suspended: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.switched or not self.matchers


def upgrade(index: Index, sources: Sequence[Sample], names: Names, missing: Missing | None) -> Upgrade:
    """``sources`` are the files among which the samples' own are sought. Their traits do not matter."""
    if missing not in (None, *get_args(Missing)):
        raise InputError(
            f"what to do with missing files is one of {', '.join(get_args(Missing))}, not {missing!r}"
        )
    database, report, names = index.database, Upgrade(), with_files_read(names)
    follow_models(database, [one for one in names if isinstance(one, Matcher)])
    if not (matchers := {key_of(matcher): matcher for matcher in _targets(database.settings(), names)}):
        if database.settings().staged:  # the matchers that serve were named, which gives an upgrade up
            with database.writing() as session:
                _stage(session, {})
            settle(database)
        return report
    for matcher in matchers.values():
        report.matchers.setdefault(matcher.modality, []).append(matcher.name)
    with database.writing() as session:
        places = _stage(session, matchers)
    files, causes = _by_digest(sources), dict[int, str]()
    while not report.switched:
        with database.scanning() as session:
            _require_staged(session.settings, places)
            basis, waiting = _basis(session.settings), _unstaged(session, matchers)
            people = session.people.names({person for person, _ in waiting.values()})
            samples = {key: session.staged.sample(key, training.MOST_TRAINED) for key in matchers}
        found = {n: own for n, own in waiting.items() if n not in causes and _digest(own[1]) in files}
        if found:
            report.extracted += _extract(index, matchers, places, found, files, causes)
            continue
        report.missing = {}
        for number, (person, sample) in waiting.items():
            cause = causes.get(number, "its file was not found")
            report.missing.setdefault(people[person], []).append(Skipped(sample.source, cause))
        if waiting and not missing:
            return report
        if empty := [key for key, entries in samples.items() if not entries and waiting]:
            raise InputError(f"no source file was found for {empty[0]}, so nothing was switched")
        scorers = [training.train(matchers[key], entries) for key, entries in samples.items()]
        with database.writing() as session:
            _require_staged(session.settings, places)
            report.switched = _basis(session.settings) == basis
            if report.switched:
                report.suspended = _drop(session, waiting, missing == "suspend")
                _switch(session, scorers)
                session.audit.record(
                    "upgrade",
                    {name: n for n, name in people.items()},
                    matchers=report.matchers,
                    missing=missing,
                )
            fusion = session.settings.fusion
    settle(database, (fusion.method, fusion.normalize) if fusion.traits else None)
    return report


def _targets(settings: Settings, names: Names) -> list[Matcher]:
    """The matchers to move to: those named, or else those of an unfinished upgrade, or any that are better."""
    enrolled = settings.matchers
    known = {modality: [*own] for modality, own in enrolled.items()}
    for column in settings.staged.values():
        known[column.modality].append(column.name)
    wanted = named_matchers(enrolled, names, known)
    if not any(wanted.values()):
        for column in settings.staged.values():
            wanted[column.modality].append(enrolled_matcher(column.modality, column.name))
        for modality, own in enrolled.items():
            better = [*filter(None, [preferred_to(modality, own)])] or own
            wanted[modality] = wanted[modality] or [enrolled_matcher(modality, name) for name in better]
    targets = []
    for modality, matchers in wanted.items():
        for matcher in matchers:
            matcher.load()
        same = {matcher.name for matcher in matchers} == {*enrolled[modality]}
        if not same or not all(settings.columns[key_of(matcher)].fits(matcher) for matcher in matchers):
            targets += matchers
    return targets


def _stage(session: Session, matchers: Mapping[str, Matcher]) -> dict[str, str]:
    """Begin a column for each matcher, or go on with it. Gives their places. Any other upgrade is given up."""
    staged = session.settings.staged
    for key in [
        key for key, column in staged.items() if key not in matchers or not column.fits(matchers[key])
    ]:
        session.staged.drop(key)
        session.settings.deletions += 1
        del staged[key]
    for key, matcher in matchers.items():
        staged.setdefault(key, replace(Column.of(matcher), place=f"{key} {os.urandom(4).hex()}"))
    return {key: column.place for key, column in staged.items()}


def _require_staged(settings: Settings, places: Mapping[str, str]) -> None:
    if {key: column.place for key, column in settings.staged.items()} != places:
        raise InputError(
            "another upgrade or a restore has taken over; run this one again if it is still needed"
        )


def _basis(settings: Settings) -> object:
    """What changes when samples come, go or pass to someone else."""
    return settings.last_sample, settings.deletions, settings.people


def _unstaged(session: Session, matchers: Mapping[str, Matcher]) -> dict[int, tuple[int, StoredSample]]:
    """The person and the record of each sample that has no new template yet, by its number."""
    blocks = (decode_entries(block) for key in matchers for block in session.staged.encoded(key))
    done = {number for block in blocks for number in block.labels["sample"].tolist()}
    traits = {matcher.modality for matcher in matchers.values()}
    return {
        n: (person, one)
        for n, person, one in session.samples.all()
        if one.modality in traits and n not in done
    }


def _by_digest(sources: Sequence[Sample]) -> dict[str, Sample]:
    def digest(sample: Sample) -> str:
        try:
            return sample.digest().hex()
        except SampleError:
            return ""

    files = {}
    for done, (own, sample) in enumerate(zip(parallel(digest, sources), sources, strict=True), 1):
        files[own] = sample
        progress("Looking for the source files", done, len(sources))
    return files


def _digest(sample: StoredSample) -> str:
    return sample.digest.partition("/")[0]


def _extract(
    index: Index,
    matchers: Mapping[str, Matcher],
    places: Mapping[str, str],
    found: Mapping[int, tuple[int, StoredSample]],
    files: Mapping[str, Sample],
    causes: dict[int, str],
) -> int:
    """Stage the templates of the samples that were ``found``, and give how many. Failures go into ``causes``."""

    def as_enrolled(one: StoredSample) -> Sample:
        channel = int(one.digest.partition("/")[2] or 0) or None
        return replace(
            files[_digest(one)],
            modality=one.modality,
            dpi=one.dpi or files[_digest(one)].dpi,
            channel=channel,
        )

    done = extract_samples(
        (as_enrolled(one) for _, one in found.values()), [*matchers.values()], index.executor
    )
    ready: dict[int, Extracted] = {}
    count, committed = 0, time.monotonic()
    for position, (number, extracted) in enumerate(zip(found, done, strict=True), 1):
        if extracted.templates:
            ready[number] = extracted
        else:
            causes[number] = extracted.cause
        if ready and (position == len(found) or time.monotonic() - committed > _SECONDS_A_COMMIT):
            with index.database.writing() as session:
                _require_staged(session.settings, places)
                count += _store(session, {found[number][0] for number in ready}, ready)
            ready, committed = {}, time.monotonic()
        progress("Upgrading", position, len(found))
    return count


def _store(session: Session, people: Collection[int], ready: Mapping[int, Extracted]) -> int:
    """Stage templates as their samples now stand: one may have been removed, relabelled or staged meanwhile."""
    session.people.expect(numbers=people)
    staged = {
        n for entries in session.staged.entries_of(sorted(people)).values() for n in entries.labels["sample"]
    }
    rows = [
        (person, number, replace(ready[number], sample=replace(ready[number].sample, unit=sample.unit)))
        for person in sorted(people)
        for number, sample in session.samples.of(person).items()
        if number in ready and number not in staged
    ]
    for key, entries in entries_of(rows).items():
        session.staged.add(key, entries)
    return len(rows)


def _drop(session: Session, waiting: Mapping[int, tuple[int, StoredSample]], suspend: bool) -> list[str]:
    """Erase the samples that have no new template. Gives who was suspended for losing a whole trait."""
    going: dict[int, dict[int, StoredSample]] = defaultdict(dict)
    for number, (person, sample) in waiting.items():
        going[person][number] = sample
    suspended = []
    for person, samples in going.items():
        session.remove_files(person, samples, for_good=False)
        left = {sample.modality for sample in session.samples.of(person).values()}
        if suspend and any(sample.modality not in left for sample in samples.values()):
            record = session.people[person]
            session.people.update(
                person, replace(record, attributes={**record.attributes, SUSPENDED: "true"})
            )
            suspended.append(record.name)
    return suspended


def _switch(session: Session, scorers: Iterable[Scorer]) -> None:
    """Put the staged columns, with what they learnt, in place of their traits' old ones."""
    settings = session.settings
    traits = {column.modality for column in settings.staged.values()}
    for key in [key for key, column in settings.columns.items() if column.modality in traits]:
        session.blocks.drop(key)
        session.save_document(f"fitted {key}", b"")
        del settings.columns[key]
    settings.deletions += 1
    for scorer in scorers:
        column = settings.columns[scorer.key] = settings.staged.pop(scorer.key)
        store_scorer(session, scorer.key, scorer)
        column.state_changed_at = settings.generation
