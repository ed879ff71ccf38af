"""A score table to decisions, each with its reason. Every verb decides here."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from multibio.datasets.attributes import SUSPENDED, Attributes, why_barred
from multibio.fusion.calibration.evidence import Evidence, fuse
from multibio.fusion.decision import (
    CLEAR_MISMATCH,
    objection,
    support_threshold,
    too_close,
    under_threshold,
    unit_support_threshold,
)
from multibio.matchers.quality import POOR
from multibio.pipeline.engine.consistency import different_people, resemble
from multibio.pipeline.engine.entries import unit_code
from multibio.pipeline.engine.extraction import Probe
from multibio.pipeline.engine.liveness import overruled
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.results import Candidate, Decision, Identification, Result

_NOT_COMPARABLE = "the samples cannot be compared with each other: they are of different units or framings"
_NOBODY_COMPARABLE = "nobody in the gallery has a sample that this can be compared with"


class Enrolled(Protocol):
    """What a decision needs to know of someone in a gallery."""

    @property
    def name(self) -> str: ...

    @property
    def attributes(self) -> Attributes: ...


@dataclass(frozen=True)
class Policy:
    """What a match needs.

    Attributes:
        threshold: The least fused score.
        required: Traits that must have been compared. Of two or more, none may carry the match alone.
        units_agree: Of a trait's named units, none may carry the match alone either.
    """

    threshold: float
    required: Collection[str] = ()
    units_agree: bool = False


def decide(
    table: ScoreTable, policy: Policy, sides: Sequence[Probe], person: Enrolled | None = None
) -> Result:
    """The decision on a table's first row.

    ``sides`` are the probes that the caller gave, the table's first. ``person`` is the row's, if enrolled.
    """
    findings = [one for side in sides for one in side.liveness]
    return overruled(_decide_by_scores(table, policy, sides, person), findings)


def _decide_by_scores(
    table: ScoreTable, policy: Policy, sides: Sequence[Probe], person: Enrolled | None
) -> Result:
    skipped = [one for side in sides for one in side.skipped]
    given = {one.sample.modality for side in sides for one in side.samples}
    row = 0 if len(table) and not any(side.conflict for side in sides) else None
    traits = {modality: trait.result(row) for modality, trait in table.traits.items() if modality in given}
    lacking = [trait for trait in policy.required if trait not in traits or traits[trait].score is None]
    common = Result(decision="error", traits=traits, threshold=policy.threshold, skipped=skipped)
    if row is None or lacking:
        reason = failure(sides, lacking or given)
        code = "not-comparable" if reason == _NOT_COMPARABLE else "unusable-sample"
        return replace(
            common, reason=reason, code="different-people" if any(s.conflict for s in sides) else code
        )
    first = table[:1]
    against = _objection(first, policy, sides[0])
    advice = [note for side in sides for note in side.advice] if against else []
    code = (
        "under-threshold" if against == under_threshold(policy.threshold) else against and "traits-disagree"
    )
    if person and not against:
        against = why_barred(person.name, person.attributes)
        code = against and ("suspended" if SUSPENDED in person.attributes else "expired")
    return replace(
        common,
        decision="no-match" if against else "match",
        score=float(first.score[0]),
        reason="; ".join(
            filter(None, [against, *(f"left out {one}" for one in skipped), *sides[0].notes, *advice])
        ),
        code=code,
        soft=_soft(first, 0),
        attributes=person.attributes if person else {},
    )


def decide_pairs(scores: np.ndarray, policy: Policy) -> tuple[list[Decision], list[str]]:
    """``decide`` for many pairs of single samples, where one score is all the evidence that there is.

    A NaN is an error, and its reason is left for ``failure`` to give.
    """
    outcomes = np.array(
        [("no-match", under_threshold(policy.threshold)), ("match", ""), ("error", "")], object
    )
    decisions, reasons = outcomes[np.where(np.isnan(scores), 2, scores >= policy.threshold)].T
    return decisions.tolist(), reasons.tolist()


def decide_search(
    table: ScoreTable,
    policy: Policy,
    probe: Probe,
    enrolled: Mapping[int, Enrolled],
    scorers: Sequence[Scorer],
    top: int,
) -> Identification:
    """The decision on one probe's ranked rows, with its ``top`` candidates. Only rank 1 can match."""
    if not probe.conflict:
        probe = replace(probe, conflict=_names_several(table, policy, probe, scorers))
    people = [enrolled[person] for person in table.person.tolist()]
    first = overruled(_decide_best(table, policy, probe, next(iter(people), None)), probe.liveness)
    if first and len(table) > 1:
        rival = 1 + int(table.score[1:].argmax())
        if table.score[rival] >= policy.threshold and too_close(table.score[0], table.score[rival]):
            reason = f"{people[0].name} and {people[rival].name} both pass, with no clear margin"
            first = replace(first, decision="no-match", reason=reason, code="too-close")
    if not len(table) and probe.modalities and first.code == "not-comparable":
        first = replace(first, reason=_NOBODY_COMPARABLE)
    listed = [] if first.score is None else people[:top]
    candidates = [
        Candidate(
            **vars(_runner_up(table, row, policy, person) if row else first),
            rank=row + 1,
            subject=person.name,
        )
        for row, person in enumerate(listed)
    ]
    place = {} if probe.place is None else {n: getattr(probe.place, n) for n in ("box", "times", "channel")}
    named = first if first else replace(first, attributes={})
    return Identification(**vars(named), probe=probe.name, candidates=candidates, **place)


