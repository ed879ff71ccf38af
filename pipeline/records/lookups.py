"""Questions that each take one transaction, so that a verb opens its own only for what it must do in one step."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.session import StoredSample


def everyone(database: Database) -> list[int]:
    """The people's numbers, in order."""
    with database.scanning() as session:
        return list(session.names())


def enrolled_among(database: Database, names: Iterable[str]) -> set[str]:
    with database.reading() as session:
        return set(filter(session.person, names))


def names_like(database: Database, names: Collection[str]) -> Iterable[str]:
    """As ``Session.names_like``."""
    with database.reading() as session:
        return session.names_like(names)


def entries_of(database: Database, people: Sequence[int]) -> dict[str, Entries]:
    """As ``Blocks.entries_of``."""
    with database.reading() as session:
        return session.blocks.entries_of(people)


def names_and_samples(
    database: Database, people: Iterable[int]
) -> tuple[dict[int, str], dict[int, dict[int, StoredSample]]]:
    """Of those of these people who are enrolled, by their numbers."""
    with database.reading() as session:
        names = session.names(people)
        return names, {person: session.samples(person) for person in names}


def sample_counts(database: Database) -> dict[str, dict[str, int]]:
    """How many samples of each trait everyone has, by name."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    with database.scanning() as session:
        for _, person, sample in session.all_samples():
            counts[person][sample.modality] += 1
        return {name: dict(counts[person]) for person, name in session.names().items()}
