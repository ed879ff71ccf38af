"""A gallery's schema: creating it, transactions, and copies to and from a file.

A read sees one snapshot, and waits for nobody. Writers take turns by an advisory lock.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import psycopg
from psycopg import errors

from multibio.pipeline.store.address import Address
from multibio.pipeline.store.contract import FORMAT, SETTINGS, TABLES, Access, Row, Rows, copy_rows
from multibio.pipeline.store.errors import CommitInDoubt, Damaged, DamagedGallery, GalleryError
from multibio.pipeline.store.postgres.connections import Connection, cause_of, server_at
from multibio.pipeline.store.postgres.ledger import PostgresLedger
from multibio.pipeline.store.postgres.rows import SCHEMA, START, PostgresRows
from multibio.pipeline.store.sqlite.file import amended, write_backup

_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_PATIENCE = "1h"  # to wait for another writer, which may be merging a million people

_ALL_TABLES = ["header", *TABLES]
_TABLES_THERE = "SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace(%s) AND relname = ANY(%s)"


class PostgresStore:
    """A ``Store``. It borrows a connection for each transaction."""

    def __init__(self, address: Address) -> None:
        self.name = str(address)
        self.ledger = PostgresLedger(self)
        self._address, self._schema = address, address.schema
        self._lock = int.from_bytes(hashlib.blake2b(self._schema.encode(), digest_size=7).digest())

    def exists(self) -> bool:
        with self.begun() as connection:
            return bool(self._tables(connection))

    def location(self) -> str:
        with self.begun() as connection:
            query = "SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()"
            return f"{connection.execute(query).fetchall()[0][0]} {self._schema}"

    def size(self) -> int:
        with self.begun() as connection:
            query = "SELECT sum(pg_total_relation_size(to_regclass(name))) FROM unnest(%s::text[]) AS name"
            return int(connection.execute(query, [[*TABLES]]).fetchall()[0][0] or 0)

    def create(self, fill: Callable[[Rows], None]) -> None:
        with self.writing() as connection:
            if not self._tables(connection):
                self.lay_out(connection, SCHEMA)
                fill(rows := PostgresRows(connection))
                rows.send()
        self.ledger.prepare()  # a running server's may have gone with an earlier gallery

    def connected(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def transaction(self, access: Access) -> Iterator[PostgresRows]:
        with ExitStack() as stack:
            try:
                connection, found = stack.enter_context(self._started(access))
            except DamagedGallery:
                if self.exists():
                    raise
                raise GalleryError(f"{self.name}: no such gallery") from None
            (rows := PostgresRows(connection)).start(found)
            if rows.format > FORMAT:
                raise GalleryError(f"{self.name}: comes from a newer release of multibio; upgrade to open it")
            yield rows
            rows.send()

    def scrub(self) -> None:
        """The space of deleted rows becomes free, but PostgreSQL cannot be made to overwrite it."""
        with self.begun() as connection:
            connection.patient = True
            # Truncating a table would hold up its readers.
            connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {', '.join(TABLES)}")

    def backup(self, copy: Path) -> None:
        with self.transaction("scan") as rows:
            write_backup(rows, copy)

    def restore(self, copy: Path, amend: Callable[[Rows], None]) -> None:
        with amended(copy, amend) as source, self.writing() as connection:
            if len(self._tables(connection)) < len(_ALL_TABLES):
                self.lay_out(connection, SCHEMA)
            # TRUNCATE would hold up readers, and show those who had begun an empty gallery.
            for table in _ALL_TABLES:
                connection.execute(f"DELETE FROM {table}")
            copy_rows(source, PostgresRows(connection))
        self.ledger.prepare()
        with suppress(GalleryError):  # the restore has happened, and autovacuum does the same later
            self.scrub()

    def begun(self, opening: str = "", query: str = "") -> AbstractContextManager[Connection]:
        """A connection whose tables are this gallery's. A ``query`` runs in the same round trip.

        Unless ``opening`` begins a transaction, each statement is one.
        """
        return self._explained(f"{opening}; SET search_path = {self._schema}; {query}")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A writer's turn. Each statement sees all that earlier writers committed, and nothing else changes."""
        with self.begun(f"BEGIN; SET LOCAL lock_timeout = '{_PATIENCE}'") as connection:
            connection.patient = True
            connection.execute(f"SELECT pg_advisory_xact_lock({self._lock}); SET LOCAL lock_timeout = '2s'")
            yield connection
            try:
                connection.commit()
            except psycopg.Error as error:
                if not connection.closed:  # the server has said no
                    raise
                raise CommitInDoubt(
                    f"{self.name}: the connection was lost during a commit ({cause_of(error)}), so the change "
                    "may or may not be stored; look, or do it again"
                ) from None

    def lay_out(self, connection: Connection, tables: str) -> None:
        """Create some tables. A schema that an administrator has made takes no right to make one."""
        if not connection.execute("SELECT to_regnamespace(%s)", [self._schema]).fetchall()[0][0]:
            connection.execute(f"CREATE SCHEMA {self._schema}")
        connection.execute(tables)

    @contextmanager
    def _started(self, access: Access) -> Iterator[tuple[Connection, Row | None]]:
        """A transaction, and its row of ``START``. A claim is mostly round trips, so a read gets both in one."""
        start = START.format(schema=self._schema, settings=SETTINGS)
        if access == "glance":
            with self._explained(start) as connection:
                yield connection, connection.opening.fetchone()
        elif access == "write":
            with self.writing() as connection:
                yield connection, connection.execute(start).fetchone()
        else:
            with self.begun(_SNAPSHOT, start) as connection:
                while connection.opening.nextset():
                    pass
                connection.patient = access == "scan"
                yield connection, connection.opening.fetchone()
                connection.commit()  # unlike a rollback, it keeps the connection's prepared statements

    @contextmanager
    def _explained(self, opening: str) -> Iterator[Connection]:
        try:
            with server_at(self._address).begun(opening) as connection:
                yield connection
        except (Damaged, errors.UndefinedTable, errors.DataCorrupted, errors.IndexCorrupted) as error:
            cause = cause_of(error) if isinstance(error, psycopg.Error) else error
            raise DamagedGallery(f"{self.name}: is damaged ({cause}); restore a backup") from None
        except psycopg.Error as error:
            raise GalleryError(f"{self.name}: {cause_of(error)}") from None

    def _tables(self, connection: Connection) -> list[str]:
        return [name for (name,) in connection.execute(_TABLES_THERE, [self._schema, _ALL_TABLES])]
