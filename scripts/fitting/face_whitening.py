"""Fit the whitening that ``gabor`` applies before any gallery, on synthetic people alone.

    python -m scripts.fitting.face_whitening

It writes ``matchers/face/whitening.npz`` in under a minute. Run it after ``face_landmarks.py``.
"""

import cv2
import numpy as np

from multibio.datasets.synthetic.face import Portrait, portraits
from multibio.matchers.face.alignment import Face
from multibio.matchers.face.jets import FACE, WHITENING, jets
from multibio.matchers.face.landmarks import refine
from multibio.matchers.maths.subspace import whitening

PEOPLE = range(2000, 2150)  # none of them appears in the demo or the tests
PORTRAITS = 6
VARIETY = 3.0
NUISANCES = 96  # 256 would gain under half a point of EER, for a file nearly three times the size


def main() -> None:
    vectors = np.array([describe(p) for person in PEOPLE for p in portraits(person, PORTRAITS, VARIETY)])
    mean, nuisances, damping = whitening(vectors, np.repeat(PEOPLE, PORTRAITS))
    kept = {"mean": mean, "nuisances": nuisances[:NUISANCES], "damping": damping[:NUISANCES]}
    np.savez_compressed(WHITENING, **{name: array.astype(np.float16) for name, array in kept.items()})


def describe(portrait: Portrait) -> np.ndarray:
    """The jets at the landmarks that the finder gives, so that its errors are whitened away too."""
    grey = cv2.cvtColor(portrait.pixels, cv2.COLOR_RGB2GRAY)
    landmarks, _ = refine(grey, portrait.landmarks)
    return jets(FACE.cut(grey, Face(np.zeros(4), landmarks, 1.0)))


if __name__ == "__main__":
    main()
