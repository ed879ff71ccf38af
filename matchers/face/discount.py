"""Cosines that mean the same in poor pictures, where strangers are more alike, as in good ones."""

from abc import abstractmethod

import numpy as np

from multibio.matchers.contract import State
from multibio.matchers.templates import Groups, Templates
from multibio.matchers.vectors import VectorMatcher


class DiscountedMatcher(VectorMatcher):
    """The score is a cosine times the discounts of both sides. A person's is the mean of their templates'."""

    @abstractmethod
    def discount(self, templates: Templates, state: State) -> np.ndarray:
        """Each template's factor, which is 1 for a good picture: (templates,)."""

    def reference(self, people: Groups, state: State) -> Groups:
        means = super().reference(people, state).rows
        discounts = people.sums(self.discount(people.rows, state)) / people.sizes
        stacks = {name: means.stack(name) for name in means.data}
        return Groups.singles(Templates.from_stacks(**stacks, discount=discounts.astype(np.float32)[:, None]))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        scores = super().compare(probes, references, state)
        scores *= self.discount(probes, state)[:, None]
        scores *= references.rows.stack("discount").T
        return scores

    def search(
        self, probes: Templates, references: Groups, state: State, keep: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scan of a large gallery knows no discounts, so the probes that meet one are scored again."""
        found, scores = super().search(probes, references, state, keep)
        least = np.minimum(self.discount(probes, state), references.rows.data["discount"][found].min(axis=1))
        for row in np.flatnonzero(least < 1):
            scores[row] = self.compare(probes.take([row]), references.take(found[row]), state)
        return found, scores
