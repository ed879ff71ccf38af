"""A gallery inside one transaction: its documents, people and samples."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from multibio.pipeline.records.blocks import Blocks
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.errors import Damaged, UnknownSubject
from multibio.pipeline.store.sealing import Seal

_MOST_READ_THROUGH = 5000  # people
_STAMP_BYTES = 8
_STAMPS_KEPT = 1024  # a reader that has missed more writes than this reads everything again


class StoredSample(NamedTuple):
    """What is kept of a sample beside its templates. ``digest`` is of its contents, in hexadecimal."""

    modality: str
    unit: str
    source: str
    digest: str


class Session:
    """Made by ``Database``. ``settings`` are those of a new gallery, and by default the stored ones.

    Attributes:
        blocks: The templates.
    """

    def __init__(self, rows: Rows, seal: Seal, settings: Settings | None = None) -> None:
        self._rows, self._seal = rows, seal
        self.settings = settings or Settings.decode(self.document("settings"))
        self.blocks = Blocks(rows, seal, self.settings)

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
        stamps = self._earlier_stamps() + bytes.fromhex(self.stamp)
        self.save_document("history", stamps[-_STAMPS_KEPT * _STAMP_BYTES :])
        self.settings.generation += 1
        self.settings.stamp = os.urandom(_STAMP_BYTES).hex()

    def save_settings(self) -> None:
        self.save_document("settings", self.settings.encode())

    def _earlier_stamps(self) -> bytes:
        return self.document("history") if self.settings.stamp else b""

    # People

    def person(self, name: str) -> int | None:
        """The number of the person enrolled under a name."""
        return self._rows.person_tagged(self._name_tag(name))

    def require_person(self, name: str) -> int:
        if (person := self.person(name)) is None:
            raise UnknownSubject(f"nobody is enrolled as {name!r}")
        return person

    def records(self, people: Iterable[int] | None = None) -> dict[int, dict[str, Any]]:
        """The records, with the ``name``, of those of these people who are enrolled; by default of all."""
        rows = self._rows.people(None if people is None else [*map(int, people)])
        return {person: json.loads(self._seal.open(sealed, f"person {person}")) for person, sealed in rows}

    def names(self, people: Iterable[int] | None = None) -> dict[int, str]:
        return {person: record["name"] for person, record in self.records(people).items()}

    def names_like(self, names: Collection[str]) -> Iterable[str]:
        """Enrolled names that include any which differ from these only by case.

        Names are stored as hashes, so in a gallery too large to read through, only the usual casings are found.
        """
        if self.settings.people <= max(_MOST_READ_THROUGH, len(names)):
            return self.names().values()
        casings = (case(name) for name in names for case in (str.lower, str.upper, str.title, str.capitalize))
        return [name for name in casings if self.person(name)]

    def sample_people(self, most: int) -> list[int]:
        """The numbers of up to ``most`` people, from all over the gallery."""
        return sorted(np.random.default_rng(0).permutation(self._rows.person_numbers())[:most].tolist())

    def add_person(self, name: str) -> int:
        self.settings.people += 1
        self.settings.last_person += 1
        self.save_record(self.settings.last_person, {"name": name})
        return self.settings.last_person

    def save_record(self, person: int, record: Mapping[str, Any]) -> None:
        sealed = self._seal.close(json.dumps(record).encode(), f"person {person}")
        self._rows.put_person(person, self._name_tag(record["name"]), sealed)

    def remove_person(self, person: int) -> None:
        self.remove_samples(person, self.samples(person))
        self._rows.delete_person(person)
        self.settings.people -= 1
        self.settings.deletions += 1

    def _name_tag(self, name: str) -> bytes:
        return self._seal.tag(name.encode(errors="surrogatepass"))

    # Samples

    def people_with(self, modality: str, digest: str) -> list[int]:
        """Who has enrolled a file with these contents for a trait."""
        return self._rows.people_with_sample(self._sample_tag(modality, digest))

    def samples(self, person: int) -> dict[int, StoredSample]:
        """A person's samples, by number."""
        return {number: sample for number, _, sample in self.all_samples(person)}

    def all_samples(self, only: int | None = None) -> Iterator[tuple[int, int, StoredSample]]:
        """The number, the person and the record of every sample, or ``only`` of one person's."""
        for number, person, sealed in self._rows.samples(only):
            fields = json.loads(self._seal.open(sealed, f"sample of person {person}"))
            yield number, person, StoredSample(*fields)

    def add_sample(self, person: int, sample: StoredSample) -> int:
        sealed = self._seal.close(json.dumps(sample).encode(), f"sample of person {person}")
        return self._rows.add_sample(self._sample_tag(sample.modality, sample.digest), person, sealed)

    def remove_samples(self, person: int, numbers: Collection[int]) -> None:
        """Delete some of a person's samples with their templates, and call for a fit without them."""
        self._rows.delete_samples(numbers)
        self.blocks.remove(person, numbers)
        self.settings.deletions += bool(numbers)

    def _sample_tag(self, modality: str, digest: str) -> bytes:
        return self._seal.tag(f"{modality} {digest}".encode())
