"""One person's files on their way into a gallery: what becomes of each, and what they replace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from multibio.datasets import Sample, SampleError
from multibio.datasets.attributes import Attributes
from multibio.datasets.traits import trait_of
from multibio.pipeline.engine.admission import Objection, admit
from multibio.pipeline.engine.extraction import Extracted
from multibio.pipeline.engine.liveness import refusal
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.records.audit import now
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.samples import StoredSample, erasure_mark
from multibio.pipeline.records.session import Session
from multibio.pipeline.results import Skipped

FORCE = "--force enrols it all the same"
_READMIT = "--readmit enrols it again"
_WHOSE = "the voice may be that of anyone in the clip; if it is the right one, enrol it with --modality voice"


class Arrival(NamedTuple):
    """A sample under a name. One with no ``digest`` is refused already, and one that is ``known`` is enrolled.

    If it is ``renamed``, that is under another name by now.
    """

    subject: str
    extracted: Extracted
    digest: str = ""
    known: bool = False
    renamed: bool = False

    @classmethod
    def hashed(cls, subject: str, sample: Sample) -> Self:
        channel = f"/{sample.channel}" if sample.channel else ""  # the two sides of a call are two samples
        try:
            return cls(subject, Extracted(sample), sample.digest().hex() + channel)
        except SampleError as error:
            return cls(subject, Extracted(sample, cause=str(error)))

    @property
    def is_new(self) -> bool:
        return bool(self.digest) and not self.known

    @property
    def file(self) -> tuple[str, str]:
        return self.extracted.sample.modality, self.digest

    def refused(self, cause: str) -> "Arrival":
        return Arrival(self.subject, Extracted(self.extracted.sample, cause=cause))

    def skipped(self, cause: str = "") -> Skipped:
        return Skipped(self.extracted.sample.name, cause or self.extracted.cause)


def expect(session: Session, people: Sequence[Sequence[Arrival]]) -> None:
    """Say whose files are about to be looked up."""
    names = [files[0].subject for files in people]
    session.people.expect(names, former_ids=map(session.audit.id_of, names))
    session.samples.expect(one.file for files in people for one in files)


def looked_up(session: Session, files: Sequence[Arrival], again: bool, readmit: bool) -> list[Arrival]:
    """One person's files, with those marked that need no extraction. ``again`` takes enrolled ones as new."""
    person = session.people.find(subject := files[0].subject)
    if not person and not readmit and (renamed := _renamed(session, files)):
        return renamed
    removed = session.people[person].removed if person and not readmit else ()
    erased = not person and not readmit and any(session.samples.was_erased(one.digest) for one in files)

    def marked(one: Arrival) -> Arrival:
        if person and person in session.samples.holders(*one.file):
            return one._replace(known=not again)
        if erased or (removed and erasure_mark(one.digest) in removed):
            what = (
                "these are the files of someone who was erased"
                if erased
                else f"it was removed from {subject}"
            )
            return one.refused(f"{what}; {_READMIT}")
        return one

    return [*map(marked, files)]


def only_live(files: Sequence[Arrival], objections: dict[str, str]) -> list[Arrival]:
    """One person's files, with those refused whose face is not live, and their codes put in ``objections``.

    A clip's voice goes with its face. Nothing forces such a file in.
    """
    judged = ((one.digest, one.extracted.liveness) for one in files if one.extracted.templates)
    failed = {digest: finding for digest, finding in judged if finding is not None and not finding}

    def checked(one: Arrival) -> Arrival:
        if one.known or one.digest not in failed:
            return one
        objections[one.extracted.sample.name], words = refusal(failed[one.digest])
        return one.refused(f"{words}: {failed[one.digest].reason}")

    return [*map(checked, files)]


def only_attributable(files: Sequence[Arrival]) -> list[Arrival]:
    """One person's files, with the voice refused of each clip that shows several people. It may be anyone's."""
    crowded = {one.digest for one in files if one.extracted.crowded}
    return [
        one.refused(_WHOSE) if one.digest in crowded and one.extracted.templates else one for one in files
    ]


def _renamed(session: Session, files: Sequence[Arrival]) -> list[Arrival]:
    """If the files are under the former name of someone whose own are among them: each known, or refused."""
    for number, person in session.people.formerly(session.audit.id_of(files[0].subject)).items():
        held = [number in session.samples.holders(*one.file) for one in files]
        if any(held) or {*person.removed, *person.replaced} & {erasure_mark(one.digest) for one in files}:
            cause = f"{files[0].subject} is now called {person.name}; file it under that name"
            return [
                one._replace(known=True, renamed=True) if known else one.refused(cause)
                for one, known in zip(files, held, strict=True)
            ]
    return []


