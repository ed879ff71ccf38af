"""The tables, and the SQL that reads and writes them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from multibio.pipeline.store.contract import FORMAT, SETTINGS, TABLES, Header, Row
from multibio.pipeline.store.errors import Damaged
from multibio.pipeline.store.postgres.buffer import Buffer, copy_into, paged
from multibio.pipeline.store.postgres.connections import Connection

# Templates do not compress. The planner's statistics would keep copies of sealed values past their erasure.
SCHEMA = """
CREATE TABLE IF NOT EXISTS header (
    salt bytea NOT NULL, encrypted boolean NOT NULL, proof bytea NOT NULL, format integer NOT NULL
);
CREATE TABLE IF NOT EXISTS documents (name text PRIMARY KEY, sealed bytea NOT NULL);
CREATE TABLE IF NOT EXISTS people (id bigint PRIMARY KEY, tag bytea NOT NULL UNIQUE, sealed bytea NOT NULL);
CREATE TABLE IF NOT EXISTS samples (
    id bigint PRIMARY KEY, tag bytea NOT NULL, person bigint NOT NULL, sealed bytea NOT NULL
);
CREATE TABLE IF NOT EXISTS blocks (
    matcher text, first bigint, generation bigint NOT NULL, sealed bytea, PRIMARY KEY (matcher, first)
);
CREATE TABLE IF NOT EXISTS tags (tag bytea, person bigint, PRIMARY KEY (tag, person));
CREATE TABLE IF NOT EXISTS events (id bigint PRIMARY KEY, sealed bytea NOT NULL);
CREATE INDEX IF NOT EXISTS samples_by_tag ON samples (tag);
CREATE INDEX IF NOT EXISTS samples_by_person ON samples (person);
CREATE INDEX IF NOT EXISTS blocks_by_generation ON blocks (generation, first);
ALTER TABLE blocks ALTER sealed SET STORAGE EXTERNAL;
""" + "".join(
    f"ALTER TABLE {table} ALTER sealed SET STATISTICS 0;" for table in TABLES if "sealed" in TABLES[table]
)

# A restore writes the header's row anew, which gives another ``origin``.
START = """
SELECT salt, encrypted, proof, format, header.tableoid || ' ' || header.xmin,
    (SELECT sealed FROM {schema}.documents WHERE name = '{settings}')
