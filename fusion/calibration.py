"""A matcher's whole calibration: a curve for each kind of template and number of enrolled samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from multibio.fusion.curves import Curve
from multibio.fusion.evidence import MATES, Evidence, best_of

RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)

_LEAST_MATES = 20
_LEAST_IMPOSTORS = 20  # for a curve to be fitted at all
_MARGIN = 1.0  # over the number of people: few people show less than the whole spread of strangers
_MISLABELLED = 1.5  # decades past the highest score that chance explains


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

    def by_condition(self) -> dict[tuple[int, int], "Trials"]:
        """The trials of each kind and count."""
        return {key: self[rows] for key, rows in _conditions(self.kind, self.count).items()}

    def without_mislabelled(self) -> "Trials":
        """Without impostors far above all others, which are one person under two names."""
        keep = np.ones(len(self.raw), bool)
        for rows in _conditions(self.kind, self.count).values():
            rows = rows[~self.genuine[rows]]
            if len(rows) >= _LEAST_IMPOSTORS:
                median, high = np.quantile(self.raw[rows], [0.5, 0.9])
                decades = np.log10(len(rows)) + _MISLABELLED
                keep[rows] = (self.raw[rows] - median <= decades * (high - median)) | (high == median)
        return self[keep]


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
        source: Whose they were, in words.
        rejected: The share of ``mates`` genuine comparisons that it rejected at each of ``RATES``.
    """

    curves: Mapping[tuple[int, int], Curve]
    people: int
    impostors: int
    source: str
    rejected: Sequence[float] = ()
    mates: int = 0

    @classmethod
    def fit(cls, trials: Trials, source: str) -> "Calibration":
        """Fit every condition that has enough impostors. There may be none."""
        curves = {
            key: Curve.fit(part.raw, part.genuine, part.quality, _MARGIN / part.people)
            for key, part in trials.by_condition().items()
            if np.count_nonzero(~part.genuine) >= _LEAST_IMPOSTORS
        }
        impostors = int(np.count_nonzero(~trials.genuine & (trials.count == 1)))
        return cls(curves, trials.people, impostors, source).measured_on(trials)

    @classmethod
    def across(cls, sets: Mapping[str, Trials]) -> "Calibration":
        """A calibration that overstates on none of several named sets."""
        each = [cls.fit(trials, name) for name, trials in sets.items()]
        curves = {}
        for key, pooled in Trials.join(list(sets.values())).by_condition().items():
            curve = Curve.strictest([one.curves[key] for one in each if key in one.curves])
            curves[key] = curve.with_mates(pooled.raw[pooled.genuine], pooled.quality[pooled.genuine])
        people, impostors = sum(one.people for one in each), sum(one.impostors for one in each)
        return cls(curves, people, impostors, ", ".join(sets)).measured_on(Trials.join(list(sets.values())))

    def tightened(self, trials: Trials, source: str) -> "Calibration":
        """Raised wherever these people's impostors score higher than it says. It is never lowered."""
        own, curves = Calibration.fit(trials, source), dict(self.curves)
        for key, part in trials.by_condition().items():
            if key in own.curves and self._overstates(part[~part.genuine]):
                raised = Curve.strictest([self._curve(*key)[0], own.curves[key]])
                curves[key] = raised.with_mates(part.raw[part.genuine], part.quality[part.genuine])
        if not own.curves:
            return self
        totals = {"people": self.people + own.people, "impostors": self.impostors + own.impostors}
        return replace(self, curves=curves, source=f"{self.source}, and {source}", **totals).measured_on(
            trials
        )

    def evidence(self, raw: np.ndarray, quality: np.ndarray, kind: np.ndarray, count: np.ndarray) -> Evidence:
        """The evidence of comparisons, all given as arrays of one length."""
        evidence = Evidence.missing(len(raw))
        for key, rows in _conditions(kind, count).items():
            if any(known == key[0] for known, _ in self.curves):
                curve, tries = self._curve(*key)
                part = curve.evidence(raw[rows], quality[rows])
                evidence.score[rows] = best_of(part.score, tries) if tries > 1 else part.score
                evidence.mates[rows] = part.mates
        return evidence

    def measured_on(self, trials: Trials) -> "Calibration":
        """With the false rejects of these trials' best-enrolled references, if there are enough to tell."""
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
        # Comparisons of the same two people are far from independent, so each such pair counts as ten at most.
        independent = min(self.impostors, 10 * self.people * (self.people - 1) / 2)
        rejected = self.rejected or [None] * len(RATES)
        return [
            Expected(fmr, fnmr, self.mates, fmr * independent < 3)
            for fmr, fnmr in zip(RATES, rejected, strict=True)
        ]

    def score(self, trials: Trials) -> np.ndarray:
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
        """The curve for a count, and how many tries the samples beyond the measured counts amount to."""
        counts = sorted(known for of_kind, known in self.curves if of_kind == kind)
        lower = max((known for known in counts if known <= count), default=counts[0])
        upper = min((known for known in counts if known >= count), default=lower)
        if lower == upper:
            return self.curves[kind, lower], count / lower
        share = np.log(count / lower) / np.log(upper / lower)
        return self.curves[kind, lower].towards(self.curves[kind, upper], share), 1

    def _overstates(self, impostors: Trials) -> bool:
        """Whether they pass some level that they can measure over one and a half times too often."""
        scores = self.score(impostors)
        rates = np.array([0.1, 0.03, 0.01, 0.003, 0.001])
        passed = np.array([np.count_nonzero(scores >= -np.log10(rate)) for rate in rates])
        return bool(np.any(passed > 1.5 * rates * len(scores) + 3))


def _conditions(kind: np.ndarray, count: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """The rows of each kind and count that occurs."""
    code = count.astype(np.int64) << 8 | kind
    return {(int(c & 255), int(c >> 8)): np.flatnonzero(code == c) for c in np.flatnonzero(np.bincount(code))}
