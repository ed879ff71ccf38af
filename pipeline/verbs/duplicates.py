"""One person under two names, samples filed under the wrong person, and two people under one name.

Each trait is searched alone, since someone who registers twice may offer other fingers the second time.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from multibio.datasets.notices import log, progress
from multibio.pipeline.engine.consistency import Likeness, by_unit
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import Extracted, entries_of
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.execution import batched
from multibio.pipeline.records import lookups
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.results import Duplicate
from multibio.pipeline.search.candidates import best_people
from multibio.pipeline.search.index import Index, Shard

_LEAST_SCORE = 5.0  # however small the check, so that everyday enrolments are not interrupted by chance
_CHANCE_SCORE = 2.0
_TOP = 4  # people for each sample: its own, and a few others
_PEOPLE_AT_ONCE = 64
_ARRIVAL_BUDGET = 25_000_000  # comparisons; past this, newcomers are not checked as they come in...
_FEW_ARRIVALS = 10  # ...unless they are this few


class _Hit(NamedTuple):
    """A sample that matches someone other than the person it is filed under."""

    person: int
    other: int
    modality: str
    sample: int
    score: float
    odd_one_out: bool  # it is a stranger to its own person's remaining samples


class Finding(NamedTuple):
    """A duplicate, with the numbers of its subject and of any misfiled sample."""

    duplicate: Duplicate
    person: int
    sample: int | None = None


def check_arrivals(index: Index, people: Sequence[int], always: bool = False) -> list[Finding]:
    """The findings on people who have just gained samples, the surest first. Unless ``always``, not on very many.

    Their samples were checked against each other on their way in.
    """
    settings = index.database.settings()
    enrolled, templates = settings.people, max((c.templates for c in settings.columns.values()), default=0)
    if not always and len(people) > _FEW_ARRIVALS and len(people) * templates**2 / enrolled > _ARRIVAL_BUDGET:
        log.warning("Too many newcomers to check for duplicates now; run `multibio gallery duplicates`.")
        return []
    return _findings(index, sorted(set(people)), _threshold(settings)) if people and enrolled > 1 else []


def find_duplicates(index: Index, false_pairs: float = 1.0) -> list[Duplicate]:
    """Search everyone's samples against the gallery. The surest findings come first.

    The threshold is such that this raises ``false_pairs`` by chance at most.
    """
    people = lookups.everyone(index.database)
    found = _findings(index, people, _threshold(index.database.settings()) - math.log10(false_pairs))
    return [*(one.duplicate for one in found), *_mixed(index, people, {one.sample for one in found})]


def _findings(index: Index, people: Sequence[int], threshold: float) -> list[Finding]:
    hits = list(_search(index, people, threshold))
    # Whether a match is mutual decides what it means, so the people who were hit are searched too.
    hits += _search(index, sorted({hit.other for hit in hits} - set(people)), threshold)
    return sorted(_explain(index, hits, set(people)), key=lambda one: -one.duplicate.score)


def lookalikes(index: Index, subject: str, samples: Sequence[Extracted]) -> list[Duplicate]:
    """The others whom some samples match that are yet to be enrolled as ``subject``; the surest first."""
    settings, found = index.database.settings(), dict[str, Duplicate]()
    for modality in sorted({one.sample.modality for one in samples} & settings.matchers.keys()):
        own = (one for one in samples if one.sample.modality == modality)
        probes = entries_of((number, 0, one) for number, one in enumerate(own))
        view, table = best_people(index, [modality], probes, _TOP, keep=_TOP)
        table = table[table.score >= _threshold(settings)]
        people = index.records(view, np.unique(table.person))
        for person, value in zip(table.person.tolist(), table.score.tolist(), strict=True):
            other = people[person].name if person in people else subject
            if other != subject and (other not in found or found[other].score < value):
                found[other] = Duplicate(subject, other, modality, value)
    return sorted(found.values(), key=lambda duplicate: -duplicate.score)


def _threshold(settings: Settings) -> float:
    """The score that a check of the whole gallery reaches once by chance."""
    samples = {column.modality: column.templates for column in settings.columns.values()}
    # A chance match shows from both sides, so there are half as many independent tries as searches.
    tries = sum(samples.values()) * max(settings.people - 1, 1) / 2
    return max(math.log10(max(tries, 1)), _LEAST_SCORE)


def _search(index: Index, people: Sequence[int], threshold: float) -> Iterator[_Hit]:
    done = 0
    for batch in batched(people, _PEOPLE_AT_ONCE):
        stored, columns = lookups.entries_of(index.database, batch), index.database.settings().columns
        for modality in dict.fromkeys(columns[key].modality for key in stored):
            own = {key: entries for key, entries in stored.items() if columns[key].modality == modality}
            yield from _hits(index, own, modality, threshold)
        progress("Looking for duplicates", done := done + len(batch), len(people))


def _hits(index: Index, stored: Mapping[str, Entries], modality: str, threshold: float) -> Iterator[_Hit]:
    labels = np.concatenate([entries.labels for entries in stored.values()])
    samples, first = np.unique(labels["sample"], return_index=True)
    whose = labels["person"][first]
    probes = {}
    for key, entries in stored.items():
        entries = entries.take(np.argsort(entries.labels["sample"]))
        probes[key] = entries.with_person(np.searchsorted(samples, entries.labels["sample"]))
    view, table = best_people(index, [modality], probes, _TOP, keep=_TOP)
    judges = _judges(view.scorers)

    @cache
    def references(other: int) -> Shard:
        return references_of(judges, lookups.entries_of(index.database, [other]))

    table = table[(table.score >= threshold) & (table.person != whose[table.probe])]
    rows = np.stack([whose[table.probe], samples[table.probe], table.person], axis=1).tolist()
    for (person, sample, other), value in zip(rows, table.score.tolist(), strict=True):
        itself, siblings = _parted(stored, person, sample)
        at_home = _score(judges, itself, references_of(judges, siblings))
        odd = at_home < min(_score(judges, itself, references(other)) / 2, _CHANCE_SCORE)
        yield _Hit(person, other, modality, sample, value, odd)


def _mixed(index: Index, people: Sequence[int], misfiled: Collection[int | None]) -> Iterator[Duplicate]:
    """Each sample that is of someone else than most of its person's, unless it is known to be ``misfiled``."""
    for batch in batched(people, _PEOPLE_AT_ONCE):
        with index.database.reading() as session:
            stored = session.blocks.entries_of(batch)
            judges = _judges([index.fitted.scorer(session, key) for key in stored])
            several = {int(p) for own in stored.values() for p in own.person[1:][np.diff(own.person) == 0]}
            session.people.expect(numbers=several)
            names, samples = (
                session.people.names(several),
                {person: session.samples.of(person) for person in several},
            )
        for person, modality in product(sorted(several), dict.fromkeys(s.matcher.modality for s in judges)):
            units = {number: one.unit for number, one in samples[person].items() if one.modality == modality}
            if groups := [group for group in by_unit(units, modality).values() if len(group) > 1]:
                own = {
                    key: all_.take(np.isin(all_.labels["sample"], [*units])) for key, all_ in stored.items()
                }
                likeness = Likeness.of({key: entries for key, entries in own.items() if entries}, judges)
                for most, *others in map(likeness.people, groups):
                    for odd in (odd for group in others for odd in group if odd not in misfiled):
                        best = float(likeness.between([odd], most).max())
                        yield Duplicate(names[person], "", modality, best, samples[person][odd].source)


