"""The creases across each finger: cut out as straight strips, and compared at every likely scale and shift."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.matchers.hand.fingers import Hand
from multibio.matchers.hand.rays import values_at
from multibio.matchers.vectors import unit_rows

ROWS, COLUMNS = 90, 8
ALONG = np.outer([1, 1.05, 1, 0.8], np.linspace(0.08, 2.13, ROWS))  # palm radii from each tip
ACROSS = np.linspace(-0.15, 0.15, COLUMNS)
USUAL_WIDTH = 0.35  # of a finger, in palm radii
FINE, COARSE = 0.6, 1.3  # rows: the blurs whose difference keeps creases, and drops shading and noise
EVENING = 0.5  # of the median strength, added to the local one before dividing by it
LEAST_STRENGTH = 1.5e-3  # log brightness: under this, the steps of 8-bit pixels would pass for creases
LEAST_CLARITY = 0.06  # noise gives about 0.02, and skin 0.22
STEPS = 32  # of a stored byte in one unit of evened strength

SCALES = np.exp(np.linspace(-0.18, 0.18, 7))
PIVOT = 24  # the row about which a strip is scaled, near the outer joint
SHIFT = 10  # rows each way: a pale nail can move the tip that far
SLIDE = 1  # columns each way
POWER = 3  # of the mean over fingers, so that one that was badly traced costs little
CHANCE = 0.2  # what strangers' strips reach if they are as fine as noise
CHANCE_GAINS = np.array([0.93, 0.39])  # of its log, with the product of two hands' smoothness each way
BLOCK = 2048  # references at a time

# (scales, shifted rows, rows): linear interpolation of a strip at each scale, with room to shift.
_PLACES = np.outer(SCALES, np.arange(-SHIFT, ROWS + SHIFT) - PIVOT) + PIVOT
_STRETCH = np.maximum(1 - abs(_PLACES[..., None] - np.arange(ROWS)), 0).astype(np.float32)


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
        return float(_autocorrelation(self.strips[None], 2, 0)[0])


def find_creases(hand: Hand) -> Creases | None:
    """None for a silhouette, or where noise or blur hides the creases."""
    # Each of the palm's radius and the fingers' width is off by a tenth at times, but seldom both.
    unit = np.sqrt(hand.figure.radius * hand.fingers.width.mean() / USUAL_WIDTH)
    green = values_at(cv2.extractChannel(hand.figure.pixels, 1), hand.points(unit * ALONG, unit * ACROSS))
    fine = cv2.GaussianBlur(cv2.merge(list(np.log(green + 0.03))), (0, 0), FINE)
    detail = fine - cv2.GaussianBlur(fine, (1, 0), 0, sigmaY=COARSE)
    strength = cv2.GaussianBlur(abs(detail), (0, 0), 2, sigmaY=3)
    strips = np.moveaxis(detail / (strength + EVENING * np.median(strength) + LEAST_STRENGTH), 2, 0)
    joints = strips[:, 10:76, 1:-1]  # clear of the tip, the web and the sides
    # The clearest finger is left out, since a ring crosses a finger as a crease does.
    clarity = float(np.sort(np.mean(joints[..., :-2] * joints[..., 2:], axis=(1, 2)))[:3].mean())
    if clarity < LEAST_CLARITY:
        return None
    return Creases(np.rint(STEPS * strips).clip(-127, 127).astype(np.int8), clarity)


def over_chance(probes: np.ndarray, references: np.ndarray) -> np.ndarray:
    """By what share hands' strips correlate better than strangers' would: (probes, references).

    Any two blurred hands look alike, so what strangers reach is reckoned from the smoothness of both.
    """
    scores = np.empty((len(probes), len(references)), np.float32)
    gains = _smoothness(probes) * CHANCE_GAINS
    for start in range(0, len(references), BLOCK):
        block = slice(start, start + BLOCK)
        middles = _middles(references[block])
        for row, probe in enumerate(probes):
            scores[row, block] = _pooled(_by_finger(probe, middles)).max(axis=0)
        scores[:, block] /= CHANCE * np.exp(gains @ _smoothness(references[block]).T)
    return scores - 1


def finger_correlations(probe: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each finger's part in the agreement of two hands."""
    fingers = _by_finger(probe, _middles(reference[None]))[..., 0]
    return fingers[:, _pooled(fingers).argmax()]


def _middles(hands: np.ndarray) -> np.ndarray:
    """The strips less their margins, as unit vectors: (4, size, hands)."""
    middles = hands[..., SLIDE:-SLIDE].reshape(4 * len(hands), -1)
    return unit_rows(middles).reshape(len(hands), 4, -1).transpose(1, 2, 0)


def _by_finger(probe: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """The correlation at each finger's best shift: (4, scales, references)."""
    best = []
    for strip, middle in zip(probe, middles, strict=True):
        slid = np.stack([_STRETCH @ strip[:, n : COLUMNS - 2 * SLIDE + n] for n in range(2 * SLIDE + 1)], 1)
        shifted = sliding_window_view(slid, (ROWS, slid.shape[3]), (2, 3)).reshape(-1, len(middle))
        best.append((unit_rows(shifted) @ middle).reshape(len(SCALES), -1, middle.shape[1]).max(axis=1))
    return np.maximum(best, 0)


def _pooled(fingers: np.ndarray) -> np.ndarray:
    return np.mean(fingers**POWER, axis=0) ** (1 / POWER)


def _smoothness(hands: np.ndarray) -> np.ndarray:
    """Along and across the fingers, (hands, 2): about 0.4 when sharp, and 0.7 when blurred."""
    return np.column_stack([_autocorrelation(hands, 1, 0), _autocorrelation(hands, 0, 2)])


def _autocorrelation(hands: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """How alike each hand's strips are so many rows and columns on."""
    strips = hands[..., SLIDE:-SLIDE].astype(np.float32)
    near, far = strips[..., : ROWS - rows, : strips.shape[3] - columns], strips[..., rows:, columns:]
    return np.mean(near * far, axis=(1, 2, 3)) / (np.mean(strips**2, axis=(1, 2, 3)) + 1e-6)
