"""A folder and a list of pairs as an experiment. Nothing is fitted on the folder."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.tables.pairs import PairList
from multibio.datasets.tables.rosters import Roster
from multibio.matchers.own.caution import without_caution
from multibio.matchers.own.matcher import OwnMatcher
from multibio.pipeline.engine.extraction import Extracted, Probe
from multibio.pipeline.engine.listed import score_listed
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.evaluation.experiment import Experiment
from multibio.pipeline.evaluation.people import LabelledPairs
from multibio.pipeline.evaluation.systems import (
    calibration_notes,
    default_fusion,
    qualities,
    single_systems,
    table_columns,
)
from multibio.pipeline.inputs import PathLike, Reader
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import Names, choose_matchers, fallback_warnings, pair_scorers
from multibio.pipeline.verbs.listed import ListReader, Sides


def pairs_experiment(
    folder: PathLike,
    pairs: PairList,
    reader: Reader,
    matcher: Names,
    index: Index | None,
    layout: str | None,
    enroll_list: Roster | None,
    probe_list: Roster | None,
) -> Experiment:
    """Score the pairs as ``compare`` does. The arguments are those of ``evaluate``."""
    enrolled = index.matchers() if index else {}
    lists = ListReader(folder, reader.assume(enrolled), pairs)
    sides = Sides.of(pairs, lists, enroll_list)
    paths = [lists.path_of(files[0]) for files in sides.files.values()]
    labelled = LabelledPairs.of(pairs, [*sides.files] if probe_list else paths, layout, probe_list)
    traits = sorted(sides.modalities)
    scorers = _scorers(traits, matcher, index)
    probes = sides.extracted([scorer.matcher for scorer in scorers])
    listed = score_listed(scorers, probes, pairs.sides.numbers)
    scores = {
        name: listed.column(values) for name, values in table_columns(listed.table).items()
    } | listed.raw

    given = [{one.sample.modality for one in probe.samples} for probe in probes]
    first, second = pairs.sides.numbers
    has = np.array([[trait in own for own in given] for trait in traits])
    shared = has[:, first] & has[:, second]
    tried = dict(zip(traits, shared | ~shared.any(axis=0), strict=True))  # with nothing to compare, all fail
    everything = np.ones(len(pairs), bool)
    return Experiment(
        str(folder),
        labelled.protocol,
        labelled.comparisons,
        labelled.names,
        singles=list(single_systems(scorers, scores, tried)),
        columns=listed.raw,
        fusable=everything,
        people=labelled.people,
        named=labelled.named,
        quality=qualities(scorers, scores),
        fused=default_fusion(scorers, scores, everything),
        skipped=list(dict.fromkeys(one for probe in probes for one in probe.skipped)),
        notes=[*labelled.notes, *fallback_warnings(traits, matcher, enrolled), *calibration_notes(scorers)],
        plain=_plain_cosines(scorers, probes, pairs.sides.numbers),
        strict=True,
        folds=labelled.folds,
    )


def _plain_cosines(
    scorers: Sequence[Scorer], sides: Sequence[Probe], pairs: np.ndarray
) -> dict[str, np.ndarray]:
    """Of users' networks. A paper's figures are of these, and not of scores that allow for conditions."""
    own = {s.key: s for s in scorers if isinstance(s.matcher, OwnMatcher) and s.matcher.description.caution}
    if not own:
        return {}

    def plain(one: Extracted) -> Extracted:
        kept = own.keys() & one.templates.keys()
        return replace(one, templates={key: [*map(without_caution, one.templates[key])] for key in kept})

    plain_sides = [replace(side, samples=[*map(plain, side.samples)]) for side in sides]
    return score_listed([*own.values()], plain_sides, pairs).raw


def _scorers(traits: Collection[str], matcher: Names, index: Index | None) -> list[Scorer]:
    """As for ``compare``, but error rates depend only on the order of scores, and so need no calibration."""
    if index:
        return pair_scorers(traits, matcher, index)
    matchers = choose_matchers(traits, matcher)
    if untrained := [one.name for one in matchers if one.needs_training]:
        raise InputError(f"{untrained[0]} needs training: give a gallery enrolled with it")
    return [*map(Scorer.unfitted, matchers)]
