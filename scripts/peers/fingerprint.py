"""NIST's MINDTCT and BOZORTH3. They need ``nbis-py``."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image

LEAST_QUALITIES = (0.0, 0.1, 0.2)  # of the minutiae that are kept


def nbis_extractor(least_quality: float = 0.0) -> object:
    """With NFIQ 2 off, which would only cost time."""
    import nbis

    off = {"get_center": False, "check_fingerprint": False, "compute_nfiq2": False}
    return nbis.new_nbis_extractor(nbis.NbisExtractorSettings(min_quality=least_quality, ppi=None, **off))


def nbis(prints: Sequence[Sample]) -> dict[str, np.ndarray]:
    files = [cv2.imencode(".png", read_image(one, "L").pixels)[1].tobytes() for one in prints]
    scores = {}
    for least in LEAST_QUALITIES:
        minutiae = list(map(nbis_extractor(least).extract_minutiae, files))
        upper = np.zeros((len(files),) * 2)
        upper[np.triu_indices(len(files), 1)] = [a.compare(b) for a, b in combinations(minutiae, 2)]
        scores[f"minutiae of quality {least} or more"] = upper + upper.T
    return scores
