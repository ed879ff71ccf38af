"""Lengths and widths of a hand whose fingers are apart. Points are complex: x + iy."""

from dataclasses import dataclass

import numpy as np

from multibio.matchers.hand.fingers import Hand
from multibio.matchers.hand.rays import run_length, values_at

STATIONS = 12  # along a finger, at which its width is taken
JOINTS = (slice(0, 4), slice(6, 10))  # the stations about the outer and the middle joint
ROWS = 3  # averaged in each
EXTENT = (0.1, 0.73)  # shares of its length, from the tip: nearer the root are rings and the web
STEP = 0.75  # px between the samples of a ray
FLOOR = 1.5  # px: outline points this near the bottom of a valley all mark it
KNUCKLES = 0.25  # palm radii behind the valleys, where the palm's width is taken
REACHES = ([0, 1, 1, 2, 2, 3], [0, 0, 1, 1, 2, 2])  # the finger and the valley of each
LEAST_REACHES = (1.05, 1.2, 1.2, 1.1, 1.2, 0.8)  # palm radii: with less, two fingers touch
WIDEST = 1.5  # of the median width: more is a finger together with its neighbour or its shadow

# Polynomials of degree 2 to 4 along a finger: the ways in which it is crooked.
_BENDS = np.linalg.qr(np.vander(np.linspace(-1, 1, STATIONS), 5, increasing=True))[0][:, 2:]
FINE_SIZE = 6 + 4 * STATIONS + 3 + 4 * _BENDS.shape[1]

TOUCHING = "the fingers touch or are bent; spread your fingers and hold the hand flat"


@dataclass(frozen=True)
class Measurements:
    """In pixels, from the index to the little finger.

    Attributes:
        valleys: The three points where fingers part.
        reaches: From each tip to the valleys beside it, along the finger: (6,).
        lengths: Each finger's mean reach.
        sides: How far each finger extends from its axis, at ``STATIONS`` places: (4, stations, 2).
        palm: The two ends of the palm's width.
    """

    valleys: np.ndarray
    reaches: np.ndarray
    lengths: np.ndarray
    sides: np.ndarray
    palm: np.ndarray

    @property
    def widths(self) -> np.ndarray:
        return self.sides.sum(axis=2)

    def fourteen(self) -> np.ndarray:
        """Each finger's length, outer width and inner width, the palm's width and the span of the valleys."""
        outer, inner = (self.widths[:, joint].mean(axis=1) for joint in JOINTS)
        return _proportions(
            self.lengths, outer, inner, abs(np.diff(self.palm)), abs(np.diff(self.valleys[::2]))
        )

    def fine(self) -> np.ndarray:
        """All the reaches, widths and spans, and then how each finger bends."""
        sizes = _proportions(self.reaches, self.widths, abs(np.diff(self.palm)), abs(np.diff(self.valleys)))
        midlines = np.diff(self.sides)[..., 0] / 2 / self.widths.mean()
        return np.append(sizes, midlines @ _BENDS).astype(np.float32)


def measure(hand: Hand) -> Measurements | None:
    """None unless the outline runs down both sides of every finger."""
    fingers, beside = REACHES
    valleys = np.array([_valley(hand, finger) for finger in range(3)])
    reaches = ((valleys[beside] - hand.fingers.tip[fingers]) / hand.fingers.inward[fingers]).real
    if (reaches < np.multiply(LEAST_REACHES, hand.figure.radius)).any():
        return None
    lengths = np.bincount(fingers, reaches) / np.bincount(fingers)
    found = Measurements(valleys, reaches, lengths, _sides(hand, lengths), _palm(hand, valleys))
    return found if np.sort(found.widths)[:, -3].max() < WIDEST * np.median(found.widths) else None


def _proportions(*sizes: np.ndarray) -> np.ndarray:
    """Logs of sizes, less their mean, so that the distance to the camera drops out."""
    logs = np.log(np.concatenate(sizes, axis=None).clip(1), dtype=np.float32)
    return logs - logs.mean()


def _valley(hand: Hand, finger: int) -> complex:
    """The deepest part of the outline between a finger and the next."""
    outline = hand.figure.outline
    start, end = hand.fingers.place[finger : finger + 2][:: hand.turn]
    between = outline.take(start + np.arange((end - start) % len(outline) + 1), mode="wrap")
    depth = (between / np.exp(1j * np.angle(hand.fingers.inward[finger : finger + 2].sum()))).real
    weights = np.maximum(depth - depth.max() + FLOOR, 0)
    return weights @ between / weights.sum()


def _sides(hand: Hand, lengths: np.ndarray) -> np.ndarray:
    along = lengths[:, None] * np.linspace(*EXTENT, STATIONS * ROWS)
    ray = np.arange(0, 0.85 * np.median(hand.fingers.width), STEP)
    cover = values_at(hand.figure.solid, hand.points(along, np.append(-ray, ray)))
    return STEP * run_length(cover.reshape(4, STATIONS, ROWS, 2, -1)).mean(axis=2)


def _palm(hand: Hand, valleys: np.ndarray) -> np.ndarray:
    across = np.exp(1j * np.angle(valleys[2] - valleys[0]))
    middle = valleys[::2].mean() - 1j * hand.turn * across * KNUCKLES * hand.figure.radius
    ways = np.array([-across, across]) * STEP
    rays = middle + ways[:, None] * np.arange(2 * hand.figure.radius / STEP)
    return middle + ways * run_length(values_at(hand.figure.solid, rays))
