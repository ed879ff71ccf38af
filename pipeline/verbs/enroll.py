"""People into a gallery. Each is committed whole, so an interrupted run is finished by running it again."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, tee
from typing import NamedTuple

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import log, progress
from multibio.datasets.traits import trait_of
from multibio.matchers import Matcher
from multibio.matchers.registry import stands_in
from multibio.pipeline.engine.admission import admit
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.execution import batched
from multibio.pipeline.records import lookups
from multibio.pipeline.records.session import Session, StoredSample
from multibio.pipeline.results import Enrolment, Skipped
from multibio.pipeline.search.index import Index

_SECONDS_A_COMMIT = 1.0  # the most work that a crash can cost
_LOOKUPS_AT_ONCE = 256
_FORCE = "--force enrols it all the same"


class _Item(NamedTuple):
    """A sample on its way in. One that is ``known`` to the gallery is not extracted."""

    subject: str
    extracted: Extracted
    digest: str
    known: bool

    @property
    def record(self) -> StoredSample:
        sample = self.extracted.sample
        return StoredSample(sample.modality, sample.unit, sample.name, self.digest)


class _Change(NamedTuple):
    """What is to happen to one person. ``person`` is None for someone new."""

    person: int | None
    coming: list[_Item]
    going: Mapping[int, StoredSample]
    confirmed: bool = False


@dataclass
class Enroller:
    """One run of ``Gallery.enroll``, which describes the options.

    Attributes:
        newcomers: The numbers of the people who gained samples.
    """

    index: Index
    matchers: Sequence[Matcher]
    report: Enrolment
    replace: bool = False
    force: bool = False
    dry_run: bool = False
    newcomers: list[int] = field(default_factory=list)

    def run(self, people: Mapping[str, Sequence[Sample]]) -> None:
        items = self._looked_up(people)
        # A dry run is quick, unless it must tell what would be erased: that depends on what can be read.
        if self.dry_run and not (self.replace and self.index.database.exists()):
            self._preview(items)
            return
        try:
            self._enroll(items, sum(map(len, people.values())))
        except BaseException:
            if self.newcomers:
                log.warning("%d of %d people were enrolled before this.", len(self.newcomers), len(people))
            raise

    def _enroll(self, items: Iterator[_Item], total: int) -> None:
        waiting: list[list[_Item]] = []
        tried, failed = Counter[str](), Counter[str]()
        done, committed = 0, time.monotonic()
        for _, group in groupby(self._extracted(items), lambda item: item.subject):
            waiting.append(person := list(group))
            for item in person:
                tried[item.record.modality] += not item.known
                failed[item.record.modality] += not (item.known or item.extracted.templates)
            done += len(person)
            if done == total or time.monotonic() - committed > _SECONDS_A_COMMIT:
                self._commit(waiting)
                waiting, committed = [], time.monotonic()
            progress("Enrolling", done, total)
        for matcher in (matcher for matcher in self.matchers if failed[matcher.modality]):
            if advice := matcher.advise(failed[matcher.modality], tried[matcher.modality]):
                log.warning("%s", advice)

    def _preview(self, items: Iterable[_Item]) -> None:
        """Report which files and people are new, without extracting anything."""
        for item in items:
            if item.known:
                self.report.unchanged += 1
            elif item.digest:
                self.report.added[item.subject] = self.report.added.get(item.subject, 0) + 1
            else:
                self._skip(item, item.extracted.cause)
        self.report.created = list(self.report.added)
        if self.index.database.exists():
            enrolled = lookups.enrolled_among(self.index.database, self.report.added)
            self.report.created = [name for name in self.report.added if name not in enrolled]

    def _looked_up(self, people: Mapping[str, Sequence[Sample]]) -> Iterator[_Item]:
        named = ((subject, sample) for subject, samples in people.items() for sample in samples)
        for batch in batched(named, _LOOKUPS_AT_ONCE):
            items = [_hashed(*one) for one in batch]
            if not self.replace and self.index.database.exists():
                with self.index.database.reading() as session:
                    items = [item._replace(known=_is_enrolled(session, item)) for item in items]
            yield from items

    def _extracted(self, items: Iterator[_Item]) -> Iterator[_Item]:
        items, ahead = tee(items)
        new = (item.extracted.sample for item in ahead if item.digest and not item.known)
        done = extract_samples(new, self.matchers, self.index.executor)
        return (
            item._replace(extracted=next(done)) if item.digest and not item.known else item for item in items
        )

    def _commit(self, people: Sequence[list[_Item]]) -> None:
        for item in (item for items in people for item in items if not item.extracted.templates):
            if item.known:
                self.report.unchanged += 1
            else:
                self._skip(item, item.extracted.cause)
        traits = {item.record.modality for items in people for item in items if item.extracted.templates}
        if not traits:
            return
        database = self.index.database
        with database.reading() if self.dry_run else database.writing(create=True) as session:
            fitted = {scorer.key: scorer for scorer in self.index.scorers(traits, session)}
            scorers = [fitted.get(key_of(matcher)) or Scorer.unfitted(matcher) for matcher in self.matchers]
            changes, rows = [], []
            for items in people:
                if (change := self._planned(session, items, scorers)).coming:
                    changes.append(change)
                    rows += [] if self.dry_run else _store(session, change)
            self._register(session, {extracted.sample.modality for _, _, extracted in rows})
            for key, entries in entries_of(rows).items():
                session.blocks.add(key, entries)
        self.newcomers += dict.fromkeys(person for person, _, _ in rows)
        for change in changes:
            self._note(change)

    def _register(self, session: Session, modalities: Collection[str]) -> None:
        """Record the matchers of traits that are new. Another writer may have chosen others meanwhile."""
        enrolled = session.settings.matchers
        for modality in sorted(modalities):
            own = [matcher for matcher in self.matchers if matcher.modality == modality]
            if modality not in enrolled and all(map(stands_in, own)):
                advice = "Changing that later needs the source files."
                log.warning("This gallery keeps %s for %s. %s", own[0].name, modality, advice)
            if modality in enrolled and set(enrolled[modality]) != {matcher.name for matcher in own}:
                raise InputError(f"{modality} has just been enrolled with {' and '.join(enrolled[modality])}")
            for matcher in own:
                session.settings.add_matcher(matcher)

    def _planned(self, session: Session, items: list[_Item], scorers: Sequence[Scorer]) -> _Change:
        """What one person's files come to, after every check."""
        person = session.person(subject := items[0].subject)
        earlier = session.samples(person) if person else {}
        coming = self._unclaimed(session, [item for item in items if item.extracted.templates], person)
        admission = admit(
            subject,
            [item.extracted for item in coming],
            session.blocks.entries_of([person]) if person and coming else {},
            {number: sample.unit for number, sample in earlier.items()},
            scorers,
            _replaced(earlier, coming, items) if self.replace else (),
        )
        if not self.force:
            for position, cause in admission.refused.items():
                self._skip(coming[position], f"{cause}; {_FORCE}")
            coming = [item for position, item in enumerate(coming) if position not in admission.refused]
        going = _replaced(earlier, coming, items) if self.replace else {}
        return _Change(person, coming, going, admission.confirmed)

    def _unclaimed(self, session: Session, items: list[_Item], person: int | None) -> list[_Item]:
        """Without the files that this person has already, or that someone else has."""
        kept: dict[tuple[str, str], _Item] = {}
        for item in items:
            holders = session.people_with(*(file := (item.record.modality, item.digest)))
            if file in kept or (person in holders and not self.replace):
                self.report.unchanged += 1
            elif holders and person not in holders and not self.force:
                self._skip(
                    item, f"the same file is enrolled as {session.names(holders)[holders[0]]}; {_FORCE}"
                )
            else:
                kept[file] = item
        return list(kept.values())

    def _note(self, change: _Change) -> None:
        subject, again = change.coming[0].subject, {item.digest for item in change.coming}
        self.report.added[subject] = len(change.coming)
        if change.person is None:
            self.report.created.append(subject)
        elif not change.confirmed:
            self.report.unconfirmed.append(subject)
        if gone := [sample.source for sample in change.going.values() if sample.digest not in again]:
            self.report.removed[subject] = gone

    def _skip(self, item: _Item, cause: str) -> None:
        self.report.skipped.append(Skipped(item.extracted.sample.name, cause))


