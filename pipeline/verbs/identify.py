"""Who is this? Probes searched against a whole gallery."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.notices import progress
from multibio.fusion.decision import identify_threshold, too_close
from multibio.pipeline.engine.decision import verdict
from multibio.pipeline.engine.extraction import Probe, extract_everyone, extract_probes, probe_entries
from multibio.pipeline.engine.rescoring import Rescoring
from multibio.pipeline.engine.scoring import soft_gain, trait_results
from multibio.pipeline.engine.soft import SoftEvidence
from multibio.pipeline.execution import batched
from multibio.pipeline.inputs import require_rate
from multibio.pipeline.results import Candidate, Identification, Result, Skipped
from multibio.pipeline.search.candidates import best_people
from multibio.pipeline.search.index import Index, View

_PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class Search:
    """The options of ``Gallery.identify``."""

    top: int = 5
    fpir: float | None = None
    all_faces: bool = False
    shortlist: Collection[str] = ()
    soft: SoftEvidence | None = None

    def __post_init__(self) -> None:
        require_rate("fpir", self.fpir)
        if self.top < 1:
            raise InputError(f"top must be at least 1, not {self.top}")


def identify(
    index: Index,
    probes: Sequence[tuple[str, Sequence[Sample]]],
    search: Search,
    skipped: Sequence[Skipped] = (),
) -> Iterator[Identification]:
    """Search named probes, a batch at a time; ``skipped`` files follow as errors. A wrong call raises at once."""
    traits = {sample.modality for _, samples in probes for sample in samples}
    scorers = index.scorers(traits)
    if probes and not scorers:
        raise InputError(f"nobody in the gallery is enrolled by {' or '.join(sorted(traits))}")
    if absent := set(search.shortlist) - {scorer.matcher.modality for scorer in scorers}:
        raise InputError(f"cannot shortlist by {' or '.join(absent)}: the probes or the gallery have none")
    if search.all_faces and len(scorers) > 1:
        raise InputError("searching every face needs probes of one trait, enrolled with one matcher")
    if search.all_faces and search.soft:
        raise InputError("soft traits describe one person, so they cannot be used when searching every face")
    for scorer in scorers:
        scorer.require_calibrated()
        scorer.matcher.load()
    matchers = [scorer.matcher for scorer in scorers]
    if search.all_faces:
        extracted = extract_everyone(
            [s for _, samples in probes for s in samples], matchers[0], index.executor
        )
    else:
        extracted = ([probe] for probe in extract_probes(probes, matchers, index.executor))
    batches = batched(_counted(extracted, len(probes)), _PROBES_AT_ONCE)
    errors = (Identification(probe=s.name, decision="error", reason=str(s), skipped=[s]) for s in skipped)
    return chain(chain.from_iterable(_search(index, traits, batch, search) for batch in batches), errors)


def _counted(extracted: Iterator[list[Probe]], total: int) -> Iterator[Probe]:
    for done, probes in enumerate(extracted, 1):
        progress("Identifying", done, total)
        yield from probes


def _search(
    index: Index, traits: Collection[str], probes: Sequence[Probe], search: Search
) -> Iterator[Identification]:
    rescoring = Rescoring(index.fusion(), search.soft)
    wanted = max(search.top, rescoring.candidates)
    view, table = best_people(index, traits, probe_entries(probes), wanted, search.shortlist)
    table = rescoring.apply(table, [probe.name for probe in probes])
    names = index.names(view, np.unique(table["person"]))
    # Someone removed since the search has no name any more.
    table = table[np.isin(table["person"], list(names))]
    bounds = np.searchsorted(table["probe"], np.arange(len(probes) + 1))
    for number, probe in enumerate(probes):
        yield _decide(view, probe, table[bounds[number] : bounds[number + 1]], names, search)


def _decide(
    view: View, probe: Probe, rows: np.ndarray, names: dict[int, str], search: Search
) -> Identification:
    threshold = identify_threshold(search.fpir, view.people)
    first = verdict(view.scorers, rows[0] if len(rows) else None, threshold, [probe])
    scores, people = rows["score"].tolist(), rows["person"].tolist()
    rival = max(range(1, len(rows)), key=scores.__getitem__, default=None)
    if first and rival and scores[rival] >= threshold and too_close(scores[0], scores[rival]):
        reason = f"{names[people[0]]} and {names[people[rival]]} both pass, with no clear margin"
        first = replace(first, decision="no-match", reason=reason)
    if not len(rows) and probe.modalities:
        first = replace(first, reason="nobody in the gallery has a sample that this can be compared with")
    ranked = [first] + [
        Result(
            decision="no-match",
            score=value,
            traits=trait_results(view.scorers, row),
            threshold=threshold,
            soft=soft_gain(row),
        )
        for row, value in zip(rows[1 : search.top], scores[1:], strict=False)
    ]
    candidates = [
        Candidate(**vars(result), rank=rank, subject=names[person])
        for rank, (result, person) in enumerate(zip(ranked, people, strict=False), 1)
    ]
    return Identification(**vars(first), probe=probe.name, candidates=candidates, box=probe.box)
