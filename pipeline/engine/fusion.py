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
from multibio.pipeline.engine.scoring import ranked, score

MOST_PEOPLE = 100  # that a method is trained on
_LEAST_MATES = 10


@dataclass(frozen=True, eq=False)
class TrainedFusion:
    """A method with the traits of its columns."""

    rescaled: Rescaled
    traits: Sequence[str]

    def rescore(self, table: np.ndarray) -> np.ndarray:
        """Rows of ``score`` by probe and from the best. Ranks have no error rate, so they only order them."""
        scores, quality = (_columns(table, self.traits, part) for part in ("score", "quality"))
        method = self.rescaled.method
        if "probe" in METHODS[method.name].needs:
            return ranked(table, method.decision_function(scores, probe=table["probe"], quality=quality))
        # A trait that was too rare to train on is not in the method's columns, so the default must fuse it.
        others = _columns(table, list(_traits(table) - {*self.traits}), "score")
        known, table = np.isnan(others).all(axis=1), table.copy()
        table["score"][known] = self.rescaled.score(scores[known], table["person"][known], quality[known])
        return ranked(table)


def fit_fusion(
    name: str,
    normalize: str | None,
    scorers: Sequence[Scorer],
    stored: Mapping[str, Entries],
    last_person: int,
) -> TrainedFusion | None:
    """A method fitted on some people's templates, by matcher key. None until enough have samples to spare."""
    table = _held_out_scores(scorers, stored)
    genuine = table["probe"] == table["person"]
    mates = {
        t: np.isfinite(table["traits"][t]["score"][genuine]).sum()
        for t in dict.fromkeys(s.matcher.modality for s in scorers)
    }
    traits = [trait for trait, count in mates.items() if count >= _LEAST_MATES]
    try:
        if len(traits) < 2:
            raise FusionError(f"it needs two traits of which {_LEAST_MATES} people have two samples")
        scores, quality = (_columns(table, traits, part) for part in ("score", "quality"))
        method = make_method(name, normalize)
        method.fit(scores, genuine, table["probe"], table["person"], quality)
    except FusionError as error:
        log.warning("Fusing by %s until %s can be trained: %s.", DEFAULT_METHOD, name, error)
        return None
    return TrainedFusion(Rescaled(method, last_person), traits)


def _held_out_scores(fitted: Sequence[Scorer], stored: Mapping[str, Entries]) -> np.ndarray:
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
    """Where the last template is of each owner who has several. ``entries`` are in the order of their owners."""
    return (np.diff(entries.owner, append=-1) != 0) & (np.diff(entries.owner, prepend=-1) == 0)


def _traits(table: np.ndarray) -> set[str]:
    return set(table["traits"].dtype.names or ())


def _columns(table: np.ndarray, traits: Sequence[str], part: str) -> np.ndarray:
    """(rows, traits) of each trait's ``score`` or ``quality``."""
    columns = np.full((len(table), len(traits)), np.nan)
    for number, trait in enumerate(traits):
        if trait in _traits(table):
            columns[:, number] = table["traits"][trait][part]
    return columns
