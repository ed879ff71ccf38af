"""Virtual users: people of single-trait sets paired at random, after Scheidat and Vielhauer (2007)."""

import os
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from multibio.datasets.layouts.folders import read_people
from multibio.datasets.sample import InputError, Sample
from multibio.datasets.tables.table import write_table
from multibio.datasets.traits import clean_modality

PathLike = str | os.PathLike[str]

SCHEMES = {
    "add": "keep the real users, and pair the others",
    "all": "pair everyone, never with themselves",
    "shuffle": "pair only the real users, never with themselves",
}
"""The paper's schemes (i) to (iii). A real user has the same name in every set."""

SOURCES = "notes.txt"
"""The table of whose samples each user has. Under this name, nothing takes it for a sample."""

_ATTEMPTS = 200


@dataclass(frozen=True)
class Pairing:
    """Multimodal users.

    Attributes:
        users: For each user, by name, the person who gives each trait.
        dropped: For each trait, the people who are in no user.
        skipped: Files that could not be taken as samples, with the cause.
    """

    users: dict[str, dict[str, str]]
    dropped: dict[str, list[str]]
    skipped: list[tuple[str, str]] = field(default_factory=list)

    @property
    def real(self) -> int:
        """How many users are one real person."""
        return sum(len(set(sources.values())) == 1 for sources in self.users.values())


def pair_people(sets: Mapping[str, Collection[str]], scheme: str = "all", seed: int = 0) -> Pairing:
    """Pair the people who are named for each trait. The same seed gives the same users."""
    if scheme not in SCHEMES:
        raise InputError(f"unknown scheme {scheme!r}; choose from {', '.join(SCHEMES)}")
    if len(sets) < 2:
        raise InputError("virtual users need at least two traits")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    traits = sorted(sets)
    everyone = [set(sets[trait]) for trait in traits]
    real = set.intersection(*everyone)
    pools = {"add": [some - real for some in everyone], "all": everyone, "shuffle": [real] * len(traits)}[
        scheme
    ]
    rows = [[name] * len(traits) for name in sorted(real) if scheme == "add"]
    rows += _strangers([sorted(pool) for pool in pools], np.random.default_rng(seed))
    if not rows:
        raise InputError("nobody has the same name in every set, so there are no real users to shuffle")
    users = {
        f"user-{number:0{max(len(str(len(rows))), 3)}}": dict(zip(traits, row, strict=True))
        for number, row in enumerate(rows, 1)
    }
    return Pairing(users, {t: sorted(set(sets[t]) - {user[t] for user in users.values()}) for t in traits})


def write_virtual_users(
    out: PathLike,
    folders: Mapping[str, PathLike],
    scheme: str = "all",
    seed: int = 0,
    layout: str | None = None,
) -> Pairing:
    """Pair the people of a folder for each trait, and copy their files to ``out/user-001/face/1.jpg`` and so on.

    ``out`` must be new or empty. It is filled only once every file has been copied.
    """
    out = Path(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: exists and is not an empty folder; name a new one")
    if any(out.resolve().is_relative_to(Path(folder).resolve()) for folder in folders.values()):
        raise InputError(f"{out}: lies inside a folder that it is made from; name another")
    sets = {clean_modality(trait): read_people(folder, trait, layout) for trait, folder in folders.items()}
    pairing = pair_people({trait: found.people for trait, found in sets.items()}, scheme, seed)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as draft:
        for user, sources in pairing.users.items():
            for trait, person in sources.items():
                _copy(sets[trait].people[person], Path(draft, user, trait))
        with Path(draft, SOURCES).open("w", encoding="utf-8", newline="") as file:
            write_table(file, ["user", *sets], ([u, *map(s.get, sets)] for u, s in pairing.users.items()))
        for made in list(Path(draft).iterdir()):
            made.rename(out / made.name)
    return replace(pairing, skipped=[one for found in sets.values() for one in found.skipped])


def _copy(samples: Sequence[Sample], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, sample in enumerate(samples, 1):
        assert isinstance(sample.source, Path)
        unit = Path(sample.unit).name + "_" if sample.unit else ""
        shutil.copyfile(
            sample.source, folder / f"{unit}{number:0{len(str(len(samples)))}}{sample.source.suffix}"
        )


def _strangers(pools: Sequence[Sequence[str]], random: np.random.Generator) -> list[list[str]]:
    """As many rows as the smallest pool allows, each with a name from every pool and no name twice."""
    for _ in range(_ATTEMPTS):
        rows: list[list[str]] = [[] for _ in range(min(map(len, pools)))]
        if all(_extend(rows, [pool[at] for at in random.permutation(len(pool))]) for pool in pools):
            return rows
    raise InputError("there are too few people to pair without giving someone two of their own traits")


def _extend(rows: Sequence[list[str]], names: list[str]) -> bool:
    """Give each row a name that it lacks, swapping where they clash. False if no swap helps."""
    for at, row in enumerate(rows):
        if names[at] in row:
            free = (
                i for i, name in enumerate(names) if name not in row and (i > at or names[at] not in rows[i])
            )
            if (other := next(free, None)) is None:
                return False
            names[at], names[other] = names[other], names[at]
    for row, name in zip(rows, names, strict=False):
        row.append(name)
    return True
