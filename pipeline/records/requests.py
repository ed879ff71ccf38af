"""The service's log of requests, as it is read back."""

from collections.abc import Iterator
from pathlib import Path

from multibio.pipeline.records.database import Database


def request_lines(database: Database, file: Path | None) -> Iterator[str]:
    """The lines of JSON that servers have left in the database, if it keeps any, and those in a file."""
    if database.store.ledger:
        yield from database.store.ledger.requests()
    if file and file.is_file():
        with file.open(encoding="utf-8") as lines:
            yield from lines
