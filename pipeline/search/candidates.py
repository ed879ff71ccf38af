"""The best people for each probe, from every shard of a gallery."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from multibio.matchers.indexed import IndexedMatcher
from multibio.pipeline.engine.entries import Entries, References, of_people
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score, tabulate
from multibio.pipeline.engine.selection import match_listed, pair_codes, split_pairs
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.execution import parallel
from multibio.pipeline.search.index import Index, Kept, View
from multibio.pipeline.search.nominees import Indexed, Nominees
from multibio.pipeline.search.vectors import best_in_one_scan, is_one_scan

_EXHAUSTIVE_PEOPLE = 100  # up to this many, everyone is compared in full
_SPARE = 11  # references kept beyond those asked for, since calibration and fusion reorder them
_FOR_SUMS = 8  # times as many are read where traits or units add up, as the winner may lead in none
_READ_AT_ONCE = 128  # people, whose templates a thread then holds


def best_people(
    index: Index,
    traits: Collection[str],
    probes: Mapping[str, Entries],
    top: int,
    shortlist: Collection[str] = (),
    keep: int | None = None,
    conditions: Mapping[str, Collection[str]] = {},
) -> tuple[View, ScoreTable]:
    """The gallery as searched, and the ranked table of each probe's ``top`` people.

    ``keep`` is how many references a matcher names in each shard; by default, enough to miss next to nobody.
    """

    def search() -> tuple[View, ScoreTable]:
        view = index.view(traits, conditions)
        named = keep or (top + _SPARE if shortlist or view.people > _EXHAUSTIVE_PEOPLE else None)
        if named and is_one_scan(view, probes, named, index.executor):
            parts = _split(probes, index.executor.count())
            tables = index.executor.map(partial(best_in_one_scan, view, top, named), parts)
            return view, ScoreTable.join(list(tables))
        indexed = [s for s in view.scorers if isinstance(s.matcher, IndexedMatcher) and s.key in probes]
        if not indexed:
            return view, _in_memory(index, view, probes, top, named, shortlist)
        pairs = _candidates(index, view, indexed, probes, named and max(named, _SPARE), shortlist)
        table = _from_store(index, view, probes, pairs)
        return search() if index.outdated(view) else (view, table.top(top))

    return index.executor.retry(search)


def _candidates(
    index: Index,
    view: View,
    indexed: Sequence[Scorer],
    probes: Mapping[str, Entries],
    keep: int | None,
    shortlist: Collection[str],
) -> np.ndarray:
    """The sorted ``pair_codes`` of the people whom the ``indexed`` matchers nominate, or the others rank high."""
    sums = len(probes) > 1 or any(len(np.unique(own.labels["unit"])) > 1 for own in probes.values())
    most = keep and keep * (_FOR_SUMS if sums else 1)
    pairs = [
        _nominated(index, view, scorer, probes[scorer.key], keep, most)
        for scorer in indexed
        if not shortlist or scorer.matcher.modality in shortlist
    ]
    if len(indexed) < len(probes):
        others = _in_memory(index, view, probes, most or view.people, keep, shortlist)
        pairs.append(pair_codes(others.probe, others.person))
    return np.unique(np.concatenate([np.empty(0, np.int64), *pairs]))


def _in_memory(
    index: Index,
    view: View,
    probes: Mapping[str, Entries],
    top: int,
    keep: int | None,
    shortlist: Collection[str],
) -> ScoreTable:
    """Each probe's ``top`` people, by the matchers whose references are in memory."""
    in_shard = partial(_best_in_shard, view.scorers, top, keep, shortlist, view.among)
    return ScoreTable.join(list(index.executor.map(in_shard, _tasks(index, view, probes)))).top(top)


def _best_in_shard(
    scorers: Sequence[Scorer],
    top: int,
    keep: int | None,
    shortlist: Collection[str],
    among: np.ndarray | None,
    task: tuple[Mapping[str, Entries], Kept],
) -> ScoreTable:
    probes, shard = task[0], {key: kept for key, kept in task[1].items() if isinstance(kept, References)}
    if among is not None:
        shard = of_people(shard, lambda person: np.isin(person, among))
    return score(scorers, probes, shard, keep, shortlist).top(top)


def _nominated(
    index: Index, view: View, scorer: Scorer, probes: Entries, keep: int | None, most: int | None
) -> np.ndarray:
    """The ``pair_codes`` of each template's likeliest people: ``keep`` of a shard and ``most`` in all, or all."""
    assert isinstance(scorer.matcher, IndexedMatcher)
    queries = Entries(scorer.matcher.query(probes.templates, scorer.state), probes.labels)
    tasks = _tasks(index, view, {scorer.key: queries.with_person(np.arange(len(queries)))})
    found = Nominees.join(list(index.executor.map(partial(_nominees_in_shard, keep, view.among), tasks)))
    found = found.best(most) if most else found
    return pair_codes(probes.person[found.query], found.person)


def _nominees_in_shard(
    keep: int | None, among: np.ndarray | None, task: tuple[Mapping[str, Entries], Kept]
) -> Nominees:
    queries, shard = task
    indexes = ((key, kept) for key, kept in shard.items() if key in queries and isinstance(kept, Indexed))
    return Nominees.join([kept.nominate(queries[key], keep, among) for key, kept in indexes])


def _from_store(index: Index, view: View, probes: Mapping[str, Entries], pairs: np.ndarray) -> ScoreTable:
    """The table of some ``pair_codes``, by every matcher. Each person is read once."""
    person = split_pairs(pairs)[1]

    def scored(people: np.ndarray) -> ScoreTable:
        references = references_of(view.scorers, index.entries(view, people.tolist()))
        own = pairs[np.isin(person, people)]
        active = [scorer for scorer in view.scorers if scorer.key in probes and scorer.key in references]
        cells = {s.key: match_listed(s, probes[s.key], references[s.key], own) for s in active}
        return tabulate(view.scorers, probes, references, cells)

    people = np.unique(person)
    return ScoreTable.join(list(parallel(scored, np.array_split(people, 1 + len(people) // _READ_AT_ONCE))))


def _tasks(
    index: Index, view: View, probes: Mapping[str, Entries]
) -> list[tuple[Mapping[str, Entries], Kept]]:
    """Each shard with all probes, in enough parts that a gallery of few shards still uses every core."""
    shards = view.shards or [{}]
    parts = _split(probes, -(-2 * index.executor.count() // len(shards)))
    return [(part, shard) for part in parts for shard in shards]


def _split(probes: Mapping[str, Entries], parts: int) -> list[Mapping[str, Entries]]:
    """Whole probes in about equal parts."""
    count = max((int(entries.person[-1]) + 1 for entries in probes.values()), default=0)
    if min(parts, count) <= 1:
        return [probes]

    def share(part: int) -> dict[str, Entries]:
        return of_people(probes, lambda person: person * parts // count == part)

    return [*map(share, range(parts))]
