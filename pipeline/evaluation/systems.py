"""A score table's columns as the systems that an evaluation measures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from multibio.fusion import DEFAULT_METHOD
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.evaluation.experiment import Scored


def table_columns(table: ScoreTable) -> dict[str, np.ndarray]:
    """The fused ``score``, each trait's score and quality, and the raw score of each matcher's key."""
    columns = {"score": table.score}
    for modality, trait in table.traits.items():
        columns |= {modality: trait.score, f"{modality} quality": trait.quality}
        columns |= {f"{modality}.{name}": raw for name, raw in trait.raw.items()}
    return columns


def default_fusion(
    scorers: Sequence[Scorer], scores: Mapping[str, np.ndarray], fusable: np.ndarray
) -> dict[str, Callable[[], Scored]]:
    """The pipeline's own fusion, for ``Experiment.fused``. There is none unless every matcher is calibrated."""
    fusion = partial(Scored, DEFAULT_METHOD, "fusion", "", scores["score"], fusable, calibrated=True)
    return {} if calibration_notes(scorers) else {DEFAULT_METHOD: fusion}


def qualities(scorers: Sequence[Scorer], scores: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For ``Experiment.quality``. A score table has it only for calibrated matchers."""
    return (
        {}
        if calibration_notes(scorers)
        else {s.key: scores[f"{s.matcher.modality} quality"] for s in scorers}
    )


def calibration_notes(scorers: Sequence[Scorer]) -> list[str]:
    """A note for each matcher that has no calibration."""
    names = [scorer.matcher.name for scorer in scorers if not scorer.calibration.curves]
    return [f"{name} has no calibration, so its figures are of raw scores." for name in names]


def single_systems(
    scorers: Sequence[Scorer], scores: Mapping[str, np.ndarray], tried: Mapping[str, np.ndarray]
) -> Iterator[Scored]:
    """Each trait, and each of its matchers if it has several. Those of the only trait together are the fusion.

    ``scores`` are named as by ``table_columns``, and ``tried`` has each trait's comparisons. A matcher without
    a calibration is measured by its raw scores.
    """
    for trait, rows in tried.items():
        own = [scorer for scorer in scorers if scorer.matcher.modality == trait]
        detail, calibrated = "+".join(s.matcher.name for s in own), all(s.calibration.curves for s in own)
        if len(own) == 1:
            column = scores[trait if calibrated else own[0].key]
            yield Scored(trait, "trait", detail, column, rows, calibrated, traits=[trait], column=own[0].key)
            continue
        if calibrated and len(tried) > 1:
            yield Scored(trait, "trait", detail, scores[trait], rows, calibrated, traits=[trait])
        for key in (scorer.key for scorer in own):
            yield Scored(key, "matcher", "", scores[key], rows, traits=[trait], column=key)
