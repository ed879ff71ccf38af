"""Reads the statistics that ship beside the matchers' code."""

from pathlib import Path

import numpy as np


def read_arrays(file: Path) -> dict[str, np.ndarray]:
    """The arrays of an ``.npz`` file as ``float32``. Most are stored in half that, to keep the package small."""
    with np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
