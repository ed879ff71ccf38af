"""A backup in place of a gallery, in one step, while others use it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from multibio.datasets import InputError
from multibio.datasets.attributes import Attributes
from multibio.datasets.notices import log
from multibio.matchers.own.files import NOWHERE
from multibio.pipeline.records.audit import Event, now
from multibio.pipeline.records.checking import find_damage
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.samples import erasure_mark
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.records.tokens import Token
from multibio.pipeline.store.errors import DamagedGallery

_SET_ATTRIBUTES = ("set", "join", "merge", "upgrade")  # actions
_FORCE = "--force restores it all the same"


def restore(database: Database, path: Path, force: bool, trusted: bool) -> list[str]:
    """Gives the names of those whose erasure it undoes, or a change of attributes such as a suspension.

    The audit log, the marks of erased files, the tokens and the counters of ids go on from where the gallery was.
    """
    copy, since, back = database.at(path), _Since(), dict[str, int]()
    if problems := find_damage(copy):
        raise InputError(f"{path}: is damaged ({problems[0]}), so nothing was restored", code="bad-backup")
    with suppress(DamagedGallery):
        if database.exists() and database.store.size():
            if database.store.location() == copy.store.location():
                raise InputError(f"{path}: cannot be restored from itself")
            with database.scanning() as ours, copy.reading() as theirs:
                if not force:
                    _refuse_mix_up(ours, theirs, database.store.name, path)
                since.read(ours)

    def carry_over(session: Session) -> None:
        back.update({person.name: number for number, person in since.undone(session).items()})
        since.write(session)
        _place_models(session.settings, since.settings, trusted)
        session.audit.record("restore", back)
        _keep_tokens(database, session)  # read last of all, so as to miss no revocation

    database.restore(path, carry_over)
    if not since.whole:
        log.warning(
            "What happened after the backup could not all be read. Anyone erased or suspended since may be "
            "back unnoticed, the audit log may have a gap, and sample ids may be given again."
        )
    return list(back)


@dataclass
class _Since:
    """What a gallery knows that its backup does not. Of a damaged one, it is as much as could be read."""

    settings: Settings = field(default_factory=Settings)
    events: list[Event] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    attributes: dict[int, Attributes] = field(default_factory=dict)
    whole: bool = False

    def read(self, session: Session) -> None:
        self.settings = replace(session.settings, last_sample=session.last_sample)
        self.events = list(session.audit.events())
        self.marks = session.samples.marks()
        changed = {n for event in self.events if event["action"] in _SET_ATTRIBUTES for n in event["numbers"]}
        self.attributes = {n: person.attributes for n, person in session.people.records(changed).items()}
        self.whole = True

    def undone(self, restored: Session) -> dict[int, Person]:
        """Those who are back, and those whose attributes change, which may open a door to them again."""
        erased = set(self.marks).difference(restored.samples.marks())
        samples = restored.samples.all() if erased else ()
        back = {person for _, person, one in samples if erasure_mark(one.digest) in erased}
        changed = self.attributes if restored.settings.identity == self.settings.identity else {}
        people = restored.people.records(back | changed.keys())
        return {n: one for n, one in people.items() if n in back or one.attributes != changed[n]}

    def write(self, restored: Session) -> None:
        settings = restored.settings
        settings.last_sample = max(settings.last_sample, self.settings.last_sample)
        settings.last_person = max(settings.last_person, self.settings.last_person)
        known = {json.dumps(event) for event in restored.audit.events()}
        for event in (event for event in self.events if json.dumps(event) not in known):
            restored.audit.add(event)
        restored.samples.add_marks(self.marks)


def _place_models(restored: Settings, earlier: Settings, trusted: bool) -> None:
    """A user's model stays where the gallery last had it. Only a ``trusted`` backup may name another place."""
    for column in (*restored.columns.values(), *restored.staged.values()):
        if column.own and not trusted:
            column.own = replace(column.own, file=NOWHERE)
    restored.follow([column.own for column in earlier.columns.values() if column.own])


def _keep_tokens(database: Database, restored: Session) -> None:
    """Only the gallery's own tokens stay in force, since any other of the copy's may have been revoked."""
    own: dict[str, Token] = {}
    with suppress(DamagedGallery):
        if database.exists() and database.store.size():
            with database.reading() as session:
                own = session.tokens.read()
    others = {digest: one for digest, one in restored.tokens.read().items() if digest not in own}
    if any(not one.revoked for one in others.values()):
        log.warning("Tokens are never taken from a backup. `multibio token add` makes new ones.")
    restored.tokens.write(
        {digest: replace(one, revoked=one.revoked or now()) for digest, one in others.items()} | own
    )


def _refuse_mix_up(ours: Session, theirs: Session, name: str, copy: Path) -> None:
    if ours.settings.identity != theirs.settings.identity:
        raise InputError(
            f"{copy}: is not a backup of {name}, whose people would be lost; {_FORCE}", code="foreign-backup"
        )
    if theirs.settings.generation > ours.settings.generation and (
        theirs.follows(ours.stamp) or not ours.settings.stamp
    ):
        raise InputError(
            f"{copy}: is newer than {name}, which may be the backup; the gallery comes first. {_FORCE}",
            code="newer-backup",
        )
