"""The scores of a list of pairs as an experiment: Kaldi's, or the results of ``compare``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.layouts.finding import sample_id
from multibio.datasets.tables.pairs import PairList, read_folds
from multibio.datasets.tables.rosters import Roster
from multibio.datasets.tables.scores import ScoreFile
from multibio.datasets.tables.sides import Names, together
from multibio.pipeline.engine.selection import pair_codes
from multibio.pipeline.evaluation.experiment import Experiment
from multibio.pipeline.evaluation.files import file_experiment
from multibio.pipeline.evaluation.people import LabelledPairs

_ROUNDING = 1e-4  # by which two scorings of one pair may differ


def trial_experiment(
    file: ScoreFile,
    pairs: PairList | None,
    distances: Sequence[str],
    layout: str | None,
    roster: Roster | None,
) -> Experiment:
    """A file's scores for the ``pairs`` of a list, or else for its own. The rest is as for ``LabelledPairs``."""
    folds, notes = read_folds(file.table) if file.table and not pairs else None, []
    if file.probe and file.reference:
        own = PairList(file.name, together(file.probe, file.reference), file.genuine, folds)
    elif pairs and len(pairs) == len(file.scores) and file.genuine is None:
        own = pairs
        notes.append(f"{file.name} names no samples, so its scores are taken in the order of {pairs.name}.")
    else:
        raise InputError(
            f"{file.name} does not name the two sides of its {len(file.scores):,} scores. A list can then label "
            "them only if they have no labels yet, and it has as many pairs, in the same order"
        )
    if not pairs and file.genuine is None and not file.calibrated and not roster and not layout:
        raise InputError(f"{file.name} has scores without labels; give its list of trials with --pairs")
    if pairs:
        rows = _rows_of(pairs, own, file.scores)
        if absent := np.count_nonzero(rows < 0):
            example = _example(pairs, int(rows.argmin()))
            if absent == len(rows):
                raise InputError(f"{file.name} scores none of the pairs of {pairs.name}, such as {example}")
            notes.append(f"{file.name} lacks {absent:,} of the pairs, such as {example}. They are failures.")
        if unlisted := len(own) - len(np.unique(rows[rows >= 0])):
            notes.append(f"{unlisted:,} rows of {file.name} are not in the list, or repeat a pair.")
        scores = np.where(rows[:, None] < 0, np.nan, file.scores[rows])
        file = replace(file, scores=scores, rows=rows, attack=None)
    listed = pairs or own
    labelled = LabelledPairs.of(listed, listed.sides.texts, layout, roster)
    comparisons = labelled.comparisons
    probe, reference = (Names(side, listed.sides.texts) for side in listed.sides.numbers)
    people = np.stack([comparisons.probe_person, comparisons.reference_person])
    file = replace(file, genuine=comparisons.genuine, probe=probe, reference=reference, people=people)
    experiment = file_experiment(file, distances)
    return replace(
        experiment,
        protocol=labelled.protocol,
        named=labelled.named,
        notes=[*experiment.notes, *labelled.notes, *notes],
        strict=True,
        folds=labelled.folds,
    )


def _rows_of(wanted: PairList, scored: PairList, scores: np.ndarray) -> np.ndarray:
    """For each wanted pair, its row among the scored ones, if need be the other way round; -1 if there is none."""
    texts = [*wanted.sides.texts, *scored.sides.texts]
    ids = [*map(sample_id, texts)]
    # Ids let Kaldi's names meet VoxCeleb's paths, but must not merge two samples such as `a.jpg` and `a.png`.
    if len({*ids[: len(wanted.sides.texts)]}) < len(wanted.sides.texts):
        ids = texts
    numbers = np.unique(ids, return_inverse=True)[1].astype(np.int64)
    asked, given = numbers[wanted.sides.numbers], numbers[len(wanted.sides.texts) :][scored.sides.numbers]
    if np.array_equal(asked, given):  # published lists repeat some pairs, and each time has its own score
        return np.arange(len(scored))
    _require_one_score(scored, pair_codes(*given), scores)
    codes, first = np.unique(np.append(pair_codes(*given), pair_codes(*given[::-1])), return_index=True)
    at = np.minimum(np.searchsorted(codes, pair_codes(*asked)), len(codes) - 1)
    return np.where(codes[at] == pair_codes(*asked), first[at] % len(scored), -1)


def _require_one_score(scored: PairList, codes: np.ndarray, scores: np.ndarray) -> None:
    """A run that was appended to an older one must not get the older one's figures."""
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    agree = np.isclose(scores, scores[first[which]], rtol=_ROUNDING, atol=_ROUNDING, equal_nan=True).all(
        axis=1
    )
    if not agree.all():
        raise InputError(
            f"{scored.name} gives {_example(scored, int(agree.argmin()))} two different scores; "
            "it may hold two runs"
        )


def _example(pairs: PairList, row: int) -> str:
    return " ".join(pairs.sides.texts[side] for side in pairs.sides.numbers[:, row])
