"""What an evaluation gives back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from multibio.datasets import InputError
from multibio.fusion.metrics.figures import Verification
from multibio.fusion.metrics.folds import Accuracy
from multibio.fusion.metrics.groups import GroupRates
from multibio.fusion.metrics.searches import Identification
from multibio.pipeline.evaluation.experiment import Experiment, Failures, Kind
from multibio.pipeline.results import Skipped

SEARCH_PLOTS = ("cmc", "open-set")
PLOTS = ("roc", "det", *SEARCH_PLOTS, "scores")
PLOT_TITLE = "multibio plot"
PLOT_MARKS = {"pdf": b"%PDF", "svg": b"<?xml", "png": PLOT_TITLE.encode()}
"""The formats of plots, with what stands near the start of each. It tells a PNG of ours from a sample."""


def plot_format(path: Path) -> str:
    """The format that a file's extension names."""
    if (suffix := path.suffix[1:].lower()) not in PLOT_MARKS:
        raise InputError(f"{path}: a plot is written as PDF, SVG or PNG; end its name in one of those")
    return suffix


class Points(NamedTuple):
    """One line of a plot, as two arrays of one length."""

    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class ScoredPair:
    probe: str
    reference: str
    score: float


class Curves(NamedTuple):
    """What the report draws.

    Attributes:
        errors, open_set: Pairs of arrays: FMR and FNMR, and FPIR and FNIR.
        edges: Of the bins of ``genuine`` and ``impostor``, which hold each class's shares.
    """

    errors: tuple[np.ndarray, np.ndarray] | None
    open_set: tuple[np.ndarray, np.ndarray] | None
    edges: np.ndarray
    genuine: np.ndarray
    impostor: np.ndarray


@dataclass(frozen=True)
class System:
    """The figures of one matcher, trait or fusion. Rates are shares from 0 to 1.

    Attributes:
        detail: A trait's matchers, or a fusion's normalisation.
        distance: The source has distances. Scores and thresholds here have their sign turned.
        verification: None only for searches that list just their best candidates.
        identification: None unless each probe was compared with several people.
        accuracy: None unless the comparisons are a list of pairs.
        attacks: How many presentation attacks there were, and the share accepted at the EER's threshold.
    """

    name: str
    kind: Kind
    detail: str
    distance: bool
    verification: Verification | None
    identification: Identification | None
    accuracy: Accuracy | None
    groups: Sequence[GroupRates]
    attacks: Mapping[str, float] | None
    lowest_genuine: Sequence[ScoredPair]
    highest_impostor: Sequence[ScoredPair]
    curves: Curves = field(repr=False)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name

    @property
    def caption(self) -> str:
        """The title, for where it stands beside single traits."""
        return f"fused by {self.title}" if self.kind == "fusion" else self.title

    def points(self, plot: str) -> Points | None:
        """Its curve in one of ``PLOTS``; None if it has none there."""
        if plot == "cmc" and self.identification:
            shares = np.array(self.identification.cmc)
            return Points(np.arange(len(shares)) + 1, shares)
        if plot == "roc" and self.curves.errors:
            return Points(self.curves.errors[0], 1 - self.curves.errors[1])
        errors = {"det": self.curves.errors, "open-set": self.curves.open_set}.get(plot)
        return Points(*errors) if errors else None


@dataclass(frozen=True)
class Figures:
    """The figures of every system. ``evaluation["face"]`` finds one by its name or its title.

    Attributes:
        people: None if the source does not say who is who.
        systems: The matchers and traits, and then the fusions in the order in which they were asked for.
        failures: To enrol and to acquire, by trait. A score file has only its missing scores.
        skipped: The files that could not be used.
        notes: What a reader of the figures should know.
        experiment: The comparisons and scores behind the figures.
    """

    source: str
    protocol: str
    people: int | None
    systems: Sequence[System]
    failures: Mapping[str, Failures]
    skipped: Sequence[Skipped]
    notes: Sequence[str]
    experiment: Experiment = field(repr=False)

    def __getitem__(self, name: str) -> System:
        for system in self.systems:
            if name in (system.name, system.title):
                return system
        raise KeyError(name)

    @property
    def singles(self) -> list[System]:
        return [system for system in self.systems if system.kind != "fusion"]

    @property
    def fusions(self) -> list[System]:
        return [system for system in self.systems if system.kind == "fusion"]

    @property
    def headline(self) -> list[System]:
        """Each matcher or trait, and the first fusion."""
        return self.singles + self.fusions[:1]

    @property
    def ranking(self) -> list[System]:
        """The fusions, best first: by rejects at the lowest FMR that can be shown, then EER and least Cllr."""

        def errors(system: System) -> tuple[float, ...]:
            if not (figures := system.verification):
                return ()
            shown = [(p.target, p.frr) for p in figures.at_fmr if p.frr is not None and not p.too_few]
            return min(shown, default=(0, 0))[1], figures.eer.value, figures.min_cllr

        return sorted(self.fusions, key=errors)

    @property
    def plots(self) -> list[str]:
        """Those of ``PLOTS`` that these comparisons give."""
        return [plot for plot in PLOTS if plot == "scores" or any(s.points(plot) for s in self.systems)]

    def points(self, plot: str) -> dict[str, Points]:
        """The lines of one of ``plots``, by each system's title. Rates are shares from 0 to 1.

        The axes are FMR and true accepts for ``roc``, FMR and FNMR for ``det``, rank and share for ``cmc``, and
        FPIR and FNIR for ``open-set``. ``scores`` has a line for each class: its bins' middles and shares.
        """
        if plot not in self.plots:
            raise InputError(
                f"there is no plot {plot!r} of {self.source}; choose from {', '.join(self.plots)}"
            )
        if plot != "scores":
            return {system.title: points for system in self.systems if (points := system.points(plot))}
        return {
            f"{system.title}, {kind}": Points((curves.edges[:-1] + curves.edges[1:]) / 2, shares)
            for system in self.systems
            for curves in [system.curves]
            for kind, shares in (("genuine", curves.genuine), ("impostor", curves.impostor))
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON's types. A number that is not finite is None."""
        return {**_plain(self), "ranking": [system.title for system in self.ranking]}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, Skipped):
        return value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value
