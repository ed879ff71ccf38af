"""Whose a sample is, going by its name alone."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from multibio.datasets.layouts.listing import File
from multibio.datasets.layouts.subjects import place_files
from multibio.datasets.sample import InputError

_MOST_DEPTH = 8  # folders above a sample that are tried as its person


def owners_by_layout(names: Sequence[str], layout: str | None = None) -> list[str]:
    """The person of each of these relative paths, as ``enroll`` would read a folder that held them.

    Raises:
        InputError: The names could be read in two ways, or one is no person's.
    """

    def refuse(name: str, cause: str) -> None:
        raise InputError(f"cannot tell whose {name} is: {cause}")

    paths = [name.replace("\\", "/").split("/") for name in names]
    files = [File.at(Path(parts[-1]), tuple(parts[:-1])) for parts in paths]
    owners = {placed.file.name: placed.person for placed in place_files(files, "", None, layout, refuse)}
    return [owners[file.name] for file in files]


def owners_by_labels(names: Sequence[str], sides: np.ndarray, genuine: np.ndarray) -> list[str] | None:
    """The person of each name, by the first reading of the names that agrees with every label; else None.

    ``sides`` are (2, pairs) positions in ``names``, and ``genuine`` is (pairs,).
    """
    for owners in _readings(names):
        people = np.unique(owners, return_inverse=True)[1][sides]
        if np.array_equal(people[0] == people[1], genuine):
            return owners
    return None


def owners_among(names: Sequence[str], known: Container[str]) -> Sequence[str] | None:
    """The person of each name, by the first reading that finds any ``known`` people; else None.

    A name may be the person's own, as that of a probe's folder is.
    """
    readings = chain([names], _readings(names))
    return next((owners for owners in readings if any(owner in known for owner in owners)), None)


def _readings(names: Sequence[str]) -> Iterator[list[str]]:
    """The person as one of the folders, as the start of an id in Kaldi's manner, or as a layout has it."""
    paths = [name.replace("\\", "/").split("/") for name in names]
    for depth in range(min(max(map(len, paths)) - 1, _MOST_DEPTH)):
        yield [parts[min(depth, len(parts) - 1)] for parts in paths]
    yield [parts[-1].partition("-")[0] for parts in paths]
    for layout in (None, "numbered", "flat"):
        with suppress(InputError):
            yield owners_by_layout(names, layout)
