"""Soft traits in each person's record.

Nothing else is stored. The model is fitted in memory on a sample of the records, again after every write, so
a removed person leaves no trace in it.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.datasets.tables.soft import Soft, Value, Values, read_probes, read_subjects, require_one_kind
from multibio.fusion.soft.model import DEFAULT_FORM, FORMS
from multibio.pipeline.engine.soft import Coding, SoftEvidence, SoftFit
from multibio.pipeline.execution import batched
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.memo import Memo
from multibio.pipeline.records.session import Session
from multibio.pipeline.results import Skipped

_KEY = "soft."  # before a trait's name in a record; a key for each trait lets a merge join them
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
            numbers = {name: session.person(name) for name in people}
            records = session.records(filter(None, numbers.values()))
            for name, person in numbers.items():
                if person is None:
                    strangers.append(Skipped(name, "has soft traits, but no enrolled sample"))
                elif (changed := records[person] | _as_record(people[name])) != records[person]:
                    session.settings.deletions += any(changed[k] != old for k, old in records[person].items())
                    session.save_record(person, changed)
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
            return {person: _of_record(record) for person, record in session.records(people).items()}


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
