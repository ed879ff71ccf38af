"""Matchers whose templates become unit vectors, compared by cosine."""

from abc import abstractmethod

import numpy as np

from multibio.matchers.contract import Matcher, State
from multibio.matchers.templates import Groups, Templates


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1, as ``float32``. A row of zeros stays so."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


class VectorMatcher(Matcher):
    """A person is the mean direction of their templates' embeddings."""

    pools = True

    @abstractmethod
    def embed(self, templates: Templates, state: State) -> np.ndarray:
        """One vector of any length for each template: (templates, dimensions)."""

    def reference(self, people: Groups, state: State) -> Groups:
        directions = unit_rows(self.embed(people.rows, state))
        means = unit_rows(np.add.reduceat(directions, people.starts[:-1]))
        return Groups.singles(Templates.from_stacks(vector=means))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        return unit_rows(self.embed(probes, state)) @ references.rows.stack("vector").T
