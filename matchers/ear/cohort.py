"""Correlations measured against a cohort of a gallery's own ears, so that one threshold serves every ear."""

from typing import NamedTuple

import numpy as np

from multibio.matchers.ear.elastic import correlations

MOST_MEMBERS = 64
USUAL_SPREAD = 0.04  # of one probe's correlations with strangers
MOST_SPREADS = 5  # above the median
USUAL_WEIGHT = 5  # in people, of that against the spread in the cohort


class Cohort(NamedTuple):
    """Some people's maps, and the ``appeal`` of each."""

    members: np.ndarray
    appeals: np.ndarray

    @classmethod
    def of(cls, members: np.ndarray) -> "Cohort":
        return cls(members, appeal(members, members))

    def standardise(self, scores: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """Rows of scores, less their references' appeal, in deviations above those of each probe in the cohort."""
        others = _strangers(correlations(probes, self.members) - self.appeals.T)
        squares = others.shape[1] * others.var(axis=1, keepdims=True) + USUAL_WEIGHT * USUAL_SPREAD**2
        variance = squares / (others.shape[1] + USUAL_WEIGHT)
        return (scores - others.mean(axis=1, keepdims=True)) / np.sqrt(variance)


def appeal(maps: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each map's mean correlation (count, 1) with the strangers in a cohort, which is high for an ordinary ear."""
    return _strangers(correlations(maps, members)).mean(axis=1, keepdims=True)


def _strangers(scores: np.ndarray) -> np.ndarray:
    """Each row of scores against a cohort without its best, which may be of its own person.

    The rest are held to what strangers reach, since that person may be there again under another name.
    """
    ranked = np.sort(scores, axis=1)
    return np.minimum(ranked[:, :-1], ranked[:, ranked.shape[1] // 2, None] + MOST_SPREADS * USUAL_SPREAD)
