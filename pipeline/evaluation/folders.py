"""A folder of people as an experiment: some samples are enrolled, and the others probe everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.fusion.metrics.figures import Estimate
from multibio.matchers.registry import known_modality
from multibio.pipeline.evaluation.experiment import Experiment, Failures
from multibio.pipeline.evaluation.features import CONCATENATION, concatenated
from multibio.pipeline.evaluation.split import Split, split_as_listed, split_people
from multibio.pipeline.evaluation.systems import calibration_notes, default_fusion, qualities, single_systems
from multibio.pipeline.evaluation.trained import TrainedSplit
from multibio.pipeline.results import Skipped
from multibio.pipeline.verbs.choice import Names, choose_matchers, fallback_warnings

MOST_COMPARISONS = 20_000_000


def folder_experiment(
    source: str,
    people: Mapping[str, Sequence[Sample]],
    matcher: Names = None,
    enroll: int | None = None,
    skipped: Sequence[Skipped] = (),
) -> Experiment:
    """A split of each person's samples. ``enroll`` is as for ``split_people``."""
    for trait in {sample.modality for samples in people.values() for sample in samples}:
        known_modality(trait)
    split, notes = _testable(source, people, enroll)
    share = "half" if enroll is None else str(enroll)
    enrolled = f"The first {share} of each person's samples were enrolled"
    protocol = f"{enrolled}, and each other was compared with everyone."
    experiment = _split_experiment(source, protocol, split, matcher)
    return replace(experiment, skipped=[*skipped, *experiment.skipped], notes=[*notes, *experiment.notes])


def listed_experiment(
    source: str,
    enrolled: Mapping[str, Sequence[Sample]],
    probes: Mapping[str, Sequence[Sample]],
    matcher: Names,
) -> Experiment:
    """The split that two lists fix. Someone who only probes is a stranger."""
    split = split_as_listed(enrolled, probes)
    if not any(person < len(enrolled) for person, _ in split.probes):
        cause = (
            f"{split.copies[-1]}" if split.copies else f"{next(iter(probes))} is not in the enrolment list"
        )
        raise InputError(f"{source}: no probe is a new sample of someone who is enrolled ({cause})")
    traits = {sample.modality for samples in split.enrolled for sample in samples}
    if absent := {sample.modality for _, samples in split.probes for sample in samples} - traits:
        raise InputError(
            f"{source}: the probe list has {min(absent)} samples, and the enrolment list has none"
        )
    strangers = sum(person >= len(enrolled) for person, _ in split.probes)
    protocol = (
        f"{len(enrolled):,} people were enrolled as listed, and compared with {len(split.probes):,} probes, "
        f"{strangers:,} of them of strangers."
    )
    return replace(_split_experiment(source, protocol, split, matcher), strict=True)


def _split_experiment(source: str, protocol: str, split: Split, matcher: Names) -> Experiment:
    """Extract, train and score as a gallery does."""
    if len(split.probes) * len(split.names) > MOST_COMPARISONS:
        raise InputError(
            f"{source} needs over the limit of {MOST_COMPARISONS:,} comparisons; use fewer people"
        )
    traits = sorted({sample.modality for _, samples in split.probes for sample in samples})
    trained = TrainedSplit.of(split, choose_matchers(traits, matcher))
    notes = fallback_warnings(traits, matcher, {}) + calibration_notes(trained.scorers)
    scores, comparisons = trained.scores(), trained.comparisons()
    fusable = trained.tried(traits) & np.array(split.complete)[comparisons.probe]
    if incomplete := split.complete.count(False):
        notes.append(
            f"{incomplete} probes lack a trait that ran out of samples, and count for single traits only."
        )
    if partly := sum(
        len({sample.modality for sample in samples}) < len(traits) for samples in split.enrolled
    ):
        notes.append(
            f"{partly} of {len(split.names)} people lack a trait. Fusion uses the traits that both sides have."
        )

    def names(row: int, of_traits: Sequence[str]) -> tuple[str, str]:
        samples = split.probes[comparisons.probe[row]][1]
        files = [sample.name for sample in samples if not of_traits or sample.modality in of_traits]
        return " + ".join(files), split.names[comparisons.reference[row]]

    people = [*split.names, *split.strangers]
    failed = [one for group in (*trained.enrolled, *trained.probes) for one in group if not one.templates]
    return Experiment(
        source,
        protocol,
        comparisons,
        names,
        singles=list(
            single_systems(trained.scorers, scores, {trait: trained.tried([trait]) for trait in traits})
        ),
        columns={scorer.key: scores[scorer.key] for scorer in trained.scorers},
        fusable=fusable,
        people=len(people),
        named=lambda: zip(people, range(len(people)), strict=True),
        subjects=people if split.strangers else (),
        quality=qualities(trained.scorers, scores),
        fused={
            **default_fusion(trained.scorers, scores, fusable),
            CONCATENATION: partial(concatenated, trained, fusable),
        },
        failures={trait: _failures(trained, trait) for trait in traits},
        skipped=[*split.copies, *(Skipped(one.sample.name, one.cause) for one in failed)],
        notes=notes,
    )


def _testable(
    source: str, people: Mapping[str, Sequence[Sample]], enroll: int | None
) -> tuple[Split, list[str]]:
    """The split, without the traits that can give no genuine or no impostor comparison, and a note on each."""
    if len(people) < 2:
        raise InputError(f"{source} has one person; error rates need at least two")
    split = split_people(people, enroll)
    probed = {sample.modality for _, samples in split.probes for sample in samples}
    given = [trait for samples in split.enrolled for trait in {sample.modality for sample in samples}]
    enough = f"{enroll + 1 if enroll else 2} different samples"
    causes = {
        trait: "only one person has it" if trait in probed else f"nobody has {enough}, to enrol and to probe"
        for trait in sorted(set(given))
        if trait not in probed or given.count(trait) < 2
    }
    notes = [f"{trait} cannot be evaluated: {cause}." for trait, cause in causes.items()]
    if causes.keys() == set(given):
        raise InputError(f"{source}: {' '.join(notes)}")
    if causes:
        split = split_people(
            {n: [s for s in own if s.modality not in causes] for n, own in people.items()}, enroll
        )
    return split, notes


def _failures(trained: TrainedSplit, trait: str) -> Failures:
    enrolled = [[one for one in group if one.sample.modality == trait] for group in trained.enrolled]
    unenrolled = np.array([not any(one.templates for one in own) for own in enrolled if own])
    attempts = [
        (not one.templates, person)
        for (person, _), group in zip(trained.split.probes, trained.probes, strict=True)
        for one in group
        if one.sample.modality == trait
    ]
    failed, person = np.transpose(attempts)
    return Failures(
        Estimate.of_failures(unenrolled, np.arange(len(unenrolled))), Estimate.of_failures(failed, person)
    )
