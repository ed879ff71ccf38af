"""The one video reader: MP4, MOV and WebM to a stream of upright frames."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from multibio.datasets.formats import matroska
from multibio.datasets.formats.containers import MAX_SECONDS, decoded, open_container, video_of
from multibio.datasets.formats.pacing import Frame, Sketch
from multibio.datasets.frames import RATES, TOO_LONG, Frames
from multibio.datasets.sample import Sample, SampleError

MAX_PIXELS = 8192 * 4320  # of a frame: 8K

_DAMAGED = "the clip is damaged or cut short, and cannot be opened; copy or save it again"
_TOO_LARGE = "the clip's frames are over the limit of 8192×4320 pixels; scale it down"
_END_SLACK = 0.25  # s by which a whole file's tracks may end before the length in its header
_PLAIN_LUMA = ("yuv420p", "yuvj420p")
_ASPECTS = (0.25, 4)  # width over height of a pixel; a file that states another is wrong


def read_frames(sample: Sample) -> Iterator[Frame]:
    """Decode a clip as it is asked for. One that is too long or cut short is refused before any decoding."""
    empty = True
    for frame in sample.source if isinstance(sample.source, Frames) else _from_file(sample):
        empty = False
        yield frame
    if empty:
        raise SampleError("the clip has no frames; record it again")


def _from_file(sample: Sample) -> Iterator[Frame]:
    try:
        with sample.open() as file:
            torn = matroska.is_torn(file)
        with sample.open() as file, open_container(file) as container:
            _require_whole(container, torn)
        with sample.open() as file, open_container(file) as container:
            yield from _frames(container)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise SampleError(_DAMAGED) from error


def _video(container: InputContainer) -> av.VideoStream:
    stream = video_of(container)
    if stream is None:
        raise SampleError("the file has sound but no video" if container.streams.audio else _DAMAGED)
    if stream.codec_context is None:
        raise SampleError("the video is in an unknown encoding; save it as H.264 or VP9")
    if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
        raise SampleError(_TOO_LARGE)
    return stream


def _require_whole(container: InputContainer, torn: bool) -> None:
    """Go through the packets without decoding them. The header may state no length, as a browser's does."""
    video = _video(container)
    if video.duration and video.time_base and video.duration * video.time_base > MAX_SECONDS:
        raise SampleError(TOO_LONG)
    times: list[float] = []  # of the frames
    end, corrupt = 0.0, False  # of the last packet of any track
    for packet in container.demux():
        if packet.pts is None or packet.time_base is None:
            continue
        tick = float(packet.time_base)
        end, corrupt = max(end, (packet.pts + (packet.duration or 0)) * tick), packet.is_corrupt
        if packet.stream_index == video.index and not packet.is_discard:
            times.append(packet.pts * tick)
            if times[-1] - times[0] > MAX_SECONDS or len(times) > MAX_SECONDS * RATES[1]:
                raise SampleError(TOO_LONG)
    stated = (container.duration or 0) / av.time_base
    last_frame = np.diff(sorted(times)).max(initial=0)  # how long it may be shown, which a WebM need not say
    if torn or corrupt or end + last_frame + _END_SLACK < stated:
        of_whole = f" of {stated:.1f}" if stated > end else ""
        raise SampleError(f"the clip is cut short, at {end:.1f}{of_whole} seconds; copy or save it again")


def _frames(container: InputContainer) -> Iterator[Frame]:
    stream = _video(container)
    stream.codec_context.thread_count = 1
    stream.codec_context.options["max_pixels"] = str(MAX_PIXELS)  # a stream may change its size midway
    display, start, time = None, 0.0, 0.0
    for number, frame in enumerate(decoded(container.demux(stream))):
        if display is None:
            display, start = _Display.of(stream, frame), frame.time or 0.0
        time = max(time, (frame.time or 0.0) - start)
        yield Frame(number, time, display.sketch(frame), partial(display.pixels, frame))


@dataclass(frozen=True)
class _Display:
    """How a player shows the stored frames.

    Attributes:
        aspect: A pixel's width over its height.
        matrix: (2, 2), whose rows are where the stored x and y axes point on the screen.
    """

    aspect: float
    matrix: np.ndarray
    to_rgb: VideoReformatter = field(default_factory=VideoReformatter)
    to_grey: VideoReformatter = field(default_factory=VideoReformatter)

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame) -> Self:
        aspect, stated = float(stream.sample_aspect_ratio or 1), first.side_data.get("DISPLAYMATRIX")
        matrix = np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2] if stated else np.eye(2)
        return cls(aspect if _ASPECTS[0] <= aspect <= _ASPECTS[1] else 1.0, matrix.astype(float))

    def pixels(self, frame: av.VideoFrame) -> np.ndarray:
        width, height = round(frame.width * max(self.aspect, 1)), round(frame.height / min(self.aspect, 1))
        rgb = self.to_rgb.reformat(frame, width, height, "rgb24").to_ndarray()
        (x_right, x_down), (y_right, y_down) = self.matrix
        if abs(x_down) > abs(x_right):  # on its side
            rgb, x_right, y_down = rgb.swapaxes(0, 1), y_right, x_down
        return np.ascontiguousarray(rgb[:: -1 if y_down < 0 else 1, :: -1 if x_right < 0 else 1])

    def sketch(self, frame: av.VideoFrame) -> Sketch:
        """From the luma plane as it is stored, where that has 8 bits."""
        if frame.format.name not in _PLAIN_LUMA:
            frame = self.to_grey.reformat(frame, format="gray")
        plane = frame.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return Sketch.of(rows[:, : plane.width])
