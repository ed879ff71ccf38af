"""The score table: what scoring gives, and every decision reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from multibio.fusion.calibration.evidence import Evidence
from multibio.pipeline.results import TraitResult

Rows = np.ndarray | slice
"""Positions, a mask or a slice."""


@dataclass(frozen=True, eq=False)
class TraitScores:
    """One trait's columns, each (rows,). Scores and qualities are NaN where it was not compared.

    Attributes:
        score: Of this trait alone.
        quality: Of the poorer side.
        sample: The number of the probe's sample that scored best.
        raw: Each matcher's own score, by its name.
        units: The evidence of each unit that was compared, by its ``unit_code``.
    """

    score: np.ndarray
    quality: np.ndarray
    sample: np.ndarray
    raw: Mapping[str, np.ndarray]
    units: Mapping[int, Evidence]

    @classmethod
    def join(cls, parts: Sequence["TraitScores"]) -> Self:
        return cls(
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.quality for part in parts]),
            np.concatenate([part.sample for part in parts]),
            {name: np.concatenate([part.raw[name] for part in parts]) for name in parts[0].raw},
            {
                unit: Evidence.join([p.units.get(unit) or Evidence.missing(len(p.score)) for p in parts])
                for unit in {unit for part in parts for unit in part.units}
            },
        )

    def __getitem__(self, rows: Rows) -> "TraitScores":
        return TraitScores(
            self.score[rows],
            self.quality[rows],
            self.sample[rows],
            {name: raw[rows] for name, raw in self.raw.items()},
            {unit: evidence[rows] for unit, evidence in self.units.items()},
        )

    @property
    def llr(self) -> np.ndarray:
        """The log likelihood ratio of all its units; 0 where it was not compared."""
        return sum((evidence.llr for evidence in self.units.values()), np.zeros(len(self.score)))

    def result(self, row: int | None) -> TraitResult:
        """This trait's part in a row's result. With no row, or no comparison, it only names the matchers."""
        raws = {} if row is None else {name: float(raw[row]) for name, raw in self.raw.items()}
        if used := {name: raw for name, raw in raws.items() if not np.isnan(raw)}:
            first = next(iter(used.values()))
            return TraitResult("+".join(used), float(self.score[row]), float(self.quality[row]), first)
        return TraitResult("+".join(self.raw))


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """A row for each probe and person that could be compared. Every column is (rows,).

    Attributes:
        probe, person: Their numbers.
        score: All traits fused, with what soft traits add.
        soft: What soft traits add; NaN if none were given.
        traits: Each trait's columns, by modality.
    """

    probe: np.ndarray
    person: np.ndarray
    score: np.ndarray
    soft: np.ndarray
    traits: Mapping[str, TraitScores]

    @classmethod
    def join(cls, parts: Sequence["ScoreTable"]) -> Self:
        """One or more tables of the same matchers, one after another."""
        return cls(
            np.concatenate([part.probe for part in parts]),
            np.concatenate([part.person for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.soft for part in parts]),
            {trait: TraitScores.join([part.traits[trait] for part in parts]) for trait in parts[0].traits},
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Rows) -> "ScoreTable":
        traits = {modality: trait[rows] for modality, trait in self.traits.items()}
        return ScoreTable(self.probe[rows], self.person[rows], self.score[rows], self.soft[rows], traits)

    @property
    def llr(self) -> np.ndarray:
        """The log likelihood ratio of all traits."""
        return sum((trait.llr for trait in self.traits.values()), np.zeros(len(self)))

    def ranked(self, merit: np.ndarray | None = None) -> "ScoreTable":
        """By probe and from the best score, or by ``merit`` first. A tie goes to the earlier person."""
        return self[np.lexsort([self.person, -self.score, *([] if merit is None else [-merit]), self.probe])]

    def top(self, count: int) -> "ScoreTable":
        """Each probe's best rows, ranked."""
        table = self.ranked()
        return table[np.arange(len(table)) - np.searchsorted(table.probe, table.probe) < count]
