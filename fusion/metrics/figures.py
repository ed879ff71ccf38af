"""The figures of ISO/IEC 19795 for verification, each with its counts and its interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from multibio.fusion.metrics.bootstrap import (
    CONFIDENCE,
    Bootstrap,
    interval,
    pair_share_draws,
    share_draws,
    share_interval,
)
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.costs import bits, calibrated_ratios, cllr, min_cllr
from multibio.fusion.metrics.detection import DEFAULT_COSTS, Costs, min_dcf
from multibio.fusion.rates import ROUNDING, Rates

FMRS = (0.01, 0.001, 0.0001)
LEAST_ERRORS = 3  # the rule of three: N comparisons cannot show a rate under 3 / N

_LEAST_PEOPLE = 3  # for an interval


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval over people. The interval is None where there are too few people.

    Attributes:
        errors, trials: The counts behind a plain share.
    """

    value: float
    low: float | None = None
    high: float | None = None
    errors: int | None = None
    trials: int | None = None

    @classmethod
    def drawn(cls, value: float, draws: Callable[[], np.ndarray], people: int, trials: int = 0) -> "Estimate":
        """A value with the interval of its bootstrap draws.

        If the data have no error, no draw has one. So the interval of a rate reaches at least the rate that
        so many ``trials`` could miss.
        """
        if people < _LEAST_PEOPLE:
            return cls(value)
        low, high = interval(draws())
        if trials:
            unseen = 1 - (1 - CONFIDENCE) ** (1 / trials)
            low, high = min(low, 1 - unseen), max(high, unseen)
        return cls(value, min(low, value), max(high, value))

    @classmethod
    def counted(cls, share: float, trials: int, draws: Callable[[], np.ndarray], people: int) -> "Estimate":
        """A share of trials. Its interval also holds ``share_interval``."""
        errors, made = round(share * trials), cache(draws)
        drawn = cls.drawn(float(share), made, people, trials)
        if drawn.low is None or drawn.high is None:
            return cls(drawn.value, errors=errors, trials=trials)
        low, high = share_interval(drawn.value, trials, made(), people)
        return cls(drawn.value, min(low, drawn.low), max(high, drawn.high), errors, trials)

    @classmethod
    def of_failures(cls, failed: np.ndarray, person: np.ndarray) -> "Estimate":
        """The share of attempts that failed, given whose each was."""
        draws = partial(share_draws, failed, person)
        return cls.counted(failed.mean(), len(failed), draws, len(np.unique(person)))

    @classmethod
    def of_pairs(cls, failed: np.ndarray, first: np.ndarray, second: np.ndarray) -> "Estimate":
        """The share of comparisons between two people that failed, given who those were."""
        draws = partial(pair_share_draws, failed, first, second)
        return cls.counted(failed.mean(), len(failed), draws, len(np.union1d(first, second)))

    def complement(self) -> "Estimate":
        """The share that did not fail. The counts stay those of the errors."""
        low, high = (None if bound is None else 1 - bound for bound in (self.high, self.low))
        return Estimate(1 - self.value, low, high, self.errors, self.trials)


@dataclass(frozen=True)
class Point:
    """The errors at one threshold. They are None where ``target`` is under one error in all the impostors.

    Attributes:
        target: The false match rate that was asked for.
        too_few: There are too few impostor comparisons to show so low a rate.
        frr: The FNMR with the genuine attempts that gave no score counted as rejected.
        tar: The true accept rate, which is 1 - ``frr``.
    """

    target: float
    too_few: bool
    threshold: float | None = None
    fmr: Estimate | None = None
    fnmr: Estimate | None = None
    frr: float | None = None
    tar: Estimate | None = None


@dataclass(frozen=True)
class LeastCost:
    """minDCF: the least normalised detection cost at any threshold. A genuine attempt with no score is a miss."""

    p_target: float
    c_miss: float
    c_fa: float
    dcf: Estimate
    threshold: float


