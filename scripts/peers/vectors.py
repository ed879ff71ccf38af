"""The usual ways to score a peer's embeddings."""

import numpy as np

from multibio.matchers.vectors import unit_rows
from scripts.harness.protocols import REJECTED

NEAREST = 50  # of a cohort, for adaptive score normalisation


def cosines(vectors: np.ndarray) -> np.ndarray:
    """All pairs' cosines. A row of zeros is a sample that the peer refused."""
    found = vectors.any(axis=1)
    return np.where(found[:, None] & found, unit_rows(vectors) @ unit_rows(vectors).T, REJECTED)


def normalised(vectors: np.ndarray, cohort: np.ndarray) -> np.ndarray:
    """Cosines in deviations above each side's nearest strangers, as speaker recognition does (AS-norm)."""
    nearest = np.sort(unit_rows(vectors) @ unit_rows(cohort).T, axis=1)[:, -NEAREST:]
    standard = (cosines(vectors) - nearest.mean(axis=1)) / nearest.std(axis=1)
    return standard + standard.T
