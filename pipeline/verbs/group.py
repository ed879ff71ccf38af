"""Sorting a heap of unlabelled samples by person."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.layouts.listing import natural_order
from multibio.datasets.notices import progress
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.grouping.cores import find_cores
from multibio.pipeline.engine.grouping.heap import TemplateHeap
from multibio.pipeline.engine.grouping.joining import join_cores
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.execution import executor_at
from multibio.pipeline.inputs import Reader, Source
from multibio.pipeline.results import Skipped
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import Names, OpenGallery, fallback_warnings, index_of, pair_scorers

_TAG_BYTES = 2  # of the hash that tells one heap's groups from another's
_LEAST_DIGITS = 3  # of a group's number


@dataclass(frozen=True)
class Member:
    """One file of a heap.

    Attributes:
        file: Its name, relative to the folder.
        group: The name of its group, which may have no other member. None if the file is unusable.
        reason: Why it is alone or unusable, or what is to be checked. Empty if it is surely in its group.
        score: The mean score that put it in its group; None if it is alone there, but for copies.
        likely: It is in its group by standing out from its other neighbours, not by its score alone.
        near: A group that is much like its own, but not enough to be joined.
        near_score: The mean score between those two groups.
        copy_of: The first file with the same contents, if that is another.
        sample: None for a file that could not be taken as a sample.
    """

    file: str
    group: str | None
    reason: str = ""
    score: float | None = None
    likely: bool = False
    near: str | None = None
    near_score: float | None = None
    copy_of: str | None = None
    sample: Sample | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Grouping:
    """What ``group`` found. Iterating gives a ``Member`` for each file, in the order of the files.

    Attributes:
        matchers: The names of those that were used.
        warnings: As in a result of ``verify``.
    """

    members: Sequence[Member]
    matchers: Sequence[str]
    warnings: Sequence[str] = ()

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def groups(self) -> dict[str, list[Member]]:
        """The members of each group, the largest group first."""
        found: dict[str, list[Member]] = {}
        for member in self.members:
            if member.group:
                found.setdefault(member.group, []).append(member)
        return {name: found[name] for name in sorted(found, key=natural_order)}

    @property
    def alone(self) -> list[str]:
        """The groups of one sample, however many copies it has."""
        return [name for name, own in self.groups.items() if sum(not one.copy_of for one in own) == 1]

    @property
    def people(self) -> dict[str, list[Sample]]:
        """The samples of each group, as ``Gallery.enroll`` takes them."""
        return {name: [one.sample for one in own if one.sample] for name, own in self.groups.items()}

    @property
    def skipped(self) -> list[Skipped]:
        """The files that could not be used."""
        return [Skipped(member.file, member.reason) for member in self.members if not member.group]


@dataclass(frozen=True)
class _Placement:
    """Where a distinct sample went. Groups are called by the position of one of their samples."""

    group: int
    score: float | None
    likely: bool
    near: int | None
    near_score: float | None


def group(
    files: Source | Sequence[Source],
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
    scheduler: str | None = None,
) -> Grouping:
    """Sort a folder's files, or a list's items, by person. An unsure sample stays alone.

    Each trait is sorted by itself, and a clip by its face unless ``modality`` says otherwise. The options are
    those of ``compare``.
    """
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    reader = Reader(modality, rate, dpi, channel).assume(enrolled)
    samples = one_for_each_file(reader.files(files))
    traits = sorted({sample.modality for sample in samples})
    scorers = pair_scorers(traits, matcher, index)
    extracted = []
    with closing(executor_at(scheduler)) as executor:
        for one in extract_samples(samples, [scorer.matcher for scorer in scorers], executor):
            extracted.append(one)
            progress("Reading", len(extracted), len(samples))
    members = sort_by_person(extracted, scorers) + [
        Member(name, None, cause) for name, cause in reader.skipped
    ]
    names = [scorer.matcher.name for scorer in scorers]
    return Grouping(members, names, fallback_warnings(traits, matcher, enrolled))


def one_for_each_file(samples: Sequence[Sample]) -> list[Sample]:
    """The samples without a file's later traits, such as the voice of a clip."""
    return [
        sample
        for before, sample in zip([None, *samples], samples, strict=False)
        if before is None or before.source is not sample.source or before.modality == sample.modality
    ]


def sort_by_person(extracted: Sequence[Extracted], scorers: Sequence[Scorer]) -> list[Member]:
    """Each sample as a member. Copies count as one sample, since they are no evidence of each other."""
    first: dict[bytes, int] = {}
    originals = {n: first.setdefault(_contents(one), n) for n, one in enumerate(extracted) if one.templates}
    placements: dict[int, _Placement] = {}
    for modality in dict.fromkeys(scorer.matcher.modality for scorer in scorers):
        distinct = {n: extracted[n] for n in first.values() if extracted[n].sample.modality == modality}
        if distinct:
            placements |= _place(distinct, [one for one in scorers if one.matcher.modality == modality])
    tag = hashlib.blake2b(b"".join(sorted(first)), digest_size=_TAG_BYTES).hexdigest()
    names = _group_names([placements[original].group for original in originals.values()], tag)

    def member(number: int, one: Extracted) -> Member:
        if number not in originals:
            return Member(one.sample.name, None, one.cause, sample=one.sample)
        at = placements[original := originals[number]]
        near = None if at.near is None else names[at.near]
        copy_of = None if original == number else extracted[original].sample.name
        reason = f"a copy of {copy_of}" if copy_of else _reason(at, near)
        facts = at.score, at.likely, near, at.near_score, copy_of
        return Member(one.sample.name, names[at.group], reason, *facts, one.sample)

    return [member(*one) for one in enumerate(extracted)]


def _contents(one: Extracted) -> bytes:
    """A hash of a sample's templates. A file has the same under any name, and with other metadata."""
    digest = hashlib.blake2b(one.sample.modality.encode())
    for template in (template for own in one.templates.values() for template in own):
        for array in template.arrays.values():
            digest.update(array.tobytes())
    return digest.digest()


def _place(samples: Mapping[int, Extracted], scorers: Sequence[Scorer]) -> dict[int, _Placement]:
    """Group distinct samples of one trait, which are given by their positions among all."""
    heap = TemplateHeap(scorers, entries_of((row, row, one) for row, one in enumerate(samples.values())))
    found, positions = join_cores(heap, find_cores(heap)), list(samples)
    columns = (found.label, found.score, found.likely, found.near, found.near_score)
    return {
        position: _Placement(
            positions[label],
            None if np.isnan(score) else score,
            likely,
            *((None, None) if near < 0 else (positions[near], near_score)),
        )
        for position, label, score, likely, near, near_score in zip(
            positions, *(column.tolist() for column in columns), strict=True
        )
    }


def _group_names(labels: Sequence[int], tag: str) -> dict[int, str]:
    """A name for each label, numbered from the largest group, and among equals from the first to occur.

    Each ends in the heap's ``tag``, so that two heaps never share a name in one gallery.
    """
    distinct, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    digits = max(len(str(len(distinct))), _LEAST_DIGITS)
    ordered = distinct[np.lexsort((first, -sizes))].tolist()
    return {label: f"person-{number:0{digits}}-{tag}" for number, label in enumerate(ordered, 1)}


def _reason(at: _Placement, near: str | None) -> str:
    if at.score is not None:
        return f"likely: it stands out as this person, with a score of {at.score:.1f}" if at.likely else ""
    if near:
        return f"alone, as it is unsure: it is most like {near}, with a score of {at.near_score:.1f}"
    return "alone: no other sample is like it"
