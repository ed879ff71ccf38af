"""The store for a path or an address."""

from importlib.util import find_spec
from pathlib import Path

from multibio.pipeline.store.address import Address
from multibio.pipeline.store.contract import Store
from multibio.pipeline.store.errors import GalleryError
from multibio.pipeline.store.sqlite.file import SqliteStore

_EXTRA = ("psycopg", "psycopg_pool")


def store_at(place: Path | Address) -> Store:
    if isinstance(place, Path):
        return SqliteStore(place)
    if not all(map(find_spec, _EXTRA)):
        raise GalleryError(
            f'{place}: needs the extra "postgres". In your clone of multibio: pip install ".[postgres]"'
        )
    from multibio.pipeline.store.postgres.schema import PostgresStore

    return PostgresStore(place)
