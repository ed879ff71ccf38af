"""The tables, and all the SQL that reads and writes them."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from multibio.pipeline.store.contract import FORMAT, TABLES, Header, Row
from multibio.pipeline.store.errors import Damaged

APPLICATION_ID = int.from_bytes(b"mbio")

FIRST_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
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

_SINCE_FIRST = (
    "CREATE TABLE tags (tag BLOB NOT NULL, person INTEGER NOT NULL, PRIMARY KEY (tag, person)) WITHOUT ROWID",
    "CREATE TABLE events (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)

# The length is in a row's header, so SQLite need not read the block to tell that it is not empty.
_BLOCKS = "FROM blocks WHERE matcher = ? AND first >= ? AND first < ? AND length(sealed) > 0 ORDER BY first"


class SqliteRows:
    """``Rows`` on an open connection."""

    def __init__(self, connection: sqlite3.Connection, format: int, origin: str = "") -> None:
        self._connection = connection
        self.format, self.origin = format, origin

    def migrate(self) -> None:
        for statement in _SINCE_FIRST:
            self._run(statement)
        self.format = FORMAT

    def expect(
        self,
        *,
        names: Iterable[bytes] = (),
        people: Iterable[int] = (),
        files: Iterable[bytes] = (),
        tags: Iterable[bytes] = (),
    ) -> None:
        """A look-up in the file costs no round trip."""

    def header(self) -> Header:
        if (row := self._run("SELECT salt, encrypted, proof FROM header").fetchone()) is None:
            raise Damaged("no header")
        return Header(row[0], bool(row[1]), row[2])

    def put_header(self, header: Header) -> None:
        self._run("INSERT INTO header VALUES (?, ?, ?)", *header)

    def document(self, name: str) -> bytes | None:
        return next(iter(self._values("SELECT sealed FROM documents WHERE name = ?", name)), None)

    def put_document(self, name: str, sealed: bytes) -> None:
        self._run("REPLACE INTO documents VALUES (?, ?)", name, sealed)

    def person_named(self, tag: bytes) -> int | None:
        return next(iter(self._values("SELECT id FROM people WHERE tag = ?", tag)), None)

    def person_numbers(self) -> list[int]:
        return self._values("SELECT id FROM people")

    def people(self, numbers: Sequence[int] | None) -> Iterable[tuple[int, bytes]]:
        query = "SELECT id, sealed FROM people"
        if numbers is None:
            return self._run(query)
        return self._run(f"{query} WHERE id IN (SELECT value FROM json_each(?))", json.dumps(numbers))

    def put_person(self, number: int, tag: bytes, sealed: bytes) -> None:
        self._run("REPLACE INTO people VALUES (?, ?, ?)", number, tag, sealed)

    def delete_person(self, number: int) -> None:
        self._run("DELETE FROM people WHERE id = ?", number)

    def people_tagged(self, tags: Collection[bytes]) -> list[int]:
        return [n for tag in tags for n in self._values("SELECT person FROM tags WHERE tag = ?", tag)]

    def tags_among(self, tags: Collection[bytes], person: int) -> list[bytes]:
        return [t for t in tags if self._values("SELECT 1 FROM tags WHERE tag = ? AND person = ?", t, person)]

    def add_tags(self, tags: Collection[bytes], person: int) -> None:
        self._connection.executemany("INSERT INTO tags VALUES (?, ?)", [(tag, person) for tag in tags])

    def delete_tags(self, tags: Collection[bytes], person: int) -> None:
        for tag in tags:
            self._run("DELETE FROM tags WHERE tag = ? AND person = ?", tag, person)

    def people_with_sample(self, tag: bytes) -> list[int]:
        return self._values("SELECT person FROM samples WHERE tag = ?", tag)

    def samples(self, person: int | None) -> Iterable[tuple[int, int, bytes]]:
        query = "SELECT id, person, sealed FROM samples"
        return self._run(query) if person is None else self._run(f"{query} WHERE person = ?", person)

    def put_sample(self, number: int, tag: bytes, person: int, sealed: bytes) -> None:
        self._run("REPLACE INTO samples VALUES (?, ?, ?, ?)", number, tag, person, sealed)

    def delete_samples(self, numbers: Iterable[int]) -> None:
        self._connection.executemany("DELETE FROM samples WHERE id = ?", ([number] for number in numbers))

    def blocks(self, column: str, start: int, stop: int) -> Iterable[tuple[int, bytes]]:
        return self._run(f"SELECT first, sealed {_BLOCKS}", column, start, stop)

    def block_starts(self, column: str, start: int, stop: int) -> list[int]:
        return self._values(f"SELECT first {_BLOCKS}", column, start, stop)

    def blocks_changed_since(self, generation: int) -> list[int]:
        return self._values("SELECT first FROM blocks WHERE generation > ?", generation)

    def put_block(self, column: str, first: int, generation: int, sealed: bytes | None) -> None:
        self._run("REPLACE INTO blocks VALUES (?, ?, ?, ?)", column, first, generation, sealed)

    def delete_blocks(self, column: str) -> None:
        self._run("DELETE FROM blocks WHERE matcher = ?", column)

    def events(self) -> Iterable[bytes]:
        return (sealed for (sealed,) in self._run("SELECT sealed FROM events ORDER BY id"))

    def add_event(self, sealed: bytes) -> None:
        self._run("INSERT INTO events VALUES (NULL, ?)", sealed)

    def damage(self) -> list[str]:
        try:
            return [line for line in self._values("PRAGMA integrity_check") if line != "ok"]
        except sqlite3.DatabaseError as error:
            return [str(error)]

    def dump(self, table: str) -> Iterable[Row]:
        return self._run(f"SELECT * FROM {table}")

    def load(self, table: str, rows: Iterable[Row]) -> None:
        self._connection.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(TABLES[table]))})", rows
        )

    def serialize(self) -> bytes:
        """The contents of a file that holds the same."""
        return self._connection.serialize()

    def copy_to(self, other: sqlite3.Connection) -> None:
        """Put all the contents in place of another database's, in one transaction there."""
        self._connection.backup(other)

    def root_pages(self) -> list[int]:
        """Where the b-tree of each table and index begins."""
        return self._values("SELECT rootpage FROM sqlite_master WHERE rootpage > 0")

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, values)

    def _values(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(query, *values)]
