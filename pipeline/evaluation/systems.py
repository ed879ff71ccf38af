"""A score table's columns as the systems that an evaluation measures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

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
