"""A gallery's templates. A block holds one matcher's for a run of people's numbers."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from multibio.pipeline.engine.entries import UNNAMED, Entries
from multibio.pipeline.records.encoding import decode_entries, encode_entries
from multibio.pipeline.records.settings import Column, Settings
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.sealing import Seal

MOST_IN_BLOCK = 256
"""People."""

_BLOCK_BYTES = 2**17  # aimed at: small enough to rewrite for one person, large enough to read at full speed
_END = 2**62  # beyond every person's number


class Blocks:
    """The templates inside one transaction. A ``key`` is a matcher's, and a range is of people's numbers."""

    def __init__(self, rows: Rows, seal: Seal, settings: Settings, columns: Mapping[str, Column]) -> None:
        self._rows, self._seal, self._settings, self._columns = rows, seal, settings, columns

    def encoded(self, key: str, start: int = 0, stop: int = _END) -> Iterator[bytes]:
        """The blocks that begin in a range, for ``decode_entries``."""
        for first, sealed in self._rows.blocks(place := self._place(key), start, stop):
            yield self._seal.open(sealed, f"{place} block {first}")

    def starts(self, key: str, start: int = 0, stop: int = _END) -> list[int]:
        """Where those same blocks begin."""
        return self._rows.block_starts(self._place(key), start, stop)

    def changed_since(self, generation: int) -> list[int]:
        """Where the blocks begin that were written or emptied after a generation."""
        return self._rows.blocks_changed_since(generation)

    def entries_of(self, people: Sequence[int], keys: Collection[str] | None = None) -> dict[str, Entries]:
        """Some people's templates, of every matcher or of ``keys``, in the order of the people's numbers."""
        found = {}
        for key, column in self._columns.items():
            wanted = column.span and (keys is None or key in keys)
            firsts = sorted({person - person % column.span for person in people}) if wanted else []
            if blocks := [block for first in firsts if (block := self._read(key, first))]:
                entries = Entries.join(blocks)
                rows = np.flatnonzero(np.isin(entries.person, people))
                if len(rows):
                    found[key] = entries.take(rows[np.argsort(entries.person[rows], kind="stable")])
        return found

    def sample(self, key: str, most: int) -> Entries | None:
        """About ``most`` templates, in whole blocks from all over the gallery."""
        blocks, total = [], 0
        for first in np.random.default_rng(0).permutation(self.starts(key)).tolist():
            if total < most and (block := self._read(key, first)):
                blocks.append(block)
                total += len(block)
        return Entries.join(blocks) if blocks else None

    def add(self, key: str, entries: Entries) -> None:
        column = self._columns[key]
        if not column.span:
            fitting = _BLOCK_BYTES * len(np.unique(entries.person)) // _size(entries)
            column.span = 2 ** int(np.log2(np.clip(fitting, 1, MOST_IN_BLOCK)))
        firsts = entries.person - entries.person % column.span
        for first in np.unique(firsts).tolist():
            old, new = self._read(key, first), entries.take(firsts == first)
            self._write(key, first, old, Entries.join([old, new]) if old else new)

    def remove(self, person: int, samples: Collection[int]) -> None:
        """Delete the templates of some of a person's samples, and call for a fit without them."""
        for key, first, block, own in self._holding(person, samples):
            self._write(key, first, block, block.take(~own))
            self._columns[key].fitted_on = None

    def move(self, person: int, units: Mapping[int, int], under: int) -> None:
        """File the templates of some of a person's samples ``under`` a person, with each sample's unit code."""
        for key, first, block, own in self._holding(person, units):
            moved = block.take(own).with_person(under)
            samples = moved.labels["sample"].tolist()
            # A sample with several templates shows several units, so it cannot be one named unit.
            moved.labels["unit"] = [units[n] if samples.count(n) == 1 else UNNAMED for n in samples]
            self._write(key, first, block, block.take(~own))
            self.add(key, moved)

    def drop(self, key: str) -> None:
        """Delete all of one matcher's templates."""
        self._rows.delete_blocks(self._place(key))

    def _holding(
        self, person: int, samples: Collection[int]
    ) -> Iterator[tuple[str, int, Entries, np.ndarray]]:
        """Each block that holds some of a person's samples: its key and start, itself, and their mask in it."""
        for key, column in self._columns.items():
            if column.span and (block := self._read(key, first := person - person % column.span)):
                own = np.isin(block.labels["sample"], list(samples))
                if own.any():
                    yield key, first, block, own

    def _place(self, key: str) -> str:
        return self._columns[key].place or key

    def _read(self, key: str, first: int) -> Entries | None:
        return next(map(decode_entries, self.encoded(key, first, first + 1)), None)

    def _write(self, key: str, first: int, old: Entries | None, new: Entries) -> None:
        column = self._columns[key]
        column.templates += len(new) - (len(old) if old else 0)
        column.size += _size(new) - (_size(old) if old else 0)
        sealed = self._seal.close(encode_entries(new), f"{self._place(key)} block {first}") if new else None
        searched = self._columns is self._settings.columns  # staged blocks must not outdate what is in memory
        self._rows.put_block(self._place(key), first, self._settings.generation if searched else 0, sealed)


def _size(entries: Entries) -> int:
    return sum(array.nbytes for array in entries.templates.data.values())
