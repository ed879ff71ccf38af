"""What a database must do to hold a gallery: keep rows of sealed bytes, in transactions.

A ``tag`` is a keyed hash by which a row is looked up, and ``sealed`` a value that has passed through a ``Seal``.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

FORMAT = 2

TABLES = {
    "documents": ("name", "sealed"),
    "people": ("id", "tag", "sealed"),
    "samples": ("id", "tag", "person", "sealed"),
    "blocks": ("matcher", "first", "generation", "sealed"),
    "tags": ("tag", "person"),
    "events": ("id", "sealed"),
}
"""The columns of every table but the header, which are the same in every store."""

Row = tuple[Any, ...]

SETTINGS = "settings"
"""The document that every transaction reads first."""

Access = Literal["glance", "read", "scan", "write"]
"""A ``glance`` reads only the header and the settings. A ``scan`` is a read that takes long, and must not hold
up other reads by making a writer wait behind it."""


class Header(NamedTuple):
    """What is stored in the clear. ``proof`` is a sealed value, which tells whether a key is right."""

    salt: bytes
    encrypted: bool
    proof: bytes


class Rows(Protocol):
    """One transaction's view of the tables.

    Attributes:
        origin: Differs if the database has been replaced by another, and may differ after any write.
        format: That of the tables. Format 1 has neither tags nor events.
    """

    origin: str
    format: int

    def migrate(self) -> None:
        """Add the tables that an older format lacks."""

    def expect(
        self,
        *,
        names: Iterable[bytes] = (),
        people: Iterable[int] = (),
        files: Iterable[bytes] = (),
        tags: Iterable[bytes] = (),
    ) -> None:
        """A hint that these are about to be looked up, so that a store that is far away fetches them together.

        Args:
            names, people: The tags and the numbers of people, whose samples are wanted too.
            files: The tags of samples.
            tags: Those for ``people_tagged``.
        """

    def header(self) -> Header: ...

    def put_header(self, header: Header) -> None: ...

    def document(self, name: str) -> bytes | None: ...

    def put_document(self, name: str, sealed: bytes) -> None: ...

    def person_named(self, tag: bytes) -> int | None: ...

    def person_numbers(self) -> list[int]:
        """Everyone's number, in an order that depends on the contents alone."""

    def people(self, numbers: Sequence[int] | None) -> Iterable[tuple[int, bytes]]:
        """The number and sealed record of those of these people who exist, or of all, in order."""

    def put_person(self, number: int, tag: bytes, sealed: bytes) -> None: ...

    def delete_person(self, number: int) -> None: ...

    def people_tagged(self, tags: Collection[bytes]) -> list[int]:
        """Those who have any of some tags."""

    def tags_among(self, tags: Collection[bytes], person: int) -> list[bytes]:
        """Those of some tags that a person has."""

    def add_tags(self, tags: Collection[bytes], person: int) -> None: ...

    def delete_tags(self, tags: Collection[bytes], person: int) -> None: ...

    def people_with_sample(self, tag: bytes) -> list[int]: ...

    def samples(self, person: int | None) -> Iterable[tuple[int, int, bytes]]:
        """The number, person and sealed record of each of a person's samples, or of all, in order."""

    def put_sample(self, number: int, tag: bytes, person: int, sealed: bytes) -> None: ...

    def delete_samples(self, numbers: Iterable[int]) -> None: ...

    def blocks(self, column: str, start: int, stop: int) -> Iterable[tuple[int, bytes]]:
        """The first person's number and the sealed bytes of each block that begins in a range, in order."""

    def block_starts(self, column: str, start: int, stop: int) -> list[int]:
        """Where those same blocks begin."""

    def blocks_changed_since(self, generation: int) -> list[int]:
        """Where the blocks of any column begin that were put after a generation, even to empty them."""

    def put_block(self, column: str, first: int, generation: int, sealed: bytes | None) -> None:
        """None empties the block."""

    def delete_blocks(self, column: str) -> None: ...

    def events(self) -> Iterable[bytes]:
        """In the order in which they were added."""

    def add_event(self, sealed: bytes) -> None: ...

    def damage(self) -> list[str]:
        """What the database finds wrong with its own structure, in words."""

    def dump(self, table: str) -> Iterable[Row]:
        """All the rows of one of ``TABLES``."""

    def load(self, table: str, rows: Iterable[Row]) -> None:
        """Fill one that is empty."""


def copy_rows(source: Rows, target: Rows) -> None:
    """Fill empty tables with a whole gallery."""
    target.put_header(source.header())
    for table in TABLES:
        target.load(table, source.dump(table))


class Turn(NamedTuple):
    """One ``holder``'s right to decide a claim on a ``key``, whose last failure was seconds ``ago``."""

    key: str
    holder: bytes
    failures: int
    ago: float


class Ledger(Protocol):
    """What several servers of one gallery share. It holds no name, is not sealed, and is in no backup."""

    def prepare(self) -> None:
        """Make room for it, whether or not there is a gallery yet."""

    def require_writable(self) -> None:
        """Raise a ``GalleryError`` unless requests can be logged. They cannot on a standby."""

    def add_requests(self, lines: Sequence[str]) -> None:
        """Add lines of JSON to the log, durably."""

    def requests(self) -> Iterator[str]: ...

    def take_turn(self, key: str, seconds: float) -> Turn | None:
        """None while another has the turn. After so many seconds, it may be taken from this holder."""

    def end_turn(self, turn: Turn, failures: int, failed: bool) -> bool:
        """Store the count, and if this claim ``failed``, the time. False if the turn had been taken away."""

    def spend_turn(self, key: str) -> bool:
        """Drop a key. It is true for just one caller, and only while the key's turn lasts."""

    def forget_failures(self, seconds: float) -> None:
        """Drop the keys that have not failed for so long."""


class Store(Protocol):
    """One gallery's database, which need not exist yet. It is safe from any thread or process.

    Whatever goes wrong is a ``GalleryError``.

    Attributes:
        name: What messages call it.
    """

    name: str

    @property
    def ledger(self) -> Ledger | None:
        """None where there can be only one server."""

    def exists(self) -> bool: ...

    def create(self, fill: Callable[[Rows], None]) -> None:
        """Make the database appear whole, with what ``fill`` puts in it, unless another writer was first."""

    def transaction(self, access: Access) -> AbstractContextManager[Rows]:
        """One consistent view. Writers take turns, and their changes all happen, durably, or none does."""

    def connected(self) -> AbstractContextManager[None]:
        """Meanwhile, this thread's transactions share a connection."""

    def location(self) -> str:
        """The same for all names of one database."""

    def size(self) -> int:
        """In bytes."""

    def scrub(self) -> None:
        """Destroy what is left of deleted rows, as far as the database allows. It needs no spare room."""

    def backup(self, copy: Path) -> None:
        """Write a consistent copy to a new file."""

    def restore(self, copy: Path, amend: Callable[[Rows], None]) -> None:
        """Take on the contents of a backup, as ``amend`` changes them, in one step.

        The database may be missing or damaged. Its readers see either the old contents or the new.
        """
