"""Who is this? Probes searched against a whole gallery."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TypedDict

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.attributes import Where
from multibio.datasets.notices import progress
from multibio.datasets.tables.soft import Soft
from multibio.datasets.traits import vocabulary
from multibio.fusion.decision import identify_threshold
from multibio.matchers.liveness import LiveCheck
from multibio.pipeline.engine import liveness
from multibio.pipeline.engine.consistency import screened
from multibio.pipeline.engine.decision import Policy, decide_search, each_name_once
from multibio.pipeline.engine.extraction import Probe, extract_everyone, extract_probes, probe_entries
from multibio.pipeline.engine.rescoring import Rescoring
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.soft import SoftEvidence
from multibio.pipeline.execution import batched
from multibio.pipeline.inputs import require_rate
from multibio.pipeline.results import Identification, Skipped
from multibio.pipeline.search.candidates import best_people
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import Names

_INPUTS_AT_ONCE = 256


class SearchOptions(TypedDict, total=False):
    """The keyword options of ``Gallery.identify``; ``Gallery.identify_each`` describes them."""

    top: int
    fpir: float | None
    all_faces: bool
    all_speakers: bool
    shortlist: Names
    require: Names
    live: bool | LiveCheck
    where: Where
    soft: Soft | None
    soft_form: str
    rate: float | None
    dpi: float | None
    channel: int | None


@dataclass(frozen=True)
class Search:
    """The options as the search uses them. With ``everyone``, each person in a sample is a probe."""

    top: int = 5
    fpir: float | None = None
    everyone: bool = False
    shortlist: Collection[str] = ()
    soft: SoftEvidence | None = None
    conditions: Mapping[str, Collection[str]] = field(default_factory=dict)
    required: Collection[str] = ()
    live: LiveCheck | None = None

    def __post_init__(self) -> None:
        require_rate("fpir", self.fpir)
        if self.top < 1:
            raise InputError(f"top must be at least 1, not {self.top}")
        if self.everyone and self.soft:
            raise InputError("soft traits describe one person, so they cannot be used to search for several")


def crowded_trait(**asked: bool) -> str | None:
    """The trait in whose samples everyone is to be searched, from options such as ``faces=True``."""
    traits = [name for name, trait in vocabulary().traits.items() if asked.get(trait.crowd)]
    if len(traits) > 1:
        raise InputError(f"search either all {' or all '.join(asked)}, not both at once")
    return next(iter(traits), None)


def identify(
    index: Index,
    probes: Sequence[tuple[str, Sequence[Sample]]],
    search: Search,
    skipped: Sequence[Skipped] = (),
) -> Iterator[Identification]:
    """Search named probes, a batch at a time; ``skipped`` files follow as errors. A wrong call raises at once."""
    samples = [sample for _, own in probes for sample in own]
    traits = {sample.modality for sample in samples}
    with index.database.reading() as session:
        scorers, enrolled = index.scorers(traits, session), session.settings.matchers
        wanted = max(search.top, Rescoring(index.fusion(session), search.soft).candidates)
        nobody_fits = search.conditions and not session.people.where(search.conditions)
    if probes and not scorers:
        raise InputError(
            f"nobody in the gallery is enrolled by {' or '.join(sorted(traits))}", code="trait-not-enrolled"
        )
    if absent := set(search.required) - enrolled.keys():
        raise InputError(
            f"nobody in the gallery is enrolled by {' or '.join(sorted(absent))}", code="trait-not-enrolled"
        )
    if nobody_fits:
        asked = (f"{name}={' or '.join(sorted(values))}" for name, values in search.conditions.items())
        raise InputError(f"nobody in the gallery has {' and '.join(asked)}", code="nobody-fits")
    if absent := set(search.shortlist) - {scorer.matcher.modality for scorer in scorers}:
        raise InputError(f"cannot shortlist by {' or '.join(absent)}: the probes or the gallery have none")
    if search.everyone and len(scorers) > 1:
        raise InputError(
            "searching everyone in a sample needs probes of one trait, enrolled with one matcher"
        )
    for scorer in scorers:
        scorer.require_calibrated()
        scorer.matcher.load()
    matchers = [scorer.matcher for scorer in scorers]
    live = liveness.prepared(search.live, matchers)
    if search.everyone and matchers:
        inputs = _counted(extract_everyone(samples, matchers[0], index.executor, live), len(samples))
    else:
        extracted = extract_probes(probes, matchers, index.executor, live)
        inputs = _counted(([screened(probe, scorers)] for probe in extracted), len(probes))
    found = (
        one
        for batch in batched(inputs, _INPUTS_AT_ONCE)
        for one in _search(index, scorers, wanted, batch, search)
    )
    errors = (
        Identification(probe=s.name, decision="error", reason=str(s), code="unusable-sample", skipped=[s])
        for s in skipped
    )
    return chain(found, errors)


def _counted(inputs: Iterable[list[Probe]], total: int) -> Iterator[list[Probe]]:
    for done, probes in enumerate(inputs, 1):
        progress("Identifying", done, total)
        yield probes


def _search(
    index: Index,
    scorers: Sequence[Scorer],
    wanted: int,
    inputs: Sequence[Sequence[Probe]],
    search: Search,
) -> Iterator[Identification]:
    """Each of ``inputs`` is one probe, or everyone in one sample. ``wanted`` people are found for each."""
    probes = list(chain.from_iterable(inputs))
    traits = {scorer.matcher.modality for scorer in scorers}
    view, table = best_people(
        index, traits, probe_entries(probes), wanted, search.shortlist, None, search.conditions
    )
    if {scorer.key for scorer in view.scorers} != {scorer.key for scorer in scorers}:  # upgraded meanwhile
        yield from identify(
            index, [(own[0].name, [one.sample for one in own[0].samples]) for own in inputs], search
        )
        return
    table = Rescoring(view.fusion, search.soft).apply(table, [probe.name for probe in probes])
    people = index.records(view, np.unique(table.person))
    table = table[
        np.isin(table.person, list(people))
    ]  # someone removed since the search has no record any more
    starts = np.searchsorted(table.probe, np.arange(len(probes) + 1))
    policy = Policy(identify_threshold(search.fpir, view.people), search.required)
    found = (
        replace(
            decide_search(table[start:stop], policy, probe, people, view.scorers, search.top),
            searched=view.people,
        )
        for probe, start, stop in zip(probes, starts, starts[1:], strict=False)
    )
    for own in inputs:
        yield from each_name_once(list(islice(found, len(own))))
