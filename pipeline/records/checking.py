"""Reading every byte of a gallery, to find damage before it matters."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from multibio.pipeline.records.database import Database
from multibio.pipeline.records.encoding import decode_entries
from multibio.pipeline.records.session import Session
from multibio.pipeline.store.errors import Damaged

_MOST_REPORTED = 20


def find_damage(database: Database) -> list[str]:
    """What is wrong, in words. Empty for a sound gallery."""
    with database.scanning() as session:
        return (session.damage() or _problems(session))[:_MOST_REPORTED]


def _problems(session: Session) -> list[str]:
    samples: dict[int, tuple[int, str]] = {}
    checks: list[Callable[[], Iterator[str]]] = [partial(_people, session, samples)]
    checks += [partial(_templates, session, key, samples) for key in session.settings.columns]
    checks += [partial(_staged, session, key) for key in session.settings.staged]
    checks.append(partial(_documents, session))
    problems: list[str] = []
    for check in checks:
        try:
            problems += check()
        except Damaged as error:
            problems.append(f"not as it was written: {error}")
    return list(dict.fromkeys(problems))


def _people(session: Session, samples: dict[int, tuple[int, str]]) -> Iterator[str]:
    """Check people and samples, and fill ``samples`` with the person and trait of each sample."""
    names = session.people.records()
    if len(names) != session.settings.people:
        yield f"{len(names):,} people are stored, of {session.settings.people:,} enrolled"
    yield from (
        f"person {p} cannot be looked up" for p in names if not session.people.is_findable(p, names[p])
    )
    for number, person, sample in session.samples.all():
        samples[number] = person, sample.modality
        if person not in names or person not in session.samples.holders(sample.modality, sample.digest):
            yield f"sample {number} has lost its person"


def _documents(session: Session) -> Iterator[str]:
    deque(session.audit.events(), maxlen=0)
    session.tokens.read()
    if session.settings.stamp:
        session.document("history")
    if session.settings.fusion.traits and not session.document("fusion"):
        yield "the trained fusion method is lost"


def _staged(session: Session, key: str) -> Iterator[str]:
    if (
        sum(len(decode_entries(block)) for block in session.staged.encoded(key))
        != session.settings.staged[key].templates
    ):
        yield f"the upgrade to {key} has lost templates"


def _templates(session: Session, key: str, samples: dict[int, tuple[int, str]]) -> Iterator[str]:
    column, count = session.settings.columns[key], 0
    if column.fitted_at:
        session.document(f"fitted {key}")
    for block in session.blocks.encoded(key):
        labels = decode_entries(block).labels
        count += len(labels)
        for person, sample in labels[["person", "sample"]].tolist():
            if samples.get(sample) != (person, column.modality):
                yield f"a {column.name} template of person {person} has lost its sample"
    if count != column.templates:
        yield f"{count:,} {column.name} templates are stored, of {column.templates:,} enrolled"