FROM {schema}.header
"""

_BLOCKS = (
    "FROM blocks WHERE matcher = %s AND first >= %s AND first < %s AND sealed IS NOT NULL ORDER BY first"
)
_BLOCKS_AT_ONCE = 64  # of about 128 kB


class PostgresRows:
    """``Rows`` in an open transaction. Changes to people, samples and tags wait in memory until ``send``."""

    def __init__(self, connection: Connection) -> None:
        self.format, self.origin = FORMAT, ""
        self._header: Header | None = None
        self._documents: dict[str, bytes | None] = {}
        self._cursor = connection.cursor(binary=True)
        self._people = Buffer(self._cursor, "people", ["id"], ["id", "tag"])
        self._samples = Buffer(self._cursor, "samples", ["id"], ["tag", "person"])
        self._tags = Buffer(self._cursor, "tags", ["tag", "person"], ["tag"])

    def start(self, found: Row | None) -> None:
        """Take the row that ``START`` has found in a gallery that exists."""
        if not found:
            raise Damaged("no header")
        salt, encrypted, proof, self.format, self.origin, self._documents[SETTINGS] = found
        self._header = Header(salt, encrypted, proof)

    def send(self) -> None:
        for buffer in (self._people, self._samples, self._tags):
            buffer.send()

    def migrate(self) -> None:
        """No older format was ever kept in PostgreSQL."""

    def expect(
        self,
        *,
        names: Iterable[bytes] = (),
        people: Iterable[int] = (),
        files: Iterable[bytes] = (),
        tags: Iterable[bytes] = (),
    ) -> None:
        for buffer in (self._people, self._samples, self._tags):
            buffer.make_room()
        self._people.fetch("tag", names := list(names))
        numbers = [*people, *filter(None, map(self.person_named, names))]
        self._people.fetch("id", numbers)
        self._samples.fetch("person", numbers)
        self._samples.fetch("tag", files)
        self._tags.fetch("tag", tags)

    def header(self) -> Header:
        assert self._header
        return self._header

    def put_header(self, header: Header) -> None:
        self._run("INSERT INTO header VALUES (%s, %s, %s, %s)", *header, FORMAT)
        self._header = header

    def document(self, name: str) -> bytes | None:
        if name not in self._documents:
            found = self._values("SELECT sealed FROM documents WHERE name = %s", name)
            self._documents[name] = found[0] if found else None
        return self._documents[name]

    def put_document(self, name: str, sealed: bytes) -> None:
        self._documents[name] = sealed
        self._run(
            "INSERT INTO documents VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed",
            name,
            sealed,
        )

    def person_named(self, tag: bytes) -> int | None:
        return next((number for number, _, _ in self._people.find("tag", tag)), None)

    def person_numbers(self) -> list[int]:
        self._people.send()
        return self._values("SELECT id FROM people ORDER BY tag")

    def people(self, numbers: Sequence[int] | None) -> Iterable[tuple[int, bytes]]:
        if numbers is None:
            self._people.send()
            return paged(self._cursor, "people", "id, sealed")
        self._people.fetch("id", numbers)
        return [(n, sealed) for n in sorted(set(numbers)) for _, _, sealed in self._people.find("id", n)]

    def put_person(self, number: int, tag: bytes, sealed: bytes) -> None:
        self._people.put(number, tag, sealed)

    def delete_person(self, number: int) -> None:
        self._people.delete(number)

    def people_tagged(self, tags: Collection[bytes]) -> list[int]:
        if all(self._tags.has_fetched("tag", tag) for tag in tags):
            return [person for tag in tags for _, person in self._tags.find("tag", tag)]
        self._tags.send()
        return self._values("SELECT person FROM tags WHERE tag = ANY(%b::bytea[]) ORDER BY person", [*tags])

    def tags_among(self, tags: Collection[bytes], person: int) -> list[bytes]:
        self._tags.send()
        return self._values(
            "SELECT tag FROM tags WHERE tag = ANY(%b::bytea[]) AND person = %s", [*tags], person
        )

    def add_tags(self, tags: Collection[bytes], person: int) -> None:
        for tag in tags:
            self._tags.put(tag, person)

    def delete_tags(self, tags: Collection[bytes], person: int) -> None:
        for tag in tags:
            self._tags.delete(tag, person)

    def people_with_sample(self, tag: bytes) -> list[int]:
        return [person for _, _, person, _ in self._samples.find("tag", tag)]

    def samples(self, person: int | None) -> Iterable[tuple[int, int, bytes]]:
        if person is None:
            self._samples.send()
            return paged(self._cursor, "samples", "id, person, sealed")
        return [(number, person, sealed) for number, _, _, sealed in self._samples.find("person", person)]

    def put_sample(self, number: int, tag: bytes, person: int, sealed: bytes) -> None:
        self._samples.put(number, tag, person, sealed)

    def delete_samples(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._samples.delete(number)

    def blocks(self, column: str, start: int, stop: int) -> Iterator[tuple[int, bytes]]:
        while start < stop:
            page = self._run(f"SELECT first, sealed {_BLOCKS} LIMIT {_BLOCKS_AT_ONCE}", column, start, stop)
            yield from page
            start = page[-1][0] + 1 if len(page) == _BLOCKS_AT_ONCE else stop

    def block_starts(self, column: str, start: int, stop: int) -> list[int]:
        return self._values(f"SELECT first {_BLOCKS}", column, start, stop)

    def blocks_changed_since(self, generation: int) -> list[int]:
        return self._values("SELECT first FROM blocks WHERE generation > %s", generation)

    def put_block(self, column: str, first: int, generation: int, sealed: bytes | None) -> None:
        self._run(
            "INSERT INTO blocks VALUES (%s, %s, %s, %b) ON CONFLICT (matcher, first) "
            "DO UPDATE SET generation = excluded.generation, sealed = excluded.sealed",
            *(column, first, generation, sealed),
        )

    def delete_blocks(self, column: str) -> None:
        self._run("DELETE FROM blocks WHERE matcher = %s", column)

    def events(self) -> Iterable[bytes]:
        return (sealed for (sealed,) in paged(self._cursor, "events", "sealed"))

    def add_event(self, sealed: bytes) -> None:
        self._run("INSERT INTO events SELECT coalesce(max(id), 0) + 1, %s FROM events", sealed)

    def damage(self) -> list[str]:
        """PostgreSQL reports damage to its own structure as an error, when it reads it."""
        return []

    def dump(self, table: str) -> Iterator[Row]:
        with self._cursor.connection.cursor("dump", binary=True) as cursor:
            yield from cursor.execute(f"SELECT * FROM {table}")

    def load(self, table: str, rows: Iterable[Row]) -> None:
        copy_into(self._cursor, table, rows)

    def _run(self, statement: str, *values: object) -> list[Any]:
        self._cursor.execute(statement, values)
        return [] if self._cursor.rownumber is None else self._cursor.fetchall()

    def _values(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(query, *values)]
