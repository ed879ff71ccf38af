"""To a network that knows real people, all drawn faces are alike, and so are all buzzy synthetic voices."""

from functools import cache
from pathlib import Path

import numpy as np

from multibio.matchers.shipped import read_arrays

FILE = Path(__file__).with_suffix(".npz")


def told_apart(embeddings: np.ndarray, network: str) -> np.ndarray:
    """Without what artificial samples share, in the rows that are such. A real person's row is unchanged."""
    axes, level = _shared(network)
    artificial = np.abs(embeddings @ axes[0]) > level * np.linalg.norm(embeddings, axis=1)
    if not artificial.any():
        return embeddings
    return embeddings - artificial[:, None] * (embeddings @ axes.T @ axes)


@cache
def _shared(network: str) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal axes, and the cosine with the first from which an embedding is artificial."""
    arrays = read_arrays(FILE)
    return arrays[f"{network}.axes"], arrays[f"{network}.level"]
