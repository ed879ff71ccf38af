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


def trial_experiment(
    file: ScoreFile,
    pairs: PairList | None,
    distances: Sequence[str],
    layout: str | None,
    roster: Roster | None,
) -> Experiment:
    """A file's scores for the ``pairs`` of a list, or else for its own. The rest is as for ``LabelledPairs``."""
    if not file.probe or not file.reference:
        raise InputError(f"{file.name} does not name the two sides of its scores, so no list can label them")
    folds = read_folds(file.table) if file.table and not pairs else None
    own = PairList(file.name, together(file.probe, file.reference), file.genuine, folds)
    if not pairs and file.genuine is None and not file.calibrated and not roster and not layout:
        raise InputError(f"{file.name} has scores without labels; give its list of trials with --pairs")
    notes = []
    if pairs:
        rows = _rows_of(pairs, own)
        if absent := np.count_nonzero(rows < 0):
            example = " ".join(pairs.sides.texts[side] for side in pairs.sides.numbers[:, rows.argmin()])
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


def _rows_of(wanted: PairList, scored: PairList) -> np.ndarray:
    """For each wanted pair, its first row among the scored ones, either way round; -1 if there is none."""
    texts = [*wanted.sides.texts, *scored.sides.texts]
    ids = [*map(sample_id, texts)]
    # Ids let Kaldi's names meet VoxCeleb's paths, but must not merge two samples such as `a.jpg` and `a.png`.
    if len({*ids[: len(wanted.sides.texts)]}) < len(wanted.sides.texts):
        ids = texts
    numbers = np.unique(ids, return_inverse=True)[1].astype(np.int64)
    asked, given = numbers[wanted.sides.numbers], numbers[len(wanted.sides.texts) :][scored.sides.numbers]
    codes, first = np.unique(np.append(pair_codes(*given), pair_codes(*given[::-1])), return_index=True)
    at = np.minimum(np.searchsorted(codes, pair_codes(*asked)), len(codes) - 1)
    return np.where(codes[at] == pair_codes(*asked), first[at] % len(scored), -1)
