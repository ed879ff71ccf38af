"""Templates with their people, and the references that are made of them."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from multibio.matchers import Groups, Matcher, State, Template, Templates

LABELS = np.dtype([("person", np.int64), ("unit", np.uint32), ("sample", np.int64)])
"""Whose a template is (a person's or a probe's number), its ``unit_code``, and its sample's number."""

UNNAMED = 0


def unit_code(unit: str) -> int:
    """A unit's name as a number that needs no table; ``UNNAMED`` for no name."""
    return zlib.crc32(unit.encode())


@dataclass(frozen=True, eq=False)
class Entries:
    """One matcher's templates, each with its ``LABELS``."""

    templates: Templates
    labels: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[tuple[int, str, int, Template]]) -> Self:
        """From rows of person, unit, sample and template."""
        labels = np.array([(person, unit_code(unit), sample) for person, unit, sample, _ in rows], LABELS)
        return cls(Templates.of(row[-1] for row in rows), labels)

    @classmethod
    def join(cls, parts: Sequence["Entries"]) -> Self:
        return cls(Templates.join([p.templates for p in parts]), np.concatenate([p.labels for p in parts]))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def person(self) -> np.ndarray:
        return self.labels["person"]

    def take(self, rows: np.ndarray) -> "Entries":
        """The entries at these positions, or where this mask is true."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Entries(self.templates.take(rows), self.labels[rows])

    def with_person(self, person: np.ndarray | int) -> "Entries":
        """The same templates under other people."""
        labels = self.labels.copy()
        labels["person"] = person
        return replace(self, labels=labels)

    def grouped(self) -> tuple[Groups, np.ndarray]:
        """The templates grouped by person, unit and kind, and the labels of their rows."""
        keys = np.stack([self.templates.kind, self.labels["unit"], self.person])
        order = np.lexsort(keys)
        entries = self if np.all(order[1:] > order[:-1]) else self.take(order)
        starts = np.flatnonzero(np.diff(keys[:, order], prepend=-1, append=-1).any(axis=0))
        return Groups(entries.templates, starts), entries.labels


@dataclass(frozen=True, eq=False)
class References:
    """What one matcher searches: a reference for each person, unit and kind, in the order of the people.

    Attributes:
        count: How many templates each was made of.
        quality: Their mean quality.
        several: Whether any of them came from one sample with others, as the fingers of a slap do.
    """

    groups: Groups
    person: np.ndarray
    unit: np.ndarray
    kind: np.ndarray
    count: np.ndarray
    quality: np.ndarray
    several: np.ndarray

    @classmethod
    def of(cls, entries: Entries, matcher: Matcher, state: State) -> Self:
        people, labels = entries.grouped()
        first = people.starts[:-1]
        return cls(
            matcher.reference(people, state),
            labels["person"][first],
            labels["unit"][first],
            people.rows.kind[first],
            people.sizes.astype(np.int32),
            (people.sums(people.rows.quality) / people.sizes).astype(np.float32),
            np.logical_or.reduceat(with_others(labels), first),
        )

    def __len__(self) -> int:
        return len(self.person)

    @cached_property
    def one_each(self) -> bool:
        """Whether nobody has two references."""
        return bool(np.diff(self.person).all())

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        """Every field but ``groups``, in order."""
        return self.person, self.unit, self.kind, self.count, self.quality, self.several

    def take(self, mask: np.ndarray) -> "References":
        """The references where this mask is true."""
        rows = np.flatnonzero(mask)
        return References(self.groups.take(rows), *(column[rows] for column in self.columns))


Held = TypeVar("Held", Entries, References)


def of_people(by_matcher: Mapping[str, Held], chosen: Callable[[np.ndarray], np.ndarray]) -> dict[str, Held]:
    """Each matcher's rows of the people whose numbers are ``chosen``. A matcher with none is left out."""
    return {key: some for key, all_ in by_matcher.items() if (some := all_.take(chosen(all_.person)))}


def with_others(labels: np.ndarray) -> np.ndarray:
    """Which templates came from one sample with others. Those of a sample are always in a row."""
    same = (np.diff(labels["sample"]) == 0) & (np.diff(labels["person"]) == 0)
    return np.append(same, False) | np.append(False, same)


def pair_quality(probe: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The quality by which a comparison is calibrated."""
    return np.sqrt(probe * reference)