@dataclass
class Change:
    """What one person's files come to, after every check.

    Attributes:
        person: None for someone who is ``created``, until they are stored.
        earlier, going: The samples that they have, and those of them that are replaced.
        objections: As in an ``Enrolment``.
        unchanged: How many files they have already.
        confirmed, mixed: As in an ``Admission``.
    """

    subject: str
    person: int | None
    created: bool
    earlier: Mapping[int, StoredSample]
    coming: list[Arrival] = field(default_factory=list)
    going: Mapping[int, StoredSample] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    objections: dict[str, str] = field(default_factory=dict)
    unchanged: int = 0
    confirmed: bool = False
    mixed: bool = False

    @classmethod
    def of(
        cls, session: Session, files: Sequence[Arrival], scorers: Sequence[Scorer], replace: bool, force: bool
    ) -> Self:
        person = session.people.find(files[0].subject)
        change = cls(files[0].subject, person, not person, session.samples.of(person) if person else {})
        change._take_unclaimed(session, [one for one in files if one.extracted.templates], replace, force)
        admission = admit(
            change.subject,
            [one.extracted for one in change.coming],
            session.blocks.entries_of([person]) if person and change.coming else {},
            {number: sample.unit for number, sample in change.earlier.items()},
            scorers,
            change._replaced(files) if replace else (),
        )
        if not force:
            for position, objection in admission.refused.items():
                change._refuse(change.coming[position], objection)
            change.coming = [one for n, one in enumerate(change.coming) if n not in admission.refused]
        change.going = change._replaced(files) if replace else {}
        change.confirmed, change.mixed = admission.confirmed, admission.mixed
        return change

    def store(self, session: Session, attributes: Attributes) -> list[tuple[int, int, Extracted]]:
        """Write all but the templates, and give the rows of those. ``attributes`` are for someone new."""
        kept = {name: value for name, value in attributes.items() if value}
        self.person = person = self.person or session.people.add(Person(self.subject, kept))
        time, rows = now(), []
        if self.going:
            session.remove_files(person, self.going, for_good=False)
        for one in self.coming:
            sample = one.extracted.sample
            record = StoredSample(sample.modality, sample.unit, sample.name, one.digest, time, sample.dpi)
            rows.append((person, session.samples.add(person, record), one.extracted))
        return rows

    def _refuse(self, one: Arrival, objection: Objection) -> None:
        self.skipped.append(one.skipped(f"{objection.cause}; {FORCE}"))
        self.objections[one.extracted.sample.name] = objection.code

    def _take_unclaimed(self, session: Session, files: Sequence[Arrival], replace: bool, force: bool) -> None:
        """All but the files that this person has already, or that someone else has by any of its traits."""
        holders = {one.file: session.samples.holders(*one.file) for one in files}
        others = {digest: own[0] for (_, digest), own in holders.items() if own and self.person not in own}
        kept: dict[tuple[str, str], Arrival] = {}
        for one in files:
            is_own = self.person in holders[one.file]
            if one.file in kept or (is_own and not replace):
                self.unchanged += 1
            elif one.digest in others and not is_own and not force:
                other = session.people[others[one.digest]].name
                self._refuse(one, Objection("file-taken", f"the same file is enrolled as {other}"))
            else:
                kept[one.file] = one
        self.coming = list(kept.values())

    def _replaced(self, given: Sequence[Arrival]) -> dict[int, StoredSample]:
        """The earlier samples of the units that are coming, and those whose very files come again.

        A name that may cover several units, as no name does for fingers, needs all its ``given`` files.
        """
        files = {one.file for one in self.coming}
        failed = {_unit(one.extracted.sample) for one in given if one.file not in files}
        units = {_unit(one.extracted.sample) for one in self.coming}
        units -= {(modality, unit) for modality, unit in failed if not trait_of(modality).is_one_unit(unit)}
        return {
            number: old
            for number, old in self.earlier.items()
            if _unit(old) in units or (old.modality, old.digest) in files
        }


def _unit(sample: Sample | StoredSample) -> tuple[str, str]:
    return sample.modality, sample.unit if trait_of(sample.modality).unit_words else ""
