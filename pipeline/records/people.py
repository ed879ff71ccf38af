"""A gallery's people inside one transaction, and the tags by which they are found."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from multibio.datasets.attributes import EXPIRES
from multibio.datasets.tables.soft import Value
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.store.contract import Rows
from multibio.pipeline.store.errors import UnknownSubject
from multibio.pipeline.store.sealing import Seal

_SOFT = "soft."  # before a soft trait's name in a stored record
_LOOKUP_COST = 4  # records that are read through in the time of one look-up


@dataclass(frozen=True)
class Person:
    """What is kept of a person beside their samples.

    Attributes:
        soft: The values of each soft trait. The first is enrolled, and the others train.
        removed: The ``erasure_mark`` of each sample that was removed, so that a folder does not bring it back.
        replaced: The same of samples that were replaced or dropped. They only show whose a folder is.
        former_ids: What the audit log called them before they were renamed or joined.
    """

    name: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    soft: Mapping[str, list[Value]] = field(default_factory=dict)
    removed: Collection[str] = ()
    replaced: Collection[str] = ()
    former_ids: Collection[str] = ()

    def joined(self, other: "Person") -> "Person":
        """With whatever only the other record has."""
        return Person(
            self.name,
            {**other.attributes, **self.attributes},
            {**other.soft, **self.soft},
            sorted({*self.removed, *other.removed}),
            sorted({*self.replaced, *other.replaced}),
            sorted({*self.former_ids, *other.former_ids}),
        )

    def encode(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if value and name != "soft"}
        return json.dumps(fields | {_SOFT + trait: values for trait, values in self.soft.items()}).encode()

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        fields = json.loads(encoded)
        soft = {key.removeprefix(_SOFT): fields.pop(key) for key in list(fields) if key.startswith(_SOFT)}
        return cls(**fields, soft=soft)


class People:
    """People go by numbers, which are never reused."""

    def __init__(self, rows: Rows, seal: Seal, settings: Settings) -> None:
        self._rows, self._seal, self._settings = rows, seal, settings

    def __getitem__(self, number: int) -> Person:
        return self.records([number])[number]

    def expect(
        self, names: Iterable[str] = (), numbers: Iterable[int] = (), former_ids: Iterable[str] = ()
    ) -> None:
        """Say whose records and samples are about to be looked up, one by one."""
        tags = (self._tag(f"was {audit_id}") for audit_id in former_ids)
        self._rows.expect(names=map(self._tag, names), people=numbers, tags=tags)

    def find(self, name: str) -> int | None:
        """The number of the person enrolled under a name."""
        return self._rows.person_named(self._tag(name))

    def require(self, name: str) -> int:
        if (number := self.find(name)) is None:
            raise UnknownSubject(f"nobody is enrolled as {name!r}")
        return number

    def records(self, numbers: Iterable[int] | None = None) -> dict[int, Person]:
        """Those of these people who are enrolled; by default all."""
        rows = self._rows.people(None if numbers is None else [*map(int, numbers)])
        return {number: Person.decode(self._seal.open(sealed, f"person {number}")) for number, sealed in rows}

    def names(self, numbers: Iterable[int] | None = None) -> dict[int, str]:
        return {number: person.name for number, person in self.records(numbers).items()}

    def names_like(self, names: Collection[str]) -> Iterable[str]:
        """Enrolled names that include all which differ from these only by case."""
        if self._rows.format == 1 or self._settings.people <= _LOOKUP_COST * len(names):
            return self.names().values()
        return self.names(self._tagged(*(f"name {name.casefold()}" for name in names))).values()

    def names_in_any_case(self, name: str) -> list[str]:
        """The enrolled names that are this one, or differ from it only by case."""
        return [other for other in self.names_like([name]) if other.casefold() == name.casefold()]

    def where(self, conditions: Mapping[str, Collection[str]]) -> list[int]:
        """The numbers, in order, of those who meet one or more ``conditions`` on their attributes."""
        found = (
            {*self._tagged(*(f"has {name}={value}" for value in values))}
            for name, values in conditions.items()
        )
        return sorted(set.intersection(*found))

    def formerly(self, audit_id: str) -> dict[int, Person]:
        """Those who once had the name with this id."""
        return self.records(numbers) if (numbers := self._tagged(f"was {audit_id}")) else {}

    def expiring(self) -> list[int]:
        """The numbers of those who have a date of expiry."""
        return self._tagged(EXPIRES)

    def sample(self, most: int) -> list[int]:
        """The numbers of up to ``most`` people, from all over the gallery."""
        return sorted(np.random.default_rng(0).permutation(self._rows.person_numbers())[:most].tolist())

    def add(self, person: Person) -> int:
        self._settings.people += 1
        self._settings.last_person += 1
        self._write(self._settings.last_person, None, person)
        return self._settings.last_person

    def update(self, number: int, person: Person) -> None:
        self._write(number, self[number], person)

    def delete(self, number: int) -> None:
        """Delete the record alone. The samples must be gone already."""
        self._write(number, self[number], None)
        self._settings.people -= 1

    def tag_everyone(self) -> None:
        """Give their tags to the people of a format that had none."""
        for number, person in self.records().items():
            self._rows.add_tags(self._tags(person), number)

    def is_findable(self, number: int, person: Person) -> bool:
        """Whether a person's name and every tag lead to them."""
        tagged = self._rows.format == 1 or self._tags(person) == set(
            self._rows.tags_among(self._tags(person), number)
        )
        return tagged and self.find(person.name) == number

    def _write(self, number: int, old: Person | None, new: Person | None) -> None:
        if new:
            self._rows.put_person(
                number, self._tag(new.name), self._seal.close(new.encode(), f"person {number}")
            )
        else:
            self._rows.delete_person(number)
        self._rows.delete_tags(self._tags(old) - (tags := self._tags(new)), number)
        self._rows.add_tags(tags - self._tags(old), number)
        if (old and old.attributes) or (new and new.attributes):
            counts = Counter(self._settings.attributes) + Counter([*new.attributes] if new else [])
            self._settings.attributes = dict(counts - Counter([*old.attributes] if old else []))

    def _tags(self, person: Person | None) -> set[bytes]:
        if person is None:
            return set()
        texts = [f"has {name}={value.casefold()}" for name, value in person.attributes.items()]
        texts += [f"was {audit_id}" for audit_id in person.former_ids]
        return {
            *map(self._tag, [f"name {person.name.casefold()}", *texts, *({EXPIRES} & {*person.attributes})])
        }

    def _tagged(self, *texts: str) -> list[int]:
        return [] if self._rows.format == 1 else self._rows.people_tagged({*map(self._tag, texts)})

    def _tag(self, text: str) -> bytes:
        return self._seal.tag(text.encode(errors="surrogatepass"))
