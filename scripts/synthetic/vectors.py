"""Synthetic 128-d templates and a matcher that takes them as they are, for galleries larger than any real set."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers import State, Template, Templates, register
from multibio.matchers.vectors import VectorMatcher, unit_rows

DIMENSIONS = 128
SPECTRUM = 0.22  # the deviation along the nth direction falls as this power of n
GROUPS = 200
TIGHTNESS = (0.2, 0.7)  # the length of a group's centre, where each person's own part has a length of 1
SHARED = 0.25  # the same for what all have in common


class Given(VectorMatcher):
    """A sample is its own template: an array, or the bytes of one in ``float32``."""

    name = "given"
    modality = "vector"
    reveals = "a synthetic vector"

    def extract(self, sample: Sample) -> Template:
        vector = sample.source
        if not isinstance(vector, np.ndarray):
            with sample.open() as file:
                vector = np.frombuffer(file.read(4 * DIMENSIONS).ljust(4 * DIMENSIONS, b"\0"), np.float32)
        if not vector.any():
            raise SampleError("the vector is empty")
        return Template({"vector": np.asarray(vector, np.float32)})

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("vector")


class Second(Given):
    """The same for a second, independent trait."""

    modality = "second"


def identities(count: int, seed: int = 0) -> np.ndarray:
    """The true vector of each of so many people."""
    return unit_rows(np.random.default_rng(seed).standard_normal((count, DIMENSIONS), np.float32))


def lifelike(count: int, seed: int = 0) -> np.ndarray:
    """The same, but uneven as a network's embeddings are. Every seed draws from one population.

    Some directions vary more than others, all people share one, and they fall into groups of unequal size and
    tightness, as by age and ancestry. Strangers' cosines have a mean of 0.06 and a deviation of 0.12.
    """
    population, chance = np.random.default_rng(0xFACE), np.random.default_rng([seed, 1])
    axes = np.linalg.qr(population.standard_normal((DIMENSIONS, DIMENSIONS)))[0]
    spread = (axes * np.arange(1, DIMENSIONS + 1)[:, None] ** -SPECTRUM).astype(np.float32)
    centres = unit_rows(population.standard_normal((GROUPS, DIMENSIONS)) @ spread)
    centres *= population.uniform(*TIGHTNESS, (GROUPS, 1)).astype(np.float32)
    centres += SHARED * axes[0]
    sizes = 1 / np.arange(1, GROUPS + 1)
    own = unit_rows(chance.standard_normal((count, DIMENSIONS), np.float32) @ spread)
    own += centres[chance.choice(GROUPS, count, p=sizes / sizes.sum())]
    return unit_rows(own)


def captures(people: np.ndarray, seed: int, noise: float | np.ndarray = 0.6) -> np.ndarray:
    """One sample of each person, with noise of that length added."""
    return unit_rows(people + noise * identities(len(people), 10**6 + seed))


def install() -> None:
    register(Given)
    register(Second)
