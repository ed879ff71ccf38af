"""A clip's frames, and the choice of the few that are worth a close look."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

_SIDE = 180  # px of the shorter side at which a frame is sketched
_THUMBNAIL = (12, 12)  # px
_CUT = (
    10.0  # grey levels by which the thumbnails of two shots differ on average; a talking head gives under 3
)
_FREE_CUTS = 2
_ROUNDING = 1e-3  # s, as files round their times


class Sketch(NamedTuple):
    """The little that is computed for every frame.

    Attributes:
        sharpness: The mean size of the Laplacian, which motion and poor focus both lower.
        thumbnail: Its grey levels, for telling cuts.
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

    def is_cut_from(self, other: "Sketch") -> bool:
        return bool(np.abs(self.thumbnail - other.thumbnail).mean() > _CUT)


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
        frames_a_cut: Or at a cut, while the stretches so far have this many frames on average.
    """

    seconds: float
    frames: int
    longest: float
    frames_a_cut: float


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
        shot += (is_cut := frame.sketch.is_cut_from(last.sketch))
        length, lasted = frame.number - first_number, frame.time - current.start + _ROUNDING
        is_due = (length >= pace.frames and lasted >= pace.seconds) or lasted >= pace.longest
        if is_due or (is_cut and count <= _FREE_CUTS + frame.number / pace.frames_a_cut):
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
