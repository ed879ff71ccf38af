"""People into a gallery. Each is committed whole, so an interrupted run is finished by running it again."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, tee
from typing import NamedTuple

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import log, progress
from multibio.matchers import Matcher
from multibio.matchers.registry import stands_in
from multibio.pipeline.engine.consistency import strangers_among
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.execution import batched
from multibio.pipeline.records.session import Session, StoredSample
from multibio.pipeline.results import Enrolment, Skipped
from multibio.pipeline.search.index import Index

_SECONDS_A_COMMIT = 1.0  # the most work that a crash can cost
_LOOKUPS_AT_ONCE = 256


class _Item(NamedTuple):
    """A sample on its way in. One that is ``known`` to the gallery is not extracted."""

    subject: str
    extracted: Extracted
    digest: str
    known: bool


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
    newcomers: list[int] = field(default_factory=list)

    def run(self, people: Mapping[str, Sequence[Sample]]) -> None:
        items = self._extracted(self._look_up(people))
        total, done = sum(map(len, people.values())), 0
        waiting: list[list[_Item]] = []
        tried, failed = Counter[str](), Counter[str]()
        committed = time.monotonic()
        for _, group in groupby(items, lambda item: item.subject):
            waiting.append(person := list(group))
            for item in person:
                tried[item.extracted.sample.modality] += not item.known
                failed[item.extracted.sample.modality] += not (item.known or item.extracted.templates)
            done += len(person)
            if done == total or time.monotonic() - committed > _SECONDS_A_COMMIT:
                self._commit(waiting)
                waiting, committed = [], time.monotonic()
            progress("Enrolling", done, total)
        for matcher in self.matchers:
            if failed[matcher.modality] and (
                advice := matcher.advise(failed[matcher.modality], tried[matcher.modality])
            ):
                log.warning("%s", advice)

    def preview(self, people: Mapping[str, Sequence[Sample]]) -> None:
        """Report which files are new, without extracting or writing anything."""
        for item in self._look_up(people):
            if item.known:
                self.report.unchanged += 1
            elif item.digest:
                self.report.added[item.subject] = self.report.added.get(item.subject, 0) + 1
            else:
                self._skip(item, item.extracted.cause)

    def _look_up(self, people: Mapping[str, Sequence[Sample]]) -> Iterator[_Item]:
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

    def _commit(self, people: Iterable[list[_Item]]) -> None:
        usable = []
        for items in people:
            self.report.unchanged += sum(item.known for item in items)
            for item in items:
                if not item.known and not item.extracted.templates:
                    self._skip(item, item.extracted.cause)
            if good := [item for item in items if item.extracted.templates]:
                usable.append(good)
        if not usable:
            return
        with self.index.database.writing(create=True) as session:
            self._register(session, {item.extracted.sample.modality for items in usable for item in items})
            added = {items[0].subject: self._add(session, items) for items in usable}
            for key, entries in entries_of(row for rows in added.values() for row in rows).items():
                session.blocks.add(key, entries)
        self.report.added |= {subject: len(rows) for subject, rows in added.items() if rows}
        self.newcomers += [rows[0][0] for rows in added.values() if rows]

    def _register(self, session: Session, modalities: set[str]) -> None:
        """Record the matchers of traits that are new. Another writer may have chosen others meanwhile."""
        enrolled = session.settings.matchers
        for modality in sorted(modalities):
            own = [matcher for matcher in self.matchers if matcher.modality == modality]
            if modality not in enrolled:
                if all(map(stands_in, own)):
                    log.warning(
                        "This gallery keeps %s for %s. Changing that later needs the source files.",
                        own[0].name,
                        modality,
                    )
            elif set(enrolled[modality]) != {matcher.name for matcher in own}:
                raise InputError(f"{modality} has just been enrolled with {' and '.join(enrolled[modality])}")
            for matcher in own:
                session.settings.add_matcher(matcher)

    def _add(self, session: Session, items: list[_Item]) -> list[tuple[int, int, Extracted]]:
        """Store one person's samples, and give the rows of their templates."""
        person = session.person(items[0].subject)
        items = self._unclaimed(session, items, person)
        if not items:
            return []
        if person is None:
            person = session.add_person(items[0].subject)
        elif self.replace:
            traits = {item.extracted.sample.modality for item in items}
            session.remove_samples(
                person, [n for n, s in session.samples(person).items() if s.modality in traits]
            )
        elif not self.force:
            items = self._consistent(session, items, person)
        rows = []
        for item in items:
            sample = item.extracted.sample
            number = session.add_sample(
                person, StoredSample(sample.modality, sample.unit, sample.name, item.digest)
            )
            rows.append((person, number, item.extracted))
        return rows

    def _unclaimed(self, session: Session, items: list[_Item], person: int | None) -> list[_Item]:
        """Without the files that this person has already, or that someone else has."""
        kept: dict[tuple[str, str], _Item] = {}
        for item in items:
            modality = item.extracted.sample.modality
            owners = session.people_with(modality, item.digest)
            if (modality, item.digest) in kept or (person in owners and not self.replace):
                self.report.unchanged += 1
            elif owners and person not in owners and not self.force:
                other = session.names(owners)[owners[0]]
                self._skip(item, f"the same file is enrolled as {other}; --force enrols it all the same")
            else:
                kept[modality, item.digest] = item
        return list(kept.values())

    def _consistent(self, session: Session, items: list[_Item], person: int) -> list[_Item]:
        scorers = self.index.scorers({item.extracted.sample.modality for item in items}, session)
        foreign = strangers_among(
            [item.extracted for item in items], scorers, session.blocks.entries_of([person])
        )
        for number in sorted(foreign):
            item = items[number]
            self._skip(
                item, f"clearly not the person enrolled as {item.subject}; --force enrols it all the same"
            )
        return [item for number, item in enumerate(items) if number not in foreign]

    def _skip(self, item: _Item, cause: str) -> None:
        self.report.skipped.append(Skipped(item.extracted.sample.name, cause))


def _hashed(subject: str, sample: Sample) -> _Item:
    try:
        return _Item(subject, Extracted(sample), sample.digest().hex(), False)
    except SampleError as error:
        return _Item(subject, Extracted(sample, cause=str(error)), "", False)


def _is_enrolled(session: Session, item: _Item) -> bool:
    owners = session.people_with(item.extracted.sample.modality, item.digest)
    return bool(owners) and session.person(item.subject) in owners
