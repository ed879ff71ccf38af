"""Fit the cohorts of the face matchers: python -m scripts.fitting.face_cohort [sface|gabor]...

A third of each set's people is left out, for tests and benchmarks. Fit the calibrations again afterwards.
"""

import sys
from collections.abc import Callable, Collection, Iterator
from functools import cache

import numpy as np

from multibio.datasets import Sample
from multibio.matchers import get_matcher
from multibio.matchers.cohort import Cohort
from multibio.matchers.vectors import VectorMatcher
from scripts.conditions.face import FAMILIES, MIXED
from scripts.fitting.cohort import JUNK, ORDINARY, Group, Recipe, fit, write
from scripts.harness.face_groups import (
    CHILD,
    People,
    age_of,
    avatars,
    held_out,
    people_of,
    simulated,
    synthetic,
)
from scripts.harness.protocols import extract_set

RECIPES = {
    "sface": Recipe(nuisances=96, damping=2, sparing=8, relief=1.25),
    "gabor": Recipe(nuisances=128, sparing=8),
}
CONDITIONS = {"sface": 14, "gabor": 10}  # of each family
STYLES = range(24)  # of avatars; the tests use later ones
SYNTHETIC = range(3000, 3200)  # none of these people appears in the demo or the tests

NATURAL: list[tuple[str, str, Callable[[Sample], bool]]] = [
    (ORDINARY, "lfw", lambda sample: True),
    (ORDINARY, "cfp", lambda sample: "frontal" in sample.name),
    (ORDINARY, "orl", lambda sample: True),
    ("side views", "cfp", lambda sample: "profile" in sample.name),
    ("children", "fgnet", lambda sample: age_of(sample) <= CHILD),
    ("old prints", "fgnet", lambda sample: age_of(sample) > CHILD),
    ("film stills", "bollywood", lambda sample: True),
    ("mask", "mfr2", lambda sample: True),
    ("light", "yaleb", lambda sample: True),
]
"""Conditions that public sets have by nature: the family, the set, and which of its samples."""

MOST_SAMPLES = 9  # of one person in such a set


def cohort_of(matcher: VectorMatcher, without: Collection[str] = ()) -> Cohort:
    """A cohort fitted as the shipped one is, but without some families, or all the people of some sets."""
    kept = [
        group[np.array([person.partition("/")[0] not in without for person in group.person])]
        for group in _groups(matcher)
        if group.family not in without
    ]
    return fit(kept, RECIPES[matcher.name])


@cache
def _groups(matcher: VectorMatcher) -> list[Group]:
    groups = []
    for family, people in _conditions(CONDITIONS[matcher.name]):
        extracted = extract_set(matcher, people)
        if named := [(person, template) for person, own in extracted.items() for template in own if template]:
            groups.append(Group.of(matcher, family, named))
    return groups


def _conditions(count: int) -> Iterator[tuple[str, People]]:
    for family, name, wanted in NATURAL:
        chosen = {person: list(filter(wanted, own)) for person, own in _fitting(name).items()}
        yield family, {person: own[:: max(len(own) // MOST_SAMPLES, 1)] for person, own in chosen.items()}
    yield from simulated({**FAMILIES, "mixed": MIXED}, count, _fitting("lfw") | _fitting("cfp"), each=1)
    yield from ((JUNK, avatars(style)) for style in STYLES)
    yield "synthetic", synthetic(SYNTHETIC, each=1)


def _fitting(name: str) -> People:
    left_out = held_out(name)
    return {person: own for person, own in people_of(name).items() if person not in left_out}


def main(names: list[str]) -> None:
    for name in names or RECIPES:
        matcher = get_matcher("face", name)
        assert isinstance(matcher, VectorMatcher)
        write(matcher, cohort_of(matcher))


if __name__ == "__main__":
    main(sys.argv[1:])
