"""A table that lists samples: ``subject,modality,path`` and an optional ``unit``."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from multibio.datasets.layouts.labels import Sorter
from multibio.datasets.layouts.listing import File, OnSkip
from multibio.datasets.modalities import clean_modality, clean_name, clean_unit
from multibio.datasets.sample import Sample
from multibio.datasets.tables.table import read_table

_SUBJECT = ("subject", "subject_id", "person", "person_id", "identity", "id", "name")
_PATH = ("path", "file", "filename", "file_name", "filepath", "file_path")
_MODALITY = ("modality", "trait")


def read_manifest(manifest: Path, sorter: Sorter, on_skip: OnSkip) -> Iterator[tuple[str, Sample]]:
    """Each row's person and sample. A relative path starts from the manifest's folder."""
    table = read_table(manifest, expect=_SUBJECT + _PATH)
    subjects, paths = (table.text(table.require(*names)) for names in (_SUBJECT, _PATH))
    traits, units = (
        table.text(column) if (column := table.find(*names)) else [""] * len(table)
        for names in (_MODALITY, ("unit",))
    )
    for line, subject, written, trait, unit in zip(table.lines, subjects, paths, traits, units, strict=True):
        name, modality = written.replace("\\", "/"), clean_modality(trait.lower())
        if modality and sorter.given and modality != sorter.given.lower():
            sorter.others.append(name)
        elif not name or not subject:
            missing = "subject" if name else "path"
            on_skip(name or manifest.name, f"line {line} of {manifest.name} has no {missing}")
        elif (path := _locate(manifest.parent, name)) is None:
            on_skip(name, f"no such file (line {line} of {manifest.name})")
        elif modality := sorter.given or modality or _trait_of(path, name, sorter):
            yield clean_name(subject), Sample(path, modality, name, clean_unit(unit))


def _locate(folder: Path, name: str) -> Path | None:
    """The file, whose accents may be composed in the table and decomposed on the disk, or the reverse."""
    for form in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
        if os.path.isfile(folder / form):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            return folder / form
    return None


def _trait_of(path: Path, name: str, sorter: Sorter) -> str:
    file = File.at(path, tuple(name.split("/")[:-1]))
    sample = sorter.sample(file, file.folders, file.stem)
    return sample.modality if sample else ""
