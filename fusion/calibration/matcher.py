"""A matcher's whole calibration: a curve for each kind of template and number of enrolled samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from multibio.fusion.calibration.curves import Curve
from multibio.fusion.calibration.evidence import MATES, Evidence, best_of
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold

RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
"""The false match rates at which a calibration reports its false rejects."""

_LEAST_MATES = 20  # genuine comparisons, for their scores to be modelled or their rejects reported
_LEAST_IMPOSTORS = 20  # impostor comparisons, for a curve to be fitted at all
_NEAREST = 1e-4  # raw score under a ceiling: nearer than this is the same sample

# A margin is the share by which the upper thresholds are moved further from the median.
_SET_MARGIN = (
    0.15  # divided by the number of sets: another population or sensor may make strangers more alike
)
_PEOPLE_MARGIN = (
    1.25  # divided by the number of people, as a few show less than the whole spread of strangers...
)
_PEOPLE_OFFSET = 2.5  # ...less this many, which makes the margin a half for five people and 3% for fifty

# Two people may be one if they score far above other strangers, and as high as mates do.
_HIGH_IMPOSTORS = 0.9  # quantile; its distance from the median is the unit of "far above"
_LOW_MATES = 0.1  # quantile of the genuine scores that they must reach
_SURELY_MATES = 5.0  # calibrated score that they must reach where there are no genuine scores

# A calibration overstates if impostors pass at one of these rates more often than chance explains.
_CHECKED_RATES = np.array([0.1, 0.03, 0.01, 0.003, 0.001])
_TOLERATED_RATIO = 1.5  # times the expected number of false matches...
_TOLERATED_COUNT = 3  # ...plus this many

_TRIALS_PER_PAIR = 10  # comparisons of the same two people are far from independent, so at most these count
_RULE_OF_THREE = 3  # a rate is measurable if this many false matches are expected at it

_PERSON_BITS = 32  # two people's numbers are packed into one integer
_KIND_BITS = 8  # and so are a count and a kind


@dataclass(frozen=True)
class Trials:
    """Labelled comparisons, as arrays of one length.

    Attributes:
        raw: The matcher's score.
        quality: Of the pair, from 0 to 1.
        kind: Of the comparison.
        count: How many samples the reference was made from.
        probe: The number of the probe's person.
        reference: The number of the reference's person.
    """

    raw: np.ndarray
    quality: np.ndarray
    kind: np.ndarray
    count: np.ndarray
    probe: np.ndarray
    reference: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Trials"]) -> "Trials":
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __getitem__(self, rows: np.ndarray) -> "Trials":
        return Trials(*(getattr(self, f.name)[rows] for f in fields(self)))

    @property
    def genuine(self) -> np.ndarray:
        return self.probe == self.reference

    @property
    def people(self) -> int:
        return len(np.union1d(self.probe, self.reference))

    @property
    def impostors(self) -> int:
        """The number of impostor comparisons against references of one sample."""
        return int(np.count_nonzero(~self.genuine & (self.count == 1)))

    def by_condition(self) -> dict[tuple[int, int], "Trials"]:
        """The trials of each kind and count."""
        return {key: self[rows] for key, rows in _conditions(self.kind, self.count).items()}

    def without_mislabelled(self, prior: "Calibration | None" = None) -> "Trials":
        """The trials without those between two names that seem to belong to one person.

        Two such names score far above other impostors, and as high as mates do. If these trials have no genuine
        comparisons, the calibration ``prior`` says how high that is. Look-alikes reach that once or twice, and
        must stay, as they set the thresholds. So two names are judged by their ``_telling`` comparison.
        """
        pairs = np.minimum(self.probe, self.reference) << _PERSON_BITS | np.maximum(
            self.probe, self.reference
        )
        suspect, genuine = np.zeros(len(pairs), bool), self.genuine
        for (_, count), rows in _conditions(self.kind, self.count).items():
            mates, rows = self.raw[rows[genuine[rows]]], rows[~genuine[rows]]
            if count > 1 or len(rows) < _LEAST_IMPOSTORS:
                continue
            median, high = np.quantile(self.raw[rows], [0.5, _HIGH_IMPOSTORS])
            # In an exponential tail, the highest of n scores lies about log10(n) such units over the median.
            far = self.raw[rows] - median > np.log10(len(rows)) * (high - median)
            near = rows[np.isin(pairs[rows], pairs[rows[far]])]
            rows = np.intersect1d(rows[far], near[_telling(self.raw[near], pairs[near])])
            if len(mates):
                suspect[rows] = self.raw[rows] >= np.quantile(mates, _LOW_MATES)
            else:
                suspect[rows] = prior.score(self[rows]) >= _SURELY_MATES if prior and prior.curves else True
        return self[~np.isin(pairs, pairs[suspect])]


@dataclass(frozen=True)
class Expected:
    """The errors at one setting.

    Attributes:
        fnmr: Measured on ``mates`` genuine comparisons; None if there were too few.
        extrapolated: There were too few impostors to show so low a false match rate.
    """

    fmr: float
    fnmr: float | None
    mates: int
    extrapolated: bool


@dataclass(frozen=True)
class Calibration:
    """Raw scores to evidence.

    Attributes:
        curves: By kind and count.
        people: How many people the curves were measured on.
        impostors: How many impostor comparisons of single samples.
        source: The data sets or the gallery that they came from, in words.
        rejected: The false non-match rate at each of ``RATES``.
        mates: How many genuine comparisons ``rejected`` was measured on.
        floor: Its thresholds were raised to resist forgeries, so no gallery may lower them.
        ceiling: The best possible raw score, if there is one. The curves are then of ``_unbounded`` scores.
    """

    curves: Mapping[tuple[int, int], Curve]
    people: int
    impostors: int
    source: str
    rejected: Sequence[float] = ()
    mates: int = 0
    floor: bool = False
    ceiling: float | None = None

    @classmethod
    def fit(
        cls, trials: Trials, source: str, ceiling: float | None = None, margin: float = 0.0
    ) -> "Calibration":
        """Fit a curve for each kind and count that has enough impostors; the result may have none.

        ``margin`` is added to the one that the number of people calls for.
        """
        curves = {
            key: Curve.fit(
                _unbounded(part.raw, ceiling), part.genuine, part.quality, margin + _margin(part.people)
            )
            for key, part in trials.by_condition().items()
            if np.count_nonzero(~part.genuine) >= _LEAST_IMPOSTORS
        }
        return cls(curves, trials.people, trials.impostors, source, ceiling=ceiling).measured_on(trials)

    @classmethod
    def across(
        cls,
        sets: Mapping[str, Trials],
        degraded: Sequence[Trials] = (),
        floors: Mapping[int, float] = {},
        ceiling: float | None = None,
    ) -> "Calibration":
        """A calibration that overstates on none of several named sets, nor on ``degraded`` copies of them.

        ``floors`` are the least raw scores that may match at the default rate, by count.
        """
        people = sum(trials.people for trials in sets.values())
        margin = _margin(people) + _SET_MARGIN / len(sets)
        everything = [replace(t, raw=_unbounded(t.raw, ceiling)) for t in (*sets.values(), *degraded)]
        conditions = [trials.by_condition() for trials in everything]
        curves = {}
        for key, pooled in Trials.join(everything).by_condition().items():
            strangers = [own[key][~own[key].genuine] for own in conditions if key in own]
            curve = Curve.over([(one.raw, one.quality) for one in strangers if len(one.raw)], margin)
            if floors:
                curve = curve.raised(
                    verify_threshold(DEFAULT_FMR), float(_unbounded(np.array(floors[key[1]]), ceiling))
                )
            curves[key] = curve.with_mates(pooled.raw[pooled.genuine], pooled.quality[pooled.genuine])
        impostors = sum(trials.impostors for trials in sets.values())
        fitted = cls(curves, people, impostors, ", ".join(sets), floor=bool(floors), ceiling=ceiling)
        return fitted.measured_on(Trials.join(list(sets.values())))

    def refined(self, trials: Trials, source: str, trust: float) -> "Calibration":
        """This calibration, adapted to the trials of a gallery's own people.

        Where their impostors pass too often, the thresholds rise to theirs at once. Elsewhere they move towards
        theirs by the share ``trust``, from 0 to 1.
        """
        own, curves = Calibration.fit(trials, source, self.ceiling), dict(self.curves)
        if not own.curves or not self.curves:
            return own if own.curves else self
        for key, part in trials.by_condition().items():
            if key in own.curves and any(kind == key[0] for kind, _ in self.curves):
                curve = self._curve(*key)[0]
                if self._overstates(part[~part.genuine]):
                    curve = Curve.strictest([curve, own.curves[key]])
                elif not self.floor:
                    curve = curve.lowered(own.curves[key], trust)
                if len((mates := part[part.genuine]).raw) >= _LEAST_MATES:
                    curve = curve.with_mates(_unbounded(mates.raw, self.ceiling), mates.quality)
                curves[key] = curve
        people, impostors = self.people + own.people, self.impostors + own.impostors
        adapted = replace(
            self, curves=curves, people=people, impostors=impostors, source=f"{self.source}, and {source}"
        )
        return adapted.measured_on(trials)

    def evidence(self, raw: np.ndarray, quality: np.ndarray, kind: np.ndarray, count: np.ndarray) -> Evidence:
        """The evidence of comparisons, all given as arrays of one length."""
        evidence = Evidence.missing(len(raw))
        for key, rows in _conditions(kind, count).items():
            if any(known == key[0] for known, _ in self.curves):
                (curve, tries), rows = self._curve(*key), rows[~np.isnan(raw[rows])]
                part = curve.evidence(_unbounded(raw[rows], self.ceiling), quality[rows])
                evidence.score[rows] = best_of(part.score, tries) if tries > 1 else part.score
                evidence.mates[rows] = part.mates
        return evidence

    def measured_on(self, trials: Trials) -> "Calibration":
        """A copy whose ``rejected`` is measured on these trials, at the highest count that has enough mates."""
        mates = trials[trials.genuine]
        counts = np.flatnonzero(np.bincount(mates.count) >= _LEAST_MATES)
        if not len(counts) or not self.curves:
            return self
        scores = self.score(mates[mates.count == counts[-1]])
        return replace(
            self, rejected=[float(np.mean(scores < -np.log10(r))) for r in RATES], mates=len(scores)
        )

    def expected(self) -> list[Expected]:
        """The errors to expect at each of ``RATES``."""
        independent = min(self.impostors, _TRIALS_PER_PAIR * self.people * (self.people - 1) / 2)
        return [
            Expected(fmr, fnmr, self.mates, fmr * independent < _RULE_OF_THREE)
            for fmr, fnmr in zip_longest(RATES, self.rejected)
        ]

    def score(self, trials: Trials) -> np.ndarray:
        """The calibrated score of each trial."""
        return self.evidence(trials.raw, trials.quality, trials.kind, trials.count).score

    def to_json(self) -> dict[str, Any]:
        curves = [
            {"kind": kind, "count": count, "thresholds": c.thresholds.tolist(), "mates": c.mates.tolist()}
            for (kind, count), c in sorted(self.curves.items())
        ]
        return {**vars(self), "curves": curves}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Calibration":
        curves = {
            (c["kind"], c["count"]): Curve(
                np.array(c["thresholds"]), np.array([*map(tuple, c["mates"])], MATES)
            )
            for c in stored["curves"]
        }
        return cls(**{**stored, "curves": curves})

    def _curve(self, kind: int, count: int) -> tuple[Curve, float]:
        """The curve for references of ``count`` samples, and the number of tries to correct its scores for.

        Between two measured counts the curve is interpolated. Past the highest, a reference of twice that many
        samples counts as two tries.
        """
        counts = sorted(known for of_kind, known in self.curves if of_kind == kind)
        lower = max((known for known in counts if known <= count), default=counts[0])
        upper = min((known for known in counts if known >= count), default=lower)
        if lower == upper:
            return self.curves[kind, lower], count / lower
        share = np.log(count / lower) / np.log(upper / lower)
        return self.curves[kind, lower].towards(self.curves[kind, upper], share), 1

    def _overstates(self, impostors: Trials) -> bool:
        """Whether these impostors pass clearly more often than their scores promise."""
        scores = self.score(impostors)
        passed = np.array([np.count_nonzero(scores >= -np.log10(rate)) for rate in _CHECKED_RATES])
        return bool(np.any(passed > _TOLERATED_RATIO * _CHECKED_RATES * len(scores) + _TOLERATED_COUNT))


def _unbounded(raw: np.ndarray, ceiling: float | None) -> np.ndarray:
    """Minus the log of each raw score's distance from the ceiling, if there is one.

    On the raw scale, a margin or the extrapolated tail could put a threshold over the best possible score.
    """
    return raw if ceiling is None else -np.log(np.maximum(ceiling - raw, _NEAREST))


def _telling(raw: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair of people, the row of the score that one misfiled sample would typically reach.

    With n samples each they have n² comparisons, of which that sample is in n. So it is the middle of the best n.
    """
    order = np.lexsort((-raw, pairs))
    _, starts, sizes = np.unique(pairs[order], return_index=True, return_counts=True)
    return order[starts + np.sqrt(sizes).astype(int) // 2]


def _margin(people: int) -> float:
    """The margin for a calibration that was measured on so many people."""
    return _PEOPLE_MARGIN / max(people - _PEOPLE_OFFSET, 1)


def _conditions(kind: np.ndarray, count: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """The rows of each kind and count that occurs."""
    code = count.astype(np.int64) << _KIND_BITS | kind
    found = np.flatnonzero(np.bincount(code)).tolist()
    return {(one % 2**_KIND_BITS, one >> _KIND_BITS): np.flatnonzero(code == one) for one in found}
