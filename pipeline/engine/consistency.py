"""Whether new samples are of the person who was enrolled earlier under their name."""

from collections.abc import Mapping, Sequence

import numpy as np

from multibio.fusion.decision import CLEAR_MISMATCH
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import Extracted, entries_of
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score, trait_llrs

_CONVINCING = 2.0  # log10 likelihood ratio


def strangers_among(
    new: Sequence[Extracted], scorers: Sequence[Scorer], stored: Mapping[str, Entries]
) -> set[int]:
    """The positions of the new samples that clearly are of someone else.

    A poor capture can miss the old samples and still match a new one that they vouch for, so those count
    too. If every sample that can be compared is someone else's, so are the rest.
    """
    each = entries_of((number, 0, one) for number, one in enumerate(new))
    llrs = _llrs(each, scorers, stored)
    doubted = {number for number, llr in llrs.items() if llr <= CLEAR_MISMATCH}
    vouched = [new[number] for number, llr in llrs.items() if llr >= _CONVINCING]
    if doubted and vouched:
        siblings = _llrs(each, scorers, entries_of((0, 0, one) for one in vouched))
        return {number for number in doubted if siblings.get(number, 0) < _CONVINCING}
    if llrs and np.mean(list(llrs.values())) <= CLEAR_MISMATCH:
        return set(range(len(new)))
    return doubted


def clearly_differ(
    new: Mapping[str, Entries], scorers: Sequence[Scorer], stored: Mapping[str, Entries]
) -> bool:
    """Whether two people's templates, taken as wholes, are clearly not of one person."""
    return any(llr <= CLEAR_MISMATCH for llr in _llrs(new, scorers, stored).values())


def _llrs(
    new: Mapping[str, Entries], scorers: Sequence[Scorer], known: Mapping[str, Entries]
) -> dict[int, float]:
    table = score(scorers, new, references_of(scorers, known))
    return {int(row["probe"]): sum(trait_llrs(row).values()) for row in table}
