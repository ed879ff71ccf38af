"""A backup in place of a gallery, in one step, while others use it."""

import json
from contextlib import suppress
from pathlib import Path

from multibio.datasets import InputError
from multibio.pipeline.records.audit import Event
from multibio.pipeline.records.checking import find_damage
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.samples import erasure_mark
from multibio.pipeline.records.session import Session
from multibio.pipeline.store.errors import DamagedGallery

_FORCE = "--force restores it all the same"


def restore(database: Database, path: Path, force: bool) -> list[str]:
    """Gives the names of those who had been erased since the backup, and are back.

    The audit log, the marks of erased files and the counters of ids go on from where the gallery was.
    """
    copy = database.at(path)
    if problems := find_damage(copy):
        raise InputError(f"{path}: is damaged ({problems[0]}), so nothing was restored")
    events: list[Event] = []
    marks: list[str] = []
    erased: list[str] = []
    last_sample = 0
    with suppress(DamagedGallery):  # nothing can be carried over from it
        if database.exists() and database.store.size():
            if database.store.location() == copy.store.location():
                raise InputError(f"{path}: cannot be restored from itself")
            with database.scanning() as ours, copy.reading() as theirs:
                if not force:
                    _refuse_mix_up(ours, theirs, database.store.name, path)
                last_sample, events, marks = ours.last_sample, list(ours.audit.events()), ours.samples.marks()

    def carry_over(session: Session) -> None:
        session.settings.last_sample = max(session.settings.last_sample, last_sample)
        known = {json.dumps(event) for event in session.audit.events()}
        for event in (event for event in events if json.dumps(event) not in known):
            session.audit.add(event)
        if recent := set(marks).difference(session.samples.marks()):
            back = {person for _, person, one in session.samples.all() if erasure_mark(one.digest) in recent}
            erased.extend(session.people.names(back).values())
        session.samples.add_marks(recent)
        session.audit.record("restore", erased)

    database.restore(path, carry_over)
    return erased


def _refuse_mix_up(ours: Session, theirs: Session, name: str, copy: Path) -> None:
    if ours.settings.identity != theirs.settings.identity:
        raise InputError(f"{copy}: is not a backup of {name}, whose people would be lost; {_FORCE}")
    if theirs.settings.generation > ours.settings.generation and (
        theirs.follows(ours.stamp) or not ours.settings.stamp
    ):
        raise InputError(
            f"{copy}: is newer than {name}, which may be the backup; the gallery comes first. {_FORCE}"
        )
