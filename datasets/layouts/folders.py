"""Folders, as people keep them, to samples: people to enrol, files to compare and probes to identify."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from multibio.datasets.attributes import Attributes
from multibio.datasets.formats.containers import media_of
from multibio.datasets.layouts.clues import subfolders, without_counter
from multibio.datasets.layouts.labels import Sorter, is_label, mostly_labelled, plain_folders, read_label
from multibio.datasets.layouts.listing import File, OnSkip, list_files, natural_order
from multibio.datasets.layouts.manifests import read_manifest
from multibio.datasets.layouts.subjects import LAYOUTS, MEANINGS, Placed, place_files
from multibio.datasets.names import clean_name
from multibio.datasets.notices import log
from multibio.datasets.sample import InputError, Sample
from multibio.datasets.traits import clean_modality, vocabulary

__all__ = ["LAYOUTS", "Collection", "has_video", "read_files", "read_people", "read_probe", "read_probes"]

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Collection:
    """The people of a folder or a manifest.

    Attributes:
        people: Each person's samples, of all traits, in natural order.
        layout: A name in ``LAYOUTS``, or ``manifest``.
        description: One line on how the files were read, with an example.
        skipped: The name of each file that could be a sample but was not used, with the cause.
        attributes: Each person's, from a manifest's other columns.
    """

    people: dict[str, list[Sample]]
    layout: str
    description: str
    skipped: list[tuple[str, str]]
    attributes: dict[str, Attributes]


def _warn(name: str, cause: str) -> None:
    log.warning("Skipped %s: %s", name, cause)


def read_people(path: PathLike, modality: str | None = None, layout: str | None = None) -> Collection:
    """The people in a folder or a CSV manifest, with only their samples of ``modality`` if it is given.

    Raises:
        InputError: There is no sample, the trait cannot be told, or the folder could be read in two ways.
    """
    path, sorter = _start(path, modality)
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f"unknown --layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    skipped: list[tuple[str, str]] = []
    people: dict[str, list[Sample]] = defaultdict(list)
    examples: dict[str, str] = {}
    attributes: dict[str, Attributes] = {}

    def on_skip(name: str, cause: str) -> None:
        skipped.append((name, cause))

    if path.is_dir():
        root = clean_name(path.resolve().name)
        for placed in place_files(list_files(path, on_skip), root, sorter.given, layout, on_skip):
            for sample in sorter.samples(placed.file, placed.folders, placed.stem):
                people[placed.person].append(sample)
                if placed.layout not in examples:
                    examples[placed.layout] = _describe(placed, sorter.given)
    elif File.at(path).suffix in vocabulary().media:
        raise InputError(f"{path} is one sample; give a folder of people or a CSV of subject,modality,path")
    else:
        examples["manifest"] = f"{path.name}: a manifest, with a row for each sample"
        rows, attributes = read_manifest(path, sorter, on_skip, by_name=layout == "person")
        for person, sample in rows:
            people[person].append(sample)

    if not people and skipped and not sorter.untold:
        raise InputError("{} has no samples that can be used ({}: {})".format(path, *skipped[0]))
    _settle(path, sorter, bool(people), on_skip)
    others = [f"left out {_others(sorter)}"] if sorter.others else []
    ordered = {person: people[person] for person in sorted(people, key=natural_order)}
    return Collection(
        ordered, next(iter(examples)), "; ".join([*examples.values(), *others]), skipped, attributes
    )


def read_files(path: PathLike, modality: str | None = None, on_skip: OnSkip = _warn) -> list[Sample]:
    """One file, or every file under a folder that is not labelled as another trait than ``modality``.

    ``on_skip`` is told the name of each file that cannot be used, and the cause.
    """
    return [sample for _, sample in _read(path, modality, on_skip)]


def read_probe(path: PathLike, modality: str | None = None, on_skip: OnSkip = _warn) -> list[Sample]:
    """One file, or a folder that holds one person's samples of any traits."""
    found = _read(path, modality, on_skip)
    given = modality and clean_modality(modality)
    inner = sorted({name for file, _ in found for name in subfolders(file.folders, given)[:1]})
    if len(inner) > 1:
        raise InputError(
            f"{path} seems to hold several people ({inner[0]}, {inner[1]}); give one person's file or folder"
        )
    return [sample for _, sample in found]


def read_probes(path: PathLike, on_skip: OnSkip = _warn) -> dict[str, list[Sample]]:
    """Probes by name: each subfolder with all its traits, or the folder itself if it has only traits."""
    found = _read(path, None, on_skip)
    traits_first = mostly_labelled({file.folders[0] for file, _ in found if file.folders}, None)
    folders = [_probe_folder(file, traits_first) for file, _ in found]
    if Path(path).is_dir() and not any(folders) and _is_one_probe(found):
        return {Path(path).resolve().name: [sample for _, sample in found]}
    probes: dict[str, list[Sample]] = defaultdict(list)
    for folder, (file, sample) in zip(folders, found, strict=True):
        probes[folder or _probe_stem(file) or file.name].append(sample)
    return {name: probes[name] for name in sorted(probes, key=natural_order)}


