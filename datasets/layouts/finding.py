"""The files that a published list means. Lists drop extensions and folders, and outlive a change of format."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from multibio.datasets.layouts.listing import File, list_files
from multibio.datasets.sample import InputError
from multibio.datasets.tables.table import read_text
from multibio.datasets.traits import vocabulary

_KALDI_PATHS = "wav.scp"


def sample_id(name: str) -> str:
    """A name as Kaldi's recipes write it: ``id10270/x6uY/00001.wav`` is ``id10270-x6uY-00001``."""
    name = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
    stem, dot, suffix = name.rpartition(".")
    return (stem if dot and suffix.lower() in vocabulary().media else name).replace("/", "-")


class Finder:
    """Finds listed names under a folder.

    Args:
        modality: The trait, if it is known. It settles which of two files with one id is meant.
        beside: The list's own folder, where Kaldi keeps its ``wav.scp`` if that is not in ``folder``.
    """

    def __init__(self, folder: Path, modality: str | None = None, beside: Path | None = None) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: " + ("is not a folder" if folder.exists() else "no such folder"))
        self.folder, self._modality = folder, modality
        self._homes = [folder, beside] if beside else [folder]

    def find(self, name: str) -> Path | None:
        """The file at this path, or that ``wav.scp`` gives this id, or whose path ends in this id.

        Raises:
            InputError: Several files fit.
        """
        name = name.replace("\\", "/")
        # A list that was made elsewhere may have this folder, and those above it, in its paths.
        inside = f"/{name}".rpartition(f"/{self._folder_name}/")[2].lstrip("/")
        listed = self._kaldi_paths.get(name)
        places = [self.folder / name, *([home / listed for home in (*self._homes, Path())] if listed else [])]
        for place in (*places, self.folder / inside):
            if os.path.isfile(place):  # noqa: PTH113 - Path.is_file raises on a name that is too long
                return place
        fitting = self._likeliest(
            name, self._by_id.get(sample_id(name)) or self._by_id.get(sample_id(inside), [])
        )
        if len(fitting) > 1:
            raise InputError(
                f"{name} could be {fitting[0].name} or {fitting[1].name} in {self.folder}; "
                "give the folder that has just one of them, or --modality if they are of two traits"
            )
        return fitting[0].path if fitting else None

    def _likeliest(self, name: str, files: Sequence[File]) -> Sequence[File]:
        """Of files with one id: those in the listed format, or else those in a format of the same trait."""
        suffix, traits = name.rpartition(".")[2].lower(), vocabulary().suffixes
        trait = traits.get(suffix) or self._modality
        trait = trait if trait in traits.values() else None  # pictures are of no one trait
        return (
            [file for file in files if file.suffix == suffix]
            or [file for file in files if traits.get(file.suffix) == trait and (trait or self._modality)]
            or files
        )

    @cached_property
    def _folder_name(self) -> str:
        return self.folder.absolute().name

    @cached_property
    def _by_id(self) -> dict[str, list[File]]:
        """The folder's samples under the id of each ending of their paths."""
        found = defaultdict(list)
        for file in list_files(self.folder, lambda name, cause: None):
            parts = file.name.split("/")
            for start in range(len(parts)) if file.suffix in vocabulary().media else ():
                found[sample_id("/".join(parts[start:]))].append(file)
        return dict(found)

    @cached_property
    def _kaldi_paths(self) -> dict[str, str]:
        """The path of each id. An entry that is a command is no file's name, and is never run."""
        for folder in self._homes:
            if (folder / _KALDI_PATHS).is_file():
                rows = (
                    line.strip().split(maxsplit=1) for line in read_text(folder / _KALDI_PATHS).split("\n")
                )
                return {row[0]: row[1] for row in rows if len(row) == 2}
        return {}
