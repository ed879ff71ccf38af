"""The file itself: creating it, telling it from other files, and transactions.

It keeps a rollback journal, so it is one file whenever nobody is writing, and a crash undoes the unfinished
transaction. Each transaction has a connection of its own, which makes it safe from any thread or process.
"""

import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from multibio.pipeline.records.session import Session, Settings
from multibio.pipeline.store.errors import Damaged, GalleryError
from multibio.pipeline.store.sealing import EncryptingSeal, Seal

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"mbio")
_PATIENCE = 3600  # seconds to wait for another writer, which may be merging a million people

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE header (salt BLOB NOT NULL, encrypted INTEGER NOT NULL, proof BLOB NOT NULL);
CREATE TABLE documents (name TEXT PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY, tag BLOB NOT NULL UNIQUE, sealed BLOB NOT NULL);
CREATE TABLE samples (id INTEGER PRIMARY KEY, tag BLOB NOT NULL, person INTEGER NOT NULL, sealed BLOB NOT NULL);
CREATE INDEX samples_by_tag ON samples (tag);
CREATE INDEX samples_by_person ON samples (person);
CREATE TABLE blocks (
    matcher TEXT NOT NULL, first INTEGER NOT NULL, generation INTEGER NOT NULL, sealed BLOB,
    PRIMARY KEY (matcher, first)
);
CREATE INDEX blocks_by_generation ON blocks (generation, first);
"""


class Database:
    """A gallery's file, which need not exist yet."""

    def __init__(self, path: Path, secret: bytes | None = None) -> None:
        self.path = path
        self._location = path.absolute()
        self._secret = secret
        self._seals: dict[bytes, Seal] = {}

    @property
    def encrypted(self) -> bool:
        return self._secret is not None

    def exists(self) -> bool:
        return self._location.exists()

    def needs_key(self) -> bool:
        with self._connect() as connection:
            return bool(_header(connection)[1])

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view. Writers wait to commit until it ends, so keep it short."""
        with self._transaction("BEGIN") as session:
            yield session

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Session]:
        """Changes that all happen, durably, or none of which does."""
        if create and not self.exists():
            self._publish(self._location, self._initialise)
        with self._transaction("BEGIN IMMEDIATE") as session:
            session.settings.generation += 1
            yield session
            session.save_settings()

    def sweep(self) -> None:
        """Rebuild the file if anything was deleted, since SQLite may leave stray copies in its pages."""
        with self.reading() as session:
            deletions = session.settings.deletions
            if deletions == session.settings.swept:
                return
        with self._connect() as connection:
            _patiently(connection, "VACUUM")
        with self.writing() as session:
            session.settings.swept = max(deletions, session.settings.swept)

    def copy_to(self, destination: Path) -> None:
        """Write a consistent copy to a new file."""
        with self.reading() as session:
            if destination.exists() or not self._publish(destination, session.connection.backup):
                raise GalleryError(f"{destination}: exists already, and a backup never overwrites")

    def _initialise(self, connection: sqlite3.Connection) -> None:
        salt = os.urandom(16)
        connection.executescript(f"BEGIN; {_SCHEMA}")
        header = (salt, self.encrypted, self._seal(salt).close(b"", "proof"))
        connection.execute("INSERT INTO header VALUES (?, ?, ?)", header)
        Session(connection, self._seal(salt), Settings()).save_settings()
        connection.commit()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not self._location.is_file():
            raise GalleryError(
                f"{self.path}: "
                + ("is a folder, where a gallery belongs" if self._location.is_dir() else "no such gallery")
            )
        with _explained(self.path), closing(_open(self._uri)) as connection:
            if _patiently(connection, "PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise GalleryError(f"{self.path}: not a multibio gallery")
            if _patiently(connection, "PRAGMA user_version").fetchone()[0] > FORMAT:
                raise GalleryError(f"{self.path}: comes from a newer release of multibio; upgrade to open it")
            _patiently(connection, "PRAGMA synchronous = EXTRA")
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        with self._connect() as connection:
            _patiently(connection, begin)
            yield Session.open(connection, self._unlock(connection))
            _patiently(connection, "COMMIT")

    @cached_property
    def _uri(self) -> str:
        return f"{self._location.as_uri()}?mode=rw"

    def _unlock(self, connection: sqlite3.Connection) -> Seal:
        salt, encrypted, proof = _header(connection)
        if encrypted and not self.encrypted:
            raise GalleryError(f"{self.path}: is encrypted; give its key file or passphrase")
        if self.encrypted and not encrypted:
            raise GalleryError(f"{self.path}: is not encrypted; merge it into a new gallery to encrypt it")
        try:
            self._seal(salt).open(proof, "proof")
        except Damaged:
            if encrypted:
                raise GalleryError(f"{self.path}: wrong key or passphrase") from None
            raise
        return self._seal(salt)

    def _seal(self, salt: bytes) -> Seal:
        if salt not in self._seals:
            self._seals[salt] = Seal(salt) if self._secret is None else EncryptingSeal(salt, self._secret)
        return self._seals[salt]

    @staticmethod
    def _publish(path: Path, fill: Callable[[sqlite3.Connection], None]) -> bool:
        """Make a whole database appear at once, readable by its owner only. False if the name was taken."""
        with _explained(path), tempfile.TemporaryDirectory(prefix=".multibio-", dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with closing(_open(draft.absolute().as_uri())) as connection:
                fill(connection)
            try:
                os.link(draft, path)
            except FileExistsError:
                return False
        return True


def is_gallery(path: Path) -> bool:
    """Whether a file is a gallery of any release, sound or not."""
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == _APPLICATION_ID


def _header(connection: sqlite3.Connection) -> tuple[bytes, int, bytes]:
    """The salt, whether it is encrypted, and a sealed value that proves a key. This takes the read lock."""
    if (header := _patiently(connection, "SELECT salt, encrypted, proof FROM header").fetchone()) is None:
        raise Damaged("no header")
    return header


def _open(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=0.5)
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def _patiently(connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Wait for a lock in short spells, between which Ctrl-C is heard."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return connection.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise GalleryError(f"{path}: is damaged ({error}); restore a backup") from error
    except sqlite3.Error as error:
        foreign = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB
        raise GalleryError(f"{path}: {'not a multibio gallery' if foreign else error}") from error
    except OSError as error:
        raise GalleryError(f"{path}: {error.strerror}") from error
