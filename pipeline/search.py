"""The best people for each probe, from every shard of a gallery."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from multibio.pipeline.entries import Entries
from multibio.pipeline.index import Shard, View
from multibio.pipeline.scorer import Scorer
from multibio.pipeline.scoring import score
from multibio.pipeline.workers import cores, parallel

_EXHAUSTIVE_PEOPLE = 100  # up to this many, everyone is compared in full
_SPARE = 11  # references kept beyond those asked for, since calibration and fusion reorder them


def best_people(
    view: View, probes: Mapping[str, Entries], top: int, screen: Collection[str] = ()
) -> np.ndarray:
    """Rows of ``score``: each probe's ``top`` people, by probe and then from the best."""
    keep = shortlist_length(view.people, top, screen)
    parts = _split(probes, -(-2 * cores() // max(len(view.shards), 1)))
    tasks = [(part, shard) for part in parts for shard in view.shards or [{}]]
    tables = parallel(lambda task: best_in_shard(view.scorers, *task, top, keep, screen), tasks)
    return top_rows(np.concatenate(list(tables)), top)


def shortlist_length(people: int, top: int, screen: Collection[str]) -> int | None:
    """How many references a matcher names in each shard; None when everyone is compared."""
    return top + _SPARE if screen or people > _EXHAUSTIVE_PEOPLE else None


def best_in_shard(
    scorers: Sequence[Scorer],
    probes: Mapping[str, Entries],
    shard: Shard,
    top: int,
    keep: int | None,
    screen: Collection[str],
) -> np.ndarray:
    return top_rows(score(scorers, probes, shard, keep, screen), top)


def top_rows(table: np.ndarray, top: int) -> np.ndarray:
    """Each probe's best rows, in order. A tie goes to the person enrolled first."""
    order = np.lexsort((table["person"], -table["score"], table["probe"]))
    probe = table["probe"][order]
    return table[order[np.arange(len(order)) - np.searchsorted(probe, probe) < top]]


def _split(probes: Mapping[str, Entries], parts: int) -> list[Mapping[str, Entries]]:
    """Whole probes in about equal parts, so that a gallery of few shards still uses every core."""
    count = max((int(entries.owner[-1]) + 1 for entries in probes.values()), default=0)
    if min(parts, count) <= 1:
        return [probes]
    return [
        {
            key: some
            for key, all_ in probes.items()
            if (some := all_.take(all_.owner * parts // count == part))
        }
        for part in range(parts)
    ]
