"""Whatever on a figure may be a finger or a thumb: its tip, its axis and its width. Points are complex: x + iy."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.hand.rays import run_length, values_at
from multibio.matchers.hand.segmentation import Figure

# Lengths are in palm radii. A finger is about 0.4 wide and 1.5 to 2 long.
TIP_REACH = 0.3  # along the outline each way, over which a tip's bend is measured
LEAST_BEND = np.radians(42)
MOST_TIPS = 24  # the sharpest bends; only clutter has more
TIP_RADIUS = 0.17  # from a tip to its centre, about which the axis is turned
SEAM_WIDTH = 0.2  # the widest dark line that may be a seam between two fingers
SEAM_DEPTH = 0.22  # of the skin's brightness: so dark a line parts two fingers as the background would
TWO_FINGERS = 0.6  # the least width of two that touch
SIDEWAYS = np.linspace(0.06, 0.39, 14)  # from the axis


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


def without_seams(figure: Figure) -> np.ndarray:
    """The cover, less the dark seams where fingers touch."""
    red = cv2.min(cv2.extractChannel(figure.pixels, 0), figure.cover)  # a light background makes no seam
    side = int(SEAM_WIDTH * figure.radius) | 1
    around = cv2.morphologyEx(red, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    seam = cv2.divide(around - red, cv2.add(around, 8), scale=255 / SEAM_DEPTH)
    parted = cv2.multiply(figure.cover, 255 - seam, scale=1 / 255)
    # What is too narrow for two fingers has no seam: a dark line there is a wrinkle, or the skin beside a nail.
    reach = TWO_FINGERS * figure.radius / 2
    core = cv2.distanceTransform((figure.solid > 127).view(np.uint8), cv2.DIST_L2, 3) < reach
    narrow = cv2.distanceTransform(core.view(np.uint8), cv2.DIST_L2, 3) > 1.5 * reach
    return cv2.copyTo(figure.solid, narrow.view(np.uint8), parted)


def find_tips(figure: Figure) -> Digits:
    """The outline's sharp outward bends, in its order, with no width or edge yet."""
    closed = np.append(figure.outline, figure.outline[0])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    steps = 12
    marks = np.arange(0, along[-1], TIP_REACH * figure.radius / steps)
    points = np.interp(marks, along, closed)
    before, after = np.roll(points, steps) - points, np.roll(points, -steps) - points
    bend = -np.angle(-after * before.conj())
    peaks = np.flatnonzero(bend > LEAST_BEND)
    around = bend.take(peaks[:, None] + np.arange(-steps, steps + 1), mode="wrap")
    peaks = peaks[around.argmax(axis=1) == steps]
    peaks = np.sort(peaks[np.argsort(-bend[peaks])[:MOST_TIPS]])
    places = np.searchsorted(along, marks[peaks]) % len(figure.outline)
    unknown = np.zeros(len(peaks))
    return Digits(points[peaks], np.exp(1j * np.angle(before + after)[peaks]), unknown, unknown, places)


def traced(figure: Figure, body: np.ndarray, digits: Digits, turns: np.ndarray, span: np.ndarray) -> Digits:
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
    cover = values_at(figure.solid, starts[:, None] - inward[:, None] * reach)
    return starts - inward * step * run_length(cover)
