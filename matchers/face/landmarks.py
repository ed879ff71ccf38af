"""The built-in landmark finder, by supervised descent (Xiong and De la Torre, 2013).

Each step cuts out the face where it is believed to be and regresses the landmarks from its gradients. A
small network then says whether what it settled on is a face. The weights come from synthetic portraits:
see ``scripts/fitting/face_landmarks.py``.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from multibio.matchers.face.alignment import STANDARD, apply, mirror, similarity, warp
from multibio.matchers.shipped import read_arrays

WEIGHTS = Path(__file__).with_name("landmarks.npz")

PATCH = 48  # px, from above the brows to under the mouth
CELLS = 12  # a side
IN_PATCH = (STANDARD - [12, 24]) * PATCH / 88

_DIRECTIONS = np.exp(2j * np.pi * np.arange(4) / 4)  # of the doubled angle, so an edge's sign is ignored
_TUNING = np.array([_DIRECTIONS.real, _DIRECTIONS.imag], np.float32).T


def refine(grey: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, float]:
    """Landmarks (5, 2) near a rough guess, and the log odds that they lie on a face.

    Both are averaged with those of the mirror image.
    """
    plain, plain_odds = _settle(grey, guess)
    mirrored, mirrored_odds = _settle(cv2.flip(grey, 1), mirror(guess, grey.shape[1]))
    return (plain + mirror(mirrored, grey.shape[1])) / 2, (plain_odds + mirrored_odds) / 2


def _settle(grey: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, float]:
    weights = _weights()
    landmarks = guess
    for step in weights["steps"]:
        landmarks = descend(step, *describe(grey, landmarks))
    hidden = np.maximum(describe(grey, landmarks)[0] @ weights["hidden"], 0)
    return landmarks, float(hidden @ weights["output"] + weights["bias"])


def descend(step: np.ndarray, features: np.ndarray, to_picture: np.ndarray) -> np.ndarray:
    """The landmarks, in the picture, that one step reads from a patch's features."""
    return apply(to_picture, IN_PATCH + (features @ step).reshape(-1, 2))


def describe(grey: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features of the patch at these landmarks, the last a constant, and the map from patch to picture."""
    to_picture = similarity(IN_PATCH, landmarks)
    patch = warp(grey, to_picture, (PATCH, PATCH), cv2.BORDER_REPLICATE).astype(np.float32)
    # On a log scale, shading is added to the features and does not scale them.
    log = cv2.GaussianBlur(np.log(patch + 0.02 * patch.mean() + 1), (3, 3), 0.6)
    dx, dy = cv2.Sobel(log, -1, 1, 0, ksize=1), cv2.Sobel(log, -1, 0, 1, ksize=1)
    strength = np.sqrt(dx * dx + dy * dy) + 1e-6
    doubled = cv2.merge([(dx * dx - dy * dy) / strength, 2 * dx * dy / strength])
    edges = np.maximum(cv2.transform(doubled, _TUNING), 0)
    detail = log - cv2.blur(log, (7, 7))
    contrast = cv2.blur(strength, (9, 9)) + 0.1 * strength.mean()
    channels = [edges / contrast[..., None], detail / contrast]
    cells = [cv2.resize(c, (CELLS, CELLS), interpolation=cv2.INTER_AREA).ravel() for c in channels]
    return np.concatenate([np.sqrt(cells[0]) - 0.4, np.tanh(cells[1]) / 2, [3]], dtype=np.float32), to_picture


@cache
def _weights() -> dict[str, np.ndarray]:
    return read_arrays(WEIGHTS)
