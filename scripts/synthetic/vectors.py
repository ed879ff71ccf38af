"""Synthetic 128-d templates and a matcher that takes them as they are, for galleries larger than any real set."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers import State, Template, Templates, register
from multibio.matchers.vectors import VectorMatcher, unit_rows

DIMENSIONS = 128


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


def captures(people: np.ndarray, seed: int, noise: float = 0.6) -> np.ndarray:
    """One sample of each person, with noise of that length added."""
    return unit_rows(people + noise * identities(len(people), 10**6 + seed))


def install() -> None:
    register(Given)
    register(Second)
