"""Erasing people."""

from collections.abc import Iterable

from multibio.pipeline.records.database import Database
from multibio.pipeline.records.fitting import refit
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.store.errors import UnknownSubject


def remove(database: Database, names: Iterable[str]) -> None:
    """Erase everyone named and what was learnt from them, or else nobody. It needs neither matchers nor models."""
    with database.store.connected():
        try:
            with database.writing() as session:
                found = {name: session.person(name) for name in names}
                if unknown := [name for name, person in found.items() if person is None]:
                    raise UnknownSubject(f"nobody is enrolled as {unknown[0]!r}, so nobody was removed")
                for person in filter(None, found.values()):
                    session.remove_person(person)
                refit(session)
        except UnknownSubject:
            if (settings := database.settings()).swept < settings.deletions:
                settle(database)  # this is a removal that was cut short, run again
            raise
        settle(database)
