"""What an evaluation gives back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from multibio.fusion.metrics.figures import Verification
from multibio.fusion.metrics.searches import Identification
from multibio.pipeline.evaluation.experiment import Experiment, Failures, Kind
from multibio.pipeline.results import Skipped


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

    errors: tuple[np.ndarray, np.ndarray]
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
        identification: None unless each probe was compared with several people.
        attacks: How many presentation attacks there were, and the share accepted at the EER's threshold.
    """

    name: str
    kind: Kind
    detail: str
    distance: bool
    verification: Verification
    identification: Identification | None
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
            figures = system.verification
            shown = [(p.target, p.frr) for p in figures.at_fmr if p.frr is not None and not p.too_few]
            return min(shown, default=(0, 0))[1], figures.eer.value, figures.min_cllr

        return sorted(self.fusions, key=errors)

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
