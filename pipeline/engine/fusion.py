"""A gallery's own choice of fusion method, trained on its people in place of the default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from multibio.datasets.notices import log
from multibio.fusion import DEFAULT_METHOD, METHODS, make_method
from multibio.fusion.errors import FusionError
from multibio.fusion.methods.rescaled import Rescaled
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.table import ScoreTable

MOST_PEOPLE = 100  # that a method is trained on
_LEAST_MATES = 10


@dataclass(frozen=True, eq=False)
class TrainedFusion:
    """A method with the traits of its columns."""

    rescaled: Rescaled
    traits: Sequence[str]

    def rescore(self, table: ScoreTable) -> ScoreTable:
        """The table ranked by this method. Ranks have no error rate, so a rank method only orders the rows."""
        scores, quality = _columns(table, self.traits)
        method = self.rescaled.method
        if "probe" in METHODS[method.name].needs:
            return table.ranked(method.decision_function(scores, probe=table.probe, quality=quality))
        # A trait that was too rare to train on is not in the method's columns, so the default must fuse it.
        others, _ = _columns(table, list(table.traits.keys() - {*self.traits}))
        known, fused = np.isnan(others).all(axis=1), table.score.copy()
        fused[known] = self.rescaled.score(scores[known], table.person[known], quality[known])
        return replace(table, score=fused).ranked()


def fit_fusion(
    name: str,
    normalize: str | None,
    scorers: Sequence[Scorer],
    stored: Mapping[str, Entries],
    last_person: int,
) -> TrainedFusion | None:
    """A method fitted on some people's templates, by matcher key. None until enough have samples to spare."""
    table = _held_out_scores(scorers, stored)
    genuine = table.probe == table.person
    mates = {modality: np.isfinite(trait.score[genuine]).sum() for modality, trait in table.traits.items()}
    traits = [trait for trait, count in mates.items() if count >= _LEAST_MATES]
    try:
        if len(traits) < 2:
            raise FusionError(f"it needs two traits of which {_LEAST_MATES} people have two samples")
        scores, quality = _columns(table, traits)
        method = make_method(name, normalize)
        method.fit(scores, genuine, table.probe, table.person, quality)
    except FusionError as error:
        log.warning("Fusing by %s until %s can be trained: %s.", DEFAULT_METHOD, name, error)
        return None
    return TrainedFusion(Rescaled(method, last_person), traits)


def _held_out_scores(fitted: Sequence[Scorer], stored: Mapping[str, Entries]) -> ScoreTable:
    """Each person's last sample of every trait, against everyone's others."""
    scorers, probes, references = [], {}, {}
    for scorer in fitted:
        scorers.append(scorer)
        if (key := scorer.key) in stored and (spare := _spare(stored[key])).any():
            rest = stored[key].take(~spare)
            scorers[-1] = replace(scorer, state=scorer.state and scorer.matcher.fit(rest.grouped()[0]))
            probes[key], references[key] = stored[key].take(spare), scorers[-1].references(rest)
    return score(scorers, probes, references)


def _spare(entries: Entries) -> np.ndarray:
    """Where the last template is of each person who has several. ``entries`` are in the order of their people."""
    return (np.diff(entries.person, append=-1) != 0) & (np.diff(entries.person, prepend=-1) == 0)


def _columns(table: ScoreTable, traits: Sequence[str]) -> np.ndarray:
    """The scores and the qualities of some traits: (2, rows, traits), NaN where the table has none."""
    columns = np.full((2, len(table), len(traits)), np.nan)
    for number, modality in enumerate(traits):
        if trait := table.traits.get(modality):
            columns[:, :, number] = trait.score, trait.quality
    return columns
