"""People into a gallery. Each is committed whole, so an interrupted run is finished by running it again."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, tee

from multibio.datasets import InputError, Sample
from multibio.datasets.attributes import Attributes
from multibio.datasets.notices import log, progress
from multibio.matchers import Matcher
from multibio.matchers.liveness import LiveCheck
from multibio.matchers.registry import stands_in
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.execution import batched
from multibio.pipeline.records import lookups
from multibio.pipeline.records.session import Session
from multibio.pipeline.results import Enrolment
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.arrivals import Arrival, Change, expect, looked_up, only_attributable, only_live
from multibio.pipeline.verbs.choice import Names
from multibio.pipeline.verbs.edit import set_attributes

_SECONDS_A_COMMIT = 1.0  # the most work that a crash can cost
_PEOPLE_AT_ONCE = 128  # whose files are looked up in one transaction


@dataclass(frozen=True)
class EnrolOptions:
    """Those of ``Gallery.enroll``, which describes them. ``fusion`` is a method and its normalisation."""

    matcher: Names
    attributes: Mapping[str, Attributes]
    fusion: tuple[str, str | None] | None
    replace: bool
    force: bool
    readmit: bool
    new_only: bool
    dry_run: bool
    check: bool
    live: LiveCheck | None = None
    by_person: bool = False
    only_if: Callable[[Enrolment], bool] | None = None


@dataclass
class Enroller:
    """It takes people's files through extraction and the checks into the gallery, and reports on each.

    Attributes:
        read: Samples that a rehearsal has extracted. They are not read again.
        newcomers, arrived: The numbers of the people who gained samples, and those of the samples.
    """

    index: Index
    matchers: Sequence[Matcher]
    report: Enrolment
    options: EnrolOptions
    read: dict[Sample, Extracted] = field(default_factory=dict)
    newcomers: list[int] = field(default_factory=list)
    arrived: set[int] = field(default_factory=set)
    _recognised: set[str] = field(default_factory=set)  # those enrolled before, of whom a file was accepted
    _rehearsed: dict[str, list[Extracted]] = field(default_factory=dict)

    def run(self, people: Mapping[str, Sequence[Sample]]) -> None:
        files = self._looked_up(people)
        # A dry run is quick, unless it must tell what would be erased: that depends on what can be read.
        if self.options.dry_run and not (self.options.replace and self.index.database.exists()):
            self._preview(files)
        else:
            try:
                self._enroll(files, sum(map(len, people.values())))
            except BaseException:
                if self.newcomers:
                    log.warning(
                        "%d of %d people were enrolled before this.", len(self.newcomers), len(people)
                    )
                raise
        # The attributes of a namesake, whose files were all refused, must not go to the person enrolled.
        if theirs := {name: own for name, own in self.options.attributes.items() if name in self._recognised}:
            for name in set_attributes(
                self.index.database, theirs, revive=False, dry_run=self.options.dry_run
            ):
                self.report.of(name).updated.append(name)

    def rehearse(self, people: Mapping[str, Sequence[Sample]]) -> dict[str, list[Extracted]]:
        """A dry run that reads and checks every sample. Gives those that each person would gain."""
        self._enroll(self._looked_up(people), sum(map(len, people.values())))
        return self._rehearsed

    def refused(self, subject: str) -> bool:
        """Whether none of the files under a name was accepted, so that they may be a namesake's."""
        return subject not in self._recognised and subject not in self.report.of(subject).added

    def _looked_up(self, people: Mapping[str, Sequence[Sample]]) -> Iterator[Arrival]:
        for batch in batched(people.items(), _PEOPLE_AT_ONCE):
            files = [[Arrival.hashed(subject, sample) for sample in samples] for subject, samples in batch]
            if self.index.database.exists():
                with self.index.database.reading() as session:
                    expect(session, files)
                    self._require_new(session, (subject for subject, _ in batch))
                    files = [
                        looked_up(session, own, self.options.replace, self.options.readmit) for own in files
                    ]
            yield from chain.from_iterable(files)

    def _preview(self, files: Iterable[Arrival]) -> None:
        """Report which files and people are new, without extracting anything."""
        traits: dict[str, set[str]] = defaultdict(set)
        for one in self._usable(files, lambda one: one.is_new):
            added = self.report.of(one.subject).added
            added[one.subject] = added.get(one.subject, 0) + 1
            traits[one.subject].add(one.extracted.sample.modality)
        enrolled = lookups.traits_of(self.index.database, traits) if self.index.database.exists() else {}
        for subject, coming in traits.items():
            self._note_person(subject, coming, enrolled.get(subject))

    def _enroll(self, files: Iterator[Arrival], total: int) -> None:
        waiting: list[list[Arrival]] = []
        done, committed = 0, time.monotonic()
        for _, group in groupby(self._extracted(files), lambda one: one.subject):
            waiting.append(person := list(group))
            done += len(person)
            if done == total or time.monotonic() - committed > _SECONDS_A_COMMIT:
                self._commit(waiting)
                waiting, committed = [], time.monotonic()
            progress("Enrolling", done, total)

    def _extracted(self, files: Iterator[Arrival]) -> Iterator[Arrival]:
        files, ahead = tee(files)
        known = dict(self.read)
        new = (one.extracted.sample for one in ahead if one.is_new and one.extracted.sample not in known)
        done = extract_samples(new, self.matchers, self.index.executor, self.options.live)
        for one in files:
            if one.is_new:
                sample = one.extracted.sample
                one = one._replace(extracted=known.get(sample) or next(done))
                if self.options.only_if:
                    self.read[sample] = one.extracted
            yield one

    def _usable(self, files: Iterable[Arrival], usable: Callable[[Arrival], object]) -> Iterator[Arrival]:
        """The files that are ``usable``. The others are reported, as enrolled already or as skipped."""
        for one in files:
            if usable(one):
                yield one
            elif one.known:
                self.report.of(one.subject).unchanged += 1
                self._recognised.update(() if one.renamed else [one.subject])
            else:
                self.report.of(one.subject).skipped.append(one.skipped())

    def _commit(self, people: Sequence[list[Arrival]]) -> None:
        for one in chain.from_iterable(people):
            if one.extracted.liveness is not None:
                self.report.of(one.subject).liveness.append(one.extracted.liveness)
        people = [
            only_live(only_attributable(own), self.report.of(own[0].subject).objections) for own in people
        ]
        read = self._usable(chain.from_iterable(people), lambda one: one.extracted.templates)
        if not (traits := {one.extracted.sample.modality for one in read}):
            return
        database = self.index.database
        with database.reading() if self.options.dry_run else database.writing(create=True) as session:
            fitted = {scorer.key: scorer for scorer in self.index.scorers(traits, session)}
            scorers = [fitted.get(key_of(matcher)) or Scorer.unfitted(matcher) for matcher in self.matchers]
            changes, rows = [], []
            expect(session, people)
            for files in people:
                self._require_new(session, [files[0].subject])
                changes.append(
                    change := Change.of(session, files, scorers, self.options.replace, self.options.force)
                )
                if change.coming and not self.options.dry_run:
                    rows += change.store(session, self.options.attributes.get(change.subject, {}))
            if rows:
                self._register(session, {extracted.sample.modality for _, _, extracted in rows})
                for key, entries in entries_of(rows).items():
                    session.blocks.add(key, entries)
                counts = {"added": len(rows), "removed": sum(len(change.going) for change in changes)}
                session.audit.record(
                    "enroll",
                    {c.subject: c.person for c in changes if c.coming and c.person},
                    **counts,
                    force=self.options.force,
                )
        self.newcomers += dict.fromkeys(person for person, _, _ in rows)
        self.arrived.update(sample for _, sample, _ in rows)
        for change in changes:
            self._note(change)

    def _require_new(self, session: Session, subjects: Iterable[str]) -> None:
        for subject in subjects if self.options.new_only else ():
            if session.people.names_in_any_case(subject):
                raise InputError(f"the name {subject} is taken", code="name-taken")

    def _register(self, session: Session, modalities: Collection[str]) -> None:
        """Record the matchers of traits that are new. Another writer may have chosen others meanwhile."""
        enrolled = session.settings.matchers
        for modality in sorted(modalities):
            own = [matcher for matcher in self.matchers if matcher.modality == modality]
            if modality not in enrolled and all(map(stands_in, own)):
                advice = "`multibio gallery upgrade` changes that later, from the source files."
                log.warning("This gallery keeps %s for %s. %s", own[0].name, modality, advice)
            if modality in enrolled and set(enrolled[modality]) != {matcher.name for matcher in own}:
                raise InputError(f"{modality} has just been enrolled with {' and '.join(enrolled[modality])}")
            for matcher in own:
                session.settings.add_matcher(matcher)

    def _note(self, change: Change) -> None:
        report, subject = self.report.of(change.subject), change.subject
        report.skipped += change.skipped
        report.objections |= change.objections
        report.unchanged += change.unchanged
        if not change.coming:
            return
        if self.options.dry_run:
            self._rehearsed[subject] = [one.extracted for one in change.coming]
        report.added[subject], again = len(change.coming), {one.digest for one in change.coming}
        earlier = {sample.modality for sample in change.earlier.values()} if not change.created else None
        self._note_person(subject, {one.extracted.sample.modality for one in change.coming}, earlier)
        if change.earlier and not change.confirmed:
            report.unconfirmed.append(subject)
        if change.mixed:
            report.mixed.append(subject)
        if gone := [sample.source for sample in change.going.values() if sample.digest not in again]:
            report.removed[subject] = gone

    def _note_person(self, subject: str, coming: set[str], earlier: set[str] | None) -> None:
        """``earlier`` are the traits that the person had, and None for someone new."""
        if earlier is None:
            self.report.of(subject).created.append(subject)
            return
        self._recognised.add(subject)
        for modality in sorted(coming - earlier) if earlier else ():
            self.report.of(subject).new_traits.setdefault(modality, []).append(subject)
