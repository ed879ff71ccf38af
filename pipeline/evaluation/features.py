"""Feature fusion of a split's fixed-length templates."""

import numpy as np

from multibio.fusion import FusionError
from multibio.matchers import Templates
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.evaluation.experiment import Scored
from multibio.pipeline.evaluation.trained import TrainedSplit

CONCATENATION = "concat"


def concatenated(trained: TrainedSplit, fusable: np.ndarray) -> Scored:
    """Each person's mean vectors, joined across matchers and units, against each probe's."""
    from multibio.fusion.methods.features import Concatenation, average_templates

    people, probes, used = [], [], []
    for scorer in trained.scorers:
        if scorer.key not in trained.references or scorer.key not in trained.asked:
            continue
        enrolled, asked = trained.references[scorer.key], trained.asked[scorer.key]
        if (vectors := _vectors(scorer, Templates.join([enrolled.templates, asked.templates]))) is None:
            continue
        used.append(scorer.matcher)
        known, new = np.split(vectors, [len(enrolled)])
        for unit in np.unique(enrolled.labels["unit"]):
            ours, theirs = asked.labels["unit"] == unit, enrolled.labels["unit"] == unit
            probes.append(average_templates(new[ours], asked.person[ours], len(trained.probes)))
            people.append(average_templates(known[theirs], enrolled.person[theirs], len(trained.enrolled)))
    if not used:
        raise FusionError("none of these matchers has templates of a fixed length")
    joined = Concatenation().fit(people)
    scores = joined.compare(joined.transform(probes), joined.transform(people)).ravel()
    traits = list(dict.fromkeys(matcher.modality for matcher in used))
    detail = ", ".join(matcher.name for matcher in used)
    return Scored(CONCATENATION, "fusion", detail, scores, fusable & trained.tried(traits), traits=traits)


def _vectors(scorer: Scorer, templates: Templates) -> np.ndarray | None:
    """One vector a template, or None for a matcher whose templates vary in length."""
    if isinstance(scorer.matcher, VectorMatcher):
        return scorer.matcher.vectors(templates, scorer.state)[0]
    if any(np.ptp(np.diff(ends)) for ends in templates.offsets.values()):
        return None
    return np.hstack([data.reshape(len(templates), -1) for data in templates.data.values()]).astype(float)