def _judges(scorers: Sequence[Scorer]) -> list[Scorer]:
    """Training has taught a matcher to like each sample where it is filed, so it judges as it ships if it can."""
    return [Scorer.unfitted(s.matcher) if s.state and not s.matcher.needs_training else s for s in scorers]


def _parted(
    stored: Mapping[str, Entries], person: int, sample: int
) -> tuple[Mapping[str, Entries], Mapping[str, Entries]]:
    """One sample's templates, and those of its person's other samples."""
    itself, siblings = {}, {}
    for key, entries in stored.items():
        own = entries.labels["sample"] == sample
        itself[key], siblings[key] = entries.take(own), entries.take((entries.person == person) & ~own)
    return itself, siblings


def _score(scorers: Sequence[Scorer], probe: Mapping[str, Entries], references: Shard) -> float:
    """Some templates of one person against some of one person; NaN if there are none to compare."""
    shared = [scorer for scorer in scorers if probe.get(scorer.key) and scorer.key in references]
    return next(iter(score(shared, probe, references).score), math.nan) if shared else math.nan


def _explain(index: Index, hits: Sequence[_Hit], asked: set[int]) -> Iterator[Finding]:
    by_pair: dict[tuple[int, int], list[_Hit]] = defaultdict(list)
    for hit in hits:
        if {hit.person, hit.other} & asked:
            by_pair[max(hit.person, hit.other), min(hit.person, hit.other)].append(hit)
    names, samples = lookups.names_and_samples(
        index.database, {person for pair in by_pair for person in pair}
    )
    for (later, earlier), found in by_pair.items():
        if any(hit.sample not in samples.get(hit.person, ()) or hit.other not in names for hit in found):
            continue  # removed meanwhile
        if misfiled := [hit for hit in found if hit.odd_one_out]:
            for hit in misfiled:
                source = samples[hit.person][hit.sample].source
                told = Duplicate(names[hit.person], names[hit.other], hit.modality, hit.score, source)
                yield Finding(told, hit.person, hit.sample)
        else:
            best = max(found, key=lambda hit: hit.score)
            yield Finding(Duplicate(names[later], names[earlier], best.modality, best.score), later)
