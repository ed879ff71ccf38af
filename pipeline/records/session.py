"""A gallery inside one transaction: its parts, its history, and the changes that touch several parts."""

import hashlib
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from multibio.datasets.traits import trait_of
from multibio.pipeline.engine.entries import unit_code
from multibio.pipeline.records.audit import Audit
from multibio.pipeline.records.blocks import Blocks
from multibio.pipeline.records.people import People
from multibio.pipeline.records.samples import Samples, StoredSample, erasure_mark
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.records.tokens import Tokens
from multibio.pipeline.store.contract import FORMAT, SETTINGS, Rows
from multibio.pipeline.store.errors import Damaged
from multibio.pipeline.store.sealing import Seal

_STAMP_BYTES = 8
_STAMPS_KEPT = 1024  # a reader that has missed more writes than this reads everything again


class Session:
    """Made by ``Database``. ``settings`` are those of a new gallery, and by default the stored ones.

    ``folder`` is that of the gallery's file, if it is one.

    Attributes:
        blocks: The templates.
        staged: The templates that an upgrade has made so far. Nothing searches them.
    """

    def __init__(
        self, rows: Rows, seal: Seal, settings: Settings | None = None, folder: Path | None = None
    ) -> None:
        self._rows, self._seal = rows, seal
        self.settings = settings or Settings.decode(self.document(SETTINGS), folder)
        self.people = People(rows, seal, self.settings)
        self.samples = Samples(rows, seal, self.settings)
        self.blocks = Blocks(rows, seal, self.settings, self.settings.columns)
        self.staged = Blocks(rows, seal, self.settings, self.settings.staged)
        self.audit = Audit(rows, seal, self.settings)
        self.tokens = Tokens(rows, seal)

    @property
    def format(self) -> int:
        return self._rows.format

    @property
    def last_sample(self) -> int:
        """The highest number that a sample has had. Format 1 did not count them."""
        if self.format == 1:
            return max((number for number, _, _ in self._rows.samples(None)), default=0)
        return self.settings.last_sample

    def document(self, name: str) -> bytes:
        if (sealed := self._rows.document(name)) is None:
            raise Damaged(f"no {name}")
        return self._seal.open(sealed, name)

    def save_document(self, name: str, content: bytes) -> None:
        self._rows.put_document(name, self._seal.close(content, name))

    def damage(self) -> list[str]:
        """What the store finds wrong with its own structure."""
        return self._rows.damage()

    # History

    @property
    def stamp(self) -> str:
        """Names these very contents. Until a write draws one, it names the file that holds them."""
        return (
            self.settings.stamp
            or hashlib.blake2b(self._rows.origin.encode(), digest_size=_STAMP_BYTES).hexdigest()
        )

    def follows(self, stamp: str) -> bool:
        """Whether these contents are those of ``stamp``, or came from them by writes."""
        return stamp == self.stamp or (bool(stamp) and bytes.fromhex(stamp) in self._earlier_stamps())

    def begin_write(self) -> None:
        """An older format is migrated first, in this same transaction."""
        if self._rows.format < FORMAT:
            self.settings.last_sample = self.last_sample
            self._rows.migrate()
            self.people.tag_everyone()
        stamps = self._earlier_stamps() + bytes.fromhex(self.stamp)
        self.save_document("history", stamps[-_STAMPS_KEPT * _STAMP_BYTES :])
        self.settings.generation += 1
        self.settings.stamp = os.urandom(_STAMP_BYTES).hex()

    def save_settings(self) -> None:
        self.save_document(SETTINGS, self.settings.encode())

    def _earlier_stamps(self) -> bytes:
        return self.document("history") if self.settings.stamp else b""

    # Changes

    def remove_samples(self, person: int, numbers: Collection[int]) -> None:
        """Delete some of a person's samples with their templates, and call for a fit without them."""
        self.samples.delete(numbers)
        for blocks in (self.blocks, self.staged):
            blocks.remove(person, numbers)
        self.settings.deletions += bool(numbers)

    def remove_files(self, person: int, samples: Mapping[int, StoredSample], for_good: bool) -> None:
        """``remove_samples``, and keep the marks of their files. ``for_good``, no folder brings them back."""
        record, marks = self.people[person], {erasure_mark(sample.digest) for sample in samples.values()}
        if for_good:
            self.people.update(person, replace(record, removed=sorted({*record.removed, *marks})))
        else:
            self.people.update(person, replace(record, replaced=sorted({*record.replaced, *marks})))
        self.remove_samples(person, samples)

    def remove_person(self, person: int) -> None:
        """Delete everything of a person, but for the marks of their files."""
        samples, record = self.samples.of(person), self.people[person]
        marks = (erasure_mark(sample.digest) for sample in samples.values())
        self.samples.add_marks([*record.removed, *record.replaced, *marks])
        self.remove_samples(person, samples)
        self.people.delete(person)
        self.settings.deletions += 1

    def refile(self, person: int, samples: Mapping[int, StoredSample], under: int) -> None:
        """Store new records for some of a person's samples, ``under`` the same person or another."""
        units = {}
        for number, sample in samples.items():
            self.samples.put(number, under, sample)
            units[number] = unit_code(trait_of(sample.modality).real_unit(sample.unit))
        for blocks in (self.blocks, self.staged):
            blocks.move(person, units, under)
