"""Fit the cohorts of the voice matchers: python -m scripts.fitting.voice_cohort

They come from the 223 speakers of librispeech-background (Panayotov, Chen, Povey and Khudanpur, 2015), from two
thirds of the adults and children of speechocean762 (Zhang and others, 2021), and from synthetic voices, in some
hundreds of simulated conditions. Only statistics over all of them are written. Fit the calibrations afterwards.
"""

from collections.abc import Iterator

from multibio.matchers.vectors import VectorMatcher
from multibio.matchers.voice.campplus import CamPlusPlus
from multibio.matchers.voice.gmm import VoiceGmm
from scripts.fitting.cohort import ORDINARY, Group, Recipe, fit, write
from scripts.harness.protocols import extract_set
from scripts.harness.voice_groups import (
    BACKGROUND,
    People,
    combinations,
    families,
    for_fitting,
    people_of,
    simulated,
    synthetic,
)

# Little caution, as the calibration is already that of the hardest degraded set: with both, few mates would match.
RECIPES: dict[type[VectorMatcher], Recipe] = {
    CamPlusPlus: Recipe(nuisances=190, sharing=4, damping=4, caution=0.08, novelty=0, crowd_margin=0.1),
    VoiceGmm: Recipe(caution=0.1, novelty=0),
}
CONDITIONS = 12  # of each family
COMBINED_CONDITIONS = 60
SYNTHETIC_PEOPLE = range(3000, 3120)  # none of them appears in the demo or the tests
LEAST_PEOPLE = 8  # of a group, that are not refused


def recordings() -> Iterator[tuple[str, People]]:
    """Each group of people that share a condition, with its family."""
    readers, adults, children = people_of(BACKGROUND), for_fitting("speechocean"), for_fitting("children")
    yield from [(ORDINARY, readers), (ORDINARY, adults), ("children", children)]
    yield "synthetic", synthetic(SYNTHETIC_PEOPLE, 1)
    populations = [readers, readers, adults, children]
    yield from simulated(families(), CONDITIONS, populations, 1)
    yield from simulated(combinations(), COMBINED_CONDITIONS, populations, 1)


def groups(matcher: VectorMatcher) -> Iterator[Group]:
    for family, people in recordings():
        named = [(person, one) for person, own in extract_set(matcher, people).items() for one in own if one]
        if len(named) >= LEAST_PEOPLE:
            yield Group.of(matcher, family, named)


def main() -> None:
    for kind, recipe in RECIPES.items():
        write(matcher := kind(), fit(list(groups(matcher)), recipe))


if __name__ == "__main__":
    main()
