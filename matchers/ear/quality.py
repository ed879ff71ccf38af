"""How far a found ear can be trusted, and what would improve it."""

import numpy as np

from multibio.matchers.ear.detection import CLEAR, LEAST_LIKENESS, Ear
from multibio.matchers.ear.framing import Frame, magnification
from multibio.matchers.image_quality import ramp, sharpness

WHOLE = Frame((80, 144), 1.5)
INNER = np.s_[24:120, 16:64]  # of that frame: inside the helix, without hair or background
POOR = 0.5


def assess(ear: Ear) -> tuple[float, str]:
    """The quality of an ear, which is that of its worst aspect, and advice if it is poor."""
    pixels, seen = ear.cut(WHOLE)
    oval = WHOLE.oval(*seen.shape, reach=1.1)[..., 0]
    aspects = {
        "the ear is small; move closer or use a larger image": ramp(100 * magnification(ear.pose), 15, 170),
        "the ear is blurred; hold still and check the focus": ramp(sharpness(pixels[INNER]), 0.05, 0.11),
        "the ear is dark; add light": ramp(float(np.median(pixels[INNER])), 5, 40),
        "part of the ear is cut off; leave a margin round it": ramp(np.average(seen, weights=oval), 0.7, 1),
        "the ear is unclear; move hair aside and face it squarely": ramp(
            ear.likeness, LEAST_LIKENESS - 0.05, CLEAR + 0.1
        ),
    }
    advice, quality = min(aspects.items(), key=lambda aspect: aspect[1])
    return quality, advice if quality < POOR else ""
