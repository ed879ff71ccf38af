"""What the library's ``compare`` and ``identify`` give, as the score files that their commands write."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

from multibio.datasets import InputError
from multibio.datasets.tables.scores import COMPARED, SEARCHED, ScoreFile, scores_in
from multibio.datasets.tables.table import read_table, write_table
from multibio.pipeline.results import Identification, Pair

Results = Iterable[Pair] | Iterable[Identification]


def score_file(results: Results) -> ScoreFile:
    rest: Iterator[Pair | Identification] = iter(results)
    if not isinstance(first := next(rest, None), Pair | Identification):
        raise InputError(
            "there is nothing to evaluate: give people, a file, or results of compare or identify"
        )
    text = io.StringIO(newline="")
    rows = chain.from_iterable(map(_rows, chain([first], rest)))
    write_table(text, COMPARED if isinstance(first, Pair) else SEARCHED, rows)
    return scores_in(read_table(text.getvalue().encode(), "the results", expect=(*COMPARED, *SEARCHED)))


def _rows(result: Pair | Identification) -> list[tuple[object, ...]]:
    if isinstance(result, Pair):
        return [(result.a, result.b, result.score, result.decision)]
    listed: list[tuple[object, ...]] = [
        (one.rank, one.subject, one.score, one.decision) for one in result.candidates
    ]
    return [(result.probe, *row) for row in listed or [(None, None, None, result.decision)]]
