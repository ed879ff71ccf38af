"""Erasing people and samples, with what was learnt from them. It needs neither matchers nor models."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from multibio.datasets import InputError
from multibio.datasets.attributes import has_expired
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.store.errors import CommitInDoubt, GalleryError, UnknownSubject
from multibio.pipeline.verbs.selection import Selection


def remove(database: Database, names: Collection[str], selection: Selection) -> int:
    """Erase everyone named, or only a ``selection`` of their samples, in one step. Gives how many samples went."""
    with _erasing(database) as session:
        if unknown := [name for name in names if not session.people.find(name)]:
            raise UnknownSubject(f"nobody is enrolled as {unknown[0]!r}, so nobody was removed")
        gone: list[int] = []
        people = {name: session.people.require(name) for name in names}
        for name, person in people.items():
            samples = session.samples.of(person)
            if selection:
                session.remove_files(person, samples := selection.among(samples, name), for_good=True)
            else:
                session.remove_person(person)
            gone += samples
        session.audit.record("remove samples" if selection else "remove", people, samples=gone)
    return len(gone)


def purge(database: Database, dry_run: bool) -> list[str]:
    """Erase everyone who has expired, and give their names."""
    with database.scanning() as session:
        expired = _expired(session)
    if not dry_run and not expired:
        _finish_earlier(database)
    elif not dry_run:
        with _erasing(database) as session:
            for person in (expired := _expired(session)):
                session.remove_person(person)
            session.audit.record("purge", {name: person for person, name in expired.items()})
    return sorted(expired.values())


def _expired(session: Session) -> dict[int, str]:
    people = session.people.records(session.people.expiring())
    return {number: person.name for number, person in people.items() if has_expired(person.attributes)}


@contextmanager
def _erasing(database: Database) -> Iterator[Session]:
    """A write, after which the gallery trains again and wipes its free space."""
    with database.store.connected():
        try:
            with database.writing() as session:
                yield session
        except CommitInDoubt:
            raise
        except GalleryError as error:
            raise type(error)(f"{error}; nothing was erased") from error
        except InputError:
            _finish_earlier(database)  # this may be an erasure that was cut short, run again
            raise
        settle(database)


def _finish_earlier(database: Database) -> None:
    if (settings := database.settings()).swept < settings.deletions:
        settle(database)
