"""The page of ``identify``."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from multibio.datasets import Sample
from multibio.matchers.previews import Part
from multibio.pipeline.inputs import PathLike, Reader, Samples
from multibio.pipeline.pages.enrolled import EnrolledFiles, Folders
from multibio.pipeline.pages.report import Card, Case, Report, first_cards, tally
from multibio.pipeline.pages.shortlist import Shortlist
from multibio.pipeline.results import Identification, Skipped
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import OpenGallery

_LEAST_OF_SIDE = 2  # samples that are shown of a probe or a person, or else one of each trait


def identify_report(
    results: Iterable[Identification] | Shortlist[Identification],
    gallery: OpenGallery | Place,
    probes: PathLike | Sequence[Samples],
    modality: str | None = None,
    *,
    samples: Folders = (),
    rate: float | None = None,
    channel: int | None = None,
) -> Report:
    """Each probe beside the people whom it is most like.

    Args:
        results: Of the search, or a shortlist that has watched them.
        probes, modality, rate, channel: As they were given to the search.
        samples: The folders of the gallery's files, if those are not near the gallery or the probes.
    """
    shortlist = results if isinstance(results, Shortlist) else Shortlist[Identification]()
    for result in () if isinstance(results, Shortlist) else results:
        shortlist.add(result)
    nearby = [Path(probes).resolve().parent] if isinstance(probes, str | os.PathLike) else []
    enrolled = EnrolledFiles(gallery, samples, nearby)
    kept = [one for kind in shortlist.kinds for one in shortlist.of(kind) if one.candidates]
    # Where everyone in a sample was searched, each file is a probe, and of the one trait that has crowds.
    crowded = next((trait for one in kept if one.box or one.times for trait in one.traits), None)
    reader = Reader(modality or crowded, rate, None, channel).assume(enrolled.index.matchers())
    by_name = dict(reader.probes(probes))
    sections = shortlist.sections(
        "Named", "Unknown", lambda one, doubtful: _case(one, doubtful, by_name.get(one.probe, ()), enrolled)
    )
    matchers = dict.fromkeys(trait.matcher for one in kept for trait in one.traits.values())
    decisions = shortlist.decisions
    return Report(
        "Identified probes",
        f"By {', '.join(matchers)}, among {kept[0].searched:,} enrolled. "
        f"A match needs a score of {kept[0].threshold:.2f}."
        if kept
        else "No probe could be searched.",
        [
            tally(decisions.total(), "probe", "probes"),
            (decisions["match"], "named"),
            (decisions["no-match"], "unknown"),
            (shortlist.kinds["doubtful"], "to check"),
            (decisions["error"], "unusable"),
        ],
        sections,
        enrolled.notes,
        [cause for one in shortlist.of("error") for cause in one.skipped or [Skipped(one.probe, one.reason)]],
        shortlist.kinds["error"] - len(shortlist.of("error")),
    )


def _case(result: Identification, doubtful: bool, probe: Sequence[Sample], enrolled: EnrolledFiles) -> Case:
    """The probe and rank 1, and for a doubtful one also the runner-up."""
    traits = [name for name, trait in result.traits.items() if trait.score is not None]
    most, part = max(len(traits), _LEAST_OF_SIDE), Part(result.box, tuple(result.times), result.channel)
    turns = [[one.modality for one in probe[:n]].count(sample.modality) for n, sample in enumerate(probe)]
    cards = [
        Card(probe[n].name, probe[n], part=part) for n in sorted(range(len(probe)), key=turns.__getitem__)
    ]
    people = [
        enrolled.side(one.subject, f"{one.rank}. {one.subject}, score {one.score:.2f}", traits, most)
        for one in result.candidates[: 2 if doubtful else 1]
    ]
    objected = not result and (result.score or 0) >= (result.threshold or 0)
    return Case(
        "named" if result else "unknown",
        "doubtful" if doubtful else "sure" if result else "plain",
        result.probe + (f" is {result.subject}" if result else f": {result.reason}" if objected else ""),
        [first_cards("Probe", cards or [Card(result.probe, None)], most), *people],
    )
