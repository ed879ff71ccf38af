"""Synthetic people written as ordinary folders: some to enrol, and probes of them and of strangers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from multibio.datasets.notices import progress
from multibio.datasets.sample import InputError
from multibio.datasets.synthetic import synthetic_trait

PEOPLE = 12
STRANGERS = 3
PAIRED_SAMPLE = "fingerprint/1.png"  # of each person, by which the demo verifies pairs

_PROBED = 6  # of the people
_SAMPLES = 4  # that each of them enrols, of each trait
_MARK = ".multibio-demo"


def write_population(
    folder: Path, modalities: Sequence[str], map_: Callable[..., Iterable[Any]] = map
) -> None:
    """Fill ``people/`` and ``probes/`` of a new or empty folder, or of one that this has filled before."""
    if folder.exists() and not (folder / _MARK).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists and is not the demo's own; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    tasks = list(product(range(1, PEOPLE + STRANGERS + 1), modalities))
    for done, _ in enumerate(map_(lambda task: _write_trait(folder, *task), tasks), 1):
        progress("Drawing synthetic people", done, len(tasks))


def _write_trait(folder: Path, person: int, modality: str) -> None:
    if person > PEOPLE:
        names = [f"probes/stranger-{person - PEOPLE:02}/{modality}/1"]
    else:
        names = [f"people/person-{person:02}/{modality}/{number}" for number in range(1, _SAMPLES + 1)]
        names += [f"probes/person-{person:02}/{modality}/1"] * (person <= _PROBED)
    trait = synthetic_trait(modality)
    for name, content in zip(names, trait.samples(person, len(names)), strict=True):
        path = folder / f"{name}{trait.SUFFIX}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
