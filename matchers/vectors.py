"""Matchers whose templates become unit vectors, compared by cosine."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from multibio.matchers.cohort import Cohort, pair_factor, shipped_cohort
from multibio.matchers.contract import Matcher, State
from multibio.matchers.templates import Groups, Templates

_SCAN_FROM = 8192  # references; under this, a matrix product is done sooner than the compiled scan loads
_FOR_EACH_KEPT = 10  # references, under which a scan would pass over too few
_FINE_STEPS = np.float32(65534)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1, as ``float32``. A row of zeros stays so."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


def is_scanned(references: int, keep: int) -> bool:
    """Whether a search for ``keep`` among so many references is quicker by ``VectorMatcher.nearest``."""
    return references >= max(_SCAN_FROM, _FOR_EACH_KEPT * keep)


class VectorMatcher(Matcher):
    """A person is the mean direction of their templates' embeddings.

    With a cohort, the score is the cosine of the corrected embeddings, times the ``pair_factor`` of its sides.
    """

    pools = True
    ceiling = 1.0

    @abstractmethod
    def embed(self, templates: Templates, state: State) -> np.ndarray:
        """One vector of any length for each template: (templates, dimensions)."""

    def cohort(self, state: State) -> Cohort | None:
        """The cohort for what ``embed`` gives in this state; by default, the shipped one."""
        return shipped_cohort(self)

    def vectors(self, templates: Templates, state: State) -> tuple[np.ndarray, np.ndarray]:
        """Each template's corrected unit vector, (templates, dimensions), and its factor from 0 to 1."""
        embeddings, cohort = unit_rows(self.embed(templates, state)), self.cohort(state)
        if cohort is None:
            return embeddings, np.ones(len(embeddings), np.float32)
        return cohort(embeddings, templates.quality)

    def reference(self, people: Groups, state: State) -> Groups:
        means, factors = self.vectors(people.rows, state)
        if len(people) < len(means):
            means = unit_rows(people.sums(means * factors[:, None]))
            factors = people.sums(factors**2) / people.sums(factors)
        return Groups.singles(_split(means, factors))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        (vectors, factors), rows = self.vectors(probes, state), references.rows
        cosines = vectors @ _joined(rows, slice(None)).T
        return cosines * pair_factor(factors[:, None], rows.data["factor"], self._relief(state))

    def compare_listed(
        self, probes: Templates, references: Groups, state: State, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        (vectors, factors), theirs = self.vectors(probes, state), references.rows
        cosines = np.einsum("pd,pd->p", vectors[rows], _joined(theirs, columns))
        return cosines * pair_factor(factors[rows], theirs.data["factor"][columns], self._relief(state))

    def search(
        self, probes: Templates, references: Groups, state: State, keep: int
    ) -> tuple[np.ndarray, np.ndarray]:
        if not is_scanned(len(references), keep):
            return super().search(probes, references, state, keep)
        found, rows = self.nearest(probes, [references], state, keep), np.repeat(np.arange(len(probes)), keep)
        return found, self.compare_listed(probes, references, state, rows, found.ravel()).reshape(found.shape)

    def nearest(
        self,
        probes: Templates,
        shards: Sequence[Groups],
        state: State,
        keep: int,
        allowed: Sequence[np.ndarray] | None = None,
    ) -> np.ndarray:
        """The positions of each probe's best references in shards laid end to end: (probes, keep), in any order.

        ``allowed`` has a mask for each shard. Where too few are allowed, the other positions are -1.
        """
        from multibio.matchers.maths.scan import Shortlist

        shortlist = Shortlist(*self.vectors(probes, state), self._relief(state), keep)
        for number, shard in enumerate(shards):
            rows, mask = shard.rows, allowed[number] if allowed else None
            shortlist.scan(rows, rows.stack("coarse"), rows.data["step"], rows.data["factor"], mask)
        return shortlist.rows

    def _relief(self, state: State) -> float:
        cohort = self.cohort(state)
        return cohort.relief if cohort else 1.0


def _split(vectors: np.ndarray, factors: np.ndarray) -> Templates:
    """Each number as 8 coarse bits, which are all that a scan reads, and 16 more that make it whole again."""
    step = np.maximum(np.maximum(vectors.max(axis=1), -vectors.min(axis=1)), 1e-12)[:, None] / np.float32(127)
    vectors /= step
    coarse = np.rint(vectors).astype(np.int8)
    vectors -= coarse
    vectors *= _FINE_STEPS
    fine = np.rint(vectors, out=vectors).astype(np.int16)
    return Templates.from_stacks(
        coarse=coarse, fine=fine, step=step, factor=factors[:, None].astype(np.float32)
    )


def _joined(references: Templates, rows: slice | np.ndarray) -> np.ndarray:
    fine = references.stack("fine")[rows] / _FINE_STEPS
    return (references.stack("coarse")[rows] + fine) * references.stack("step")[rows]
