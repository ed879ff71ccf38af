"""Reaching the database: a pool of connections, none of which waits long for a server that is gone or hangs."""

import atexit
import logging
import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from multibio.pipeline.store.address import MALFORMED, Address
from multibio.pipeline.store.errors import GalleryError

SILENCE = 3.0  # seconds without a byte from the server, after which it counts as hung
REST = 1.0  # seconds for which a hung server is then not asked, so that waiting requests all fail at once

_MOST_CONNECTIONS = 16  # of one process to one database
_IDLE_SECONDS = 60  # after which a spare connection is closed
_SPELL = 0.05  # seconds between looks at whether connecting has failed
_LONGEST_QUEUE = 30  # seconds to wait while all the connections are in use

_DEFAULTS = {
    "application_name": "multibio",
    "connect_timeout": 2,  # seconds; libpq takes no less
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}

# Every query has its index, which the planner would pass over in a table that one merge has just filled, and
# needs planning only once. The server drops a client that has died or frozen, and with it the writer's turn.
# Commits are always durable.
_SETTINGS = """
SET enable_seqscan = off; SET jit = off; SET lock_timeout = '2s'; SET client_min_messages = error;
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET plan_cache_mode = force_generic_plan;
SET idle_in_transaction_session_timeout = '10min'; SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""

_WORKING = """
SELECT 1 FROM pg_stat_activity WHERE pid = %s AND state = 'active' AND wait_event IS DISTINCT FROM 'SyncRep'
"""

# The pool warns of every failed attempt. The caller gets the same cause as an error.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class Hung(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__("the database does not answer")


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """It gives up on a silent server, which no timeout on the server's side can do.

    Attributes:
        patient: Wait for as long as another connection finds the server at work on the statement.
        opening: The cursor on which the statements ran that began its present use.
    """

    patient = False
    opening: psycopg.Cursor[tuple[Any, ...]]
    server: "Server"

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        """The option ``server`` is the one that it will belong to."""
        server: Server = options.pop("server")
        try:
            connection = super().connect(conninfo, autocommit=True, **options)
            connection.server = server
            connection.execute(_SETTINGS)
        except psycopg.Error as error:
            server.failure = time.monotonic(), error
            raise
        return connection

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """The steps of one exchange. psycopg sends what the socket is ready for, or nothing at intervals."""
        deadline, overdue = time.monotonic() + SILENCE, False
        try:
            awaited = next(steps)
            while True:
                ready = yield awaited
                if overdue and not ready:  # the answer might have come while the server was asked
                    self.pgconn.finish()
                    raise Hung
                overdue = not ready and time.monotonic() > deadline
                if ready or (overdue and self.patient and self.server.is_working_for(self)):
                    deadline, overdue = time.monotonic() + SILENCE, False
                awaited = steps.send(ready)
        except StopIteration as end:
            return end.value


class Server:
    """One process's connections to one database. It is safe from threads.

    Attributes:
        failure: When connecting last failed, and how.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        self.failure: tuple[float, psycopg.Error] | None = None
        self._options: dict[str, Any] = _DEFAULTS | options | {"server": self}
        self._rest_until = 0.0
        # The pool would wait longer after each failure. So it gives up at once, and each caller tries anew.
        self._pool = ConnectionPool(
            connection_class=Connection,
            kwargs=self._options,
            min_size=0,
            max_size=_MOST_CONNECTIONS,
            max_idle=_IDLE_SECONDS,
            reconnect_timeout=0,
            num_workers=1,
            open=True,
        )
        atexit.register(self._pool.close)

    @contextmanager
    def begun(self, opening: str) -> Iterator[Connection]:
        """A connection on which the statements of ``opening`` have run. What is not committed is undone."""
        if time.monotonic() < self._rest_until:
            raise Hung
        if self._rest_until:  # this caller alone finds out whether the server is back
            self._rest_until = time.monotonic() + SILENCE
        connection = None
        try:
            try:
                connection = self._live(opening)
            finally:
                self._rest_until = 0.0
            yield connection
        except (Hung, psycopg.errors.ConnectionTimeout):
            self._rest_until = time.monotonic() + REST
            raise
        finally:
            if connection:
                self._give_back(connection)

    def is_working_for(self, connection: Connection) -> bool:
        with suppress(psycopg.Error), Connection.connect(**self._options) as other:
            return bool(other.execute(_WORKING, [connection.info.backend_pid]).fetchone())
        return False

    def _live(self, opening: str) -> Connection:
        """The pool may hold connections that a restart of the server has ended. Those are passed over."""
        spare = _MOST_CONNECTIONS
        while True:
            connection = self._borrow()
            try:
                connection.opening = connection.execute(opening)
            except BaseException as error:
                ended = connection.broken and isinstance(error, psycopg.Error) and not isinstance(error, Hung)
                self._give_back(connection)
                if not ended or (spare := spare - 1) < 0:
                    raise
            else:
                return connection

    def _borrow(self) -> Connection:
        asked = time.monotonic()
        while time.monotonic() < asked + _LONGEST_QUEUE:
            with suppress(PoolTimeout):
                return self._pool.getconn(_SPELL)
            if self.failure and self.failure[0] > asked:
                # A new error, since that of psycopg carries the connection's password.
                error = self.failure[1]
                hung = isinstance(error, Hung | psycopg.errors.ConnectionTimeout)
                raise Hung if hung else psycopg.OperationalError(cause_of(error))
        raise psycopg.OperationalError("all connections to the database are in use")

    def _give_back(self, connection: Connection) -> None:
        connection.patient = False
        if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                connection.rollback()
        self._pool.putconn(connection)


def server_at(address: Address) -> Server:
    return _server(address.secret, os.getpid())


@cache
def _server(secret: str, process: int) -> Server:
    """A forked ``process`` must not use the connections of its parent."""
    with suppress(psycopg.Error, UnicodeError):  # their words would quote the address
        return Server(conninfo_to_dict(secret))
    raise GalleryError(MALFORMED)


def cause_of(error: psycopg.Error) -> str:
    """One line, without the details in which the server quotes rows."""
    return " ".join((error.diag.message_primary or str(error).partition("\n")[0]).split())
