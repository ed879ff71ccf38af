"""The file itself: creating it, telling it from other files, and transactions.

It keeps a rollback journal, so it is one file whenever nobody is writing, and a crash undoes the unfinished
transaction. Readers wait only while a writer commits.
"""

import io
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from multibio.pipeline.store.contract import FORMAT, Access, Rows, copy_rows
from multibio.pipeline.store.errors import Damaged, DamagedGallery, GalleryError
from multibio.pipeline.store.sqlite.connections import connect, open_directly, patiently
from multibio.pipeline.store.sqlite.publishing import publish, remove_drafts
from multibio.pipeline.store.sqlite.rows import APPLICATION_ID, FIRST_SCHEMA, SqliteRows
from multibio.pipeline.store.sqlite.scrubbing import zero_unallocated

# Changed pages of 4 kB that a writer keeps in memory. Once it writes any to the file, all readers must wait.
_MOST_PAGES_HELD = 500_000
_HEADER_BYTES = 72  # of a file, up to and with the four of its application's id

_SETTINGS = (
    "trusted_schema = OFF",
    "secure_delete = ON",
    "synchronous = EXTRA",
    f"cache_spill = {_MOST_PAGES_HELD}",
)


class _Shared(threading.local):
    """One thread's idle connections by ``location``, and what closes them. Outside ``connected`` it has none."""

    closer: ExitStack | None = None
    idle: dict[str, sqlite3.Connection]


class SqliteStore:
    """A ``Store``. Nothing stays open between calls, so the file may be replaced at any time."""

    ledger = None

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path.absolute()
        self._shared = _Shared()

    def exists(self) -> bool:
        return self._path.exists()

    def location(self) -> str:
        status = self._path.stat()
        return f"{status.st_dev} {status.st_ino}"

    def size(self) -> int:
        return self._path.stat().st_size

    def create(self, fill: Callable[[Rows], None]) -> None:
        with _empty() as rows:
            fill(rows)
            with _explained(self.name), suppress(FileExistsError):
                publish(io.BytesIO(rows.serialize()), self._path)

    @contextmanager
    def connected(self) -> Iterator[None]:
        if self._shared.closer:
            yield
            return
        try:
            with ExitStack() as self._shared.closer:
                self._shared.idle = {}
                yield
        finally:
            self._shared.closer = None

    @contextmanager
    def transaction(self, access: Access) -> Iterator[SqliteRows]:
        if not self._path.is_file():
            cause = "is a folder, where a gallery belongs" if self._path.is_dir() else "no such gallery"
            raise GalleryError(f"{self.name}: {cause}")
        with _explained(self.name), self.connected():
            location, changed = self.location(), self._path.stat().st_ctime_ns
            connection = self._shared.idle.pop(location, None) or self._connect()
            try:
                # A writer that waits to commit keeps new readers out. So a scan makes writers wait to begin.
                patiently(connection, "BEGIN" if access in ("glance", "read") else "BEGIN IMMEDIATE")
                if (format := patiently(connection, "PRAGMA user_version").fetchone()[0]) > FORMAT:
                    raise GalleryError(
                        f"{self.name}: comes from a newer release of multibio; upgrade to open it"
                    )
                yield SqliteRows(connection, format, f"{location} {changed}")
                if access == "write":
                    patiently(connection, "COMMIT")
            finally:
                connection.rollback()
            # Cached pages would not see a scrub, or a restored copy.
            connection.execute("PRAGMA shrink_memory")
            self._shared.idle[location] = connection

    def scrub(self) -> None:
        with self.transaction("scan") as rows:
            zero_unallocated(open_directly(self._path, "r+b"), rows.root_pages())
            remove_drafts(self._path.parent, rows.header().salt, self._path)

    def backup(self, copy: Path) -> None:
        with self.transaction("scan") as rows, _explained(str(copy)):
            remove_drafts(copy.parent, rows.header().salt, self._path)
            _publish_backup(open_directly(self._path, "rb"), copy)

    def restore(self, copy: Path, amend: Callable[[Rows], None]) -> None:
        with amended(copy, amend) as draft, _explained(self.name):
            if not self.exists():
                publish(io.BytesIO(draft.serialize()), self._path)
                return
            with connect(self._path) as connection:
                _overwrite(connection, draft, self._path)

    def _connect(self) -> sqlite3.Connection:
        assert self._shared.closer
        connection = self._shared.closer.enter_context(connect(self._path))
        if patiently(connection, "PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise GalleryError(f"{self.name}: not a multibio gallery")
        for setting in _SETTINGS:
            patiently(connection, f"PRAGMA {setting}")
        return connection


def write_backup(rows: Rows, copy: Path) -> None:
    """Write the gallery of another store to a new file."""
    with _empty() as draft, _explained(str(copy)):
        copy_rows(rows, draft)
        remove_drafts(copy.parent, rows.header().salt, None)
        _publish_backup(io.BytesIO(draft.serialize()), copy)


@contextmanager
def amended(copy: Path, amend: Callable[[Rows], None]) -> Iterator[SqliteRows]:
    """The contents of a backup in memory, as ``amend`` has changed them."""
    with _in_memory() as connection:
        with SqliteStore(copy).transaction("read") as source:
            source.copy_to(connection)
        with _explained(str(copy)):
            amend(draft := SqliteRows(connection, source.format, source.origin))
        yield draft


def _publish_backup(content: IO[bytes], copy: Path) -> None:
    try:
        publish(content, copy)
    except FileExistsError:
        raise GalleryError(f"{copy}: exists already, and a backup never overwrites") from None


@contextmanager
def _empty() -> Iterator[SqliteRows]:
    with _in_memory() as connection:
        connection.executescript(FIRST_SCHEMA)
        (rows := SqliteRows(connection, 1)).migrate()
        yield rows


def _in_memory() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(":memory:", isolation_level=None))


def _overwrite(connection: sqlite3.Connection, draft: SqliteRows, path: Path) -> None:
    """Write over a gallery under its own locks and journal, unless it is too damaged to have any."""
    header = open_directly(path, "rb").read(_HEADER_BYTES)
    if header and not _is_gallery(header):
        raise GalleryError(
            f"{path}: not a multibio gallery, so it is left alone; move it away to restore there"
        )
    try:
        patiently(connection, "PRAGMA synchronous = EXTRA")
        draft.copy_to(connection)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        os.truncate(path, 0)
        with connect(path) as emptied:
            draft.copy_to(emptied)


def is_gallery(path: Path) -> bool:
    """Whether a file is a gallery of any release, sound or not."""
    with path.open("rb") as file:
        return _is_gallery(file.read(_HEADER_BYTES))


def _is_gallery(header: bytes) -> bool:
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[-4:]) == APPLICATION_ID


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise DamagedGallery(f"{name}: is damaged ({error}); restore a backup") from error
    except sqlite3.Error as error:
        if (code := getattr(error, "sqlite_errorcode", None)) == sqlite3.SQLITE_CORRUPT:
            raise DamagedGallery(f"{name}: is damaged ({error}); restore a backup") from error
        raise GalleryError(
            f"{name}: {'not a multibio gallery' if code == sqlite3.SQLITE_NOTADB else error}"
        ) from error
    except OSError as error:
        raise GalleryError(f"{name}: {error.strerror}") from error
