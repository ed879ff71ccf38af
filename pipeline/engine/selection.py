"""Which probe templates are compared with which references, and their raw scores."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from multibio.matchers.templates import spans
from multibio.pipeline.engine.entries import Entries, References
from multibio.pipeline.engine.scorer import Scorer

_OWNER_BITS = 32


class Cells(NamedTuple):
    """Raw scores at some places of one matcher's matrix: the probe's row and the reference's column."""

    row: np.ndarray
    column: np.ndarray
    raw: np.ndarray


def pair_codes(probe: np.ndarray, person: np.ndarray) -> np.ndarray:
    """A probe and a person as one number, which sorts by probe first."""
    return probe << _OWNER_BITS | person


def split_pairs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probe and the person of each of ``pair_codes``."""
    return codes >> _OWNER_BITS, codes & (1 << _OWNER_BITS) - 1


def match_all(scorer: Scorer, probes: Entries, references: References) -> Cells:
    """Every probe template with every reference."""
    raw = scorer.matcher.compare(probes.templates, references.groups, scorer.state)
    row, column = np.indices(raw.shape)
    return Cells(row.ravel(), column.ravel(), raw.ravel())


def match_listed(scorer: Scorer, probes: Entries, references: References, pairs: np.ndarray) -> Cells:
    """Only the probes and people that these ``pair_codes`` pair. ``probes`` are in the order of their people."""
    row, column = _places(probes, references, pairs)
    raw = scorer.matcher.compare_listed(probes.templates, references.groups, scorer.state, row, column)
    return Cells(row, column, raw)


def best_raw(cells: Cells, probes: Entries, references: References, pairs: np.ndarray) -> np.ndarray:
    """The best raw score of each of these sorted ``pair_codes``, or NaN. It needs no calibration."""
    best, made = (
        np.full(len(pairs), np.nan),
        pair_codes(probes.person[cells.row], references.person[cells.column]),
    )
    np.fmax.at(best, np.searchsorted(pairs, made), cells.raw)
    return best


def match_best(
    scorers: Sequence[Scorer],
    probes: Mapping[str, Entries],
    references: Mapping[str, References],
    keep: int,
    shortlist: Collection[str] = (),
) -> dict[str, Cells]:
    """Each matcher names every template's ``keep`` best references; all matchers then compare those people.

    With ``shortlist``, only the matchers of those traits name people. ``probes`` are in the order of their people.
    """
    found = {
        scorer.key: _search(scorer, probes[scorer.key], references[scorer.key], keep)
        for scorer in scorers
        if not shortlist or scorer.matcher.modality in shortlist
    }
    named = [pair_codes(probes[k].person[c.row], references[k].person[c.column]) for k, c in found.items()]
    nothing = Cells(np.empty(0, int), np.empty(0, int), np.empty(0))
    pairs = np.unique(np.concatenate([nothing.row, *named]))
    return {
        scorer.key: _complete(scorer, probes[key], references[key], pairs, found.get(key, nothing))
        for scorer in scorers
        for key in [scorer.key]
    }


def _search(scorer: Scorer, probes: Entries, references: References, keep: int) -> Cells:
    keep = min(keep, len(references))
    columns, raw = scorer.matcher.search(probes.templates, references.groups, scorer.state, keep)
    return Cells(np.repeat(np.arange(len(probes)), keep), columns.ravel().astype(np.int64), raw.ravel())


def _complete(
    scorer: Scorer, probes: Entries, references: References, pairs: np.ndarray, known: Cells
) -> Cells:
    """``known``, and every other comparison between the probes and people of ``pairs``."""
    row, column = _places(probes, references, pairs)
    if len(column) == len(known.raw):
        return known
    row, column = split_pairs(np.setdiff1d(pair_codes(row, column), pair_codes(known.row, known.column)))
    raw = scorer.matcher.compare_listed(probes.templates, references.groups, scorer.state, row, column)
    return Cells(np.append(known.row, row), np.append(known.column, column), np.append(known.raw, raw))


def _places(probes: Entries, references: References, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of every comparison between the probes and people of ``pairs``."""
    probe, person = split_pairs(pairs)
    pair, row = rows_of(probe, probes.person)
    wanted, column = rows_of(person[pair], references.person)
    return row[wanted], column


def rows_of(wanted: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row that a wanted person has in sorted ``people``: the place in ``wanted``, and the row."""
    starts = np.searchsorted(people, wanted)
    counts = np.searchsorted(people, wanted, side="right") - starts
    return np.repeat(np.arange(len(wanted)), counts), spans(starts, counts)
