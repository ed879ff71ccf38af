"""What may change the default scores of a probe's candidates: the gallery's own fusion, and soft traits."""

from collections.abc import Sequence
from typing import NamedTuple

from multibio.pipeline.engine.fusion import TrainedFusion
from multibio.pipeline.engine.soft import CANDIDATES, SoftEvidence
from multibio.pipeline.engine.table import ScoreTable


class Rescoring(NamedTuple):
    fusion: TrainedFusion | None = None
    soft: SoftEvidence | None = None

    @property
    def candidates(self) -> int:
        """How many people a search must find for each probe. The second shows whether the first has a margin."""
        return CANDIDATES if self.fusion or self.soft else 2

    def apply(self, table: ScoreTable, probes: Sequence[str]) -> ScoreTable:
        """The table with its final scores, ranked. Its probe ``i`` has the name ``probes[i]``."""
        if self.fusion and len(table):
            table = self.fusion.rescore(table)
        return self.soft.adjust(table, probes) if self.soft and len(table) else table
