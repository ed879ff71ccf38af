"""Matchers whose templates are too large to keep in memory, and which are searched through an index."""

from abc import ABC, abstractmethod

import numpy as np

from multibio.matchers.contract import Matcher, State
from multibio.matchers.templates import Groups, Templates

_SPARE = 8  # nominees beyond those asked for, as their scores are rough
_FEW_PROBES = 2
_FEW_TIMES = 4  # the number of nominees; fewer references are compared in full


class SearchIndex(ABC):
    """What stays in memory of some references. It never changes, and can be sent to another process."""

    @abstractmethod
    def nominate(self, queries: Templates, keep: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions and rough scores of each query's likeliest references, both (queries, keep).

        Only the references count where the mask ``among`` is true, and those are at least ``keep``. A rough score
        does not depend on the other references, so the nominees of several indexes can be ranked together.
        """


class IndexedMatcher(Matcher):
    """A gallery keeps only its indexes. It reads the nominees' templates from the store, and compares them."""

    @abstractmethod
    def index(self, references: Groups, state: State) -> SearchIndex:
        """An index of what came from ``reference``. It is built whenever a part of a gallery is loaded."""

    def query(self, probes: Templates, state: State) -> Templates:
        """Probes as ``nominate`` takes them. That is worked out once, for all of a gallery's indexes."""
        return probes

    def search(
        self, probes: Templates, references: Groups, state: State, keep: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Through an index that is made for this call, if there is enough to compare to repay that."""
        named = keep + _SPARE
        if len(probes) < _FEW_PROBES or len(references) < _FEW_TIMES * named:
            return super().search(probes, references, state, keep)
        index, everyone = self.index(references, state), np.ones(len(references), bool)
        found, _ = index.nominate(self.query(probes, state), named, everyone)
        rows = np.repeat(np.arange(len(probes)), named)
        scores = self.compare_listed(probes, references, state, rows, found.ravel()).reshape(found.shape)
        best = np.argpartition(-scores, keep - 1, axis=1)[:, :keep]
        return np.take_along_axis(found, best, axis=1), np.take_along_axis(scores, best, axis=1)
