"""The gallery's own record of its changes. An event is stored with its change, and holds no name."""

import getpass
import hmac
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from multibio.pipeline.records.settings import Settings
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.sealing import Seal

Event = dict[str, Any]

_ID_DIGITS = 16
_actor: ContextVar[str] = ContextVar("actor", default="")


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """Meanwhile, this thread's changes are put down to ``actor``, in place of the user who runs the program."""
    before = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(before)


def audit_id(identity: str, name: str) -> str:
    """What audit logs call a person. Only the gallery holds its identity, so names cannot be tried on a log."""
    return hmac.digest(identity.encode(), name.encode(errors="surrogatepass"), "sha256").hex()[:_ID_DIGITS]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Audit:
    def __init__(self, rows: Rows, seal: Seal, settings: Settings) -> None:
        self._rows, self._seal, self._settings = rows, seal, settings

    def id_of(self, name: str) -> str:
        return audit_id(self._settings.identity, name)

    def record(self, action: str, people: Mapping[str, int] = {}, **facts: object) -> None:
        """``people`` are names with their numbers. ``facts`` outlive erasure, so they hold nothing personal."""
        who = {"people": [*map(self.id_of, people)], "numbers": [*people.values()]}
        self.add({"time": now(), "by": _who(), "action": action, **who, **facts})

    def add(self, event: Event) -> None:
        self._rows.add_event(self._seal.close(json.dumps(event).encode(), "event"))

    def events(self) -> Iterator[Event]:
        """All of them, from the first."""
        stored = () if self._rows.format == 1 else self._rows.events()
        return (json.loads(self._seal.open(sealed, "event")) for sealed in stored)


def _who() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return _actor.get() or f"user {getpass.getuser()}"
    return "user"
