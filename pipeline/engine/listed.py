"""Scores of listed pairs alone, so that time and memory grow with the list and not with its square."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from multibio.datasets.notices import progress
from multibio.pipeline.engine.extraction import Probe, probe_entries
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import tabulate
from multibio.pipeline.engine.selection import best_raw, match_listed, pair_codes, split_pairs
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.execution import cores, parallel

_PAIRS_AT_ONCE = 2048  # whose vectors stay in the processor's cache
_STEPS_A_CORE = 4  # at least, so that a short list of slow comparisons still uses every core


@dataclass(frozen=True, eq=False)
class ListedScores:
    """The scores of a list of pairs.

    Attributes:
        table: The distinct pairs that calibrated matchers could compare.
        rows: (pairs,) each pair's row in ``table``, or -1.
        raw: By matcher key, (pairs,) raw scores with NaN for a failure. These need no calibration.
    """

    table: ScoreTable
    rows: np.ndarray
    raw: dict[str, np.ndarray]

    def column(self, values: np.ndarray) -> np.ndarray:
        """A column of ``table`` for each pair, with NaN for a failure."""
        return np.append(values, np.nan)[self.rows]


def rows_in(table: ScoreTable, probe: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The row of each pair of probe and person in a table as ``score`` orders it, or -1."""
    known, wanted = pair_codes(table.probe, table.person), pair_codes(probe, person)
    rows = np.searchsorted(known, wanted)
    return np.where(np.append(known, -1)[rows] == wanted, rows, -1)


def score_listed(scorers: Sequence[Scorer], sides: Sequence[Probe], pairs: np.ndarray) -> ListedScores:
    """Score (2, pairs) positions in ``sides``. The second is the reference, unless the first has more samples."""
    sizes = np.array([len(side.samples) for side in sides])[pairs]
    probe, person = np.where(sizes[0] > sizes[1], pairs[::-1], pairs).astype(np.int64)
    distinct, which = np.unique(pair_codes(probe, person), return_inverse=True)
    entries = probe_entries(sides)
    references = references_of(
        scorers, {key: e.take(np.isin(e.person, person)) for key, e in entries.items()}
    )

    def compare(codes: np.ndarray) -> tuple[ScoreTable, np.ndarray]:
        asked, cells, raw = {}, {}, np.full((len(scorers), len(codes)), np.nan)
        numbers = split_pairs(codes)[0]
        for scorer, best in zip(scorers, raw, strict=True):
            if (key := scorer.key) not in references:
                continue
            near = np.arange(*np.searchsorted(entries[key].person, [numbers[0], numbers[-1] + 1]))
            if len(own := entries[key].take(near[np.isin(entries[key].person[near], numbers)])):
                asked[key], cells[key] = own, match_listed(scorer, own, references[key], codes)
                best[:] = best_raw(cells[key], own, references[key], codes)
        return tabulate(scorers, asked, references, cells), raw

    steps = max(len(distinct) // _PAIRS_AT_ONCE + 1, _STEPS_A_CORE * cores())
    batches, done = np.array_split(distinct, min(steps, len(distinct))), []
    for part in parallel(compare, batches, ahead=2):
        done.append(part)
        progress("Comparing", len(done), len(batches))
    tables, raws = zip(*done, strict=True)
    table = ScoreTable.join(tables)
    raw = {scorer.key: own[which] for scorer, own in zip(scorers, np.hstack(raws), strict=True)}
    return ListedScores(table, rows_in(table, probe, person), raw)
