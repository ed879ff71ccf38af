"""The creases across each finger: cut out as straight strips."""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.matchers.hand.fingers import Hand
from multibio.matchers.hand.rays import values_at

ROWS, COLUMNS = 90, 8
ALONG = np.outer([1, 1.05, 1, 0.8], np.linspace(0.08, 2.13, ROWS))  # palm radii from each tip
ACROSS = np.linspace(-0.15, 0.15, COLUMNS)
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
    """

    strips: np.ndarray
    clarity: float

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
    detail = _detail(np.log(values_at(cv2.extractChannel(hand.figure.pixels, 1), points) + BLACK))
    if hand.figure.stripes is not None:
        # On skin they may be stronger than on clipped paper, or absent if the paper itself is ruled.
        stripes = _detail(values_at(hand.figure.stripes, points))
        detail -= stripes * np.sum(detail * stripes, axis=(0, 1)) / (np.sum(stripes**2, axis=(0, 1)) + 1e-12)
    strength = cv2.GaussianBlur(abs(detail), (0, 0), 2, sigmaY=3)
    strips = np.moveaxis(detail / (strength + EVENING * np.median(strength) + LEAST_STRENGTH), 2, 0)
    joints = strips[:, 10:76, 1:-1]  # clear of the tip, the web and the sides
    # The clearest finger is left out, since a ring crosses a finger as a crease does.
    clarity = float(np.sort(np.mean(joints[..., :-2] * joints[..., 2:], axis=(1, 2)))[:3].mean())
    if clarity < LEAST_CLARITY:
        return None
    return Creases(as_bytes(strips), clarity)


def _detail(logs: np.ndarray) -> np.ndarray:
    """Strips of log brightness, (4, rows, columns), to what is as fine as a crease: (rows, columns, 4)."""
    fine = cv2.GaussianBlur(cv2.merge(list(logs)), (0, 0), FINE)
    return fine - cv2.GaussianBlur(fine, (1, 0), 0, sigmaY=COARSE)


def as_bytes(evened: np.ndarray) -> np.ndarray:
    """Strips of about unit strength as ``int8``."""
    return np.rint(STEPS * evened).clip(-127, 127).astype(np.int8)
