"""The one audio reader: any format, rate and channel count to a stream of 16 kHz blocks."""

import wave
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import groupby
from typing import BinaryIO

import av
import numpy as np
import soxr

from multibio.datasets.formats.containers import decoded, open_container
from multibio.datasets.sample import InputError, Sample, SampleError

RATE = 16_000
MAX_SECONDS = 4 * 3600  # above a long meeting
RATES = (6_000, 768_000)  # below, too little of speech is left; above, no recorder goes
MAX_CHANNELS = 64

_CHUNK = 1 << 18  # values decoded at a time, over all channels
_TOO_LONG = f"the recording is over the limit of {MAX_SECONDS // 3600} hours; cut out a minute of the speaker"

_Chunk = tuple[np.ndarray, float]
"""(channels, length) values, and their rate."""


def read_audio(sample: Sample, seconds: float = 30.0) -> Iterator[np.ndarray]:
    """Decode a sample as it is asked for, in ``float32`` blocks of (channels, length) with a full scale of 1.

    Each block lasts ``seconds``, but the last takes in the remainder and may be up to twice as long. So does
    the last before a stream changes its number of channels.
    """
    size, empty = round(seconds * RATE), True
    for channels, pieces in groupby(_resampled(_chunks(sample)), key=len):
        held = np.empty((channels, 0), np.float32)
        for piece in pieces:
            held = np.hstack([held, piece])
            while held.shape[1] >= 2 * size:
                yield held[:, :size]
                held = held[:, size:]
        if held.size:
            empty = False
            yield held
    if empty:
        raise SampleError("the recording is empty; record again")


def wav_bytes(audio: np.ndarray) -> bytes:
    """16 kHz mono audio, with a full scale of 1, as a 16-bit WAV file."""
    file = BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(np.rint(audio.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()


def _chunks(sample: Sample) -> Iterator[_Chunk]:
    if isinstance(sample.source, np.ndarray):
        yield from _from_array(sample.source, sample.rate)
        return
    with sample.open() as file:
        if not file.read(1):
            raise SampleError("the file is empty")
        file.seek(0)
        try:
            yield from _from_file(file)
        except (av.FFmpegError, OSError, ValueError) as error:
            raise SampleError(
                "not a recording in a known format, or damaged; save it as WAV or FLAC"
            ) from error


def _from_array(array: np.ndarray, rate: float | None) -> Iterator[_Chunk]:
    if rate is None:
        raise InputError("an audio array needs its rate, in samples a second")
    if array.dtype.kind not in "iuf":
        raise SampleError(f"audio is an array of numbers, not of {array.dtype}")
    if not array.size:
        return
    if array.ndim not in (1, 2) or (array.ndim == 2 and min(array.shape) > MAX_CHANNELS):
        raise SampleError(f"audio is (samples,), with any channels on a second axis, not {array.shape}")
    channels = array.T if array.ndim == 2 and array.shape[0] > array.shape[1] else np.atleast_2d(array)
    _check(rate, channels.shape[1] / max(rate, 1))
    if array.dtype.kind == "i" and array.itemsize > 2 and array.min() >= -(2**15) and array.max() < 2**15:
        channels = channels.astype(np.int16)  # 16-bit values in a wider type, as from a list, are not silence
    step = _CHUNK // len(channels)
    for start in range(0, channels.shape[1], step):
        yield _full_scale(channels[:, start : start + step]), rate


def _from_file(file: BinaryIO) -> Iterator[_Chunk]:
    """The first sound track. Its header may lack a duration, as a browser's does, and its rate may change."""
    with open_container(file) as container:
        if not container.streams.audio:
            raise SampleError("the file has no sound track")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise SampleError("the sound is in an unknown encoding; save it as WAV or FLAC")
        stream.codec_context.thread_count = 1
        _check(stream.codec_context.sample_rate or RATE, (container.duration or 0) / av.time_base)
        pending: list[np.ndarray] = []
        rate, channels, size, seconds = 0, 0, 0, 0.0
        for frame in decoded(container.demux(stream)):
            values = frame.to_ndarray()
            if not frame.format.is_planar:
                values = values.reshape(frame.samples, -1).T
            if pending and (size >= _CHUNK or (frame.rate, len(values)) != (rate, channels)):
                yield _full_scale(np.hstack(pending)), rate
                pending, size = [], 0
            rate, channels, size = frame.rate, len(values), size + values.size
            _check(rate, seconds := seconds + frame.samples / max(rate, 1))
            pending.append(values)
        if pending:
            yield _full_scale(np.hstack(pending)), rate


def _check(rate: float, seconds: float) -> None:
    if not RATES[0] <= rate <= RATES[1]:
        raise SampleError(f"a rate of {rate:g} samples a second is of no use; record at 8,000 to 192,000")
    if seconds > MAX_SECONDS:
        raise SampleError(_TOO_LONG)


def _full_scale(values: np.ndarray) -> np.ndarray:
    """Any type of sample as ``float32``. Integers are scaled by their type's range."""
    if values.dtype.kind != "f":
        half = 2.0 ** (8 * values.itemsize - 1)
        return np.multiply(values, 1 / half, dtype=np.float32, order="C") - (values.dtype.kind == "u")
    if not float(np.abs(values).max(initial=0)) < 2.0**32:
        raise SampleError("the recording has values that are not numbers, or far past full scale")
    return np.ascontiguousarray(values, np.float32)


def _resampled(chunks: Iterable[_Chunk]) -> Iterator[np.ndarray]:
    for (rate, channels), run in groupby(chunks, key=lambda chunk: (chunk[1], len(chunk[0]))):
        if rate == RATE:
            yield from (values for values, _ in run)
        else:
            resampler = soxr.ResampleStream(rate, RATE, channels)
            yield from (resampler.resample_chunk(np.ascontiguousarray(values.T)).T for values, _ in run)
            yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True).T
