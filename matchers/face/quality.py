"""How far a found face can be trusted, and what would improve it."""

import cv2
import numpy as np

from multibio.matchers.face.alignment import Face, Frame
from multibio.matchers.imaging.quality import sharpness
from multibio.matchers.quality import POOR, Assessment, ramp

INNER = Frame(24, 36, 1.0, (64, 64))  # from the brows to the lips, without hair or background

# Each aspect's value at a quality of 0 and of 1.
SPAN = (8, 48)  # px
COVERAGE = (0.3, 0.75)  # a crop from the brows to the chin has 0.39, and a head shot 0.8 or more
SHARPNESS = (0.062, 0.09)
LIGHT = (-0.1, 0.4)  # the darker quarter over the highlights, so that dark skin is not taken for shadow
GLOOM = 20  # grey levels added to the highlights, so that the ratio falls for an underexposed face too

_RANKS = (np.array([0.25, 0.9]) * np.prod(INNER.size)).astype(int)  # of the darker quarter and the highlights


def assess(pixels: np.ndarray, face: Face, clarity: float = 1.0, coverage: float = 1.0) -> Assessment:
    """The quality of a face is that of its worst aspect.

    ``clarity`` is the matcher's own view of it, and ``coverage`` the share of what the matcher needs that is in
    the picture. Both run from 0 to 1.
    """
    inner = INNER.cut(pixels, face)
    grey = inner if inner.ndim == 2 else cv2.cvtColor(inner, cv2.COLOR_RGB2GRAY)
    shadow, highlight = np.sort(grey.astype(np.float32), None)[_RANKS].tolist()
    aspects = {
        "the face is small; move closer or use a larger image": ramp(face.span, *SPAN),
        "the face is dark or in shadow; light it from the front": ramp(shadow / (highlight + GLOOM), *LIGHT),
        "the face is blurred; hold still and check the focus": ramp(sharpness(grey), *SHARPNESS),
        "the face is cut off; show the whole head": ramp(coverage, *COVERAGE),
        "the face is unclear; have it uncovered and facing the camera": min(clarity, face.confidence),
    }
    # Causes come before their effects: a small face is blurred and unclear too.
    advice = next((advice for advice, quality in aspects.items() if quality < POOR), "")
    return Assessment(min(aspects.values()), advice)
