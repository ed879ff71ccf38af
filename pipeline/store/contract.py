"""What a database must do to hold a gallery: keep rows of sealed bytes, in transactions.

A ``tag`` is a keyed hash by which a row is looked up, and ``sealed`` a value that has passed through a ``Seal``.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

FORMAT = 2

Access = Literal["read", "scan", "write"]
"""A ``scan`` is a read that takes long, and must not hold up other reads by making a writer wait behind it."""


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

    def people_tagged(self, tag: bytes) -> list[int]: ...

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


class Store(Protocol):
    """One gallery's database, which need not exist yet. It is safe from any thread or process.

    Whatever goes wrong is a ``GalleryError``.

    Attributes:
        name: What messages call it.
    """

    name: str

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
        """Destroy whatever is left of deleted rows. It needs no spare room."""

    def backup(self, copy: Path) -> None:
        """Write a consistent copy to a new file."""

    def restore(self, copy: Path, amend: Callable[[Rows], None]) -> None:
        """Take on the contents of a backup, as ``amend`` changes them, in one step.

        The database may be missing or damaged. Its readers see either the old contents or the new.
        """
