"""Whatever a caller passes as samples: paths, bytes, arrays, frames, lists of them, or a mapping by trait."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.frames import RATES, USUAL_RATE, Frames
from multibio.datasets.layouts.folders import read_files, read_people, read_probe, read_probes
from multibio.datasets.layouts.listing import list_files
from multibio.datasets.names import clean_name
from multibio.datasets.traits import CLIP_WORDS, clean_modality, clean_unit, clip_traits, trait_of
from multibio.pipeline.results import Skipped

PathLike = str | os.PathLike[str]
Source = PathLike | bytes | np.ndarray | Iterator[Any] | Frames | Sample
"""One sample. An iterator gives the frames of one clip, as for ``Frames``."""
Samples = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]
"""One person's samples. A mapping's keys are traits, or a trait and a unit: ``fingerprint/left-index``."""


_UNTOLD = "untold"  # the modality of a file that is only to be hashed
_FRAME_AXES = 4  # of an array of frames: time, height, width and colour


@dataclass
class Reader:
    """Reads one call's inputs.

    Attributes:
        modality: The trait of samples that do not say theirs.
        rate: Of audio arrays, or of frames if it is low enough to be theirs.
        dpi: Of images, in place of what their files say.
        channel: Of recordings, from 1.
        skipped: Files of folders that could not be taken as samples.
        attributes: Each person's, from a manifest.
        enrolled: The traits of the gallery, if there is one. A clip gives no others, if it gives one of them.
    """

    modality: str | None = None
    rate: float | None = None
    dpi: float | None = None
    channel: int | None = None
    skipped: list[Skipped] = field(default_factory=list)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    enrolled: Collection[str] = ()

    def __post_init__(self) -> None:
        self.modality = _one_trait(self.modality)
        for option, value in (("rate", self.rate), ("dpi", self.dpi), ("channel", self.channel)):
            if value is not None and not 0 < value < np.inf:
                raise InputError(f"{option} must be a positive number, not {value}")

    def assume(self, modalities: Collection[str]) -> "Reader":
        """Take the trait as given when only one is possible."""
        self.enrolled = modalities
        if not self.modality and len(modalities) == 1:
            self.modality = next(iter(modalities))
        return self

    def person(self, given: Samples, name: str = "sample") -> list[Sample]:
        """One person's samples. Those that are not files are called after ``name``."""
        samples = self._samples(given, self.modality, name)
        if not samples:
            raise InputError(f"{name} has no samples")
        return samples

    def files(self, given: Source | Sequence[Source], name: str = "sample") -> list[Sample]:
        """Every file of a folder, or every item of a list."""
        if isinstance(given, str | os.PathLike):
            return self._finish(read_files(given, self.modality, self._skip))
        return self.person(given, name)

    def probes(self, given: PathLike | Sequence[Samples]) -> list[tuple[str, list[Sample]]]:
        """Named probes: each item of a list, each file of one trait, or else each subfolder."""
        if not isinstance(given, str | os.PathLike):
            names = (name_of(one, f"probe {number}") for number, one in enumerate(given, 1))
            return [(name, self.person(one, name)) for name, one in zip(names, given, strict=True)]
        if self.modality:
            return [(sample.name, [sample]) for sample in self.files(given)]
        return [(name, self._finish(samples)) for name, samples in read_probes(given, self._skip).items()]

    def people(
        self, given: PathLike | Mapping[str, Samples], layout: str | None
    ) -> tuple[dict[str, list[Sample]], str]:
        """Each person's samples, from a folder, a manifest or a mapping by name, and how they were read."""
        if not isinstance(given, Mapping):
            found = read_people(given, self.modality, layout)
            self.skipped += [Skipped(*one) for one in found.skipped]
            self.attributes |= {name: dict(own) for name, own in found.attributes.items()}
            return {name: self._finish(samples) for name, samples in found.people.items()}, found.description
        people: dict[str, list[Sample]] = {}
        for name, samples in given.items():
            people.setdefault(require_name(name), []).extend(self.person(samples, name))
        return people, "by name"

    def anything(self, given: Source | Sequence[Source]) -> list[Sample]:
        """Every file under a folder, or every item of a list, as a sample of no trait."""
        if isinstance(given, list | tuple):
            return [sample for one in given for sample in self.anything(one)]
        if isinstance(given, str | os.PathLike) and Path(given).is_dir():
            return self._finish(
                [Sample(f.path, _UNTOLD, f.name) for f in list_files(Path(given), self._skip)]
            )
        return self._samples(given, _UNTOLD, "source")

    def _samples(self, given: Samples, modality: str | None, name: str) -> list[Sample]:
        if isinstance(given, Sample):
            return self._finish([given])
        if isinstance(given, str | os.PathLike):
            samples = self._finish(read_probe(given, modality, self._skip))
            path = Path(given)
            return [replace(s, name=(path / s.name if path.is_dir() else path).as_posix()) for s in samples]
        if isinstance(given, Iterator) or (isinstance(given, np.ndarray) and given.ndim == _FRAME_AXES):
            given = Frames(given, self.rate if self.rate and self.rate <= RATES[1] else USUAL_RATE)
        if isinstance(given, bytes | bytearray | np.ndarray | Frames):
            sample = Sample(bytes(given) if isinstance(given, bytearray) else given, "", name, rate=self.rate)
            if not (modalities := [modality] if modality else clip_traits(sample)):
                raise InputError(f"cannot tell which trait {name} is; give its modality")
            return self._finish([replace(sample, modality=one) for one in modalities])
        if isinstance(given, Mapping):
            return [
                replace(sample, unit=clean_unit(unit)) if unit else sample
                for key, value in given.items()
                for trait, _, unit in [key.partition("/")]
                for sample in self._samples(value, _one_trait(trait), f"{name} {key}")
            ]
        if isinstance(given, list | tuple):
            return [s for n, one in enumerate(given, 1) for s in self._samples(one, modality, f"{name} {n}")]
        raise TypeError(f"{name} must be a path, bytes, one array or frames, not {type(given).__name__}")

    def _finish(self, samples: list[Sample]) -> list[Sample]:
        wanted = {id(sample.source) for sample in samples if sample.modality in self.enrolled}
        samples = [s for s in samples if s.modality in self.enrolled or id(s.source) not in wanted]
        if self.channel:
            samples = [
                replace(s, channel=self.channel) if trait_of(s.modality).channels else s for s in samples
            ]
        return [replace(sample, dpi=self.dpi) for sample in samples] if self.dpi else samples

    def _skip(self, name: str, cause: str) -> None:
        self.skipped.append(Skipped(name, cause))


def _one_trait(word: str | None) -> str | None:
    """The modality that a user's word names. ``clip`` and ``video`` leave it to the contents."""
    modality = word and clean_modality(word)
    return None if modality in CLIP_WORDS else modality


def require_name(name: object) -> str:
    """A person's name in its stored form."""
    if not isinstance(name, str) or not clean_name(name):
        raise InputError(f"{name!r} is not a name")
    return clean_name(name)


def require_rate(name: str, rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise InputError(f"{name} is a rate between 0 and 1, such as 0.001, not {rate}")


def name_of(given: Samples, otherwise: str) -> str:
    """What results and tables of soft traits call a probe."""
    if isinstance(given, str | os.PathLike):
        return Path(given).as_posix()
    return given.name if isinstance(given, Sample) else otherwise
