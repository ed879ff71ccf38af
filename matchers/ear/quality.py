"""How far a found ear can be trusted, and what would improve it."""

import numpy as np

from multibio.matchers.ear.detection import Ear
from multibio.matchers.ear.framing import Frame, magnification
from multibio.matchers.imaging.quality import sharpness
from multibio.matchers.quality import Assessment, ramp, worst

WHOLE = Frame((80, 144), 1.5)
INNER = np.s_[24:120, 16:64]  # of that frame: inside the helix, without hair or background

# Each aspect's value at a quality of 0 and of 1.
HEIGHT = (15, 170)  # px
SHARPNESS = (0.05, 0.11)
LIGHT = (5, 40)  # the median grey level
COVERAGE = (0.7, 1)
LIKENESS = (0.2, 0.48)


def assess(ear: Ear) -> Assessment:
    """The quality of an ear, which is that of its worst aspect, and advice if it is poor."""
    pixels, seen = ear.cut(WHOLE)
    shown = np.average(seen, weights=WHOLE.oval(seen.shape, reach=1.1)[..., 0])
    aspects = {
        "the ear is small; move closer or use a larger image": ramp(100 * magnification(ear.pose), *HEIGHT),
        "the ear is blurred; hold still and check the focus": ramp(sharpness(pixels[INNER]), *SHARPNESS),
        "the ear is dark; add light": ramp(float(np.median(pixels[INNER])), *LIGHT),
        "part of the ear is cut off; leave a margin round it": ramp(shown, *COVERAGE),
        "the ear is unclear; move hair aside and face it squarely": ramp(ear.likeness, *LIKENESS),
    }
    return worst(aspects)
