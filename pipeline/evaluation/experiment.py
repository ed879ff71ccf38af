"""What is evaluated, whether it came from a folder or from a score file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.tables.columns import CALIBRATED, PLAIN, QUALITY, TRIED
from multibio.fusion import DEFAULT_METHOD
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.figures import Estimate
from multibio.fusion.metrics.searches import CandidateLists
from multibio.pipeline.results import Skipped

Kind = Literal["matcher", "trait", "fusion"]


@dataclass(frozen=True, eq=False)
class Scored:
    """One system's scores.

    Attributes:
        detail: A trait's matchers, or a fusion's normalisation.
        scores: (comparisons,) higher for more alike; NaN for a failure.
        tried: (comparisons,) which of them this system had the samples for.
        calibrated: The scores are -log10 of a false match rate.
        distance: The scores are distances with their sign turned.
        traits: Whose files it compared.
        attacks: The scores of presentation attacks.
        column: The name of its raw scores in ``Experiment.columns``, if it is one matcher.
    """

    name: str
    kind: Kind
    detail: str
    scores: np.ndarray
    tried: np.ndarray
    calibrated: bool = False
    distance: bool = False
    traits: Sequence[str] = ()
    attacks: np.ndarray | None = None
    column: str = ""


@dataclass(frozen=True)
class Failures:
    """One trait's failures: people who could not be enrolled, and probe samples that could not be used."""

    to_enrol: Estimate
    to_acquire: Estimate


@dataclass(frozen=True, eq=False)
class Experiment:
    """Labelled comparisons and their scores.

    Attributes:
        source: What was read.
        protocol: How the comparisons came about, in a sentence.
        names: What to call the probe and the reference of a row, given the traits that were compared.
        singles: Each matcher or trait alone.
        columns: The matchers' raw similarities, by name, for fusion methods to work on.
        fusable: (comparisons,) the rows on which fusion is measured.
        quality: From 0 to 1, for each of ``columns``; empty if the source does not give it.
        fused: Fusions that only the source can work out, by the name of their method.
        people: How many there are; None if the source does not say who is who.
        named: Gives the names of people and of their samples, each with the person's number.
        subjects: Each person's name, where a score file needs them: no genuine row links a stranger's probes.
        plain: For those of ``columns`` that are users' networks, the cosines before multibio lowers them.
        strict: A genuine comparison without a score counts as rejected in every rate.
        folds: (comparisons,) each one's fold, if they are a list of pairs. Those are not searches.
        lists: What else is known, if they are the candidates of searches.
        complete: False if the lower scores are absent, as from such lists. There is no verification then.
    """

    source: str
    protocol: str
    comparisons: Comparisons
    names: Callable[[int, Sequence[str]], tuple[str, str]]
    singles: Sequence[Scored]
    columns: Mapping[str, np.ndarray]
    fusable: np.ndarray
    people: int | None
    named: Callable[[], Iterable[tuple[str, int]]]
    quality: Mapping[str, np.ndarray] = field(default_factory=dict)
    fused: Mapping[str, Callable[[], Scored]] = field(default_factory=dict)
    failures: Mapping[str, Failures] = field(default_factory=dict)
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    subjects: Sequence[str] = ()
    plain: Mapping[str, np.ndarray] = field(default_factory=dict)
    strict: bool = False
    folds: np.ndarray | None = None
    lists: CandidateLists | None = None
    complete: bool = True

    @property
    def unfused(self) -> Iterator[Scored]:
        """The ``singles``, with each user's network followed by its plain cosine."""
        for single in self.singles:
            yield single
            if (cosines := self.plain.get(single.column)) is not None:
                yield Scored(
                    single.column, "matcher", "plain cosine", cosines, single.tried, traits=single.traits
                )

    def table(self) -> tuple[list[str], Iterator[tuple[object, ...]]]:
        """The header and the rows of a score file, whose evaluation gives the same figures as this one."""
        if not self.complete:
            raise InputError(f"{self.source} has only the best candidates, which make no score file")
        folds = {} if self.folds is None else {"fold": self.folds + 1}
        columns = {"genuine": self.comparisons.genuine.astype(np.int8), **folds, **self.columns}
        columns |= {f"{name}_{QUALITY}": quality for name, quality in self.quality.items()}
        columns |= {f"{name}_{PLAIN}": cosines for name, cosines in self.plain.items()}
        systems = {single.column: single for single in self.singles if single.column}
        tried = {name: single.tried for name, single in systems.items()}
        if len(self.columns) > 1:
            tried[joint_name(self.columns)] = self.fusable
            if DEFAULT_METHOD in self.fused:
                systems[joint_name(self.columns)] = self.fused[DEFAULT_METHOD]()
        columns |= {f"{name}_{CALIBRATED}": one.scores for name, one in systems.items() if one.calibrated}
        columns |= {f"{name}_{TRIED}": own.astype(np.int8) for name, own in tried.items() if not own.all()}
        if self.subjects:
            subjects, people = np.array(self.subjects, object), self.comparisons
            columns["probe_subject"] = subjects[people.probe_person]
            columns["reference_subject"] = subjects[people.reference_person]
        rows = zip(*columns.values(), strict=True)
        if self.people is None:
            return list(columns), rows
        sides = ["a", "b"] if folds else ["probe", "reference"]
        return [*sides, *columns], ((*self.names(at, ()), *row) for at, row in enumerate(rows))


def joint_name(matchers: Iterable[str]) -> str:
    """What a score file calls the fusion of just these matchers."""
    return "+".join(sorted(matchers))
