"""What a gallery holds, read and written inside one transaction."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from multibio.datasets import InputError
from multibio.fusion.catalogue import DEFAULT_METHOD
from multibio.matchers import Matcher, get_matcher
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.records.encoding import decode_entries, decode_scorer, encode_entries, encode_scorer
from multibio.pipeline.store.errors import Damaged, UnknownSubject
from multibio.pipeline.store.sealing import Seal

MOST_IN_BLOCK = 256
"""People. A block holds one matcher's templates for a run of people's numbers."""

_BLOCK_BYTES = 2**17  # aimed at: small enough to rewrite for one person, large enough to read at full speed


@dataclass
class Column:
    """One matcher's share of a gallery.

    Attributes:
        span: How many people's numbers each block covers, a power of two.
        fitted_on: How many templates there were at the last fit; None when one is due regardless.
        fitted_at: The generation of that fit.
        state_changed_at: The generation of the last fit that outdated the references made before it.
        revision: The matcher's revision at the last fit, of itself and of the fusion.
    """

    modality: str
    name: str
    version: int
    models: list[str]
    span: int = 0
    templates: int = 0
    size: int = 0
    fitted_on: int | None = None
    fitted_at: int = 0
    state_changed_at: int = 0
    revision: int = 1

    @property
    def revised(self) -> bool:
        """Whether the matcher's scores have changed since the last fit, which then no longer holds."""
        return bool(self.fitted_at) and self.revision != self.matcher.revision

    @property
    def matcher(self) -> Matcher:
        matcher = get_matcher(self.modality, self.name)
        if (matcher.version, list(matcher.models)) != (self.version, self.models):
            raise InputError(
                f"the gallery holds {self.name} templates of version {self.version}, but this release makes "
                f"version {matcher.version}, and the two are never compared"
            )
        return matcher


@dataclass
class FusionChoice:
    """How a gallery fuses its traits.

    Attributes:
        traits: Those that the method was trained on; empty while the default serves.
        people, fitted_at: The highest person's number, and the generation, at that time.
    """

    method: str = DEFAULT_METHOD
    normalize: str | None = None
    traits: list[str] = field(default_factory=list)
    people: int = 0
    fitted_at: int = 0


@dataclass
class Settings:
    """A gallery's totals and choices.

    Attributes:
        identity: Tells it from another gallery that takes its place.
        generation: Raised by every write.
        last_person: The highest number ever given. Numbers are never reused.
        deletions: How many writes have deleted something, of which ``swept`` are erased from the file's pages.
    """

    columns: dict[str, Column] = field(default_factory=dict)
    fusion: FusionChoice = field(default_factory=FusionChoice)
    identity: str = field(default_factory=lambda: os.urandom(8).hex())
    generation: int = 0
    people: int = 0
    last_person: int = 0
    deletions: int = 0
    swept: int = 0

    @property
    def matchers(self) -> dict[str, list[str]]:
        """The names of each trait's matchers."""
        names: dict[str, list[str]] = {}
        for column in self.columns.values():
            names.setdefault(column.modality, []).append(column.name)
        return names


class StoredSample(NamedTuple):
    """What is kept of a sample beside its templates. ``digest`` is of its contents, in hexadecimal."""

    modality: str
    unit: str
    source: str
    digest: str


