"""Error rates of resampled people. One person's comparisons err together, so people are drawn, not scores."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.detection import Costs, dcf_thresholds

CONFIDENCE = 0.95

_DRAWS = 200
_KEPT_A_DECADE = 5000  # of ranks; the worst 2,000 or so scores of each class are all kept


class Side(NamedTuple):
    """One class, worst score first. To save memory only some rows are kept, and each stands for those up to
    the next.

    Attributes:
        rows: The comparisons that were kept.
        counts: How many each stands for.
        worse: (draws, rows + 1) the share of the class that comes before each row, and then 1.
    """

    rows: np.ndarray
    counts: np.ndarray
    worse: np.ndarray


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Scores under many draws of the people. Each method gives an error rate in every draw: (draws,)."""

    scores: np.ndarray
    genuine: Side
    impostor: Side

    @classmethod
    def of(cls, scores: np.ndarray, comparisons: Comparisons) -> Self:
        """Draw people with replacement. A comparison counts as often as its two people were drawn together."""
        kept = _worst_first(scores, comparisons.genuine)
        rows, stands_for = map(np.concatenate, zip(*kept, strict=True))
        pairs = np.stack([comparisons.probe_person[rows], comparisons.reference_person[rows]])
        people, which = np.unique(pairs, return_inverse=True)
        first, second = which.reshape(pairs.shape)
        drawn = _times_drawn(len(people))
        weights = drawn[:, first] * stands_for
        weights *= np.where(first == second, 1, drawn[:, second])
        parts = np.split(weights, [len(kept[0][0])], axis=1)
        usable = parts[0].any(axis=1) & parts[1].any(axis=1)
        return cls(scores, *(Side(*k, _shares(part[usable])) for k, part in zip(kept, parts, strict=True)))

    def fmr(self, threshold: float | np.ndarray) -> np.ndarray:
        return self.impostor.worse[:, self._accepted(threshold)]

    def fnmr(self, threshold: float | np.ndarray) -> np.ndarray:
        return self.genuine.worse[:, self._rejected(threshold)]

    def fnmr_at(self, fmr: float) -> np.ndarray:
        """The FNMR at the threshold that gives this FMR in each draw."""
        allowed = np.count_nonzero(self.impostor.worse[:, 1:] <= fmr, axis=1)
        highest_rejected = self.scores[self.impostor.rows[allowed]]
        rejected = np.searchsorted(self.scores[self.genuine.rows], highest_rejected, "right")
        return self.genuine.worse[np.arange(len(allowed)), rejected]

    def eer(self) -> np.ndarray:
        """The EER, by bisecting all draws at once for the last threshold at which the FMR is the higher."""
        thresholds = np.unique(self.scores[np.concatenate([self.genuine.rows, self.impostor.rows])])
        accepted, rejected = self._accepted(thresholds), self._rejected(thresholds)
        draws = np.arange(len(self.genuine.worse))

        def rates(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return self.impostor.worse[draws, accepted[at]], self.genuine.worse[draws, rejected[at]]

        below, last = np.zeros(len(draws), int), len(thresholds) - 1
        for step in 2 ** np.arange(last.bit_length())[::-1]:
            further = np.minimum(below + step, last)
            below = np.where(np.greater(*rates(further)), further, below)
        fmr, fnmr = rates(np.stack([below, np.minimum(below + 1, last)]))
        return (fmr + fnmr)[np.abs(fmr - fnmr).argmin(axis=0), draws] / 2

    def min_dcf(self, costs: Costs) -> np.ndarray:
        """The least detection cost in each draw."""
        thresholds = dcf_thresholds(self.scores[self.genuine.rows])
        return costs.dcf(self.fnmr(thresholds), self.fmr(thresholds)).min(axis=1)

    def mean(self, genuine: np.ndarray, impostor: np.ndarray) -> np.ndarray:
        """Given a value for each kept row of each class, such as its cost: the mean of the classes' means."""
        return (np.diff(self.genuine.worse) @ genuine + np.diff(self.impostor.worse) @ impostor) / 2

    def _accepted(self, threshold: float | np.ndarray) -> np.ndarray:
        """How many of the kept impostor rows reach the threshold."""
        return np.searchsorted(-self.scores[self.impostor.rows], -threshold, "right")

    def _rejected(self, threshold: float | np.ndarray) -> np.ndarray:
        """How many of the kept genuine rows fall short of the threshold."""
        return np.searchsorted(self.scores[self.genuine.rows], threshold)


def share_draws(failed: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The share of attempts that failed, in every draw of the people who made them."""
    which = np.unique(person, return_inverse=True)[1]
    # People with the same tally are interchangeable, so the draw is over tallies.
    tallies = np.stack([np.bincount(which, failed), np.bincount(which)], axis=1)
    tallies, people = np.unique(tallies, axis=0, return_counts=True)
    totals = np.random.default_rng(0).multinomial(people.sum(), people / people.sum(), _DRAWS) @ tallies
    return totals[:, 0] / totals[:, 1]


def pair_share_draws(failed: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The share of comparisons of two people that failed, in every draw of the people that has such a pair."""
    from scipy.sparse import csr_array

    people, which = np.unique([first, second], return_inverse=True)
    drawn, places = _times_drawn(len(people)), tuple(which.reshape(2, -1))
    errors, trials = (
        (drawn @ csr_array((counts, places), shape=(len(people),) * 2) * drawn).sum(axis=1)
        for counts in (failed.astype(float), np.ones(len(failed)))
    )
    return errors[trials > 0] / trials[trials > 0]


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle of the draws, by the percentile method."""
    low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def share_interval(share: float, trials: int, draws: np.ndarray, people: int) -> tuple[float, float]:
    """Korn and Graubard's interval: the exact binomial one, for the independent trials that would vary as much.

    The percentiles of the draws are too narrow where few people make the errors. This is not.
    """
    from scipy.special import betaincinv, stdtrit

    if not 0 < share < 1:
        return share, share
    tail, variance = (1 - CONFIDENCE) / 2, draws.var() * people / (people - 1)
    independent = min(share * (1 - share) / variance, trials) if variance else trials
    independent *= (
        min(stdtrit(trials - 1, tail) / stdtrit(people - 1, tail), 1) ** 2
    )  # the variance is a guess too
    errors, rest = share * independent, (1 - share) * independent
    return float(betaincinv(errors, rest + 1, tail)), float(betaincinv(errors + 1, rest, 1 - tail))


def _times_drawn(people: int) -> np.ndarray:
    """How often each person is in each draw: (draws, people)."""
    random = np.random.default_rng(0)
    counts = [np.bincount(random.integers(people, size=people), minlength=people) for _ in range(_DRAWS)]
    return np.array(counts, np.float32)


def _worst_first(scores: np.ndarray, genuine: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each class: its rows at ranks that thin out geometrically, and how many rows each stands for."""
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    mated, kept = genuine[order], []
    for rows in (order[mated], order[~mated][::-1]):
        count = int(_KEPT_A_DECADE * np.log10(len(rows))) + 1
        ranks = np.unique(np.geomspace(1, len(rows), count).round().astype(int)) - 1
        kept.append((rows[ranks], np.diff(ranks, append=len(rows)).astype(np.float32)))
    return kept


def _shares(weights: np.ndarray) -> np.ndarray:
    running = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights, axis=1, dtype=float, out=running[:, 1:])
    running /= running[:, -1:].copy()
    return running
