"""Questions that each take one transaction, so that a verb opens its own only for what it must do in one step."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.records.audit import Event
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.samples import StoredSample


def everyone(database: Database) -> list[int]:
    """The people's numbers, in order."""
    with database.scanning() as session:
        return list(session.people.names())


def traits_of(database: Database, names: Collection[str]) -> dict[str, set[str]]:
    """The traits of those of some names that are enrolled."""
    with database.reading() as session:
        session.people.expect(names)
        found = {name: person for name in names if (person := session.people.find(name))}
        return {name: {one.modality for one in session.samples.of(p).values()} for name, p in found.items()}


def events(database: Database) -> list[Event]:
    with database.scanning() as session:
        return list(session.audit.events())


def names_like(database: Database, names: Collection[str]) -> Iterable[str]:
    """As ``People.names_like``."""
    with database.reading() as session:
        return session.people.names_like(names)


def entries_of(database: Database, people: Sequence[int]) -> dict[str, Entries]:
    """As ``Blocks.entries_of``."""
    with database.reading() as session:
        return session.blocks.entries_of(people)


def names_and_samples(
    database: Database, people: Iterable[int]
) -> tuple[dict[int, str], dict[int, dict[int, StoredSample]]]:
    """Of those of these people who are enrolled, by their numbers."""
    with database.reading() as session:
        names = session.people.names(people)
        session.people.expect(numbers=names)
        return names, {person: session.samples.of(person) for person in names}


def sample_counts(database: Database, conditions: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
    """How many samples of each trait everyone has who meets any ``conditions``, by name."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    with database.scanning() as session:
        for _, person, sample in session.samples.all():
            counts[person][sample.modality] += 1
        names = session.people.names(session.people.where(conditions) if conditions else None)
        return {name: dict(counts[person]) for person, name in names.items()}
