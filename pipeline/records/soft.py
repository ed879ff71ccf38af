"""Soft traits in each person's record.

Nothing else is stored. The model is fitted in memory on a sample of the records, again after every write, so
a removed person leaves no trace in it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.datasets.tables.soft import Soft, Value, Values, read_probes, read_subjects, require_one_kind
from multibio.fusion.soft.model import DEFAULT_FORM, FORMS
from multibio.pipeline.engine.soft import Coding, SoftEvidence, SoftFit
from multibio.pipeline.execution import batched
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.memo import Memo
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.session import Session
from multibio.pipeline.results import Skipped

_MOST_VALUES = 20  # kept of one trait of one person
_SAMPLE = 2000  # people with soft traits, on whom the model is fitted
_MOST_READ = 20_000  # records, in search of those

Observations = Mapping[str, Sequence[Values]]
"""Each person's rows. Of each trait, the first value is enrolled and the others train."""


class SoftTraits:
    """The soft traits of one gallery. It keeps the fitted model between calls, and is safe from threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._fitted = Memo[SoftFit]()

    def read(self, given: Soft) -> Observations:
        """Check people's soft traits against the gallery's, before anything is written."""
        people = read_subjects(given)
        if self._database.exists():
            with self._database.reading() as session:
                known = Coding.of(_sample(session))
            require_one_kind(chain([known.examples], *people.values()))
            known.point_out_units(list(chain.from_iterable(people.values())))
        log.info("Soft traits: %s.", Coding.of(people.values()).description or "none")
        return people

    def enroll(self, people: Observations) -> list[Skipped]:
        """Store values in place of any earlier ones of their traits. Gives the names that are not enrolled."""
        strangers = []
        with self._database.writing() as session:
            changed = {}
            session.people.expect(people)
            for name, rows in people.items():
                if (number := session.people.find(name)) is None:
                    strangers.append(Skipped(name, "has soft traits, but no enrolled sample"))
                elif (soft := {**(person := session.people[number]).soft, **_by_trait(rows)}) != person.soft:
                    session.settings.deletions += any(
                        soft[trait] != old for trait, old in person.soft.items()
                    )
                    session.people.update(number, replace(person, soft=soft))
                    changed[name] = number
            if changed:
                session.audit.record("soft traits", changed)
        return strangers

    def evidence(self, given: Soft, probes: Sequence[str], form: str = DEFAULT_FORM) -> SoftEvidence:
        """The soft traits of the probes of these names. A wrong call raises here, before any work."""
        if form not in FORMS:
            raise InputError(f"unknown form of soft traits {form!r}; choose from {', '.join(FORMS)}")
        observed, fitted = read_probes(given, probes), self._fit(form)
        fitted.coding.check(list(observed.values()))
        return SoftEvidence(self._rows_of, fitted, observed)

    def _fit(self, form: str) -> SoftFit:
        with self._database.reading() as session:
            generation = session.settings.generation
            return self._fitted.get(session, form, generation, lambda: SoftFit.of(_sample(session), form))

    def _rows_of(self, people: Sequence[int]) -> dict[int, list[Values]]:
        with self._database.reading() as session:
            return {person: _rows(record) for person, record in session.people.records(people).items()}


def stored_traits(session: Session) -> list[str]:
    """The names of the soft traits that people have; in a large gallery, those of a sample."""
    return list(Coding.of(_sample(session)).values)


def _sample(session: Session) -> list[list[Values]]:
    """The rows of everyone who has soft traits, or of a fair sample of them."""
    last = session.settings.last_person
    numbers = 1 + np.random.default_rng(0).choice(last, min(last, _MOST_READ), replace=False)
    people: list[list[Values]] = []
    for batch in batched(numbers.tolist(), _SAMPLE):
        if len(people) < _SAMPLE:
            people += filter(None, map(_rows, session.people.records(batch).values()))
    return people


def _by_trait(rows: Sequence[Values]) -> dict[str, list[Value]]:
    traits = dict.fromkeys(chain.from_iterable(rows))
    return {trait: [row[trait] for row in rows if trait in row][:_MOST_VALUES] for trait in traits}


def _rows(person: Person) -> list[Values]:
    """A person's rows, the first of which has every trait."""
    return [
        {trait: value for trait, value in zip(person.soft, row, strict=True) if value is not None}
        for row in zip_longest(*person.soft.values())
    ]
