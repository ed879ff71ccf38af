"""A gallery's samples inside one transaction, and the marks that erased people's files leave."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from multibio.pipeline.records.settings import Settings
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.sealing import Seal

_NOBODY = 0  # the person under whom the marks are kept, as samples of no trait
_MARK_BYTES = 16


class StoredSample(NamedTuple):
    """What is kept of a sample beside its templates.

    Attributes:
        digest: The SHA-256 of its contents in hexadecimal, and after a slash the channel, if one was picked.
        enrolled: When, in ISO 8601. Format 1 did not record it.
        dpi: The resolution that the user gave, so that an upgrade reads the file alike.
    """

    modality: str
    unit: str
    source: str
    digest: str
    enrolled: str | None = None
    dpi: float | None = None


def erasure_mark(digest: str) -> str:
    """What remembers that a file was erased. Only whoever has the file can tell which it was."""
    return hashlib.blake2b(digest.encode(), digest_size=_MARK_BYTES, person=b"erased").hexdigest()


class Samples:
    """Samples go by numbers, which users see as ids and which are never reused."""

    def __init__(self, rows: Rows, seal: Seal, settings: Settings) -> None:
        self._rows, self._seal, self._settings = rows, seal, settings

    def expect(self, files: Iterable[tuple[str, str]]) -> None:
        """Say of which traits and digests ``holders`` and ``was_erased`` are about to be asked."""
        asked = (
            one for modality, digest in files for one in ((modality, digest), ("", erasure_mark(digest)))
        )
        self._rows.expect(files=(self._tag(*one) for one in asked))

    def of(self, person: int) -> dict[int, StoredSample]:
        """A person's samples, by number."""
        return {number: sample for number, _, sample in self._read(person)}

    def all(self) -> Iterator[tuple[int, int, StoredSample]]:
        """The number, the person and the record of every sample."""
        return (row for row in self._read(None) if row[1] != _NOBODY)

    def holders(self, modality: str, digest: str) -> list[int]:
        """Who has enrolled a file with these contents for a trait."""
        return self._rows.people_with_sample(self._tag(modality, digest))

    def add(self, person: int, sample: StoredSample) -> int:
        self._settings.last_sample += 1
        self.put(self._settings.last_sample, person, sample)
        return self._settings.last_sample

    def put(self, number: int, person: int, sample: StoredSample) -> None:
        sealed = self._seal.close(json.dumps(sample).encode(), f"sample of person {person}")
        self._rows.put_sample(number, self._tag(sample.modality, sample.digest), person, sealed)

    def delete(self, numbers: Collection[int]) -> None:
        """Delete the records alone."""
        self._rows.delete_samples(numbers)

    def marks(self) -> list[str]:
        """The ``erasure_mark`` of every file of everyone who has been erased."""
        return [sample.digest for sample in self.of(_NOBODY).values()]

    def was_erased(self, digest: str) -> bool:
        """Whether a file was that of someone who has been erased."""
        return bool(self.holders("", erasure_mark(digest)))

    def add_marks(self, marks: Collection[str]) -> None:
        self._rows.expect(files=(self._tag("", mark) for mark in marks))
        for mark in marks:
            if not self.holders("", mark):
                self.add(_NOBODY, StoredSample("", "", "", mark))

    def _read(self, only: int | None) -> Iterator[tuple[int, int, StoredSample]]:
        for number, person, sealed in self._rows.samples(only):
            yield (
                number,
                person,
                StoredSample(*json.loads(self._seal.open(sealed, f"sample of person {person}"))),
            )

    def _tag(self, modality: str, digest: str) -> bytes:
        return self._seal.tag(f"{modality} {digest}".encode())
