"""Minutiae by crossing number: where one line of the skeleton meets a pixel, or three do."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, blur
from multibio.matchers.fingerprint.skeleton import neighbour_bits, neighbourhood
from multibio.matchers.maths.compiled import inner, kernel

ENDING, LINE, BIFURCATION = 1, 2, 3  # crossing numbers
BORDER = 8  # pixels; nearer the edge of the print, ridges end because the contact does
MOST_FOUND = 600  # bounds the work on a picture of noise
TRACE = 16  # pixels of each branch that give the direction
SPUR = 9  # pixels; a shorter branch with a free end is a spur or a speck
FACING = 7.0  # pixels; nearer minutiae that oppose each other are a break, a bridge or a hole
TWIN = 4.0  # pixels; nearer minutiae that agree are one
FRINGE = 28  # pixels from the edge of the print within which a minutia counts for less
CROWD = 18.0  # pixels; false minutiae come in clusters of about this radius
CROWDING = 0.35  # the doubt that one close neighbour casts
FOLLOWS = 0.8  # the cosine of the angle within which a traced direction gives way to the flow's
SHIFT = 2.0  # pixels; pressure turns an ending into a bifurcation, so both move to the point between


class Minutiae(NamedTuple):
    """Points in pixels at 500 dpi. ``angle`` points along an ending's ridge, or between a fork's branches."""

    x: np.ndarray
    y: np.ndarray
    angle: np.ndarray
    quality: np.ndarray
    forks: np.ndarray

    def take(self, which: np.ndarray) -> "Minutiae":
        return Minutiae(*(column[which] for column in self))

    def best(self, count: int) -> "Minutiae":
        """At most so many, from the highest quality down."""
        return self.take(np.argsort(-self.quality, kind="stable")[:count])

    def shifted(self, pixels: float) -> "Minutiae":
        """Forks moved towards their branches, and endings out of their ridges."""
        shift = np.where(self.forks, pixels, -pixels)
        return self._replace(x=self.x + shift * np.cos(self.angle), y=self.y + shift * np.sin(self.angle))


def find_minutiae(skeleton: np.ndarray, mask: np.ndarray, flow: np.ndarray, clarity: np.ndarray) -> Minutiae:
    """The endings and bifurcations of a skeleton. The other arguments are by cell."""
    places, crossings, angle = _detect(skeleton)
    y, x = np.divmod(places, skeleton.shape[1])
    cell = y // CELL, x // CELL
    forks = crossings == BIFURCATION
    angle = _snap(angle, flow[cell])
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)[cell] * CELL
    quality = blur(clarity, 1.5)[cell] * np.minimum(0.5 + 0.5 * depth / FRINGE, 1)
    found = Minutiae(x, y, angle, quality, forks).shifted(SHIFT).take(depth >= BORDER)
    return doubt_crowds(_without_pairs(found.best(MOST_FOUND)))


def doubt_crowds(found: Minutiae) -> Minutiae:
    """The same minutiae, of lower quality where they crowd."""
    neighbours = np.exp(_squared_gaps(found) / (-2 * CROWD**2)).sum(axis=1) - 1
    return found._replace(quality=found.quality / (1 + CROWDING * neighbours))


def _squared_gaps(found: Minutiae) -> np.ndarray:
    x, y = found.x.astype(np.float32), found.y.astype(np.float32)
    return (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2


def _snap(traced: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The smoother angle of the flow, wherever the traced direction roughly follows it."""
    agreement = np.cos(traced - flow)
    return np.where(np.abs(agreement) > FOLLOWS, flow + np.pi * (agreement < 0), traced) % (2 * np.pi)


def _without_pairs(found: Minutiae) -> Minutiae:
    gaps = _squared_gaps(found)
    first, second = np.nonzero(gaps < FACING**2)
    opposed = np.cos(found.angle[first] - found.angle[second]) < 0
    twins = (first > second) & (gaps[first, second] < TWIN**2)
    return found.take(np.delete(np.arange(len(gaps)), first[opposed | twins]))


@cache
def _crossings() -> np.ndarray:
    bits = neighbour_bits()
    return (~bits & np.roll(bits, -1, axis=0)).sum(axis=0).astype(np.uint8)


def _detect(skeleton: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, crossing number and direction of each minutia that is no part of a spur."""
    pixels, width, places = skeleton.ravel(), skeleton.shape[1], np.flatnonzero(skeleton.view(bool))
    ring = np.array([-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1])
    crossings = np.zeros(len(pixels), np.uint8)
    _count_crossings(pixels, width, places, _crossings(), crossings)
    places = places[(crossings[places] == ENDING) | (crossings[places] == BIFURCATION)]
    ends, lengths = np.zeros((2, len(places), BIFURCATION), np.int64)
    _trace_branches(pixels, crossings, ring, places, np.zeros(len(pixels), np.int32), ends, lengths)
    kinds = crossings[places]
    spurs = (lengths > 0) & (lengths < SPUR) & (np.minimum(kinds[:, None], crossings[ends]) == ENDING)
    (y, x), (end_y, end_x) = np.divmod(places[:, None], width), np.divmod(ends, width)
    branches = np.arctan2(end_y - y, end_x - x)
    angles, kept = np.where(kinds == ENDING, branches[:, 0], _between_closest(branches)), ~spurs.any(axis=1)
    return places[kept], kinds[kept].astype(np.int64), angles[kept]


def _between_closest(branches: np.ndarray) -> np.ndarray:
    """For each row of angles, the one halfway between the two that are closest."""
    before = np.roll(branches, 1, axis=1)
    closest = np.arange(len(branches)), np.cos(before - branches).argmax(axis=1)
    one, other = before[closest], branches[closest]
    return np.arctan2(np.sin(one) + np.sin(other), np.cos(one) + np.cos(other))


@kernel
def _count_crossings(
    skeleton: np.ndarray, width: int, places: np.ndarray, table: np.ndarray, crossings: np.ndarray
) -> None:
    for n in range(len(places)):
        crossings[places[n]] = table[neighbourhood(skeleton, places[n], width)]


@kernel
def _trace_branches(
    skeleton: np.ndarray,
    crossings: np.ndarray,
    ring: np.ndarray,
    places: np.ndarray,
    visitor: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for n in range(len(places)):
        at = places[n]
        visitor[at] = at
        for side in range(8):
            visitor[at + ring[side]] = at
        branch = 0
        for side in range(8):
            if skeleton[at + ring[side]] and not skeleton[at + ring[side - 1]]:
                beside = ring[(side + 1) % 8]
                start = at + (beside if side % 2 and skeleton[at + beside] else ring[side])
                ends[n, branch], lengths[n, branch] = _trace(crossings, visitor, ring, at, start)
                branch += 1


@inner
def _trace(
    crossings: np.ndarray, visitor: np.ndarray, ring: np.ndarray, origin: int, at: int
) -> tuple[int, int]:
    """Walk away from ``origin`` until the line ends or forks. Gives the last pixel and the length."""
    for length in range(1, TRACE):
        if crossings[at] != LINE:
            return at, length
        for side in (0, 2, 4, 6, 1, 3, 5, 7):  # straight steps first, so as not to cut past a junction
            if crossings[at + ring[side]] and visitor[at + ring[side]] != origin:
                at += ring[side]
                visitor[at] = origin
                break
    return at, TRACE