def namesakes(index: Index, created: Collection[str]) -> list[str]:
    """A warning for each new name that differs from another only by case."""
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    enrolled = lookups.names_like(index.database, created) if created and index.database.exists() else ()
    for name in (*enrolled, *created):
        spellings[name.casefold()][name] = None
    alike = (spellings[folded] for folded in dict.fromkeys(map(str.casefold, created)))
    return [
        f"{' and '.join(names)} differ only by case, and count as different people"
        for names in alike
        if len(names) > 1
    ]


def _store(session: Session, change: _Change) -> list[tuple[int, int, Extracted]]:
    """Write a change but for its templates, and give the rows of those."""
    person = change.person or session.add_person(change.coming[0].subject)
    if change.going:
        session.remove_samples(person, change.going)
    return [(person, session.add_sample(person, item.record), item.extracted) for item in change.coming]


def _replaced(
    earlier: Mapping[int, StoredSample], coming: Sequence[_Item], given: Sequence[_Item]
) -> dict[int, StoredSample]:
    """The earlier samples of the units that are ``coming``, and those whose very files come again.

    A name that may cover several units, as no name does for fingers, needs all its ``given`` files.
    """
    files = {(item.record.modality, item.digest) for item in coming}
    failed = {_unit(item.record) for item in given if (item.record.modality, item.digest) not in files}
    units = {_unit(item.record) for item in coming}
    units -= {(modality, unit) for modality, unit in failed if not trait_of(modality).is_one_unit(unit)}
    return {
        n: old for n, old in earlier.items() if _unit(old) in units or (old.modality, old.digest) in files
    }


def _unit(sample: StoredSample) -> tuple[str, str]:
    return sample.modality, sample.unit if trait_of(sample.modality).unit_words else ""


def _hashed(subject: str, sample: Sample) -> _Item:
    channel = f"/{sample.channel}" if sample.channel else ""  # the two sides of a call are two samples
    try:
        return _Item(subject, Extracted(sample), sample.digest().hex() + channel, False)
    except SampleError as error:
        return _Item(subject, Extracted(sample, cause=str(error)), "", False)


def _is_enrolled(session: Session, item: _Item) -> bool:
    holders = session.people_with(item.record.modality, item.digest)
    return bool(holders) and session.person(item.subject) in holders
