"""Soft traits in a gallery: stored in each person's record, and added to the scores of a probe's candidates.

Nothing else is stored. The model is fitted in memory on a sample of the records, again after every write, so
a removed person leaves no trace in it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Self

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.datasets.tables.soft import Soft, Value, Values, read_probes, read_subjects, require_one_kind
from multibio.fusion.soft.model import DEFAULT_FORM, FORMS, Continuous, Discrete, SoftModel, bounded_gain
from multibio.pipeline.execution import batched
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.session import Session
from multibio.pipeline.results import Skipped

CANDIDATES = 50
"""How many of a probe's best people a search should hand over, for soft traits to reorder."""

_KEY = "soft."  # before a trait's name in a record; a key for each trait lets a merge join them
_MOST_VALUES = 20  # kept of one trait of one person
_SAMPLE = 2000  # people with soft traits, on whom the model is fitted
_MOST_READ = 20_000  # records, in search of those
_OTHER_UNIT = 2  # a number this many times over or under all others is suspect; an inch is 2.54 cm

Observations = Mapping[str, Sequence[Values]]
"""Each person's rows. Of each trait, the first value is enrolled and the others train."""


class SoftTraits:
    """The soft traits of one gallery. It keeps the fitted model between calls, and is safe from threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._fitted: dict[str, tuple[tuple[str, int], _Fitted]] = {}

    def read(self, given: Soft) -> Observations:
        """Check people's soft traits against the gallery's, before anything is written."""
        people = read_subjects(given)
        if self._database.exists():
            with self._database.reading() as session:
                known = _Coding.of(_sample(session))
            require_one_kind(chain([known.examples], *people.values()))
            known.point_out_units(list(chain.from_iterable(people.values())))
        log.info("Soft traits: %s.", _Coding.of(people.values()).description or "none")
        return people

    def enroll(self, people: Observations) -> list[Skipped]:
        """Store values in place of any earlier ones of their traits. Gives the names that are not enrolled."""
        strangers = []
        with self._database.writing() as session:
            numbers = {name: session.person(name) for name in people}
            records = session.records(filter(None, numbers.values()))
            for name, person in numbers.items():
                if person is None:
                    strangers.append(Skipped(name, "has soft traits, but no enrolled sample"))
                elif (changed := records[person] | _as_record(people[name])) != records[person]:
                    session.settings.deletions += any(changed[k] != old for k, old in records[person].items())
                    session.save_record(person, changed)
        return strangers

    def evidence(self, given: Soft, probes: Sequence[str], form: str = DEFAULT_FORM) -> "SoftEvidence":
        """The soft traits of the probes of these names. A wrong call raises here, before any work."""
        if form not in FORMS:
            raise InputError(f"unknown form of soft traits {form!r}; choose from {', '.join(FORMS)}")
        observed, fitted = read_probes(given, probes), self._fit(form)
        fitted.coding.check(list(observed.values()))
        return SoftEvidence(self._database, fitted, observed)

    def _fit(self, form: str) -> "_Fitted":
        with self._database.reading() as session:
            stamp = session.settings.identity, session.settings.generation
            if (cached := self._fitted.get(form)) and cached[0] == stamp:
                return cached[1]
            people = _sample(session)
        self._fitted[form] = stamp, (fitted := _Fitted.of(people, form))
        return fitted


@dataclass(frozen=True)
class SoftEvidence:
    """The soft traits of one call's probes, by name."""

    database: Database
    fitted: "_Fitted"
    observed: Mapping[str, Values]

    def adjust(self, rows: np.ndarray, probes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of ``score`` with the gain added, by probe and from the best, and the gain of each.

        ``probes`` are the names that the rows' ``probe`` column counts through.
        """
        people, person = np.unique(rows["person"], return_inverse=True)
        with self.database.reading() as session:
            records = session.records(people)
        enrolled = [_first(_of_record(records.get(number, {}))) for number in people.tolist()]
        values = self.fitted.coding.encode([*(self.observed.get(name, {}) for name in probes), *enrolled])
        observed, known = np.split(values, [len(probes)])
        gain = bounded_gain(
            rows["score"], self.fitted.model.log_ratio(observed, known[person], rows["probe"])
        )
        adjusted = rows.copy()
        adjusted["score"] += gain
        order = np.lexsort((rows["person"], -rows["score"], -adjusted["score"], rows["probe"]))
        return adjusted[order], gain[order]


@dataclass(frozen=True)
class _Coding:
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
class _Fitted:
    coding: _Coding
    model: SoftModel

    @classmethod
    def of(cls, people: Sequence[Sequence[Values]], form: str) -> Self:
        coding = _Coding.of(people)
        owner = [number for number, rows in enumerate(people) for _ in rows[1:]]
        values = coding.encode([*map(_first, people), *(row for rows in people for row in rows[1:])])
        population, observed = np.split(values, [len(people)])
        kinds = [Discrete if isinstance(value, str) else Continuous for value in coding.examples.values()]
        return cls(coding, SoftModel.fit(kinds, population, population[owner], observed, form))


def stored_traits(session: Session) -> list[str]:
    """The names of the soft traits that people have; in a large gallery, those of a sample."""
    return list(_Coding.of(_sample(session)).values)


def _sample(session: Session) -> list[list[Values]]:
    """The rows of everyone who has soft traits, or of a fair sample of them."""
    last = session.settings.last_person
    numbers = 1 + np.random.default_rng(0).choice(last, min(last, _MOST_READ), replace=False)
    people: list[list[Values]] = []
    for batch in batched(numbers.tolist(), _SAMPLE):
        if len(people) < _SAMPLE:
            people += filter(None, map(_of_record, session.records(batch).values()))
    return people


def _as_record(rows: Sequence[Values]) -> dict[str, list[Value]]:
    traits = dict.fromkeys(chain.from_iterable(rows))
    return {_KEY + trait: [row[trait] for row in rows if trait in row][:_MOST_VALUES] for trait in traits}


def _of_record(record: Mapping[str, Any]) -> list[Values]:
    """A person's rows, the first of which has every trait."""
    columns = {key.removeprefix(_KEY): values for key, values in record.items() if key.startswith(_KEY)}
    return [
        {trait: value for trait, value in zip(columns, row, strict=True) if value is not None}
        for row in zip_longest(*columns.values())
    ]


def _first(rows: Sequence[Values]) -> Values:
    return rows[0] if rows else {}
