"""Searching through indexes. Those only nominate people, whose templates are then read from the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from multibio.matchers import State
from multibio.matchers.indexed import IndexedMatcher, SearchIndex
from multibio.pipeline.engine.entries import Entries, References


class Nominees(NamedTuple):
    """Rows of a query's number, a person, and their rough score."""

    query: np.ndarray
    person: np.ndarray
    score: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Nominees"]) -> Self:
        nobody = np.empty(0, np.int64)
        return cls(*(np.concatenate(columns) for columns in zip((nobody,) * 3, *parts, strict=True)))

    def best(self, keep: int) -> "Nominees":
        """Each query's best rows."""
        order = np.lexsort((-self.score, self.query))
        rank = np.arange(len(order)) - np.searchsorted(self.query[order], self.query[order])
        return Nominees(*(column[order[rank < keep]] for column in self))


@dataclass(frozen=True, eq=False)
class Indexed:
    """What stays in memory of one matcher's references in a shard: their index, and the person of each."""

    index: SearchIndex
    person: np.ndarray

    @classmethod
    def of(cls, references: References, matcher: IndexedMatcher, state: State) -> Self:
        return cls(matcher.index(references.groups, state), references.person)

    def nominate(self, queries: Entries, keep: int | None, among: np.ndarray | None) -> Nominees:
        """The people of each query's ``keep`` likeliest references, or everyone. Only those ``among`` count."""
        allowed = np.ones(len(self.person), bool) if among is None else np.isin(self.person, among)
        if keep and allowed.any():
            found, scores = self.index.nominate(queries.templates, min(keep, int(allowed.sum())), allowed)
        else:
            found = np.tile(np.flatnonzero(allowed), (len(queries), 1))
            scores = np.zeros(found.shape)
        return Nominees(np.repeat(queries.person, found.shape[1]), self.person[found.ravel()], scores.ravel())
