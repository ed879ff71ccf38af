"""A store and its key: the one place where transactions open."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.store.address import Place, place_of
from multibio.pipeline.store.contract import Access, Header, Rows
from multibio.pipeline.store.errors import Damaged, GalleryError
from multibio.pipeline.store.opening import store_at
from multibio.pipeline.store.sealing import EncryptingSeal, Seal

_SALT_BYTES = 16
_FEW_PEOPLE = 2000  # who are all read in a fraction of a second


class Database:
    """A gallery's records, which need not exist yet."""

    def __init__(self, place: Place, secret: bytes | None = None) -> None:
        self.store = store_at(place := place_of(place))
        self._folder = place.absolute().parent if isinstance(place, Path) else None
        self._secret = secret
        self._seals: dict[bytes, Seal] = {}

    @property
    def encrypted(self) -> bool:
        return self._secret is not None

    def exists(self) -> bool:
        return self.store.exists()

    def needs_key(self) -> bool:
        with self.store.transaction("glance") as rows:
            return bool(rows.header().encrypted)

    def settings(self) -> Settings:
        with self._session("glance") as session:
            return session.settings

    def reading(self) -> AbstractContextManager[Session]:
        """One consistent view. A writer may wait for its end, and other readers behind it, so keep it short."""
        return self._session("read")

    def scanning(self) -> AbstractContextManager[Session]:
        """``reading`` of everything. Where that takes long, it takes turns with writers and holds up no reader."""
        return self._session("scan" if self.settings().people > _FEW_PEOPLE else "read")

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Session]:
        """Changes that all happen, durably, or none of which does."""
        if create:
            self.create()
        with self._session("write") as session, _write(session):
            yield session

    def create(self) -> None:
        """Make an empty gallery, unless there is one."""
        if not self.exists():
            self.store.create(self._initialise)

    def backup(self, copy: Path) -> None:
        """Write a consistent copy to a new file. Like any other use, it takes the right key."""
        self.settings()
        self.store.backup(copy)

    def at(self, path: Path) -> "Database":
        """Another file with the same key, such as a backup."""
        other = Database(path, self._secret)
        other._seals = self._seals
        return other

    def restore(self, copy: Path, amend: Callable[[Session], None]) -> None:
        """Take on the contents of a backup in one step, with ``amend`` as a write on top of them."""

        def amend_rows(rows: Rows) -> None:
            with _write(Session(rows, self._unlock(rows.header()))) as session:
                amend(session)

        self.store.restore(copy, amend_rows)

    @contextmanager
    def _session(self, access: Access) -> Iterator[Session]:
        with self.store.transaction(access) as rows:
            yield Session(rows, self._unlock(rows.header()), folder=self._folder)

    def _initialise(self, rows: Rows) -> None:
        seal = self._seal(salt := os.urandom(_SALT_BYTES))
        rows.put_header(Header(salt, self.encrypted, seal.close(b"", "proof")))
        Session(rows, seal, Settings()).save_settings()

    def _unlock(self, header: Header) -> Seal:
        name = self.store.name
        if header.encrypted and not self.encrypted:
            raise GalleryError(f"{name}: is encrypted; give its key file or passphrase")
        if self.encrypted and not header.encrypted:
            raise GalleryError(f"{name}: is not encrypted; merge it into a new gallery to encrypt it")
        try:
            self._seal(header.salt).open(header.proof, "proof")
        except Damaged:
            if header.encrypted:
                raise GalleryError(f"{name}: wrong key or passphrase") from None
            raise
        return self._seal(header.salt)

    def _seal(self, salt: bytes) -> Seal:
        if salt not in self._seals:
            self._seals[salt] = Seal(salt) if self._secret is None else EncryptingSeal(salt, self._secret)
        return self._seals[salt]


@contextmanager
def _write(session: Session) -> Iterator[Session]:
    session.begin_write()
    yield session
    session.save_settings()
