"""The creases across each finger: cut out as straight strips."""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.matchers.hand.fingers import Hand
from multibio.matchers.hand.rays import values_at

ROWS, COLUMNS = 90, 8
ALONG = np.outer([1, 1.05, 1, 0.8], np.linspace(0.08, 2.13, ROWS))  # palm radii from each tip
ACROSS = np.linspace(-0.15, 0.15, COLUMNS)
JOINTS = slice(10, 76)  # the rows that are clear of the tip and the web
PALM = (
    np.linspace(-0.6, 0.6, 53),
    np.linspace(-0.6, 0.6, 29),
)  # palm radii, along and across, at the strips' steps
STREAK = (8, 6)  # a stripe on the palm is followed up to so many rows either way, over so many columns
USUAL_WIDTH = 0.35  # of a finger, in palm radii
WIDEST = 0.45  # the same: beside wider fingers the palm only seems small, as the frame cuts it off
FINE, COARSE = 0.6, 1.3  # rows: the blurs whose difference keeps creases, and drops shading and noise
BLACK = 0.03  # of white, added before the logarithm
EVENING = 0.5  # of the median strength, added to the local one before dividing by it
LEAST_STRENGTH = 1.5e-3  # log brightness: under this, the steps of 8-bit pixels would pass for creases
LEAST_CLARITY = 0.045  # noise gives about 0.01, and skin 0.2, or 0.05 where it is dark and grainy
STEPS = 32  # of a stored byte in one unit of evened strength


@dataclass(frozen=True)
class Creases:
    """The texture of four fingers.

    Attributes:
        strips: (4, rows, columns) of ``int8``, from tip to root, with every part about as strong as the rest.
        clarity: How alike a finger is two columns on: a crease runs across, and noise does not.
        streaks: The share of the texture that is stripes, which the palm shows too. Skin has under 0.25.
    """

    strips: np.ndarray
    clarity: float
    streaks: float

    @property
    def blur(self) -> float:
        """How alike the strips are two rows on: about -0.25 when sharp, and over 0.1 when blurred."""
        middles = self.strips[..., 1:-1].astype(np.float32)
        return float(np.mean(middles[:, :-2] * middles[:, 2:]) / np.mean(middles**2))


def find_creases(hand: Hand) -> Creases | None:
    """None for a silhouette, or where noise or blur hides the creases."""
    # Each of the palm's radius and the fingers' width is off by a tenth at times, but seldom both.
    width = hand.fingers.width.mean()
    unit = np.sqrt(max(hand.figure.radius, width / WIDEST) * width / USUAL_WIDTH)
    points = hand.points(unit * ALONG, unit * ACROSS)
    green = cv2.extractChannel(hand.figure.pixels, 1)
    detail = _detail(np.log(values_at(green, points) + BLACK))
    if hand.figure.stripes is not None:
        # On skin they may be stronger than on clipped paper, or absent if the paper itself is ruled.
        stripes = _detail(values_at(hand.figure.stripes, points))
        detail -= stripes * np.sum(detail * stripes, axis=(0, 1)) / (np.sum(stripes**2, axis=(0, 1)) + 1e-12)
    strength = cv2.GaussianBlur(abs(detail), (0, 0), 2, sigmaY=3)
    strips = np.moveaxis(detail / (strength + EVENING * np.median(strength) + LEAST_STRENGTH), 2, 0)
    joints = strips[:, JOINTS, 1:-1]
    # The clearest finger is left out, since a ring crosses a finger as a crease does.
    clarity = float(np.sort(np.mean(joints[..., :-2] * joints[..., 2:], axis=(1, 2)))[:3].mean())
    if clarity < LEAST_CLARITY:
        return None
    along, across = PALM
    patch = hand.figure.centre + unit * hand.fingers.inward[1] * (along[:, None] + 1j * across)
    palm = _detail(np.log(values_at(green, patch[None]) + BLACK))
    return Creases(as_bytes(strips), clarity, _streaks(palm, detail))


def _detail(logs: np.ndarray) -> np.ndarray:
    """Strips of log brightness, (strips, rows, columns), to what is as fine as a crease, with the strips last."""
    fine = cv2.GaussianBlur(cv2.merge(list(logs)), (0, 0), FINE)
    return fine - cv2.GaussianBlur(fine, (1, 0), 0, sigmaY=COARSE)


def _streaks(palm: np.ndarray, fingers: np.ndarray) -> float:
    """How well the palm's detail goes on in a straight line, times its power as a share of the fingers'."""
    rows, columns = STREAK
    power = np.mean(palm**2) + LEAST_STRENGTH**2
    here = palm[rows:-rows, :-columns]
    straight = cv2.matchTemplate(palm[:, columns:], here, cv2.TM_CCORR).max() / here.size
    return float(straight / max(power, np.median(np.mean(fingers[JOINTS, 1:-1] ** 2, axis=(0, 1)))))


def as_bytes(evened: np.ndarray) -> np.ndarray:
    """Strips of about unit strength as ``int8``."""
    return np.rint(STEPS * evened).clip(-127, 127).astype(np.int8)
