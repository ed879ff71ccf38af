"""Real ears of strangers who share a random condition."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.ear.detection import locate
from scripts.conditions.ear import ear_shot
from scripts.conditions.families import Condition, Family, draw
from scripts.harness.decisions import Decisions, Labelled, decide
from scripts.harness.ear_sets import People

located = cache(locate)


def shared(
    people: People, families: Mapping[str, Family[np.ndarray]], count: int, views: int, seed: int
) -> Iterator[tuple[str, People]]:
    """For ``count`` conditions of each family, its name and so many random ``views`` of everyone in it."""
    for family, condition, chance in draw(families, count, seed):
        yield family, {person: _spoilt(own, views, condition, chance) for person, own in people.items()}


def _spoilt(
    own: Sequence[Sample], views: int, condition: Condition[np.ndarray], chance: np.random.Generator
) -> list[Sample]:
    chosen = (own[n] for n in chance.choice(len(own), views, replace=False))
    return [Sample(condition(ear_shot(located(one), chance), chance), "ear") for one in chosen]


def decisions(people: People) -> Decisions:
    """What the product decides of all pairs of their samples, with no gallery."""
    return decide(
        [Labelled(sample.source, person) for person, own in people.items() for sample in own], "ear"
    )
