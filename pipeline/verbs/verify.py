"""Is this the same person? For two sets of samples, or a probe and a claimed name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from multibio.datasets import InputError, Sample
from multibio.datasets.attributes import meets, why_barred
from multibio.fusion.decision import CLEAR_MISMATCH, DEFAULT_FMR, verify_threshold
from multibio.matchers.liveness import CHECKED_TRAIT, LiveCheck
from multibio.pipeline.engine.consistency import screened
from multibio.pipeline.engine.decision import Policy, decide
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import Probe, extract_probes, probe_entries
from multibio.pipeline.engine.rescoring import Rescoring
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.soft import SoftEvidence
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.inputs import Reader, Samples, require_name, require_rate
from multibio.pipeline.results import Result
from multibio.pipeline.search.index import Index
from multibio.pipeline.store.address import Place
from multibio.pipeline.store.errors import UnknownSubject
from multibio.pipeline.verbs.choice import (
    Names,
    OpenGallery,
    fallback_warnings,
    index_of,
    listed,
    named_scorers,
    pair_scorers,
    required_traits,
    with_files_read,
)

_RULED_OUT = 2 * CLEAR_MISMATCH  # the log likelihood ratio at which a serial claim asks for no more traits


def verify(
    a: Samples,
    b: Samples,
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    fmr: float = DEFAULT_FMR,
    require: Names = None,
    live: bool | LiveCheck = False,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
) -> Result:
    """Whether two samples, or two sets of samples, show one person. The result is true only for a match.

    Args:
        a, b: Paths, bytes, arrays (RGB for images), lists of them, or mappings by trait. A folder is one
            person with all their traits. The traits that both sides have are compared.
        modality: The trait, where the names of the files do not tell.
        matcher: In place of each trait's default.
        gallery: Lends its matchers, what they learnt and their calibration. Nobody in it is searched.
        fmr: The share of strangers that may match.
        require: Traits without which the result is an error. None of them can then carry the match alone.
        live: Every face, on both sides, must be live. A ``LiveCheck`` can name the camera, and ask for a turn.
        rate: Samples a second of audio arrays.
        dpi: The resolution of fingerprint images, in place of what their files say.
        channel: The one channel of recordings to hear, from 1.
    """
    require_rate("fmr", fmr)
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    reader = Reader(modality, rate, dpi, channel).assume(enrolled)
    first, second = reader.person(a, "a"), reader.person(b, "b")
    if not (shared := _traits(first) & _traits(second)):
        raise InputError(
            f"there is no trait to compare: {_words(_traits(first))} against {_words(_traits(second))}",
            code="missing-trait",
        )
    required = required_traits(require)
    if absent := required - shared:
        return _lacking(absent, "both sides must have")
    scorers = pair_scorers(sorted(shared), matcher, index)
    sides = _extracted(scorers, {"a": first, "b": second}, LiveCheck.of(live))
    table = _table(scorers, Rescoring(index.fusion() if index else None), sides[0], probe_entries(sides[1:]))
    result = decide(table, Policy(verify_threshold(fmr), required, units_agree=True), sides)
    return replace(result, warnings=fallback_warnings(sorted(shared), matcher, enrolled))


@dataclass(frozen=True)
class Claim:
    """The options of ``Gallery.verify``, which describes them."""

    subject: str
    matcher: Names = None
    fmr: float = DEFAULT_FMR
    require: Names = None
    serial: bool = False
    soft: SoftEvidence | None = None
    conditions: Mapping[str, set[str]] = field(default_factory=dict)
    live: LiveCheck | None = None

    def __post_init__(self) -> None:
        require_rate("fmr", self.fmr)


def verify_claim(index: Index, name: str, samples: Sequence[Sample], claim: Claim) -> Result:
    """Whether the samples of the probe called ``name`` are of the claimed person."""
    claim = replace(claim, matcher=with_files_read(claim.matcher))
    with index.database.reading() as session:
        number = session.people.require(require_name(claim.subject))
        person, stored = session.people[number], session.blocks.entries_of([number])
        enrolled = list(dict.fromkeys(session.settings.columns[key].modality for key in stored))
        scorers = index.scorers(_traits(samples) & set(enrolled), session)
        rescoring = Rescoring(index.fusion(session), claim.soft)
    if not enrolled:
        return Result(
            decision="error",
            code="trait-not-enrolled",
            reason=f"{person.name} has no samples left; enrol some",
        )
    if not meets(person.attributes, claim.conditions):
        raise UnknownSubject(f"nobody with those attributes is enrolled as {person.name!r}")
    required = required_traits(claim.require) if listed(claim.require) or claim.serial else set(enrolled)
    if absent := required - set(enrolled):
        return _lacking(absent, "the claimed person must be enrolled by", code="trait-not-enrolled")
    if absent := required - _traits(samples):
        return _lacking(absent, "this claim also needs", "; give that too, or name fewer with --require")
    if not scorers:
        return _lacking(enrolled, "this claim needs one of")
    scorers = named_scorers(scorers, claim.matcher)
    traits = list(dict.fromkeys(sample.modality for sample in samples if sample.modality in enrolled))
    if claim.live:  # first, or a serial claim could be decided before its face is judged
        traits.sort(key=lambda trait: trait != CHECKED_TRAIT)

    # A serial claim adds a trait at each stage, and each stage gets an equal share of the rate.
    stages, shares = ([[trait] for trait in traits], len(enrolled)) if claim.serial else ([traits], 1)
    policy, probe = Policy(verify_threshold(claim.fmr / shares), required, units_agree=True), Probe(name, [])
    for stage in stages:
        [more] = _extracted(
            scorers, {name: [sample for sample in samples if sample.modality in stage]}, claim.live
        )
        probe = replace(more, samples=[*probe.samples, *more.samples], notes=[*probe.notes, *more.notes])
        table = _table(scorers, rescoring, probe, stored)
        result = decide(table, policy, [probe], person)
        barred = why_barred(person.name, person.attributes)
        refused = barred or probe.conflict or not all(probe.liveness) or any(table.llr <= _RULED_OUT)
        if result or not claim.serial or refused:
            return result
    if following := next((modality for modality in enrolled if modality not in traits), None):
        reason = f"undecided: capture {following} next; {result.reason}"
        return replace(result, reason=reason, code="undecided", next_trait=following)
    return result


def _extracted(
    scorers: Sequence[Scorer], sides: Mapping[str, Sequence[Sample]], live: LiveCheck | None
) -> list[Probe]:
    """Each named side as a probe, with its samples of the scorers' traits."""
    matchers = [scorer.matcher for scorer in scorers]
    traits = {matcher.modality for matcher in matchers}
    named = [(name, [s for s in samples if s.modality in traits]) for name, samples in sides.items()]
    return [screened(probe, scorers) for probe in extract_probes(named, matchers, live=live)]


def _table(
    scorers: Sequence[Scorer], rescoring: Rescoring, probe: Probe, reference: Mapping[str, Entries]
) -> ScoreTable:
    table = score(scorers, probe_entries([probe]), references_of(scorers, reference))
    return rescoring.apply(table, [probe.name])


def _lacking(traits: Collection[str], needs: str, advice: str = "", code: str = "missing-trait") -> Result:
    return Result(decision="error", code=code, reason=f"{needs}: {_words(traits)}{advice}")


def _traits(samples: Sequence[Sample]) -> set[str]:
    return {sample.modality for sample in samples}


def _words(traits: Collection[str]) -> str:
    return ", ".join(sorted(traits))
