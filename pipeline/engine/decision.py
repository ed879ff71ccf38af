"""A row of scores to a decision with its reason."""

from collections.abc import Collection, Sequence

import numpy as np

from multibio.fusion.decision import objection
from multibio.matchers.quality import POOR
from multibio.pipeline.engine.extraction import Probe
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import soft_gain, trait_llrs, trait_results
from multibio.pipeline.results import Result, Skipped

NOT_COMPARABLE = "the samples cannot be compared with each other: they are of different units or framings"


def verdict(
    scorers: Sequence[Scorer],
    row: np.void | None,
    threshold: float,
    sides: Sequence[Probe],
    required: Collection[str] = (),
) -> Result:
    """Decide on a row of ``score``, which is None if nothing could be compared.

    ``sides`` are the probes whose samples the caller gave; ``required`` traits must have been compared.
    """
    skipped = [one for side in sides for one in side.skipped]
    given = {one.sample.modality for side in sides for one in side.samples}
    traits = trait_results(scorers, row, given)
    lacking = [trait for trait in required if trait not in traits or traits[trait].score is None]
    if row is None or lacking:
        reason = _why_not(sides, lacking or given, skipped)
        return Result(decision="error", reason=reason, traits=traits, threshold=threshold, skipped=skipped)
    fused = float(row["score"])
    poor = [trait for trait in required if (traits[trait].quality or 0) < POOR]
    against = objection(fused, threshold, trait_llrs(row), poor)
    advice = [note for side in sides for note in side.advice] if against else []
    return Result(
        decision="no-match" if against else "match",
        score=fused,
        reason="; ".join(filter(None, [against, *(f"left out {one}" for one in skipped), *advice])),
        traits=traits,
        threshold=threshold,
        skipped=skipped,
        soft=soft_gain(row),
    )


def _why_not(sides: Sequence[Probe], wanted: Collection[str], skipped: Sequence[Skipped]) -> str:
    if skipped and any(trait not in side.modalities for side in sides for trait in wanted):
        return "capture again: " + "; ".join(map(str, dict.fromkeys(skipped)))
    return NOT_COMPARABLE
