"""Error rates of genuine and impostor scores. A score at or over the threshold is accepted."""

import numpy as np


def eer(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The mean of the two error rates, at the threshold where they are closest."""
    cuts = np.unique(np.concatenate([genuine, impostor, [np.inf]]))
    fnmr = np.searchsorted(np.sort(genuine), cuts) / len(genuine)
    fmr = 1 - np.searchsorted(np.sort(impostor), cuts) / len(impostor)
    return float((fnmr + fmr)[np.argmin(np.abs(fnmr - fmr))] / 2)


def fnmr_at(genuine: np.ndarray, impostor: np.ndarray, fmr: float) -> float:
    """The lowest false non-match rate that keeps the false match rate within ``fmr``."""
    return float(np.mean(genuine <= np.sort(impostor)[-int(fmr * len(impostor)) - 1]))