class Session:
    def __init__(self, connection: sqlite3.Connection, seal: Seal, settings: Settings) -> None:
        self.connection = connection
        self.settings = settings
        self._seal = seal

    @classmethod
    def open(cls, connection: sqlite3.Connection, seal: Seal) -> "Session":
        session = cls(connection, seal, Settings())
        stored = json.loads(session.document("settings"))
        stored["columns"] = {key: Column(**column) for key, column in stored["columns"].items()}
        stored["fusion"] = FusionChoice(**stored["fusion"])
        session.settings = Settings(**stored)
        return session

    def save_settings(self) -> None:
        self.save_document("settings", json.dumps(asdict(self.settings)).encode())

    def document(self, name: str) -> bytes:
        row = self.connection.execute("SELECT sealed FROM documents WHERE name = ?", [name]).fetchone()
        if row is None:
            raise Damaged(f"no {name}")
        return self._seal.open(row[0], name)

    def save_document(self, name: str, content: bytes) -> None:
        self.connection.execute(
            "REPLACE INTO documents VALUES (?, ?)", [name, self._seal.close(content, name)]
        )

    # People

    def person(self, name: str) -> int | None:
        """The number of the person enrolled under a name."""
        tag = self._seal.tag(name.encode(errors="surrogatepass"))
        row = self.connection.execute("SELECT id FROM people WHERE tag = ?", [tag]).fetchone()
        return row[0] if row else None

    def require_person(self, name: str) -> int:
        if (person := self.person(name)) is None:
            raise UnknownSubject(f"nobody is enrolled as {name!r}")
        return person

    def records(self, people: Iterable[int] | None = None) -> dict[int, dict[str, Any]]:
        """The records, with the ``name``, of those of these people who are enrolled; by default of all."""
        query = "SELECT id, sealed FROM people"
        if people is None:
            rows = self.connection.execute(query)
        else:
            chosen = json.dumps([*map(int, people)])
            rows = self.connection.execute(f"{query} WHERE id IN (SELECT value FROM json_each(?))", [chosen])
        return {person: json.loads(self._seal.open(sealed, f"person {person}")) for person, sealed in rows}

    def names(self, people: Iterable[int] | None = None) -> dict[int, str]:
        return {person: record["name"] for person, record in self.records(people).items()}

    def sample_people(self, most: int) -> list[int]:
        """The numbers of up to ``most`` people, from all over the gallery."""
        everyone = [person for (person,) in self.connection.execute("SELECT id FROM people")]
        return sorted(np.random.default_rng(0).permutation(everyone)[:most].tolist())

    def add_person(self, name: str) -> int:
        self.settings.people += 1
        self.settings.last_person += 1
        self.save_record(self.settings.last_person, {"name": name})
        return self.settings.last_person

    def save_record(self, person: int, record: Mapping[str, Any]) -> None:
        tag = self._seal.tag(record["name"].encode(errors="surrogatepass"))
        sealed = self._seal.close(json.dumps(record).encode(), f"person {person}")
        self.connection.execute("REPLACE INTO people VALUES (?, ?, ?)", [person, tag, sealed])

    def remove_person(self, person: int) -> None:
        self.remove_traits(person, {column.modality for column in self.settings.columns.values()})
        self.connection.execute("DELETE FROM people WHERE id = ?", [person])
        self.settings.people -= 1

    # Samples

    def owners(self, modality: str, digest: str) -> list[int]:
        """Who has enrolled a file with these contents for a trait."""
        tag = self._seal.tag(f"{modality} {digest}".encode())
        return [p for (p,) in self.connection.execute("SELECT person FROM samples WHERE tag = ?", [tag])]

    def samples(self, person: int) -> dict[int, StoredSample]:
        return {number: sample for number, _, sample in self._samples("WHERE person = ?", person)}

    def all_samples(self) -> Iterator[tuple[int, int, StoredSample]]:
        """The number, the person and the record of every sample."""
        return self._samples("")

    def add_sample(self, person: int, sample: StoredSample) -> int:
        sealed = self._seal.close(json.dumps(sample).encode(), f"sample of person {person}")
        row = [self._seal.tag(f"{sample.modality} {sample.digest}".encode()), person, sealed]
        return self.connection.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?)", row).lastrowid or 0

    def remove_traits(self, person: int, modalities: Collection[str]) -> None:
        """Delete a person's samples and templates of some traits, and call for a fit without them."""
        doomed = [
            [number] for number, sample in self.samples(person).items() if sample.modality in modalities
        ]
        self.connection.executemany("DELETE FROM samples WHERE id = ?", doomed)
        self.settings.deletions += bool(doomed)
        for key, column in self.settings.columns.items():
            if column.modality in modalities and column.span:
                first = person - person % column.span
                if (block := self.entries(key, first, first + 1)) and person in block.owner:
                    self._rewrite(key, first, block, block.take(block.owner != person))
                    column.fitted_on = None

    def _samples(self, where: str, *values: object) -> Iterator[tuple[int, int, StoredSample]]:
        for number, person, sealed in self.connection.execute(
            f"SELECT id, person, sealed FROM samples {where}", values
        ):
            yield (
                number,
                person,
                StoredSample(*json.loads(self._seal.open(sealed, f"sample of person {person}"))),
            )

    # Templates

    def add_matcher(self, matcher: Matcher) -> None:
        column = Column(matcher.modality, matcher.name, matcher.version, list(matcher.models))
        self.settings.columns.setdefault(key_of(matcher), column)

    def add_entries(self, key: str, entries: Entries) -> None:
        column = self.settings.columns[key]
        if not column.span:
            fitting = _BLOCK_BYTES * len(np.unique(entries.owner)) // _size(entries)
            column.span = 2 ** int(np.log2(np.clip(fitting, 1, MOST_IN_BLOCK)))
        firsts = entries.owner - entries.owner % column.span
        for first in np.unique(firsts).tolist():
            old, new = self.entries(key, first, first + 1), entries.take(firsts == first)
            self._rewrite(key, first, old, Entries.join([old, new]) if old else new)

    def blocks(self, key: str, start: int = 0, stop: int = 2**62) -> Iterator[bytes]:
        """The encoded blocks that begin in a range of people's numbers."""
        query = (
            "SELECT first, sealed FROM blocks WHERE matcher = ? AND first >= ? AND first < ? ORDER BY first"
        )
        for first, sealed in self.connection.execute(query, [key, start, stop]):
            if sealed is not None:
                yield self._seal.open(sealed, f"{key} block {first}")

    def has_blocks(self, key: str, start: int, stop: int) -> bool:
        query = "SELECT 1 FROM blocks WHERE matcher = ? AND first >= ? AND first < ? AND length(sealed) > 0"
        return self.connection.execute(query, [key, start, stop]).fetchone() is not None

    def entries(self, key: str, start: int, stop: int) -> Entries | None:
        """The templates of the blocks that begin in a range of people's numbers."""
        blocks = [decode_entries(block) for block in self.blocks(key, start, stop)]
        return Entries.join(blocks) if blocks else None

    def entries_of(self, people: Sequence[int]) -> dict[str, Entries]:
        """Each matcher's templates of some people, in the order of the people's numbers."""
        found = {}
        for key, column in self.settings.columns.items():
            firsts = sorted({person - person % column.span for person in people}) if column.span else []
            if blocks := [block for first in firsts if (block := self.entries(key, first, first + 1))]:
                entries = Entries.join(blocks)
                rows = np.flatnonzero(np.isin(entries.owner, people))
                if len(rows):
                    found[key] = entries.take(rows[np.argsort(entries.owner[rows], kind="stable")])
        return found

    def sample_entries(self, key: str, most: int) -> Entries | None:
        """About ``most`` templates, in whole blocks from all over the gallery."""
        query = "SELECT first FROM blocks WHERE matcher = ? ORDER BY first"
        firsts = [first for (first,) in self.connection.execute(query, [key])]
        blocks, total = [], 0
        for first in np.random.default_rng(0).permutation(firsts).tolist():
            if total < most and (block := self.entries(key, first, first + 1)):
                blocks.append(block)
                total += len(block)
        return Entries.join(blocks) if blocks else None

    def changed_since(self, generation: int) -> list[int]:
        """Where the blocks begin that were written after a generation."""
        rows = self.connection.execute("SELECT first FROM blocks WHERE generation > ?", [generation])
        return [first for (first,) in rows]

    def _rewrite(self, key: str, first: int, old: Entries | None, new: Entries) -> None:
        """An emptied block keeps its row, so that other processes see that it changed."""
        column = self.settings.columns[key]
        column.templates += len(new) - (len(old) if old else 0)
        column.size += _size(new) - (_size(old) if old else 0)
        sealed = self._seal.close(encode_entries(new), f"{key} block {first}") if new else None
        row = [key, first, self.settings.generation, sealed]
        self.connection.execute("REPLACE INTO blocks VALUES (?, ?, ?, ?)", row)

    # Fitted state

    def scorer(self, key: str) -> Scorer:
        column = self.settings.columns[key]
        if not column.fitted_at:
            return Scorer.unfitted(column.matcher)
        return decode_scorer(self.document(f"fitted {key}"), column.matcher)

    def save_scorer(self, scorer: Scorer) -> None:
        column = self.settings.columns[scorer.key]
        if scorer.state or column.revised or self.scorer(scorer.key).state:
            column.state_changed_at = self.settings.generation
        column.revision = scorer.matcher.revision
        column.fitted_on, column.fitted_at = column.templates, self.settings.generation
        self.save_document(f"fitted {scorer.key}", encode_scorer(scorer))


def _size(entries: Entries) -> int:
    return sum(array.nbytes for array in entries.templates.data.values())
