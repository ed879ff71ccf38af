"""The four fingers of a figure, whether they are spread or touch. Points are complex: x + iy."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.hand.segmentation import NO_HAND, Figure, find_figures, run_length, values_at

# Lengths are in palm radii. A finger is about 0.4 wide and 1.5 to 2 long.
TIP_REACH = 0.3  # along the outline each way, over which a tip's bend is measured
LEAST_BEND = np.radians(42)
MOST_TIPS = 24  # the sharpest bends; only clutter has more
TIP_RADIUS = 0.17  # from a tip to its centre, about which the axis is turned
SEAM_WIDTH = 0.2  # the widest dark line that may be a seam between two fingers
SEAM_DEPTH = 0.22  # of the skin's brightness: so dark a line parts two fingers as the background would
ROUGH_TURNS = np.radians(np.arange(-50, 51, 5))  # about the direction in which a tip points
FINE_TURNS = np.radians(np.arange(-6, 7, 1.5))
ROUGH_SPAN = np.linspace(0.1, 0.9, 6)  # behind the tip's centre: where a finger's sides are looked for
FINE_SPAN = np.linspace(0.1, 1.0, 14)
SIDEWAYS = np.linspace(0.06, 0.39, 14)  # from the axis
LEAST_EDGE = 0.12  # the mean drop at a candidate's weaker side, where the background gives 1
CLEAR_EDGE = 0.2  # the same for the four that are chosen
MOST_DIGITS = 9  # candidates


class Usual(NamedTuple):
    """How the middle, ring and little finger each lie to the one before, in one respect."""

    closed: tuple[float, float, float]
    opening: tuple[float, float, float]  # the change with each radian between index and little finger
    deviation: float


ANGLES = Usual((0, -0.03, 0.03), (0.3, 0.25, 0.45), 0.1)  # radians
SETBACKS = Usual((-0.8, 0.85, 1.9), (0.5, -0.6, -0.9), 0.35)  # of its tip towards the wrist, in finger widths
GAPS = Usual((1.6, 1.5, 1.45), (0, 0, 0.3), 0.27)  # from root to root, in finger widths
FAN = (0.4, 0.4)  # radians between index and little finger: mean and deviation
WIDTH_DEVIATION = 0.13
ROOT_DEPTH = 4.0  # finger widths from a tip
NO_THUMB = 6  # the misfit of an index finger with no thumb beside it
REACH = (0.16, 0.07)  # log of the index tip's distance from the palm's centre over the little finger's
CLEAR_MISFIT = 27  # up to this, no other cut of the picture is tried
MOST_MISFIT = 45  # beyond it, a thumb or a shadow was mostly taken for a finger


class Digits(NamedTuple):
    """Things that may be fingers, as arrays of one shape.

    Attributes:
        tip: Where the axis leaves it.
        inward: The unit step along the axis towards the palm.
        width: In pixels, over the two outer joints.
        edge: How clear its weaker side is, from 0 to 1.
        place: The tip's position in the outline.
    """

    tip: np.ndarray
    inward: np.ndarray
    width: np.ndarray
    edge: np.ndarray
    place: np.ndarray

    def take(self, rows: np.ndarray) -> "Digits":
        return Digits(*(column[rows] for column in self))


@dataclass(frozen=True)
class Hand:
    """A figure whose fingers were found.

    Attributes:
        fingers: The index, middle, ring and little finger.
        turn: 1 if they follow the outline in that order, and -1 for the other hand.
        misfit: How unlike fingers they lie: a sum of 15 squared standard deviations.
    """

    figure: Figure
    fingers: Digits
    turn: int
    misfit: float

    def points(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """A grid on each finger, (4, along, across): pixels from its tip, and towards the little finger."""
        frame = along[..., :, None] + 1j * self.turn * across[..., None, :]
        return self.fingers.tip[:, None, None] + self.fingers.inward[:, None, None] * frame


def find_hand(sample: Sample) -> Hand:
    """The hand in the first cut of a picture that clearly shows one, or else in the best."""
    hands = []
    for figure in find_figures(sample):
        if hand := _read(figure):
            if hand.misfit <= CLEAR_MISFIT:
                return hand
            hands.append(hand)
    if not hands or (best := min(hands, key=lambda hand: hand.misfit)).misfit > MOST_MISFIT:
        raise SampleError(NO_HAND)
    return best


def _read(figure: Figure) -> Hand | None:
    body = _body(figure)
    tips = _tips(figure)
    if len(tips.tip) < 4:
        return None
    digits = _traced(figure, body, tips, ROUGH_TURNS, ROUGH_SPAN)
    clearest = np.sort(np.argsort(-digits.edge)[: min(MOST_DIGITS, np.sum(digits.edge >= LEAST_EDGE))])
    if len(clearest) < 4:
        return None
    # Four in a row, either way round, but a nick in the outline may put a false tip among them.
    steps = np.array([(0, *later) for later in combinations(range(1, min(len(clearest), 6)), 3)])
    runs = clearest[(np.arange(len(clearest))[:, None, None] + steps).reshape(-1, 4) % len(clearest)]
    runs, turns = np.vstack([runs, runs[:, ::-1]]), np.repeat([1, -1], len(runs))
    misfits = _misfits(digits.take(runs), turns[:, None], figure.centre)
    misfits += NO_THUMB * ~_beside_thumb(digits.take(runs[:, :1]), turns[:, None], digits.take(clearest))
    best = misfits.argmin()
    fingers = _traced(figure, body, digits.take(runs[best]), FINE_TURNS, FINE_SPAN)
    if fingers.edge.min() < CLEAR_EDGE:
        return None
    return Hand(figure, fingers, int(turns[best]), float(misfits[best]))


def _body(figure: Figure) -> np.ndarray:
    """The cover, less the dark seams where fingers touch."""
    red = cv2.min(cv2.extractChannel(figure.pixels, 0), figure.cover)  # a light background makes no seam
    side = int(SEAM_WIDTH * figure.radius) | 1
    around = cv2.morphologyEx(red, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    seam = cv2.divide(around - red, cv2.add(around, 8), scale=255 / SEAM_DEPTH)
    return cv2.multiply(figure.cover, 255 - seam, scale=1 / 255)


def _tips(figure: Figure) -> Digits:
    """The outline's sharp outward bends, in its order, with no width or edge yet."""
    closed = np.append(figure.outline, figure.outline[0])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    steps = 12
    marks = np.arange(0, along[-1], TIP_REACH * figure.radius / steps)
    points = np.interp(marks, along, closed)
    before, after = np.roll(points, steps) - points, np.roll(points, -steps) - points
    bend = -np.angle(-after * before.conj())
    peaks = np.flatnonzero(bend > LEAST_BEND)
    peaks = peaks[
        bend.take(peaks[:, None] + np.arange(-steps, steps + 1), mode="wrap").argmax(axis=1) == steps
    ]
    peaks = np.sort(peaks[np.argsort(-bend[peaks])[:MOST_TIPS]])
    places = np.searchsorted(along, marks[peaks]) % len(figure.outline)
    unknown = np.zeros(len(peaks))
    return Digits(points[peaks], np.exp(1j * np.angle(before + after)[peaks]), unknown, unknown, places)


