"""Unit vectors of files, or of a gallery's samples, for other programs."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.datasets.writing import write_private
from multibio.matchers import Matcher, State, Template, Templates
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline.engine.extraction import extract_samples
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.execution import executor_at
from multibio.pipeline.inputs import PathLike, Reader, Source
from multibio.pipeline.records.encoding import decode_entries
from multibio.pipeline.results import Skipped
from multibio.pipeline.search.index import Index
from multibio.pipeline.store.address import Address, Place, place_of
from multibio.pipeline.store.sqlite.file import is_gallery
from multibio.pipeline.verbs.choice import (
    Enrolled,
    Names,
    OpenGallery,
    choose_matchers,
    fallback_warnings,
    index_of,
    named_matchers,
    with_files_read,
)
from multibio.pipeline.verbs.group import one_for_each_file


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A row for each usable sample.

    Attributes:
        names: (rows,) each file's name, relative to its folder.
        vectors: (rows, dimensions) ``float32``, of unit length.
        factors: (rows,) from 0 to 1. The raw score of two samples is their cosine, lowered by these.
        quality: (rows,) from 0 to 1.
        matcher: Its name. Vectors of different matchers cannot be compared.
        subjects, ids: (rows,) each sample's person and its id, if the rows are a gallery's.
        skipped: The files that could not be used.
        warnings: As in a result of ``verify``.
    """

    names: np.ndarray
    vectors: np.ndarray = field(repr=False)
    factors: np.ndarray = field(repr=False)
    quality: np.ndarray = field(repr=False)
    matcher: str
    subjects: np.ndarray | None = None
    ids: np.ndarray | None = None
    skipped: Sequence[Skipped] = ()
    warnings: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.names)

    def to_npz(self) -> bytes:
        """The arrays and the matcher's name, for ``numpy.load``."""
        kept = ("names", "vectors", "factors", "quality", "matcher", "subjects", "ids")
        arrays = {name: value for name in kept if (value := getattr(self, name)) is not None}
        np.savez(content := BytesIO(), **arrays)
        return content.getvalue()

    def save(self, path: PathLike) -> None:
        """Write ``to_npz`` to a file that only its owner can read."""
        write_private(Path(path), self.to_npz())


def embed(
    source: Source | Sequence[Source] | OpenGallery | Place,
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
    scheduler: str | None = None,
) -> Embeddings:
    """The vectors of one trait: of a file, a folder's files, a list's items, or every sample of a gallery.

    The options are those of ``compare``. With ``gallery``, files are embedded as that gallery's samples are.
    """
    reader, matcher = Reader(modality, rate, dpi, channel), with_files_read(matcher)
    if (index := _as_gallery(source)) is not None:
        if gallery is not None:
            raise InputError(
                "a gallery's samples are embedded by its own matchers, so it takes no other gallery"
            )
        return _of_gallery(index, reader.modality, matcher)
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    samples = one_for_each_file(reader.assume(enrolled).files(source))  # type: ignore[arg-type]
    trait = _one_trait({sample.modality for sample in samples})
    if index:
        chosen, state = _fitted(index.scorers([trait]), enrolled, trait, matcher)
        chosen.load()
    else:
        chosen, state = _one_matcher(choose_matchers([trait], matcher)), {}
    names, templates, skipped = list[str](), list[Template](), list[Skipped]()
    with closing(executor_at(scheduler)) as executor:
        for done, one in enumerate(extract_samples(samples, [chosen], executor), 1):
            own = one.templates.get(key_of(chosen), ())
            names += [one.sample.name] * len(own)
            templates += own
            skipped += [] if own else [Skipped(one.sample.name, one.cause)]
            progress("Reading", done, len(samples))
    if not templates:
        raise InputError(f"no sample can be used ({skipped[0]})", code="unusable-sample")
    batch = Templates.of(templates)
    return Embeddings(
        np.array(names),
        *chosen.vectors(batch, state),
        batch.quality,
        chosen.name,
        skipped=skipped + reader.skipped,
        warnings=fallback_warnings([trait], matcher, enrolled),
    )


def is_gallery_place(place: Place) -> bool:
    """Whether a path or an address is that of a gallery, and not of samples."""
    found = place_of(place)
    return isinstance(found, Address) or (os.path.isfile(found) and is_gallery(found))  # noqa: PTH113


def _as_gallery(source: object) -> Index | None:
    if isinstance(source, str | os.PathLike | Address):
        return index_of(source) if is_gallery_place(source) else None
    return index if isinstance(index := getattr(source, "index", None), Index) else None


def _of_gallery(index: Index, modality: str | None, names: Names) -> Embeddings:
    """From the stored templates, so it needs no files."""
    with index.database.scanning() as session:
        enrolled = session.settings.matchers
        named = [trait for trait, own in named_matchers(enrolled, names, enrolled).items() if own]
        trait = _one_trait({modality} if modality else set(named or enrolled))
        keys = (key for key, column in session.settings.columns.items() if column.modality == trait)
        chosen, state = _fitted([index.fitted.scorer(session, key) for key in keys], enrolled, trait, names)
        parts = []
        for entries in map(decode_entries, session.blocks.encoded(key_of(chosen))):
            parts.append(
                (entries.labels, *chosen.vectors(entries.templates, state), entries.templates.quality)
            )
        sources = {number: sample.source for number, _, sample in session.samples.all()}
        people = session.people.names()
    if not parts:
        raise InputError(f"nobody in the gallery is enrolled by {trait}", code="trait-not-enrolled")
    labels, *arrays = map(np.concatenate, zip(*parts, strict=True))
    labels = labels[order := np.lexsort((labels["sample"], labels["person"]))]
    vectors, factors, quality = (array[order] for array in arrays)
    files = np.array([sources[number] for number in labels["sample"].tolist()])
    subjects = np.array([people[number] for number in labels["person"].tolist()])
    return Embeddings(files, vectors, factors, quality, chosen.name, subjects, labels["sample"].copy())


def _fitted(
    scorers: Sequence[Scorer], enrolled: Enrolled, trait: str, names: Names
) -> tuple[VectorMatcher, State]:
    """Of a gallery's scorers for a trait, the matcher that is meant, and what it learnt."""
    if not scorers:
        raise InputError(f"nobody in the gallery is enrolled by {trait}", code="trait-not-enrolled")
    kept = {scorer.matcher.name: scorer for scorer in scorers}
    named = [one.name for one in named_matchers([trait], names, enrolled)[trait]]
    if other := next((name for name in named if name not in kept), None):
        raise InputError(f"the gallery's {trait} is enrolled with {' and '.join(kept)}, not with {other}")
    chosen = _one_matcher([kept[name].matcher for name in named or kept])
    return chosen, kept[chosen.name].state


def _one_trait(traits: set[str]) -> str:
    if not traits:
        raise InputError("nobody is enrolled in the gallery", code="trait-not-enrolled")
    if len(traits) > 1:
        raise InputError(
            f"vectors are of one trait, and there are {' and '.join(sorted(traits))}; give --modality"
        )
    return next(iter(traits))


def _one_matcher(matchers: Sequence[Matcher]) -> VectorMatcher:
    """The one of some matchers that has vectors."""
    able = [matcher for matcher in matchers if isinstance(matcher, VectorMatcher)]
    if len(able) > 1:
        raise InputError(
            f"vectors are of one matcher; choose {' or '.join(m.name for m in able)} with --matcher"
        )
    if not able:
        raise InputError(
            f"{matchers[0].name} has no fixed-length vectors whose cosine is its score, so it gives no "
            "embeddings; `multibio compare` gives its scores"
        )
    return able[0]
