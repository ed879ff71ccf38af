"""How far a found face can be trusted, and what would improve it."""

from typing import NamedTuple

import numpy as np

from multibio.matchers.face.alignment import Face, Frame
from multibio.matchers.image_quality import ramp, sharpness

INNER = Frame(24, 36, 1.0, (64, 64))  # from the brows to the lips, without hair or background
POOR = 0.5


class Assessment(NamedTuple):
    quality: float
    advice: str


def assess(grey: np.ndarray, face: Face) -> Assessment:
    """The quality of a face is that of its worst aspect."""
    inner = INNER.cut(grey, face)
    shadow, highlight = np.percentile(inner, [25, 90])
    aspects = {
        "the face is small; move closer or use a larger image": ramp(face.span, 16, 72),
        "the face is blurred; hold still and check the focus": ramp(sharpness(inner), 0.06, 0.1),
        "the face is dark or in shadow; light it from the front": ramp(shadow / (highlight + 20), 0.03, 0.35),
        "the face is unclear; have it uncovered and turned to the camera": ramp(face.confidence, 0.3, 0.9),
    }
    advice, quality = min(aspects.items(), key=lambda aspect: aspect[1])
    return Assessment(quality, advice if quality < POOR else "")
