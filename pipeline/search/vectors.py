"""A search by one vector matcher alone, as one scan through all shards.

The best of the first shards then raise the bar for the rest, and only the overall best are calibrated.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from multibio.matchers import Groups, Templates
from multibio.matchers.templates import starts_of
from multibio.matchers.vectors import VectorMatcher, is_scanned
from multibio.pipeline.engine.entries import Entries, References
from multibio.pipeline.engine.scoring import tabulate
from multibio.pipeline.engine.selection import match_listed, pair_codes, rows_of
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.execution import Executor
from multibio.pipeline.execution.threads import Threads
from multibio.pipeline.search.index import View


def is_one_scan(view: View, probes: Mapping[str, Entries], keep: int, executor: Executor) -> bool:
    """Whether ``best_in_one_scan`` serves. It needs the shards in this process.

    Where traits or units add up, someone may win without leading in any, so each shard must name its own best.
    """
    if len(view.scorers) != 1 or not isinstance(executor, Threads):
        return False
    (scorer,) = view.scorers
    return (
        isinstance(scorer.matcher, VectorMatcher)
        and scorer.key in probes
        and not probes[scorer.key].labels["unit"].any()
        and is_scanned(sum(len(shard[scorer.key].person) for shard in view.shards), keep)
    )


def best_in_one_scan(view: View, top: int, keep: int, probes: Mapping[str, Entries]) -> ScoreTable:
    """The ranked table of each probe's ``top`` people, from the ``keep`` best references of each template."""
    if not probes:
        return tabulate(view.scorers, {}, {}, {})
    (scorer,) = view.scorers
    own, shards = probes[scorer.key], [cast(References, shard[scorer.key]) for shard in view.shards]
    allowed = None if view.among is None else [np.isin(shard.person, view.among) for shard in shards]
    found = cast(VectorMatcher, scorer.matcher).nearest(
        own.templates, [shard.groups for shard in shards], scorer.state, keep, allowed
    )
    template, place = np.nonzero(found >= 0)
    if not len(template):  # those who are allowed lack the trait
        return tabulate(view.scorers, {}, {}, {})
    positions, which = np.unique(found[template, place], return_inverse=True)
    people, references = _people_at(shards, positions)
    pairs = np.unique(pair_codes(own.person[template], people[which]))
    cells = match_listed(scorer, own, references, pairs)
    return tabulate(view.scorers, probes, {scorer.key: references}, {scorer.key: cells}).top(top)


def _people_at(shards: Sequence[References], positions: np.ndarray) -> tuple[np.ndarray, References]:
    """Whose the references at some rising positions are, and all the references of those people."""
    starts = starts_of([len(shard) for shard in shards])
    ends = positions.searchsorted(starts).tolist()
    people, taken = [], []
    for shard, start, first, last in zip(shards, starts, ends, ends[1:], strict=False):
        if first < last:
            people.append(shard.person[rows := positions[first:last] - start])
            taken.append((shard, rows if shard.one_each else rows_of(np.unique(people[-1]), shard.person)[1]))
    return np.concatenate(people), _gathered(taken)


def _gathered(taken: Sequence[tuple[References, np.ndarray]]) -> References:
    """Some rows of several shards as one. A vector matcher's references are one row each, of fixed lengths."""
    stacks = {
        name: np.concatenate([shard.groups.rows.stack(name).take(rows, axis=0) for shard, rows in taken])
        for name in taken[0][0].groups.rows.data
    }
    columns = zip(*([column[rows] for column in shard.columns] for shard, rows in taken), strict=True)
    return References(Groups.singles(Templates.from_stacks(**stacks)), *map(np.concatenate, columns))
