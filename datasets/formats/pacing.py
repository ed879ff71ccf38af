"""A clip's frames, and the choice of the few that are worth a close look."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

_SIDE = 180  # px of the shorter side at which a frame is sketched
_THUMBNAIL = (12, 12)  # px
_CUT = (
    10.0  # grey levels by which the thumbnails of two shots differ on average; a talking head gives under 3
)
_SUDDEN_LEVELS, _SUDDEN_SHARPNESS = 50, 1.5  # grey levels at any one place, and a ratio
_STILL_LEVELS, _STILL_SHARPNESS = 3, 1.03  # the same, that a fixed camera's grain stays within
_FREE_CHANGES = 3  # stretches that may end early however short the clip is
_ROUNDING = 1e-3  # s, as files round their times


class Change(IntEnum):
    """How far one frame is from another. A ``SUDDEN`` change is in part of it, or in its focus or grain."""

    NONE = 0
    GRADUAL = 1
    SUDDEN = 2
    CUT = 3


class Sketch(NamedTuple):
    """The little that is computed for every frame.

    Attributes:
        sharpness: The mean size of the Laplacian, which motion and poor focus both lower.
        thumbnail: Its grey levels, for telling changes.
    """

    sharpness: float
    thumbnail: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray) -> Self:
        import cv2

        step = max(1, min(grey.shape) // _SIDE)
        grey = np.ascontiguousarray(grey[::step, ::step])
        sharpness = cv2.norm(cv2.Laplacian(grey, cv2.CV_16S), cv2.NORM_L1) / grey.size
        rough = cv2.resize(grey, [4 * side for side in _THUMBNAIL])  # a whole ratio is far quicker to average
        return cls(sharpness, cv2.resize(rough, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16))

    def change_from(self, other: "Sketch") -> Change:
        apart = np.abs(self.thumbnail - other.thumbnail)
        low, high = sorted([self.sharpness, other.sharpness])
        if apart.sum() > _CUT * apart.size:
            return Change.CUT
        if (most := apart.max()) > _SUDDEN_LEVELS or high > _SUDDEN_SHARPNESS * low:
            return Change.SUDDEN
        return Change.GRADUAL if most > _STILL_LEVELS or high > _STILL_SHARPNESS * low else Change.NONE


class Frame(NamedTuple):
    """One picture of a clip.

    Attributes:
        number: Its position in the clip, from 0.
        time: Seconds since the first frame.
        pixels: Gives it upright, with square pixels: ``uint8``, (height, width, 3), RGB. Most frames are
            passed over, and never converted.
    """

    number: int
    time: float
    sketch: Sketch
    pixels: Callable[[], np.ndarray]


class Pace(NamedTuple):
    """How a clip is divided into stretches.

    Attributes:
        seconds, frames: A stretch ends once it has lasted both.
        longest: Or once it has lasted this many seconds, however few its frames are.
        least_mean: Or at a sudden change, while the stretches so far have this many frames on average.
    """

    seconds: float
    frames: int
    longest: float
    least_mean: float


class Stretch(NamedTuple):
    """A run of frames from ``start`` to ``end``, in seconds. ``shot`` counts the cuts before its ``sharpest``."""

    sharpest: Frame
    shot: int
    start: float
    end: float


def stretches(frames: Iterable[Frame], pace: Pace) -> Iterator[Stretch]:
    """Divide a clip as its frames come. Only the sharpest so far and the latest are held."""
    frames = iter(frames)
    if (last := next(frames, None)) is None:
        return
    current, first_number, count, shot = Stretch(last, 0, last.time, last.time), last.number, 1, 0
    for frame in frames:
        change = frame.sketch.change_from(last.sketch)
        shot += change == Change.CUT
        length, lasted = frame.number - first_number, frame.time - current.start + _ROUNDING
        is_due = (length >= pace.frames and lasted >= pace.seconds) or lasted >= pace.longest
        if is_due or (change >= Change.SUDDEN and count <= _FREE_CHANGES + frame.number / pace.least_mean):
            yield current._replace(end=frame.time)
            current, first_number, count = (
                Stretch(frame, shot, frame.time, frame.time),
                frame.number,
                count + 1,
            )
        elif frame.sketch.sharpness > current.sharpest.sketch.sharpness:
            current = current._replace(sharpest=frame, shot=shot)
        last = frame
    usual = last.time / last.number if last.time else pace.seconds  # how long the last frame is shown
    yield current._replace(end=last.time + usual)
