"""Soft traits, such as height: a model of a gallery's values, and what it adds to the scores of candidates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.datasets.tables.soft import Value, Values, require_one_kind
from multibio.fusion.soft.model import Continuous, Discrete, SoftModel, bounded_gain
from multibio.pipeline.engine.table import ScoreTable

CANDIDATES = 50
"""How many of a probe's best people a search should hand over, for soft traits to reorder."""

_OTHER_UNIT = 2  # a number this many times over or under all others is suspect; an inch is 2.54 cm


@dataclass(frozen=True)
class SoftEvidence:
    """The soft traits of one call's probes, by name. ``enrolled`` looks up people's rows by their numbers."""

    enrolled: Callable[[Sequence[int]], Mapping[int, Sequence[Values]]]
    fitted: "SoftFit"
    observed: Mapping[str, Values]

    def adjust(self, table: ScoreTable, probes: Sequence[str]) -> ScoreTable:
        """The table with the soft traits' gain added, ranked. Its probe ``i`` has the name ``probes[i]``."""
        people, person = np.unique(table.person, return_inverse=True)
        stored = self.enrolled(people.tolist())
        enrolled = [_first(stored.get(number, [])) for number in people.tolist()]
        values = self.fitted.coding.encode([*(self.observed.get(name, {}) for name in probes), *enrolled])
        observed, known = np.split(values, [len(probes)])
        gain = bounded_gain(table.score, self.fitted.model.log_ratio(observed, known[person], table.probe))
        return replace(table, score=table.score + gain, soft=gain).ranked()


@dataclass(frozen=True)
class Coding:
    """The gallery's traits, each with its people's enrolled values of the commoner kind."""

    values: Mapping[str, Sequence[Value]]

    @classmethod
    def of(cls, people: Iterable[Sequence[Values]]) -> Self:
        found: dict[str, list[Value]] = defaultdict(list)
        for trait, value in chain.from_iterable(_first(rows).items() for rows in people):
            found[trait].append(value)
        # Both kinds can meet only through a merge.
        kinds = {trait: Counter(map(type, values)).most_common(1)[0][0] for trait, values in found.items()}
        return cls({t: [value for value in found[t] if type(value) is kinds[t]] for t in sorted(found)})

    @property
    def examples(self) -> Values:
        return {trait: values[0] for trait, values in self.values.items()}

    @property
    def description(self) -> str:
        return ", ".join(
            f"{trait} ({'class' if isinstance(values[0], str) else 'number'}, {len(values):,} given)"
            for trait, values in self.values.items()
        )

    def encode(self, rows: Sequence[Values]) -> np.ndarray:
        """(rows, traits). The numbers of classes hold only within one call."""
        coded = np.full((len(rows), len(self.values)), np.nan)
        for column, (trait, example) in enumerate(self.examples.items()):
            classes: dict[Value, int] = {}
            if isinstance(example, str):
                classes = {name: number for number, name in enumerate(dict.fromkeys(self.values[trait]))}
            for row, values in enumerate(rows):
                if isinstance(value := values.get(trait), type(example)):
                    coded[row, column] = (
                        classes.setdefault(value, len(classes)) if isinstance(value, str) else value
                    )
        return coded

    def check(self, probes: Sequence[Values]) -> None:
        """Refuse values that cannot be compared, and point out those that seem to be written another way."""
        require_one_kind([self.examples, *probes])
        given = {trait for values in probes for trait in values}
        if given and not given & self.values.keys():
            raise InputError(
                f"the gallery has no soft trait {' or '.join(sorted(given))}; "
                + (f"it has {', '.join(self.values)}" if self.values else "enrol some with --soft")
            )
        for trait in sorted(given - self.values.keys()):
            log.warning("The gallery has no soft trait %s, so it is left out.", trait)
        for trait, enrolled in self._of_kind(str):
            if unknown := {values[trait] for values in probes if trait in values}.difference(enrolled):
                log.warning("Nobody in the gallery has the %s %r; check its spelling.", trait, min(unknown))
        self.point_out_units(probes)

    def point_out_units(self, rows: Sequence[Values]) -> None:
        """Warn of a number that is far from all the enrolled ones, as metres are from centimetres."""
        for trait, enrolled in self._of_kind(float):
            least, most = min(enrolled) / _OTHER_UNIT, max(enrolled) * _OTHER_UNIT
            given = (values[trait] for values in rows if trait in values)
            if least > 0 and (far := [value for value in given if not least < value < most]):
                log.warning("The %s %g is far from everyone's in the gallery; check its unit.", trait, far[0])

    def _of_kind(self, kind: type) -> list[tuple[str, Sequence[Any]]]:
        return [(trait, values) for trait, values in self.values.items() if isinstance(values[0], kind)]


@dataclass(frozen=True)
class SoftFit:
    coding: Coding
    model: SoftModel

    @classmethod
    def of(cls, people: Sequence[Sequence[Values]], form: str) -> Self:
        coding = Coding.of(people)
        whose = [number for number, rows in enumerate(people) for _ in rows[1:]]
        values = coding.encode([*map(_first, people), *(row for rows in people for row in rows[1:])])
        population, observed = np.split(values, [len(people)])
        kinds = [Discrete if isinstance(value, str) else Continuous for value in coding.examples.values()]
        return cls(coding, SoftModel.fit(kinds, population, population[whose], observed, form))


def _first(rows: Sequence[Values]) -> Values:
    return rows[0] if rows else {}
