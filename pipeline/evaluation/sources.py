"""Which experiment a source and its protocol make."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from multibio.datasets import InputError, Sample
from multibio.datasets.tables.pairs import PairList, not_a_list
from multibio.datasets.tables.rosters import Roster
from multibio.datasets.tables.scores import ScoreFile, lists_samples, read_scores
from multibio.pipeline.evaluation.experiment import Experiment
from multibio.pipeline.evaluation.files import file_experiment
from multibio.pipeline.evaluation.folders import folder_experiment, listed_experiment
from multibio.pipeline.evaluation.pairs import pairs_experiment
from multibio.pipeline.evaluation.results import Results, score_file
from multibio.pipeline.evaluation.searches import enrolled_in, search_experiment
from multibio.pipeline.evaluation.trials import trial_experiment
from multibio.pipeline.inputs import PathLike, Reader, Samples
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import Names, listed
from multibio.pipeline.verbs.listed import ListReader

Source = PathLike | Mapping[str, Samples] | ScoreFile | Results


@dataclass(frozen=True)
class Protocol:
    """What is compared with what, and who is who. The fields are arguments of ``evaluate``."""

    pairs: PairList | None
    enroll_list: Roster | None
    probe_list: Roster | None
    enroll: int | None
    layout: str | None

    def __post_init__(self) -> None:
        if self.enroll is not None and self.enroll < 1:
            raise InputError(f"enroll is a number of samples, from 1, not {self.enroll}")
        if self.enroll and self.is_listed:
            raise InputError("enroll is a number of samples; a list says itself what is compared")

    @property
    def is_listed(self) -> bool:
        return any(one is not None for one in (self.pairs, self.enroll_list, self.probe_list))


def experiment_of(
    source: Source,
    protocol: Protocol,
    reader: Reader,
    matcher: Names,
    distances: Sequence[str],
    index: Index | None,
) -> Experiment:
    """Read the source, and score it if it holds samples."""
    if isinstance(source, ScoreFile):
        return _of_scores(source, protocol, distances, index)
    if not isinstance(source, str | os.PathLike | Mapping):
        return _of_scores(score_file(source), protocol, distances, index)
    if not (isinstance(source, Mapping) or _holds_samples(source)):
        with not_a_list(Path(source)):
            file = read_scores(source, listed(matcher), listed=protocol.pairs is not None)
            return _of_scores(file, protocol, distances, index)
    if distances:
        raise InputError("distance names a column of a score file; samples have none")
    if index and not protocol.pairs:
        raise InputError(
            "a gallery lends its matchers to a list of pairs; otherwise the enrolled samples train them"
        )
    if isinstance(source, Mapping) and protocol.is_listed:
        raise InputError("a list names the files of a folder; give that folder's path")
    if not protocol.is_listed or isinstance(source, Mapping):
        people, _ = reader.people(source, protocol.layout)
        name = "the samples" if isinstance(source, Mapping) else str(source)
        return folder_experiment(name, people, matcher, protocol.enroll, reader.skipped)
    enroll_list, probe_list, layout = protocol.enroll_list, protocol.probe_list, protocol.layout
    if protocol.pairs:
        return pairs_experiment(
            source, protocol.pairs, reader, matcher, index, layout, enroll_list, probe_list
        )
    if not enroll_list or not probe_list:
        raise InputError("give both an enrolment list and a probe list, or a list of pairs")
    lists = ListReader(source, reader)
    enrolled, probes = lists.people([enroll_list, probe_list], layout)
    return listed_experiment(
        str(source),
        _samples(lists, enrolled, "the enrolment list"),
        _samples(lists, probes, "the probe list"),
        matcher,
    )


def _samples(lists: ListReader, people: Mapping[str, Sequence[str]], source: str) -> dict[str, list[Sample]]:
    found = lists.samples((name for names in people.values() for name in names), source)
    return {person: [sample for name in names for sample in found[name]] for person, names in people.items()}


def _of_scores(
    file: ScoreFile, protocol: Protocol, distances: Sequence[str], index: Index | None
) -> Experiment:
    if protocol.enroll:
        raise InputError("enroll is a number of samples; a score file has none")
    if file.form == "searches":
        if protocol.pairs:
            raise InputError(f"{file.name} holds searches; a list of pairs needs the results of compare")
        enrolled = _enrolled(protocol.enroll_list, index)
        return search_experiment(file, enrolled, protocol.probe_list, protocol.layout)
    if index or protocol.enroll_list:
        raise InputError(f"{file.name} has its scores already, and needs no gallery or enrolment list")
    if protocol.pairs or file.form != "comparisons":
        return trial_experiment(file, protocol.pairs, distances, protocol.layout, protocol.probe_list)
    if protocol.probe_list:
        raise InputError(f"{file.name} needs no probe list; its columns say who is who")
    return file_experiment(file, distances)


def _enrolled(roster: Roster | None, index: Index | None) -> set[str] | None:
    """Who was searched, if a list or the gallery tells."""
    if roster or not index:
        return enrolled_in(roster) if roster else None
    with index.database.scanning() as session:
        return set(session.people.names().values())


def _holds_samples(path: PathLike) -> bool:
    if not Path(path).exists():
        raise InputError(f"{path}: no such folder or file")
    return Path(path).is_dir() or lists_samples(path)
