"""Fusion of the matchers' own decisions. A matcher without a score abstains."""

from dataclasses import dataclass, field

import numpy as np

from multibio.fusion.calibration.curves import Curve
from multibio.fusion.methods.base import Method, Rows, by_pattern
from multibio.fusion.methods.likelihood import fit_curve

_ABSTAINS = 2  # as a code beside the votes 0 and 1


@dataclass(eq=False, repr=False)
class Vote(Method):
    """Each matcher accepts at the false match rate ``fmr``. The fusion accepts at an output over 0."""

    fmr: float = field(default=0.001, kw_only=True)

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        self.thresholds_ = np.array([fit_curve(column, genuine).thresholds for column in rows.scores.T])
        self._learn(self._votes(rows), genuine)

    def _learn(self, votes: np.ndarray, genuine: np.ndarray) -> None:
        """Learn how far to trust the votes."""

    def _margins(self, rows: Rows) -> np.ndarray:
        """By how many decades of the false match rate each matcher accepts; negative where it rejects."""
        quality, columns = np.ones(len(rows.scores)), zip(self.thresholds_, rows.scores.T, strict=True)
        levels = [Curve(table, np.empty(0)).score(np.nan_to_num(raw), quality) for table, raw in columns]
        return np.where(np.isnan(rows.scores), np.nan, np.transpose(levels) + np.log10(self.fmr))

    def _votes(self, rows: Rows) -> np.ndarray:
        """1 to accept, 0 to reject, NaN to abstain."""
        return np.heaviside(self._margins(rows), 0)


class And(Vote):
    """All accept. The output is the margin of the matcher that decides, so it also ranks."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmin(self._margins(rows), axis=1)


class Or(Vote):
    """Any accepts. The output is the margin of the matcher that decides."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nanmax(self._margins(rows), axis=1)


class Majority(Vote):
    """Over half accept. The output is the margin of the matcher that decides."""

    def _fuse(self, rows: Rows) -> np.ndarray:
        voters = np.count_nonzero(~np.isnan(rows.scores), axis=1)
        return np.sort(self._margins(rows))[np.arange(len(voters)), (voters - 1) // 2]


class WeightedVote(Vote):
    """The weight for, less the weight against. A matcher's weight is the log odds that it is right."""

    def _learn(self, votes: np.ndarray, genuine: np.ndarray) -> None:
        right = (_share(votes[genuine]) + 1 - _share(votes[~genuine])) / 2
        self.weights_ = np.maximum(np.log(right / (1 - right)), 0)

    def _fuse(self, rows: Rows) -> np.ndarray:
        return np.nan_to_num(2 * self._votes(rows) - 1) @ self.weights_


class BehaviourKnowledge(Vote):
    """log10 of how much more often genuine than impostor comparisons gave just these votes in training.

    One further comparison of each class is spread over the cells as independent matchers would vote, so a
    cell that training never saw has an answer too.
    """

    def _learn(self, votes: np.ndarray, genuine: np.ndarray) -> None:
        self.accepts_ = np.array([_share(votes[genuine]), _share(votes[~genuine])])
        self.cells_, cell = _cells(votes)
        self.counts_ = np.array([np.bincount(cell, weights=which) for which in (genuine, ~genuine)])

    def _fuse(self, rows: Rows) -> np.ndarray:
        cells, cell = _cells(self._votes(rows))
        ratio = np.empty(len(cells))
        for present, some in by_pattern(cells):
            known, asked = self.cells_[:, present], cells[some][:, present]
            accepts = self.accepts_[:, None, present]
            prior = np.where(asked, accepts, 1 - accepts).prod(axis=2)
            seen = self.counts_ @ (known[:, None] == asked).all(axis=2)
            chance = (seen + prior) / (self.counts_ @ ~np.isnan(known).any(axis=1) + 1)[:, None]
            ratio[some] = np.log10(chance[0] / chance[1])
        return ratio[cell]


class DempsterShafer(Vote):
    """The belief in a match, less that in none, by Dempster's rule.

    A vote puts on its own verdict the mass by which it is more often right than wrong, and the rest on
    "either".
    """

    def _learn(self, votes: np.ndarray, genuine: np.ndarray) -> None:
        true, false = _share(votes[genuine]), _share(votes[~genuine])
        self.masses_ = np.maximum([(true - false) / (true + false), (true - false) / (2 - true - false)], 0)

    def _fuse(self, rows: Rows) -> np.ndarray:
        votes = self._votes(rows)
        no_accept = np.where(votes == 1, 1 - self.masses_[0], 1).prod(axis=1)
        no_reject = np.where(votes == 0, 1 - self.masses_[1], 1).prod(axis=1)
        return (no_reject - no_accept) / (no_accept + no_reject - no_accept * no_reject)


def _share(votes: np.ndarray) -> np.ndarray:
    """How often each matcher accepts, with half a vote added each way so that it is never 0 or 1."""
    return (np.nansum(votes, axis=0) + 0.5) / (np.count_nonzero(~np.isnan(votes), axis=0) + 1)


def _cells(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of votes, and which of them each row is."""
    codes = np.ascontiguousarray(np.nan_to_num(votes, nan=_ABSTAINS), np.uint8)
    _, first, cell = np.unique(
        codes.view(f"S{votes.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    return votes[first], cell
