"""Opening the file, through SQLite or directly, and waiting for its locks."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import IO
from urllib.parse import quote

_PATIENCE = 3600  # seconds to wait for another writer, which may be merging a million people
_SPELL = 0.5  # seconds of that wait, after which Ctrl-C is heard

_counting, _connections, _files = threading.Lock(), 0, ExitStack()


def uri_of(path: PurePath) -> str:
    """An absolute path as SQLite's URI. That may name no host, so the server of a UNC path stays in the path."""
    quoted = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{quoted.removeprefix('/')}?mode=rw"


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to a file that exists. It begins no transaction by itself."""
    global _connections
    with _counting:
        _connections += 1
    try:
        with closing(sqlite3.connect(uri_of(path), _SPELL, isolation_level=None, uri=True)) as connection:
            yield connection
    finally:
        with _counting:
            _connections -= 1
            if not _connections:
                _files.close()


def open_directly(path: Path, mode: str) -> IO[bytes]:
    """The file of an open connection, as bytes. Do not close it.

    On POSIX, closing it would drop every lock that this process holds on it, those of other threads too.
    So it is closed with the last connection.
    """
    with _counting:
        return _files.enter_context(path.open(mode, buffering=0))


def patiently(connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Run a statement that may have to wait for a lock."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return connection.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
