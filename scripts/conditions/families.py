"""Random conditions in named families, for fitting a cohort and for measuring it on families that it has not seen.

A condition is what a group of strangers may share: one camera, one telephone line, one pair of glasses. A family
draws conditions of one kind.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import numpy as np

Signal = TypeVar("Signal")

Condition = Callable[[Signal, np.random.Generator], Signal]
"""Puts a signal in the condition. The generator serves what differs from sample to sample, such as grain."""

Family = Callable[[np.random.Generator], Condition[Signal]]
"""Draws a condition."""


def draw(
    families: Mapping[str, Family[Signal]], count: int, seed: int
) -> Iterator[tuple[str, Condition[Signal], np.random.Generator]]:
    """So many conditions of each family, each with its family's name and a generator for its samples.

    A condition depends on its family's name, its place and the seed alone, so adding a family changes no other.
    """
    for name, family in families.items():
        for place in range(count):
            chance = np.random.default_rng([zlib.crc32(name.encode()), place, seed])
            yield name, family(chance), chance


def mixed(families: Mapping[str, Family[Signal]]) -> Family[Signal]:
    """The family in which conditions of two different families follow each other."""
    choices = list(families.values())

    def family(chance: np.random.Generator) -> Condition[Signal]:
        first, second = (choices[n](chance) for n in chance.choice(len(choices), 2, replace=False))
        return lambda signal, chance: second(first(signal, chance), chance)

    return family
