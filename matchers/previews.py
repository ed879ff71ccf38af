"""Small likenesses of samples, by which a person can judge a result: a picture, and for a voice a few seconds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.containers import is_clip
from multibio.datasets.images import read_image
from multibio.matchers.contract import Box
from multibio.matchers.registry import at_hand

HEIGHT, WIDEST = 144, 256  # px

_JPEG_QUALITY = 80
_FACE_MARGIN = 0.3  # of a face's longer side, on each side of it
_SECONDS = 5
_SOUND_BITS = 24_000  # a second, of MP3, which every browser plays
_ONSET = 0.1  # of the peak: what comes before the first sound this loud is left out
_SHOWN_DB = 55  # of a spectrogram, under its peak
_SPECTROGRAM = (WIDEST, 104)  # px, which leaves room for a player under it
_CANVAS = 3  # times the final size at which lines are drawn, so that they shrink smoothly
_PADDING = 8  # px around a drawing
_MINUTIA_LENGTH = 14  # px of a print at 500 dpi


@dataclass(frozen=True)
class Part:
    """Where one person is in a sample that holds several, as in ``Found``."""

    box: Box | None = None
    times: tuple[tuple[float, float], ...] = ()
    channel: int | None = None


@dataclass(frozen=True)
class Preview:
    """A JPEG of at most ``WIDEST`` by ``HEIGHT`` pixels, and for a recording an MP3."""

    picture: bytes
    sound: bytes = b""


WHOLE = Part()


def preview(sample: Sample, part: Part = WHOLE) -> Preview:
    """The likeness of a sample, or a ``SampleError`` if it cannot be decoded."""
    return _BY_TRAIT.get(sample.modality, _picture)(sample, part)


def _picture(sample: Sample, part: Part) -> Preview:
    """A whole image, or a clip's frame from the middle of the part's first appearance."""
    if not is_clip(sample):
        return Preview(_jpeg(read_image(sample, "RGB", HEIGHT).pixels))
    from multibio.datasets.video import read_frames

    wanted = np.mean(part.times[0]) if part.times else 0
    for frame in read_frames(sample):
        if frame.time >= wanted:
            return Preview(_jpeg(frame.pixels()))
    raise SampleError("the clip has changed since it was read")


def _face(sample: Sample, part: Part) -> Preview:
    """The face that was matched, or the whole picture if there is none."""
    from multibio.matchers.face import built_in, matcher

    if part.box and not is_clip(sample):
        return Preview(_jpeg(_around(read_image(sample, "RGB").pixels, np.array(part.box))))
    if part == WHOLE:
        with suppress(SampleError):
            pixels, face = (matcher if at_hand("face", "sface") else built_in).portrait(sample)
            return Preview(_jpeg(_around(pixels, face.box)))
    return _picture(sample, part)


def _fingerprint(sample: Sample, part: Part) -> Preview:
    """An image, or the minutiae of a record's first impression."""
    from multibio.datasets.formats.minutiae_records import is_record, read_record

    if not is_record(sample):
        return _picture(sample, part)
    view = read_record(sample)[0]
    starts = np.column_stack([view.x, view.y])
    ends = starts + _MINUTIA_LENGTH * view.dpi / 500 * np.column_stack(
        [np.cos(view.angle), np.sin(view.angle)]
    )
    return Preview(_jpeg(_drawing(list(np.stack([starts, ends], axis=1)), dots=True)))


def _signature(sample: Sample, part: Part) -> Preview:
    from multibio.datasets.formats.pen import read_trace

    trace = read_trace(sample)
    return Preview(_jpeg(_drawing(np.split(trace.xy, np.flatnonzero(np.diff(trace.stroke)) + 1))))


def _voice(sample: Sample, part: Part) -> Preview:
    """The spectrogram and the sound of the first seconds, or of the part's longest turn."""
    from multibio.datasets.formats.audio import RATE, read_audio
    from multibio.matchers.voice.spectra import filterbank

    start, stop = max(part.times, key=lambda turn: turn[1] - turn[0], default=(0, 4 * _SECONDS))
    first, last, passed, blocks = int(start * RATE), int(min(stop, start + 4 * _SECONDS) * RATE), 0, []
    channel = part.channel or sample.channel
    for block in read_audio(sample, _SECONDS):
        mono = block[channel - 1] if channel and channel <= len(block) else block.mean(axis=0)
        blocks.append(mono[max(first - passed, 0) : last - passed])
        if (passed := passed + len(mono)) >= last:
            break
    audio = np.concatenate(blocks)
    if not (peak := np.abs(audio).max(initial=0)):
        raise SampleError("the recording is silent")
    audio = audio[np.argmax(np.abs(audio) >= _ONSET * peak) :][: _SECONDS * RATE] / peak
    bands = filterbank(np.pad(audio, (0, max(RATE - len(audio), 0)))).T[::-1]
    level = 1 + 10 * np.log10(np.maximum(bands / bands.max(), 10 ** (-_SHOWN_DB / 10))) / _SHOWN_DB
    grey = cv2.resize(np.rint(255 * level).astype(np.uint8), _SPECTROGRAM, interpolation=cv2.INTER_AREA)
    return Preview(_jpeg(cv2.applyColorMap(grey, cv2.COLORMAP_MAGMA)[..., ::-1]), _mp3(audio, RATE))


_BY_TRAIT: dict[str, Callable[[Sample, Part], Preview]] = {
    "face": _face,
    "fingerprint": _fingerprint,
    "signature": _signature,
    "voice": _voice,
}


def _around(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The square around a box of left, top, width and height, as far as the picture has it."""
    centre, reach = box[:2] + box[2:] / 2, box[2:].max() * (0.5 + _FACE_MARGIN)
    left, top = np.maximum(centre - reach, 0).astype(int)
    right, bottom = np.ceil(centre + reach).astype(int)
    crop = pixels[top:bottom, left:right]
    return crop if crop.size else pixels


def _drawing(lines: list[np.ndarray], dots: bool = False) -> np.ndarray:
    """Lines of (points, 2) in black on white, filling the picture. With ``dots``, each starts in one."""
    if not lines:
        raise SampleError("there is nothing to draw")
    points = np.concatenate(lines)
    corner, extent = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-9)
    scale = _CANVAS * ((np.array([WIDEST, HEIGHT]) - 2 * _PADDING) / extent).min()
    width, height = np.ceil(extent * scale + 2 * _CANVAS * _PADDING).astype(int)
    canvas = np.full((height, width), 255, np.uint8)
    placed = [np.rint((line - corner) * scale + _CANVAS * _PADDING).astype(np.int32) for line in lines]
    cv2.polylines(canvas, placed, False, (0,), _CANVAS + 1)
    for line in placed if dots else ():
        cv2.circle(canvas, line[0].tolist(), 2 * _CANVAS, (0,), cv2.FILLED)
    return canvas


def _jpeg(pixels: np.ndarray) -> bytes:
    """Grey or RGB pixels, shrunk to fit. It carries none of the source's metadata."""
    height, width = pixels.shape[:2]
    scale = min(HEIGHT / height, WIDEST / width, 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    options = cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    return cv2.imencode(".jpg", small[..., ::-1] if small.ndim == 3 else small, options)[1].tobytes()


def _mp3(audio: np.ndarray, rate: int) -> bytes:
    import av

    frame = av.AudioFrame.from_ndarray(audio[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate = rate
    with av.open(file := BytesIO(), "w", "mp3") as container:
        stream = container.add_stream("mp3", rate, layout="mono", bit_rate=_SOUND_BITS)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
