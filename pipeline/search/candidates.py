"""The best people for each probe, from every shard of a gallery."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from multibio.pipeline.engine.entries import Entries, of_people
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.search.index import Index, Shard, View
from multibio.pipeline.search.vectors import best_in_one_scan, is_one_scan

_EXHAUSTIVE_PEOPLE = 100  # up to this many, everyone is compared in full
_SPARE = 11  # references kept beyond those asked for, since calibration and fusion reorder them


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
        shards = view.shards or [{}]
        parts = _split(probes, -(-2 * index.executor.count() // len(shards)))
        in_shard = partial(_best_in_shard, view.scorers, top, named, shortlist, view.among)
        tables = index.executor.map(in_shard, [(part, shard) for part in parts for shard in shards])
        return view, ScoreTable.join(list(tables)).top(top)

    return index.executor.retry(search)


def _best_in_shard(
    scorers: Sequence[Scorer],
    top: int,
    keep: int | None,
    shortlist: Collection[str],
    among: np.ndarray | None,
    task: tuple[Mapping[str, Entries], Shard],
) -> ScoreTable:
    probes, shard = task
    if among is not None:
        shard = of_people(shard, lambda person: np.isin(person, among))
    return score(scorers, probes, shard, keep, shortlist).top(top)


def _split(probes: Mapping[str, Entries], parts: int) -> list[Mapping[str, Entries]]:
    """Whole probes in about equal parts, so that a gallery of few shards still uses every core."""
    count = max((int(entries.person[-1]) + 1 for entries in probes.values()), default=0)
    if min(parts, count) <= 1:
        return [probes]

    def share(part: int) -> dict[str, Entries]:
        return of_people(probes, lambda person: person * parts // count == part)

    return [*map(share, range(parts))]