def each_name_once(found: Sequence[Identification]) -> Iterator[Identification]:
    """The searches of everyone in one sample. Of several who match one person, only the best keeps the name."""
    best = {one.subject: one for one in sorted(filter(None, found), key=lambda one: one.score or 0)}
    for one in found:
        if one and best[one.subject] is not one:
            reason = f"someone else in this sample is more like {one.subject}"
            first = replace(one.candidates[0], decision="no-match", reason=reason, code="named-twice")
            one = replace(
                one,
                decision="no-match",
                reason=reason,
                code="named-twice",
                attributes={},
                candidates=[first, *one.candidates[1:]],
            )
        yield one


def failure(sides: Sequence[Probe], wanted: Collection[str]) -> str:
    """Why some probes gave no score for the ``wanted`` traits."""
    if conflicts := [side.conflict for side in sides if side.conflict]:
        return "; ".join(conflicts)
    skipped = dict.fromkeys(one for side in sides for one in side.skipped)
    if skipped and any(trait not in side.modalities for side in sides for trait in wanted):
        return "capture again: " + "; ".join(map(str, skipped))
    return _NOT_COMPARABLE


def _decide_best(table: ScoreTable, policy: Policy, probe: Probe, person: Enrolled | None) -> Result:
    """``decide`` for a search. That rank 1 lacks a required trait is no fault of the probe, and so no error."""
    if absent := sorted(set(policy.required) - {one.sample.modality for one in probe.samples}):
        return Result(
            decision="error", reason=f"this search also needs: {', '.join(absent)}", code="missing-trait"
        )
    result = _decide_by_scores(table, policy, [probe], person)
    if person is None or result.code != "not-comparable":
        return result
    result = _decide_by_scores(table, replace(policy, required=()), [probe], person)
    lacking = (
        trait
        for trait in sorted(policy.required)
        if trait not in result.traits or result.traits[trait].score is None
    )
    reason = f"{person.name} has no {' or '.join(lacking)} to compare, which is required"
    return replace(result, decision="no-match", reason=reason, code="trait-not-enrolled")


def _objection(row: ScoreTable, policy: Policy, probe: Probe) -> str:
    """Why a table of one row is no match; empty for a match."""
    units = {unit_code(one.unit): one.unit for one in probe.samples}
    compared = {modality: trait for modality, trait in row.traits.items() if not np.isnan(trait.score[0])}
    sources = {
        modality: {
            f"{units[unit]} {modality}".strip() if unit else modality: evidence
            for unit, evidence in trait.units.items()
            if not np.isnan(evidence.score[0])
        }
        for modality, trait in compared.items()
    }
    poor = [modality for modality in policy.required if compared[modality].quality[0] < POOR]
    llrs = {name: llr for modality, own in sources.items() for name, llr in _llrs(modality, own).items()}
    return objection(float(row.score[0]), policy.threshold, llrs, poor) or _unsupported(sources, policy)


def _llrs(modality: str, units: Mapping[str, Evidence]) -> dict[str, float]:
    """A trait's log likelihood ratio, or each unit's if half of them clearly are someone else's.

    Among many fingers, one that fails is far likelier a bad capture than a stranger's.
    """
    llrs = {name: float(evidence.llr[0]) for name, evidence in units.items()}
    split = len(llrs) > 1 and np.quantile(list(llrs.values()), 0.5, method="lower") <= CLEAR_MISMATCH
    return llrs if split else {modality: sum(llrs.values())}


def _unsupported(sources: Mapping[str, Mapping[str, Evidence]], policy: Policy) -> str:
    """Why a match rests on one thing that an impostor might hold; empty if the rest supports it each time."""
    required = {modality: [*own.values()] for modality, own in sources.items() if modality in policy.required}
    groups = [(required, support_threshold(policy.threshold))]
    if policy.units_agree:
        units = {name: [evidence] for own in sources.values() for name, evidence in own.items()}
        if any(len(own) > 1 for own in sources.values()):
            groups.append((units, unit_support_threshold(policy.threshold)))
    for parts, needed in groups:
        for held in parts if len(parts) > 1 else ():
            rest = [name for name in parts if name != held]
            if (support := fuse([evidence for name in rest for evidence in parts[name]])[0]) < needed:
                return (
                    f"the match rests on the {held} alone: it needs a score of {needed:.2f} "
                    f"by {' and '.join(rest)} too, and has {support:.2f}"
                )
    return ""


def _names_several(table: ScoreTable, policy: Policy, probe: Probe, scorers: Sequence[Scorer]) -> str:
    """The conflict, if two of a probe's samples each match another person. Unnamed fingers show it only so."""
    for trait in table.traits.values() if len(probe.samples) > 1 else ():
        passing = [probe.samples[n] for n in dict.fromkeys(trait.sample[trait.score >= policy.threshold])]
        if strangers := [one for one in passing[1:] if not resemble(passing[0], one, scorers)]:
            return different_people([one.sample.name] for one in (passing[0], *strangers))
    return ""


def _runner_up(table: ScoreTable, row: int, policy: Policy, person: Enrolled) -> Result:
    traits = {
        name: trait.result(row) for name, trait in table.traits.items() if not np.isnan(trait.score[row])
    }
    score = float(table.score[row])
    return Result(
        decision="no-match",
        score=score,
        traits=traits,
        threshold=policy.threshold,
        soft=_soft(table, row),
        attributes=person.attributes,
    )


def _soft(table: ScoreTable, row: int) -> float | None:
    return None if np.isnan(table.soft[row]) else float(table.soft[row])
