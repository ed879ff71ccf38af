"""The files of a gallery's samples, where they are at hand.

A gallery keeps each sample's name within the folder that was enrolled, and a hash, but neither the file nor that
folder. A file is shown only if it has that hash.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path

from multibio.datasets import InputError, Sample, SampleError
from multibio.pipeline.inputs import PathLike, Reader
from multibio.pipeline.pages.report import Card, Side
from multibio.pipeline.records.samples import StoredSample
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import OpenGallery, index_of

Folders = PathLike | Sequence[PathLike]

_DEPTH = 3  # levels under a likely place at which an enrolled folder's own contents are sought
_MOST_LISTED = 100_000  # names under one such place


class EnrolledFiles:
    """Makes the sides that show enrolled people.

    Args:
        folders: Where the user says that the files are. There they are found under any name.
        nearby: Other likely places, besides the gallery's folder and the working one.
    """

    def __init__(
        self, gallery: OpenGallery | Place, folders: Folders = (), nearby: Sequence[Path] = ()
    ) -> None:
        index = index_of(gallery)
        assert index is not None
        self.index, self._folders = index, require_folders(folders)
        file = getattr(gallery, "path", gallery)
        home = [Path(file).parent] if isinstance(file, str | os.PathLike) else []
        self._places = list(dict.fromkeys(p.resolve() for p in (*self._folders, *nearby, *home, Path())))
        self._missed = False

    @property
    def notes(self) -> list[str]:
        """What to tell the reader, after the sides have been made."""
        advice = (
            "Some enrolled files were not found, and a gallery holds none. Name their folder with --samples."
        )
        return [advice] if self._missed else []

    def side(self, subject: str, title: str, traits: Collection[str], most: int, first: str = "") -> Side:
        """Up to ``most`` of a person's samples of some traits in turn. The one called ``first`` leads, marked."""
        with self.index.database.reading() as session:
            person = session.people.find(subject)
            stored = session.samples.of(person).values() if person else ()
        by_trait = ([one for one in stored if one.modality == trait] for trait in traits)
        ordered = sorted(filter(None, chain(*zip_longest(*by_trait))), key=lambda one: one.source != first)
        cards = [Card(one.source, self._find(one), marked=one.source == first) for one in ordered[:most]]
        self._missed |= any(card.sample is None for card in cards)
        return Side(title, cards, len(ordered) - len(cards))

    def _find(self, stored: StoredSample) -> Sample | None:
        digest, _, channel = stored.digest.partition("/")
        name = Path(stored.source)
        folders = [Path()] if name.is_absolute() or not name.parts else self._holders.get(name.parts[0], [])
        named = (folder / name for folder in chain(self._places, folders))
        path = next((path for path in named if _digest(path) == digest), None) or self._by_digest.get(digest)
        return (
            Sample(path, stored.modality, stored.source, channel=int(channel or 0) or None) if path else None
        )

    @cached_property
    def _holders(self) -> dict[str, list[Path]]:
        """For each name of a file or folder near the likely places, the folders that hold one."""
        holders = defaultdict(list)
        for place in self._places:
            for path in islice(_by_level(place), _MOST_LISTED):
                holders[path.name].append(path.parent)
        return holders

    @cached_property
    def _by_digest(self) -> dict[str | None, Path]:
        files = (sample.source for sample in Reader().anything(self._folders))
        return {_digest(file): file for file in files if isinstance(file, Path)}


def require_folders(folders: Folders) -> list[Path]:
    """One folder or several as a list, or an error that names one which is none."""
    found = [Path(folders)] if isinstance(folders, str | os.PathLike) else [*map(Path, folders)]
    for folder in found:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    return found


def _by_level(place: Path) -> Iterator[Path]:
    """What is in a folder, then what is in each of those, down to ``_DEPTH``. Hidden names are passed over."""
    level = [place]
    for _ in range(_DEPTH):
        folders, level = level, []
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in (entry for entry in entries if not entry.name.startswith(".")):
                    yield folder / entry.name
                    if entry.is_dir(follow_symlinks=False):
                        level.append(folder / entry.name)


def _digest(path: Path) -> str | None:
    with suppress(SampleError, OSError):
        return Sample(path, "").digest().hex() if path.is_file() else None
    return None
