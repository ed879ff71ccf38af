"""What the servers of one gallery share beside it: the log of requests, failed claims, and open challenges."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from multibio.pipeline.store.contract import Turn
from multibio.pipeline.store.postgres.buffer import paged
from multibio.pipeline.store.postgres.connections import Connection

_SCHEMA = """
CREATE TABLE requests (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, line json NOT NULL);
CREATE TABLE claims (
    key text PRIMARY KEY, failures integer NOT NULL, failed timestamptz NOT NULL, holder bytea, until timestamptz
);
CREATE INDEX claims_by_age ON claims (failed);
"""

# Times are the database's, so the servers' clocks need not agree.
_TAKE = """
INSERT INTO claims VALUES (%(key)s, 0, now(), %(holder)s, now() + make_interval(secs => %(seconds)s))
ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, until = excluded.until
WHERE claims.holder IS NULL OR claims.until < now()
RETURNING failures, extract(epoch FROM now() - failed)::float8
"""
_END = """
UPDATE claims SET holder = NULL, failures = %(failures)s, failed = CASE WHEN %(failed)s THEN now() ELSE failed END
WHERE key = %(key)s AND holder = %(holder)s
"""
_FORGET = """
DELETE FROM claims WHERE key IN (
    SELECT key FROM claims WHERE failed < now() - make_interval(secs => %s) AND (holder IS NULL OR until < now())
    FOR UPDATE SKIP LOCKED
)
"""


class _Schema(Protocol):
    def begun(self) -> AbstractContextManager[Connection]: ...

    def writing(self) -> AbstractContextManager[Connection]: ...

    def lay_out(self, connection: Connection, tables: str) -> None: ...


class PostgresLedger:
    """A ``Ledger``. Once it is prepared, it never waits for the gallery's writers."""

    def __init__(self, schema: _Schema) -> None:
        self._schema = schema

    def prepare(self) -> None:
        with self._schema.begun() as connection:
            if _is_prepared(connection):
                return
        with self._schema.writing() as connection:
            if not _is_prepared(connection):
                self._schema.lay_out(connection, _SCHEMA)

    def require_writable(self) -> None:
        with self._schema.begun() as connection:
            connection.execute("DELETE FROM requests WHERE false")

    def add_requests(self, lines: Sequence[str]) -> None:
        with self._schema.begun() as connection:
            connection.execute("INSERT INTO requests (line) SELECT unnest(%s::text[])::json", [[*lines]])

    def requests(self) -> Iterator[str]:
        with self._schema.begun() as connection:
            if _is_prepared(connection):
                yield from (line for (line,) in paged(connection.cursor(), "requests", "line::text"))

    def take_turn(self, key: str, seconds: float) -> Turn | None:
        asked = {"key": key, "holder": (holder := os.urandom(16)), "seconds": seconds}
        with self._schema.begun() as connection:
            found = connection.execute(_TAKE, asked).fetchone()
        return Turn(key, holder, *found) if found else None

    def end_turn(self, turn: Turn, failures: int, failed: bool) -> bool:
        with self._schema.begun() as connection:
            outcome = turn._asdict() | {"failures": failures, "failed": failed}
            return bool(connection.execute(_END, outcome).rowcount)

    def spend_turn(self, key: str) -> bool:
        with self._schema.begun() as connection:
            return bool(
                connection.execute("DELETE FROM claims WHERE key = %s AND until > now()", [key]).rowcount
            )

    def forget_failures(self, seconds: float) -> None:
        with self._schema.begun() as connection:
            connection.execute(_FORGET, [seconds])


def _is_prepared(connection: Connection) -> bool:
    query = (
        "SELECT 1 FROM pg_class WHERE relnamespace = to_regnamespace(current_schema()) AND relname = 'claims'"
    )
    return bool(connection.execute(query).fetchone())
