"""Clips composed from still pictures, and saved as cameras, phones and browsers save them."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import soxr

from multibio.datasets.formats.audio import RATE

FRAME_RATE = 25

_SOUND_RATE = 48_000
_TICK = Fraction(1, 1000)  # s
_MATRIX_IN_TKHD = 44  # bytes from the box's name to its display matrix (ISO/IEC 14496-12, version 0)
_ONE = 1 << 16  # in that matrix


@dataclass(frozen=True)
class Camera:
    """A way to save a clip, in FFmpeg's names.

    Attributes:
        options, video_options: Of the container, and of the video codec.
        aspect: A pixel's width over its height.
    """

    container: str = "mp4"
    video: str = "libx264"
    audio: str = "aac"
    options: dict[str, str] = field(default_factory=dict)
    video_options: dict[str, str] = field(default_factory=lambda: {"preset": "ultrafast", "crf": "23"})
    pixel_format: str = "yuv420p"
    aspect: Fraction = Fraction(1)

    def record(
        self,
        frames: Iterable[np.ndarray],
        sound: np.ndarray | None = None,
        times: Iterable[float] | None = None,
    ) -> bytes:
        """A file of RGB frames at ``times`` in seconds, or else 25 a second, with 16 kHz mono ``sound``."""
        with TemporaryDirectory() as folder:  # to move the index to the front, FFmpeg needs a named file
            self._write(path := Path(folder, "clip"), iter(frames), sound, times or count(0, 1 / FRAME_RATE))
            return path.read_bytes()

    def _write(
        self, path: Path, frames: Iterator[np.ndarray], sound: np.ndarray | None, times: Iterable[float]
    ) -> None:
        first = next(frames)
        with av.open(str(path), "w", self.container, container_options=self.options) as container:
            video = container.add_stream(self.video, FRAME_RATE, dict(self.video_options))
            assert isinstance(video, av.VideoStream)
            codec = video.codec_context
            codec.height, codec.width = first.shape[:2]
            codec.pix_fmt, codec.time_base, codec.thread_count = self.pixel_format, _TICK, 1
            codec.sample_aspect_ratio = self.aspect
            if sound is not None:
                audio = container.add_stream(self.audio, _SOUND_RATE, layout="mono")
                assert isinstance(audio, av.AudioStream)
                values = soxr.resample(sound, RATE, _SOUND_RATE).astype(np.float32)
                block = av.AudioFrame.from_ndarray(values[None], "fltp", "mono")
                block.rate = _SOUND_RATE
                container.mux([*audio.encode(block), *audio.encode(None)])
            for pixels, time in zip(chain([first], frames), times, strict=False):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
                frame.pts, frame.time_base = round(time / _TICK), _TICK
                container.mux(video.encode(frame))
            container.mux(video.encode(None))


_QUICK_VPX = {"deadline": "realtime", "cpu-used": "8", "b": "2M"}

PHONE = Camera()
STREAMED = Camera(options={"movflags": "empty_moov", "frag_duration": "500000"})
"""As from Safari's ``MediaRecorder``: an MP4 in fragments."""
WEBM = Camera("webm", "libvpx", "libopus", video_options=_QUICK_VPX)
BROWSER = Camera("webm", "libvpx", "libopus", {"live": "1"}, _QUICK_VPX)
"""As from Chrome's ``MediaRecorder``: the header has no duration, and there is no index."""


def with_matrix(mp4: bytes, matrix: Sequence[Sequence[int]]) -> bytes:
    """An MP4 whose header tells players where its x and its y axis point: ``[[0, 1], [-1, 0]]`` turns it right."""
    start, ((a, b), (c, d)) = mp4.index(b"tkhd", mp4.rindex(b"moov")) + _MATRIX_IN_TKHD, matrix
    stated = struct.pack(">5i", *(_ONE * value for value in (a, b, 0, c, d)))
    return mp4[:start] + stated + mp4[start + len(stated) :]


def filmed(photo: np.ndarray, frames: int, rate: float = FRAME_RATE, seed: int = 0) -> Iterator[np.ndarray]:
    """A photo as a hand-held camera would film it: it sways, is now and then blurred, and has fresh grain."""
    random, (height, width) = np.random.default_rng(seed), photo.shape[:2]
    phases = random.uniform(0, 2 * np.pi, 5)
    for number in range(frames):
        tilt, zoom, right, down, shake = np.sin(phases + number / rate * np.array([2, 1.3, 3, 2.3, 4]))
        sway = cv2.getRotationMatrix2D((width / 2, height / 2), 5 * tilt, 1 + 0.05 * zoom)
        sway[:, 2] += 0.03 * width * np.array([right, down])
        frame = cv2.warpAffine(
            photo, sway, (width // 2 * 2, height // 2 * 2), borderMode=cv2.BORDER_REPLICATE
        )
        frame = cv2.blur(frame, (1 + round(0.025 * width * max(shake, 0)), 1))
        grain = random.integers(0, 7, frame.shape[:2], np.uint8)
        yield cv2.add(frame, cv2.merge([grain] * 3))
