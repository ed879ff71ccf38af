"""How far a found ear can be trusted, and what would improve it."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.ear.detection import Ear
from multibio.matchers.ear.edges import log_brightness
from multibio.matchers.ear.framing import HEIGHT, Frame, magnification
from multibio.matchers.imaging.quality import sharpness
from multibio.matchers.quality import Assessment, ramp, worst

WHOLE = Frame((80, 144), 1.5)
INNER = np.s_[24:120, 16:64]  # of that frame: inside the helix, without hair or background

# Each aspect's value at a quality of 0 and of 1.
SIZE = (15, 170)  # px
SHARPNESS = (0.05, 0.11)
LIGHT = (5, 40)  # the median grey level
COVERAGE = (0.7, 1)
LIKENESS = (0.5, 3.5)  # log odds
CLUTTER = (
    0.9,
    0.42,
)  # fine detail over that of the folds: skin has 0.2 to 0.4, and text or a mesh over it more

FINE = 1.2  # px: detail under this is fine
FOLDS = (2, 5)  # px: between these lie an ear's folds


class Judgement(NamedTuple):
    """An ear's quality, and its ``clarity``: how surely, from 0 to 1, its texture is that of an ear alone."""

    assessment: Assessment
    clarity: float


def judge(ear: Ear) -> Judgement:
    """The quality is that of the worst aspect, with advice if it is poor."""
    pixels, seen = ear.cut(WHOLE)
    shown = np.average(seen, weights=WHOLE.oval(seen.shape, reach=1.1)[..., 0])
    of_texture = {
        "the ear is unclear; move hair aside and face it squarely": ramp(ear.likeness, *LIKENESS),
        "grain or a pattern lies over the ear; use a clean, well-lit photo": ramp(_clutter(pixels), *CLUTTER),
    }
    aspects = {
        "the ear is small; move closer or use a larger image": ramp(HEIGHT * magnification(ear.pose), *SIZE),
        "the ear is blurred; hold still and check the focus": ramp(sharpness(pixels[INNER]), *SHARPNESS),
        "the ear is dark; add light": ramp(float(np.median(pixels[INNER])), *LIGHT),
        "part of the ear is cut off; leave a margin round it": ramp(shown, *COVERAGE),
    }
    return Judgement(worst(aspects | of_texture), min(of_texture.values()))


def _clutter(pixels: np.ndarray) -> float:
    light = log_brightness(pixels)
    fine, narrow, wide = (cv2.GaussianBlur(light, (0, 0), deviation) for deviation in (FINE, *FOLDS))
    return float(np.abs(light - fine)[INNER].mean() / (np.abs(narrow - wide)[INNER].mean() + 1e-6))
