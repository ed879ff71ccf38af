"""Changes to people and samples that erase nothing and need no training, so that each is quick at any size."""

from collections.abc import Mapping
from dataclasses import replace

from multibio.datasets import InputError
from multibio.datasets.attributes import EXPIRES, Attributes, has_expired
from multibio.datasets.notices import log
from multibio.datasets.traits import clean_unit, trait_of
from multibio.pipeline.engine.consistency import kinship
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.session import Session
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.selection import Selection


def rename(database: Database, old: str, new: str) -> None:
    with database.writing() as session:
        number = session.people.require(old)
        if session.people.find(new):
            raise InputError(
                f"{new} is enrolled already; if they are one person, use `gallery join`", code="name-taken"
            )
        session.people.update(number, replace(_with_its_id(session, number), name=new))
        session.audit.record("rename", {old: number, new: number})
        for name in session.people.names_like([new]):
            if name != new and name.casefold() == new.casefold():
                log.warning("%s and %s differ only by case, and count as different people.", name, new)


def join(index: Index, kept: str, other: str, force: bool) -> None:
    """Move everything of ``other`` to ``kept``, whose attributes win where both have one."""
    with index.database.writing() as session:
        ours, theirs = session.people.require(kept), session.people.require(other)
        if ours == theirs:
            raise InputError(f"{kept} cannot be joined with themselves")
        if not force:
            new, stored = (session.blocks.entries_of([person]) for person in (theirs, ours))
            scorers = [index.fitted.scorer(session, key) for key in new.keys() & stored.keys()]
            if kinship(new, scorers, stored) in ("different", "unsure"):
                raise InputError(
                    f"{kept} and {other} do not match, and may be two people; --force joins them all the same",
                    code="different-people",
                )
        samples = session.samples.of(theirs)
        copies = {
            n for n, one in samples.items() if ours in session.samples.holders(one.modality, one.digest)
        }
        session.refile(theirs, {n: one for n, one in samples.items() if n not in copies}, under=ours)
        session.remove_samples(theirs, copies)
        session.people.update(ours, session.people[ours].joined(_with_its_id(session, theirs)))
        session.people.delete(theirs)
        session.audit.record("join", {kept: ours, other: theirs}, force=force)


def relabel(database: Database, subject: str, selection: Selection, to: str) -> int:
    """Give some of a person's samples another unit, or with an empty one, none. Gives how many."""
    unit = clean_unit(to)
    with database.writing() as session:
        person = session.people.require(subject)
        samples = selection.among(session.samples.of(person), subject)
        for trait in (trait_of(sample.modality) for sample in samples.values()):
            if trait.real_unit(unit) != unit:
                choices = f"choose from {', '.join(trait.units)}" if trait.units else "it has none"
                raise InputError(f"{to!r} is not a unit of {trait.name}; {choices}", code="bad-unit")
        session.refile(person, {n: one._replace(unit=unit) for n, one in samples.items()}, under=person)
        session.audit.record("relabel", {subject: person}, samples=list(samples))
    return len(samples)


def set_attributes(
    database: Database, people: Mapping[str, Attributes], revive: bool = True, dry_run: bool = False
) -> list[str]:
    """Give people attributes, of which an empty one is taken away. Gives the names of those who change.

    Without ``revive``, someone who has expired keeps their date.
    """
    with database.reading() as session:
        if not revive:
            session.people.expect(people)
            people = {name: _still_expired(session, name, given) for name, given in people.items()}
        if not (changed := _changed(session, people)) or dry_run:
            return [person.name for person in changed.values()]
    with database.writing() as session:
        changed = _changed(session, people)
        for number, person in changed.items():
            session.people.update(number, person)
        names = {person.name: number for number, person in changed.items()}
        session.audit.record("set", names, attributes=sorted({key for name in names for key in people[name]}))
    return list(names)


def _still_expired(session: Session, name: str, given: Attributes) -> Attributes:
    stored = session.people[session.people.require(name)].attributes
    if has_expired(stored) and not has_expired({**stored, **given}):
        log.warning("%s has expired, and stays so until `gallery set` gives them a later date.", name)
        return {**given, EXPIRES: stored[EXPIRES]}
    return given


def _changed(session: Session, people: Mapping[str, Attributes]) -> dict[int, Person]:
    """The new records of those whom the attributes change."""
    changed = {}
    session.people.expect(people)
    for number, person in session.people.records(map(session.people.require, people)).items():
        attributes = {
            key: value for key, value in {**person.attributes, **people[person.name]}.items() if value
        }
        if attributes != person.attributes:
            changed[number] = replace(person, attributes=attributes)
    return changed


def _with_its_id(session: Session, number: int) -> Person:
    """A person's record, remembering what the audit log calls them under the name that they are losing."""
    person = session.people[number]
    return replace(person, former_ids=sorted({*person.former_ids, session.audit.id_of(person.name)}))
