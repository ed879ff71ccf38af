"""A matcher together with what it learnt and what its scores mean."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from multibio.datasets import InputError
from multibio.fusion.calibration.matcher import Calibration
from multibio.matchers import Matcher, State
from multibio.matchers.own.matcher import OwnMatcher
from multibio.pipeline.engine.entries import Entries, References


@dataclass(frozen=True, eq=False)
class Scorer:
    matcher: Matcher
    state: State
    calibration: Calibration

    @classmethod
    def unfitted(cls, matcher: Matcher) -> "Scorer":
        """A matcher as it ships."""
        return cls(matcher, {}, shipped_calibration(matcher))

    @property
    def key(self) -> str:
        return key_of(self.matcher)

    def references(self, entries: Entries) -> References:
        return References.of(entries, self.matcher, self.state)

    def require_calibrated(self) -> None:
        if not self.calibration.curves:
            raise InputError(lack_of_calibration(self.matcher), code="not-calibrated")


def lack_of_calibration(matcher: Matcher) -> str:
    """What a matcher needs before its scores mean anything."""
    if not isinstance(matcher, OwnMatcher):
        return f"{matcher.name} ships no calibration, so it needs a gallery of at least five people"
    return (
        f"{matcher.name} has no calibration, so no false match rate can be promised. Run `multibio calibrate "
        "FOLDER --matcher MODEL` on a folder of labelled people, or use a gallery of five people or more, with "
        "two samples each. A smaller gallery takes on a later calibration with `multibio gallery relink`"
    )


def references_of(scorers: Iterable[Scorer], entries: Mapping[str, Entries]) -> dict[str, References]:
    """What each scorer searches of some templates, for those that have any."""
    return {scorer.key: scorer.references(own) for scorer in scorers if (own := entries.get(scorer.key))}


def key_of(matcher: Matcher) -> str:
    """A name that is unique among all traits' matchers."""
    return f"{matcher.modality}.{matcher.name}"


@cache
def shipped_calibration(matcher: Matcher) -> Calibration:
    """The calibration in ``calibrations/<modality>.<name>.json`` of the nearest package around the matcher.

    A user's model has the one that was fitted for it.
    """
    if isinstance(matcher, OwnMatcher) and matcher.model.calibration:
        return Calibration.from_json(json.loads(matcher.model.calibration))
    module = type(matcher).__module__
    while module:
        home = getattr(sys.modules[module], "__file__", None)  # a matcher typed into a notebook has none
        if home and (file := Path(home).parent / "calibrations" / f"{key_of(matcher)}.json").is_file():
            return Calibration.from_json(json.loads(file.read_bytes()))
        module = module.rpartition(".")[0]
    return Calibration({}, 0, 0, "nothing", ceiling=matcher.ceiling)
