"""The samples that a list names, found under a folder and extracted once each."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from multibio.datasets import InputError, Sample
from multibio.datasets.layouts.finding import Finder
from multibio.datasets.layouts.labels import read_label
from multibio.datasets.layouts.owners import owners_by_layout
from multibio.datasets.notices import progress
from multibio.datasets.tables.pairs import PairList
from multibio.datasets.tables.rosters import Roster, read_roster
from multibio.datasets.traits import vocabulary
from multibio.matchers import Matcher
from multibio.pipeline.engine.extraction import Probe, extract_probes
from multibio.pipeline.execution import LOCAL, Executor
from multibio.pipeline.inputs import Reader


class ListReader:
    """Reads the files that lists name. A file that is not there is a sample all the same, and will fail."""

    def __init__(self, folder: object, reader: Reader, pairs: PairList | None = None) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise InputError("a list names the files of a folder; give that folder's path")
        named = read_label(Path(folder).absolute().name)
        implied = (pairs.modality if pairs else None) or (named.modality if named.says_no_more else None)
        self._reader = replace(reader, modality=reader.modality or implied)
        self.finder = Finder(Path(folder), self._reader.modality, pairs.folder if pairs else None)
        self.find = cache(self.finder.find)

    def people(self, rosters: Sequence[Roster], layout: str | None = None) -> list[dict[str, list[str]]]:
        """For each list, the names of each person's files. Where it names no people, the folder's layout does."""
        lists = [read_roster(roster, self.find) for roster in rosters]
        unowned = list(dict.fromkeys(name for rows in lists for name, person in rows if not person))
        owners = dict(zip(unowned, owners_by_layout([*map(self.path_of, unowned)], layout), strict=True))
        found: list[dict[str, list[str]]] = [defaultdict(list) for _ in lists]
        for people, rows in zip(found, lists, strict=True):
            for name, person in rows:
                people[person or owners[name]].append(name)
        return [*map(dict, found)]

    def path_of(self, name: str) -> str:
        """Where a listed file lies below the folder; the name itself if it is not there."""
        path, folder = self.find(name), self.finder.folder
        return path.relative_to(folder).as_posix() if path and path.is_relative_to(folder) else name

    def samples(self, names: Iterable[str], source: str) -> dict[str, list[Sample]]:
        """The samples of each listed file, under the list's name for it. A clip gives more than one."""
        paths = {name: self.find(name) for name in names}
        found = {}
        for done, (name, path) in enumerate(paths.items(), 1):
            if path:
                own = [replace(sample, name=name) for sample in self._reader.person(path)]
                # A clip that is listed as `.wav` stands for its sound alone.
                meant = vocabulary().suffixes.get(name.rpartition(".")[2].lower())
                found[name] = [sample for sample in own if sample.modality == meant] or own
            progress("Finding files", done, len(paths))
        if not found:
            raise InputError(
                f"{self.finder.folder} has none of the files named in {source}, such as {next(iter(paths))}"
            )
        [(usual, _)] = Counter(own[0].modality for own in found.values()).most_common(1)
        return {name: found.get(name) or [Sample(self.finder.folder / name, usual, name)] for name in paths}


@dataclass(frozen=True, eq=False)
class Sides:
    """What stands behind each name of a list of pairs: a file, or the files of someone in an enrolment list.

    Attributes:
        files: For each name, the names of its files.
        samples: Those of each file.
    """

    files: Mapping[str, Sequence[str]]
    samples: Mapping[str, Sequence[Sample]]

    @classmethod
    def of(cls, pairs: PairList, reader: ListReader, enrolment: Roster | None = None) -> "Sides":
        [people] = reader.people([enrolment]) if enrolment else [{}]
        files = {name: people.get(name, [name]) for name in pairs.sides.texts}
        return cls(files, reader.samples((file for own in files.values() for file in own), pairs.name))

    @property
    def modalities(self) -> set[str]:
        return {sample.modality for own in self.samples.values() for sample in own}

    def extracted(self, matchers: Collection[Matcher], executor: Executor = LOCAL) -> list[Probe]:
        """A probe for each name. A file is extracted once, however often and however it is named."""
        paths = {name: (str(own[0].source), len(own), own[0].modality) for name, own in self.samples.items()}
        distinct = {paths[name]: (name, own) for name, own in self.samples.items()}
        done = {}
        for path, probe in zip(
            distinct, extract_probes([*distinct.values()], [*matchers], executor), strict=True
        ):
            done[path] = probe.samples
            progress("Reading", len(done), len(distinct))
        return [
            Probe(name, [one for file in files for one in done[paths[file]]])
            for name, files in self.files.items()
        ]
