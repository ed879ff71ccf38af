"""What may change the default scores of a probe's candidates: the gallery's own fusion, and soft traits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multibio.pipeline.engine.fusion import TrainedFusion
from multibio.pipeline.engine.soft import CANDIDATES, SoftEvidence


class Rescoring(NamedTuple):
    fusion: TrainedFusion | None = None
    soft: SoftEvidence | None = None

    @property
    def candidates(self) -> int:
        """How many people a search must find for each probe. The second shows whether the first has a margin."""
        return CANDIDATES if self.fusion or self.soft else 2

    def apply(self, table: np.ndarray, probes: Sequence[str]) -> np.ndarray:
        """Rows of ``score``, by probe and from the best. ``probes`` are the names that they count through."""
        if self.fusion and len(table):
            table = self.fusion.rescore(table)
        if self.soft and len(table):
            table, gain = self.soft.adjust(table, probes)
            table["soft"] = gain
        return table
