"""Weights and thresholds for each enrolled person. Whoever training did not show gets the common ones."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from multibio.fusion.methods.base import Method, Rows, by_value
from multibio.fusion.methods.weights import search_weights, weighted_mean

_LEAST_IMPOSTORS = 5  # for a person to get settings of their own


class PersonWeights(Method):
    """A weighted sum, with the weights of least FMR + FNMR among the claims to be that person."""

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        count = rows.scores.shape[1]
        common = search_weights(rows.scores, genuine, np.full(count, 1 / count))
        self.people_, claims = _claims(rows.reference, genuine)
        own = [
            search_weights(rows.scores[c], genuine[c], common) if genuine[c].any() else common for c in claims
        ]
        self.weights_ = np.array([*own, common])

    def _fuse(self, rows: Rows) -> np.ndarray:
        return weighted_mean(rows.scores, self.weights_[_positions(rows.reference, self.people_)])


@dataclass(eq=False, repr=False)
class PersonThresholds(Method):
    """The mean score, less the one that the share ``fmr`` of that person's impostors reach."""

    fmr: float = field(default=0.01, kw_only=True)

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        mean = np.nanmean(rows.scores, axis=1)
        self.people_, claims = _claims(rows.reference, genuine)
        impostors = [*(mean[c][~genuine[c]] for c in claims), mean[~genuine]]
        self.thresholds_ = np.array([np.quantile(scores, 1 - self.fmr) for scores in impostors])

    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmean(rows.scores, axis=1) - self.thresholds_[_positions(rows.reference, self.people_)]


def _claims(reference: np.ndarray, genuine: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The codes of the people who have enough impostors, and the rows of each."""
    claims = [rows for rows in by_value(reference) if np.count_nonzero(~genuine[rows]) >= _LEAST_IMPOSTORS]
    return np.array([_code(reference[rows[0]]) for rows in claims], np.int64), claims


def _positions(reference: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Where each row's person is among ``people``; one past the end for anyone else."""
    names, which = np.unique(reference, return_inverse=True)
    known = {code: position for position, code in enumerate(people.tolist())}
    return np.array([known.get(_code(name), len(people)) for name in names])[which]


def _code(name: object) -> int:
    """A name as a number, so that what is stored is numeric and names nobody."""
    return int.from_bytes(hashlib.sha256(str(name).encode()).digest()[:7])
