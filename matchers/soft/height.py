"""Height from a fixed camera, a picture of the empty scene and two markers on its wall (Jain et al., 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.images import read_image

SMALLEST = 32  # px a side
LEAST_CHANGE = 20  # grey levels; less may be noise or a soft shadow
NOISE_FACTOR = 4.5  # times the median change: 3 standard deviations of a camera's noise
SPECK = 0.008  # of the picture's height: the median filter's width
LEAST_BODY = 0.01  # of the picture's area
LEAST_PART = 0.001  # a head is a part of its own where the neck has the wall's brightness
LEAST_HEAD = 0.04  # of the body's area: a smaller part far overhead is a lamp or a flicker
MOST_CHANGED = 0.6  # of the picture's area; more is no person, but another scene or light
EXPOSURE_CHANGE = 2.0  # the most that is put down to the camera's own adjustment


class Marker(NamedTuple):
    """A mark on the wall: its row in the picture, from the top, and its height over the floor."""

    row: float
    height: float


@dataclass(frozen=True, eq=False)
class HeightGauge:
    """A grey picture of the empty scene, with its lower and upper marker."""

    background: np.ndarray
    low: Marker
    high: Marker

    @classmethod
    def of(cls, background: Sample, markers: Sequence[tuple[float, float]]) -> Self:
        """From the empty scene and two pairs of a row and a height, in either order."""
        try:
            grey = read_image(background, "L").pixels
        except SampleError as error:
            raise InputError(f"{background.name}: {error}") from error
        if min(grey.shape) < SMALLEST:
            raise InputError(f"{background.name}: the image is under {SMALLEST} pixels a side")
        if len(markers) != 2:
            raise InputError(f"height needs two markers, not {len(markers)}")
        high, low = sorted(Marker(*marker) for marker in markers)
        if not 0 <= high.row < low.row < len(grey):
            raise InputError(f"the markers must be on two rows of the background, from 0 to {len(grey) - 1}")
        if not 0 <= low.height < high.height < np.inf:
            raise InputError("the marker nearer row 0, the top of the picture, must have the greater height")
        return cls(grey, low, high)

    def measure(self, sample: Sample) -> float:
        """The height of the one person in a picture, in the markers' unit."""
        top = _top_of_head(self.foreground(read_image(sample, "L").pixels))
        share = (self.low.row - top) / (self.low.row - self.high.row)
        if (height := self.low.height + share * (self.high.height - self.low.height)) <= 0:
            raise SampleError("what has changed lies below the floor; check the markers")
        return height

    def foreground(self, grey: np.ndarray) -> np.ndarray:
        """1 where a picture differs from the empty scene, once exposure and specks are allowed for."""
        if grey.shape != self.background.shape:
            raise SampleError("the image is not of the background's size; use the same camera and settings")
        now, before = grey + np.float32(1), self.background + np.float32(1)
        exposure = np.clip(np.median(_rim(now) / _rim(before)), 1 / EXPOSURE_CHANGE, EXPOSURE_CHANGE)
        change = np.abs(now - np.minimum(before * exposure, 256))
        noise = min(NOISE_FACTOR * np.median(_rim(change)), 2 * LEAST_CHANGE)
        width = min(max(int(SPECK * len(grey)) | 1, 5), 31)
        return cv2.medianBlur((change > max(LEAST_CHANGE, noise)).astype(np.uint8), width)


def _rim(pixels: np.ndarray) -> np.ndarray:
    """The top and the sides of a picture, which a person mostly leaves free."""
    rows, columns = np.array(pixels.shape) // 8
    return np.concatenate([pixels[:rows], pixels[:, :columns], pixels[:, -columns:]], axis=None)


def _top_of_head(foreground: np.ndarray) -> float:
    """The row at which the body, or a part right above it, begins. A pixel's centre is a whole number."""
    if foreground.mean() > MOST_CHANGED:
        raise SampleError(
            "most of the scene has changed; if the camera or the light has, retake the background"
        )
    left, top, width, height, area = cv2.connectedComponentsWithStats(foreground)[2][1:].T
    if area.max(initial=0) < LEAST_BODY * foreground.size:
        raise SampleError("nobody stands out from the background; have the person stand before the markers")
    body = area.argmax()
    centre = left + width / 2
    in_line = (left[body] < centre) & (centre < left[body] + width[body])
    if (~in_line & (area > area[body] / 3) & (height > height[body] / 2)).any():
        raise SampleError("there seem to be several people; have one stand there at a time")
    parts = np.flatnonzero(in_line & (area >= LEAST_PART * foreground.size))
    highest = top[body]
    for part in parts[np.argsort(-top[parts])]:
        if top[part] + 2 * height[part] >= highest:  # the gap under it is no more than its own height
            highest = min(highest, top[part])
    if (in_line & (top < highest) & (area >= LEAST_HEAD * area[body])).any():
        raise SampleError(
            "the person is seen in pieces; use a wall that is lighter or darker than their clothes"
        )
    if highest == 0:
        raise SampleError("the head is cut off by the top of the picture; aim the camera higher")
    return float(highest) - 0.5