def _traced(figure: Figure, body: np.ndarray, digits: Digits, turns: np.ndarray, span: np.ndarray) -> Digits:
    """Behind each tip, the straight band whose two sides are clearest."""
    centres = digits.tip + TIP_RADIUS * figure.radius * digits.inward
    drops, offsets = _sides(body, centres, figure.radius * digits.inward[:, None] * np.exp(1j * turns), span)
    clarity = np.sqrt(drops).sum(axis=2) + 1e-3
    best = clarity.argmax(axis=1)
    weights = clarity**12 * (abs(turns - turns[best, None]) < 0.16)
    weights /= weights.sum(axis=1, keepdims=True)
    inward = digits.inward * np.exp(1j * (weights @ turns))
    left, right = figure.radius * np.einsum("dt,dts->sd", weights, offsets)
    centres += 1j * inward * (right - left) / 2
    tips = _ends(figure, centres + inward * ((digits.tip - centres) / inward).real, inward)
    return Digits(tips, inward, left + right, drops[np.arange(len(best)), best].min(axis=1), digits.place)


def _sides(
    body: np.ndarray, centres: np.ndarray, axes: np.ndarray, span: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far the body drops on either side of each axis, and at what offset: both (digits, axes, 2)."""
    grid = (span[:, None] + 1j * np.append(-SIDEWAYS, SIDEWAYS)).astype(np.complex64)
    points = axes.astype(grid.dtype)[..., None] * grid.ravel() + centres.astype(grid.dtype)[:, None, None]
    profiles = values_at(body, points).reshape(*axes.shape, len(span), 2, -1).mean(axis=2)
    # A side is where the profile falls below all that lies further in.
    drops = np.maximum(np.minimum.accumulate(profiles, axis=3)[..., :-3] - profiles[..., 3:], 0)
    sharp = np.square(np.square(drops)) + 1e-12
    return drops.max(axis=3), sharp @ (SIDEWAYS[:-3] + SIDEWAYS[3:]) / 2 / sharp.sum(axis=3)


def _ends(figure: Figure, near: np.ndarray, inward: np.ndarray) -> np.ndarray:
    """Where each axis leaves the cover. The search starts just inside, as a pale nail can pass for background."""
    step, starts = 0.25, near + 2.5 * inward
    reach = np.arange(0, 0.15 * figure.radius + 2.5, step)
    return starts - inward * step * run_length(
        values_at(figure.solid, starts[:, None] - inward[:, None] * reach)
    )


def _misfits(runs: Digits, turns: np.ndarray, centre: complex) -> np.ndarray:
    """How unlike an index, middle, ring and little finger each run of four is."""
    width = np.sort(runs.width)[:, 1:3].mean(axis=1, keepdims=True)
    angles = np.angle(runs.inward[:, 1:] / runs.inward[:, :-1])
    between = runs.inward[:, :-1] * np.exp(0.5j * angles)
    tips = np.diff(runs.tip) / between / width
    roots = tips + np.diff(runs.inward) / between * (ROOT_DEPTH - abs(tips.real) / 2)
    fan = -turns * angles.sum(axis=1, keepdims=True)
    deviations = [
        (values - usual.closed - fan * usual.opening) / usual.deviation
        for values, usual in ((-turns * angles, ANGLES), (tips.real, SETBACKS), (turns * roots.imag, GAPS))
    ]
    reach = np.diff(np.log(abs(runs.tip[:, [3, 0]] - centre) + 1))
    deviations += [
        (reach - REACH[0]) / REACH[1],
        (fan - FAN[0]) / FAN[1],
        np.log(runs.width / width) / WIDTH_DEVIATION,
    ]
    return np.square(np.hstack(deviations)).sum(axis=1)


def _beside_thumb(indexes: Digits, turns: np.ndarray, digits: Digits) -> np.ndarray:
    """Whether, for each supposed index finger, some digit lies behind it and outside, and not turned backwards."""
    place = (digits.tip - indexes.tip) / indexes.inward / indexes.width
    behind, outside = place.real, -turns * place.imag
    forwards = (digits.inward / indexes.inward).real > -0.2
    return ((behind > 2.5) & (behind < 9) & (outside > 0.5) & forwards).any(axis=1)
