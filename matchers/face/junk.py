"""Telling a hard face from what the detector takes for one: an ear, a pattern or a drawing.

To the SFace network all such things look much the same, so each kind has a direction among its embeddings. The
two are means, found by ``scripts/fitting/face_junk.py``.
"""

from functools import cache
from itertools import product, starmap
from pathlib import Path

import cv2
import numpy as np

from multibio.matchers.face.alignment import Face
from multibio.matchers.face.quality import INNER
from multibio.matchers.shipped import read_arrays

FILE = Path(__file__).with_name("junk.npz")

FACE_LIKE = 0.1  # cosine with the direction of ears that a real face may have; an ear has about 0.5
EAR_PENALTY = 13.0  # of an embedding's length, for each unit of cosine beyond that

DRAWN = 0.12  # cosine with the direction of drawings, under which a flat face is only burnt out
FLAT = 0.1  # the faint detail over the strong, in every quarter of a face: 0.03 in a drawing, 0.2 in a photo
DETAIL_PERCENTILES = (30, 95)  # of the local contrast, which stand for the faint and the strong
NOISE_FLOOR = 0.5  # grey levels added to both
SHADOW = 40  # grey level under which a photo is flat too, so that such pixels do not count


def clearness(embedding: np.ndarray) -> float:
    """How much of a face the network recognised: the embedding's length, less if it points where ears do."""
    length = float(np.linalg.norm(embedding))
    return length - EAR_PENALTY * max(float(embedding @ _directions()["ear"]) / length - FACE_LIKE, 0)


def is_drawing(rgb: np.ndarray, face: Face, embedding: np.ndarray) -> bool:
    """Whether a face is made of flat shapes with sharp edges, and looks drawn to the network too."""
    if embedding @ _directions()["drawing"] < DRAWN * np.linalg.norm(embedding):
        return False
    grey = cv2.cvtColor(INNER.cut(rgb, face), cv2.COLOR_RGB2GRAY)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))) + NOISE_FLOOR
    quarters = product(*(np.split(np.arange(length), 2) for length in grey.shape))
    lit = (contrast[part][grey[part] > SHADOW] for part in starmap(np.ix_, quarters))
    return all(len(own) and np.divide(*np.percentile(own, DETAIL_PERCENTILES)) < FLAT for own in lit)


@cache
def _directions() -> dict[str, np.ndarray]:
    return read_arrays(FILE)
