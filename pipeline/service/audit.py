"""A record of what was done and decided: one line of JSON for each request, with no sample and no name."""

import json
import os
import threading
from collections import deque
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from multibio.datasets import InputError
from multibio.pipeline.gallery import Gallery
from multibio.pipeline.store.contract import Ledger
from multibio.pipeline.store.errors import GalleryError

_START = b'{"time": '
_OWNER_ONLY = 0o600
_MOST_KEPT = 10_000  # lines that wait in memory for the database to come back


class AuditLog(Protocol):
    @property
    def path(self) -> object:
        """Where it is, for messages."""

    def write(self, facts: dict[str, Any]) -> None:
        """Add a line. It blocks, and is safe from threads."""


def open_audit_log(gallery: Gallery, file: Path | None) -> AuditLog:
    """The file that is named; or else the log that the gallery's servers share, or the file beside it."""
    if not (file := file or gallery.request_log):
        assert gallery.ledger
        return SharedLog(gallery.ledger, str(gallery.path))
    if isinstance(gallery.path, Path) and file.resolve() == gallery.path.resolve():
        raise InputError(f"{file}: is the gallery; name another audit log")
    return FileLog(file)


class FileLog:
    """The file is opened for each line, so it can be rotated at any time. The first line creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: the audit log cannot be written there; name another with --audit")
        if path.is_file():
            with path.open("rb") as file:
                if not _START.startswith(file.read(len(_START))):
                    raise InputError(f"{path}: exists and is not an audit log; name another with --audit")
            path.chmod(_OWNER_ONLY)

    def write(self, facts: dict[str, Any]) -> None:
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, _OWNER_ONLY)) as file:
            file.write(f"{_line(facts)}\n".encode())


class SharedLog:
    """A request whose line cannot be stored gets a 503. That is logged with the next line that can."""

    def __init__(self, ledger: Ledger, path: str) -> None:
        self.path, self._ledger = path, ledger
        self._unsent: deque[str] = deque(maxlen=_MOST_KEPT)
        self._lock = threading.Lock()
        ledger.prepare()

    def write(self, facts: dict[str, Any]) -> None:
        with self._lock:
            earlier = [self._unsent.popleft() for _ in range(len(self._unsent))]
        try:
            self._ledger.add_requests([*earlier, _line(facts)])
        except GalleryError:
            with self._lock:
                self._unsent += [*earlier, _line(facts | {"status": 503})]
            raise


def _line(facts: dict[str, Any]) -> str:
    return json.dumps({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **facts})


def opaque_id(gallery: Gallery, subject: str) -> str:
    """What a gallery's audit log calls a person, whether or not they are still enrolled."""
    return gallery.audit_ids([subject])[0]
