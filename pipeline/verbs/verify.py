"""Is this the same person? For two sets of samples, or a probe and a claimed name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.names import clean_name
from multibio.datasets.traits import clean_modality
from multibio.fusion.decision import CLEAR_MISMATCH, DEFAULT_FMR, verify_threshold
from multibio.matchers.registry import known_modality
from multibio.pipeline.engine.decision import verdict
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import Probe, extract_probes, probe_entries
from multibio.pipeline.engine.rescoring import Rescoring
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score, trait_llrs
from multibio.pipeline.engine.soft import SoftEvidence
from multibio.pipeline.inputs import PathLike, Reader, Samples, require_rate
from multibio.pipeline.results import Result
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import Names, listed, pair_scorers

if TYPE_CHECKING:
    from multibio.pipeline.gallery import Gallery

ANY = "any"


def verify(
    a: Samples,
    b: Samples,
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: "Gallery | PathLike | None" = None,
    fmr: float = DEFAULT_FMR,
    require: Names = None,
    rate: float | None = None,
    dpi: float | None = None,
) -> Result:
    """Whether two samples, or two sets of samples, show one person. The result is true only for a match.

    Args:
        a, b: Paths, bytes, arrays (RGB for images), lists of them, or mappings by trait. A folder is one
            person with all their traits. The traits that both sides have are compared.
        modality: The trait, where the names of the files do not tell.
        matcher: In place of each trait's default.
        gallery: Lends its matchers, what they learnt and their calibration. Nobody in it is searched.
        fmr: The share of strangers that may match.
        require: Traits without which the result is an error.
        rate: Samples a second of audio arrays.
        dpi: The resolution of fingerprint images, in place of what their files say.
    """
    require_rate("fmr", fmr)
    index = index_of(gallery)
    reader = pair_reader(modality, index, rate, dpi)
    first, second = reader.person(a, "a"), reader.person(b, "b")
    shared = _traits(first) & _traits(second)
    if not shared:
        raise InputError(
            f"there is no trait to compare: {_words(_traits(first))} against {_words(_traits(second))}"
        )
    required = _required(require, set())
    if absent := required - shared:
        return _lacking(absent, "both sides must have")
    scorers = pair_scorers(sorted(shared), matcher, index)
    named = [
        (name, [s for s in side if s.modality in shared]) for name, side in (("a", first), ("b", second))
    ]
    probe, reference = extract_probes(named, [scorer.matcher for scorer in scorers])
    row = _row(scorers, Rescoring(index.fusion() if index else None), probe, probe_entries([reference]))
    return verdict(scorers, row, verify_threshold(fmr), [probe, reference], required)


def verify_claim(
    index: Index,
    name: str,
    samples: Sequence[Sample],
    claim: str,
    fmr: float,
    require: Names,
    serial: bool,
    soft: SoftEvidence | None,
) -> Result:
    """Whether the samples are of the person enrolled as ``claim``; see ``Gallery.verify``."""
    require_rate("fmr", fmr)
    if not isinstance(claim, str):
        raise InputError(f"{claim!r} is not a name")
    with index.database.reading() as session:
        person = session.require_person(clean_name(claim))
        stored = session.blocks.entries_of([person])
        enrolled = list(dict.fromkeys(session.settings.columns[key].modality for key in stored))
        scorers = index.scorers(_traits(samples) & set(enrolled), session)
        rescoring = Rescoring(index.fusion(session), soft)
    required = _required(require, set() if serial else set(enrolled))
    if absent := required - set(enrolled):
        return _lacking(absent, "the claimed person must be enrolled by")
    if absent := required - _traits(samples):
        return _lacking(absent, "this claim also needs", "; give that too, or name fewer with --require")
    if not scorers:
        return _lacking(enrolled, "this claim needs one of")
    for scorer in scorers:
        scorer.require_calibrated()
    samples = [sample for sample in samples if sample.modality in enrolled]
    row_of = partial(_row, scorers, rescoring, reference=stored)
    if serial:
        return _in_turn(
            scorers, name, samples, row_of, enrolled, verify_threshold(fmr / len(enrolled)), required
        )
    [probe] = extract_probes([(name, samples)], [scorer.matcher for scorer in scorers])
    return verdict(scorers, row_of(probe), verify_threshold(fmr), [probe], required)


def index_of(gallery: "Gallery | PathLike | None") -> Index | None:
    from multibio.pipeline.gallery import Gallery

    if gallery is None:
        return None
    return (gallery if isinstance(gallery, Gallery) else Gallery(gallery)).index


def pair_reader(modality: str | None, index: Index | None, rate: float | None, dpi: float | None) -> Reader:
    """A reader that knows the trait if the gallery has only one."""
    return Reader(modality, rate, dpi).assume(index.matchers() if index else ())


def _in_turn(
    scorers: Sequence[Scorer],
    name: str,
    samples: Sequence[Sample],
    row_of: Callable[[Probe], np.void | None],
    enrolled: Sequence[str],
    threshold: float,
    required: Collection[str],
) -> Result:
    """Serial fusion: add one trait at a time, and stop at the first that settles it either way."""
    probe = Probe(name, [])
    for modality in dict.fromkeys(sample.modality for sample in samples):
        own = [sample for sample in samples if sample.modality == modality]
        [more] = extract_probes([(name, own)], [scorer.matcher for scorer in scorers])
        probe = Probe(name, [*probe.samples, *more.samples])
        row = row_of(probe)
        result = verdict(scorers, row, threshold, [probe], required)
        if result or (row is not None and sum(trait_llrs(row).values()) <= 2 * CLEAR_MISMATCH):
            return result
    following = next((modality for modality in enrolled if modality not in _traits(samples)), None)
    if following is None:
        return result
    return replace(
        result, reason=f"undecided: capture {following} next; {result.reason}", next_trait=following
    )


def _row(
    scorers: Sequence[Scorer], rescoring: Rescoring, probe: Probe, reference: Mapping[str, Entries]
) -> np.void | None:
    references = references_of(scorers, reference)
    return next(iter(rescoring.apply(score(scorers, probe_entries([probe]), references), [probe.name])), None)


def _required(require: Names, default: set[str]) -> set[str]:
    names = listed(require)
    return {known_modality(clean_modality(name)) for name in names if name != ANY} if names else default


def _lacking(traits: Collection[str], needs: str, advice: str = "") -> Result:
    return Result(decision="error", reason=f"{needs}: {_words(traits)}{advice}")


def _traits(samples: Sequence[Sample]) -> set[str]:
    return {sample.modality for sample in samples}


def _words(traits: Collection[str]) -> str:
    return ", ".join(sorted(traits))
