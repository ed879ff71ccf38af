"""Fused scores to decisions."""

import math
from collections.abc import Collection, Mapping

LEAST_IDENTIFY_SCORE = 3.0  # however few people there are, unless the caller names a rate
DEFAULT_FMR = 0.001
DEFAULT_FPIR = 0.01

CLEAR_MISMATCH = -0.9
"""The log10 likelihood ratio under which a trait clearly belongs to someone else: about 8 to 1."""

_ONE_TRAIT_FACTOR = 10  # whoever holds one required trait may pass at this many times the requested rate
_MOST_UNIT_SUPPORT = 2.0  # score; a unit is never required, so more would only turn true claims away
_MARGIN = 2.0  # a lead of this much, or of a quarter of the score, is clear
_MARGIN_SHARE = 0.25


def verify_threshold(fmr: float) -> float:
    """The score that a comparison needs, at a false match rate."""
    return -math.log10(fmr)


def identify_threshold(fpir: float | None, people: int) -> float:
    """The score that rank 1 needs, so that a stranger matches anyone at the rate ``fpir``."""
    threshold = -math.log10((fpir or DEFAULT_FPIR) / max(people, 1))
    return threshold if fpir and fpir > DEFAULT_FPIR else max(threshold, LEAST_IDENTIFY_SCORE)


def support_threshold(threshold: float) -> float:
    """The score that the other required traits must reach without any one of them."""
    return threshold - math.log10(_ONE_TRAIT_FACTOR)


def unit_support_threshold(threshold: float) -> float:
    """The score that the rest must reach without any one named unit."""
    return min(support_threshold(threshold), _MOST_UNIT_SUPPORT)


def under_threshold(threshold: float) -> str:
    return f"the score is under the threshold of {threshold:.2f}"


def objection(score: float, threshold: float, llrs: Mapping[str, float], poor: Collection[str] = ()) -> str:
    """Why a comparison is no match, given each trait's log likelihood ratio. Empty for a match.

    ``poor`` traits are required but badly captured. They can rule nobody out, so they must at least not speak
    against the match, or a spoilt sample would do in place of the right one.
    """
    against = [trait for trait, llr in llrs.items() if llr <= CLEAR_MISMATCH]
    strong = [trait for trait, llr in llrs.items() if llr >= support_threshold(threshold)]
    if against and (score >= threshold or strong):
        agree = strong or [trait for trait, llr in llrs.items() if llr > 0]
        if agree:
            return (
                f"the traits disagree: a match by {' and '.join(agree)}, but clearly none by "
                f"{' and '.join(against)}; this may be a spoof or a mix-up"
            )
    if score < threshold:
        return under_threshold(threshold)
    unconfirmed = " and ".join(trait for trait in sorted(poor) if llrs.get(trait, 0) < 0)
    return unconfirmed and f"capture again: the {unconfirmed} is too poor to confirm the match"


def too_close(best: float, second: float) -> bool:
    """Whether two people who both pass are too near each other to name one."""
    return best - second < max(_MARGIN, _MARGIN_SHARE * best)