def has_video(path: PathLike) -> bool:
    """Whether a file, or any under a folder, is a clip with a picture."""
    files = (
        [file.path for file in list_files(Path(path), lambda *_: None)]
        if Path(path).is_dir()
        else [Path(path)]
    )
    return any("picture" in media_of(Sample(file, "")) for file in files)


def _probe_folder(file: File, traits_first: bool) -> str:
    """The folders that name a file's probe. Nested ones stay apart, as they may be different people."""
    if not file.folders:
        return ""
    top = [] if traits_first and is_label(file.folders[0], None) else [clean_name(file.folders[0])]
    return "/".join(top + subfolders(file.folders[1:], None) or plain_folders(file.folders, None))


def _probe_stem(file: File) -> str:
    """What ``face/a.jpg`` and ``a_voice.wav`` have in common; empty for a loose file with no label."""
    label = read_label(file.stem)
    return label.rest if file.folders or label.says_something else ""


def _is_one_probe(found: list[tuple[File, Sample]]) -> bool:
    """Whether files in no probe's folder belong together, unlike ``face/a.jpg`` and ``face/b.jpg``."""
    names: dict[str, set[str]] = defaultdict(set)
    for file, sample in found:
        label = read_label(file.stem)
        name = without_counter(label.rest) if file.folders or label.says_something else file.stem
        if name:
            names[sample.modality if file.folders else ""].add(name)
    return all(len(distinct) == 1 for distinct in names.values())


def _start(path: PathLike, modality: str | None) -> tuple[Path, Sorter]:
    if not os.path.exists(path):  # noqa: PTH110 - Path raises on a name that is too long, and reads "" as "."
        raise InputError(f"{path or 'an empty path'}: no such file or folder")
    path = Path(path)
    parts = Path(os.path.abspath(path)).parts  # noqa: PTH100 - a link's own name is the label
    around = parts[-1:] if path.is_dir() else parts[-2:-4:-1]
    return path, Sorter(clean_modality(modality) if modality else None, around)


def _read(path: PathLike, modality: str | None, on_skip: OnSkip) -> list[tuple[File, Sample]]:
    path, sorter = _start(path, modality)
    found = list(_labelled(list_files(path, on_skip), sorter) if path.is_dir() else _single(path, sorter))
    _settle(path, sorter, bool(found), on_skip)
    if sorter.others and path.is_dir():
        log.info("Left out %s", _others(sorter))
    return found


def _single(path: Path, sorter: Sorter) -> Iterator[tuple[File, Sample]]:
    """A file that the user named is of the trait that the user named, whatever it is called."""
    file = File.at(path)
    samples = sorter.samples(file, (), file.stem)
    if not samples and sorter.given:
        samples = [Sample(path, sorter.given, file.name)]
    return ((file, sample) for sample in samples)


def _labelled(files: list[File], sorter: Sorter) -> Iterator[tuple[File, Sample]]:
    tops = {file.folders[0] if file.folders else file.stem for file in files}
    named_by_trait = mostly_labelled(tops, sorter.given)
    for file in files:
        folders, stem = file.folders, file.stem
        if not named_by_trait and (sorter.given or len(folders) > 1):  # the top name is a person's
            folders, stem = folders[1:], stem if folders else ""
        for sample in sorter.samples(file, folders, stem):
            yield file, sample


def _settle(path: Path, sorter: Sorter, any_found: bool, on_skip: OnSkip) -> None:
    """Account for the files whose trait is not known, and refuse a reading that found nothing."""
    advice = "give --modality, or name the file or its folder after the trait"
    if sorter.untold and not any_found:
        raise InputError(f"{path}: cannot tell which trait {sorter.untold[0]} is; {advice}")
    for name in sorter.untold:
        on_skip(name, f"its trait cannot be told; {advice}")
    if sorter.others and not any_found:
        raise InputError(f"{path} has no {sorter.given} samples; {sorter.others[0]} is of another trait")
    if not any_found:
        raise InputError(f"{path} has no samples")


def _others(sorter: Sorter) -> str:
    first, count = sorter.others[0], len(sorter.others)
    return f"{count} files of other traits, such as {first}" if count > 1 else f"{first}, of another trait"


def _describe(placed: Placed, given: str | None) -> str:
    meaning = MEANINGS[placed.layout]
    if placed.layout == "person" and any(read_label(name, given).modality for name in placed.folders):
        meaning += ", then for each trait"
    elif placed.layout == "person" and read_label(placed.stem, given).modality:
        meaning += ", with the trait in each file's name"
    elif placed.layout != "trait":
        meaning += f" (this is {placed.person})"
    return f"{placed.file.name}: {meaning}"
