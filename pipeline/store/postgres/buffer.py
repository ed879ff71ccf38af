"""A table's rows in memory for one transaction, so that many are read, and written, in one round trip."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from psycopg import Cursor

from multibio.pipeline.store.contract import TABLES, Row

_TYPES = {
    **dict.fromkeys(["id", "person", "first", "generation"], "int8"),
    **dict.fromkeys(["tag", "sealed"], "bytea"),
    **dict.fromkeys(["name", "matcher"], "text"),
}
_MOST_HELD = 20_000  # rows
_PAGE = 10_000  # rows


class Buffer:
    """Look-ups see the changes that are not sent yet.

    Args:
        key: The columns that tell rows apart, which come first.
        indexed: Those by which rows are found.
    """

    def __init__(self, cursor: Cursor[Row], table: str, key: list[str], indexed: Sequence[str]) -> None:
        self._cursor, self._table, self._key = cursor, table, key
        self._indexed = {column: TABLES[table].index(column) for column in indexed}
        self._rows: dict[Row, Row | None] = {}  # by key; None is deleted
        self._changed: set[Row] = set()
        self._keys: dict[tuple[str, Any], set[Row]] = defaultdict(set)  # by a column and its value
        self._fetched: set[tuple[str, Any]] = set()

    def fetch(self, column: str, values: Iterable[Any]) -> None:
        """Have at hand the rows with any of some values in a column."""
        if not (absent := [value for value in values if not self.has_fetched(column, value)]):
            return
        query = f"SELECT * FROM {self._table} WHERE {column} = ANY(%b::{_TYPES[column]}[])"
        for row in self._cursor.execute(query, [absent]).fetchall():
            if (key := row[: len(self._key)]) not in self._rows:
                self._keep(key, row)
        self._fetched.update((column, value) for value in absent)

    def has_fetched(self, column: str, value: Any) -> bool:
        return (column, value) in self._fetched or ([column] == self._key and (value,) in self._rows)

    def find(self, column: str, value: Any) -> list[Row]:
        """The rows with a value in a column, in order."""
        self.fetch(column, [value])
        return [row for key in sorted(self._keys.get((column, value), ())) if (row := self._rows[key])]

    def put(self, *row: Any) -> None:
        self._changed.add(key := row[: len(self._key)])
        self._keep(key, row)

    def delete(self, *key: Any) -> None:
        self._changed.add(key)
        self._keep(key, None)

    def send(self) -> None:
        """Make the changes in the database."""
        if not self._changed:
            return
        keys = sorted(self._changed)
        arrays = ", ".join(f"%b::{_TYPES[column]}[]" for column in self._key)
        self._cursor.execute(
            f"DELETE FROM {self._table} WHERE ({', '.join(self._key)}) IN (SELECT * FROM unnest({arrays}))",
            [*map(list, zip(*keys, strict=True))],
        )
        copy_into(self._cursor, self._table, filter(None, map(self._rows.get, keys)))
        self._changed.clear()

    def make_room(self) -> None:
        """Let go of the rows, if there are many."""
        if len(self._rows) + len(self._fetched) > _MOST_HELD:
            self.send()
            for held in (self._rows, self._keys, self._fetched):
                held.clear()

    def _keep(self, key: Row, row: Row | None) -> None:
        old, self._rows[key] = self._rows.get(key), row
        for column, place in self._indexed.items():
            if old:
                self._keys[column, old[place]].discard(key)
            if row:
                self._keys[column, row[place]].add(key)


def copy_into(cursor: Cursor[Row], table: str, rows: Iterable[Row]) -> None:
    with cursor.copy(f"COPY {table} ({', '.join(TABLES[table])}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([_TYPES[column] for column in TABLES[table]])
        for row in rows:
            copy.write_row(row)


def paged(cursor: Cursor[Row], table: str, columns: str) -> Iterator[Row]:
    """Some columns of all rows, in the order of their ids. Other statements may run meanwhile."""
    query, last = f"SELECT id, {columns} FROM {table} WHERE id > %s ORDER BY id LIMIT {_PAGE}", -1
    while page := cursor.execute(query, [last]).fetchall():
        yield from (row[1:] for row in page)
        last = page[-1][0]