@dataclass(frozen=True)
class Verification:
    """One system's figures.

    Attributes:
        genuine, impostor: How many comparisons have a score.
        missing_genuine, missing_impostor: How many have none.
        failures_rejected: The EER and each FNMR count a genuine comparison without a score as rejected.
            Otherwise they leave it out. An impostor comparison without a score is always left out.
        at_fmr: The errors at the threshold that gives each false match rate on these scores.
        as_asked: For scores on multibio's scale, the errors at -log10 of each rate, as ``verify`` decides.
        cllr: After calibrating on other people; None if there are too few.
        min_cllr: After the best calibration of these very scores.
        raw_cllr: With the scores taken as natural-log likelihood ratios.
    """

    genuine: int
    impostor: int
    missing_genuine: int
    missing_impostor: int
    failures_rejected: bool
    eer: Estimate
    eer_threshold: float
    at_fmr: list[Point]
    as_asked: list[Point]
    min_dcf: list[LeastCost]
    cllr: Estimate | None
    min_cllr: float
    raw_cllr: float


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """Scores ready to give the errors at any threshold, with intervals."""

    rates: Rates
    draws: Bootstrap
    people: int
    attempts: int  # genuine ones, with or without a score

    @classmethod
    def of(cls, scores: np.ndarray, comparisons: Comparisons) -> "Tradeoff":
        genuine = comparisons.genuine
        rates = Rates.of(scores[genuine], scores[~genuine])
        return cls(rates, Bootstrap.of(scores, comparisons), comparisons.people, int(genuine.sum()))

    def eer(self) -> Estimate:
        return Estimate.drawn(self.rates.eer(), self.draws.eer, self.people, 2 * len(self.rates.genuine))

    def min_dcf(self, costs: Costs) -> LeastCost:
        value, threshold = min_dcf(self.rates, costs)
        dcf = Estimate.drawn(value, partial(self.draws.min_dcf, costs), self.people, len(self.rates.genuine))
        return LeastCost(costs.p_target, costs.c_miss, costs.c_fa, dcf, threshold)

    def at_fmr(self, target: float) -> Point:
        if target * len(self.rates.impostor) < 1 - ROUNDING:
            return Point(target, too_few=True)
        return self._point(target, float(self.rates.threshold(target)), partial(self.draws.fnmr_at, target))

    def as_asked(self, target: float) -> Point:
        threshold = float(-np.log10(target))
        return self._point(target, threshold, partial(self.draws.fnmr, threshold))

    def _point(self, target: float, threshold: float, fnmr_draws: Callable[[], np.ndarray]) -> Point:
        mates, others = len(self.rates.genuine), len(self.rates.impostor)
        fmr, fnmr = float(self.rates.fmr(threshold)), float(self.rates.fnmr(threshold))
        return Point(
            target,
            target * others < LEAST_ERRORS - ROUNDING,
            threshold,
            Estimate.counted(fmr, others, partial(self.draws.fmr, threshold), self.people),
            Estimate.counted(fnmr, mates, fnmr_draws, self.people),
            (round(fnmr * mates) + self.attempts - mates) / self.attempts,
        )


def failures_rejected(scores: np.ndarray, genuine: np.ndarray) -> np.ndarray:
    """The scores, with -inf for each genuine comparison that has none."""
    return np.where(genuine & np.isnan(scores), -np.inf, scores)


def verification(
    scores: np.ndarray,
    comparisons: Comparisons,
    fmrs: Sequence[float] = FMRS,
    calibrated: bool = False,
    costs: Sequence[Costs] = DEFAULT_COSTS,
    strict: bool = False,
) -> tuple[Verification, Rates]:
    """The figures of (comparisons,) scores, NaN where missing, and their sorted classes.

    ``calibrated`` says that the scores are -log10 of a false match rate. ``strict`` becomes the figures'
    ``failures_rejected``, and the genuine class then has -inf for each failure.
    """
    scored = attempted = Tradeoff.of(scores, comparisons)
    mates, others = len(scored.rates.genuine), len(scored.rates.impostor)
    if mates < scored.attempts:
        attempted = Tradeoff.of(failures_rejected(scores, comparisons.genuine), comparisons)
    errors = attempted if strict else scored

    def point(at: Callable[[Tradeoff, float], Point], target: float) -> Point:
        rejected = at(attempted, target).fnmr
        return replace(at(errors, target), tar=rejected and rejected.complement())

    figures = Verification(
        genuine=mates,
        impostor=others,
        missing_genuine=errors.attempts - mates,
        missing_impostor=len(scores) - errors.attempts - others,
        failures_rejected=strict,
        eer=errors.eer(),
        eer_threshold=errors.rates.eer_threshold(),
        at_fmr=[point(Tradeoff.at_fmr, fmr) for fmr in fmrs],
        as_asked=[point(Tradeoff.as_asked, fmr) for fmr in fmrs if calibrated],
        min_dcf=[*map(attempted.min_dcf, costs)],
        cllr=_cllr(scores, comparisons, scored),
        min_cllr=min_cllr(scored.rates),
        raw_cllr=cllr(scored.rates.genuine, scored.rates.impostor),
    )
    return figures, errors.rates


def _cllr(scores: np.ndarray, comparisons: Comparisons, errors: Tradeoff) -> Estimate | None:
    """The calibrated Cllr, from the rows that the bootstrap kept, each weighted by how many it stands for."""
    mates, others = errors.draws.genuine, errors.draws.impostor
    if (ratios := calibrated_ratios(scores, comparisons, np.concatenate([mates.rows, others.rows]))) is None:
        return None
    costs = bits(ratios[: len(mates.rows)], True), bits(ratios[len(mates.rows) :], False)
    value = (np.average(costs[0], weights=mates.counts) + np.average(costs[1], weights=others.counts)) / 2
    return Estimate.drawn(float(value), partial(errors.draws.mean, *costs), errors.people)
