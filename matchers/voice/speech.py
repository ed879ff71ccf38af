"""Finds the speech in a recording, and refuses a recording that has too little."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import RATE, read_audio
from multibio.matchers.voice.channels import own_sounds
from multibio.matchers.voice.pitch import track_pitch
from multibio.matchers.voice.spectra import FRAME_RATE, STEP, VOICE_BANDS, filterbank, quantile
from multibio.matchers.voice.vowels import are_vowels

LEAST_SECONDS = 0.8  # of speech
PASSAGE_SECONDS = 30  # of speech are handled at a time: more would hardly lower the errors

_BLOCK_SECONDS = 10  # each block is judged alone, so that a change of level or noise is followed
_SILENCE = 3e-5  # one step of 16 bits
_LOUDNESS = 0.05  # the root mean square that every block is brought to

_CLARITY = 0.42  # from here, a frame has harmonics
_HELD = 0.98  # the steadiness from which it is a held note
_LEAST_VOICED = 20  # frames in a block

_REACH = 25  # frames from a vowel within which a sound is taken for a consonant
_RANGE = 1e-4  # 40 dB: a frame so far under the loud vowels is a pause
_ABOVE_NOISE = 1.6  # 2 dB
_MARGIN = 2  # frames kept on either side, for onsets and decays


@dataclass(frozen=True)
class Speech:
    """Frames of a recording that hold speech and its pauses, end to end, at a standard loudness.

    Attributes:
        audio: 16 kHz mono, (frames, ``STEP``).
        bands: The filterbank's power, (frames, bands).
        pitch: In hertz for each frame; 0 where it is not a vowel.
        gate: Whether each frame is speech.
        background: Whether each frame is in or beside speech, and not digital silence.
        decibels: Each frame's level as it was recorded.
        position: Each frame's number in the recording.
    """

    audio: np.ndarray
    bands: np.ndarray
    pitch: np.ndarray
    gate: np.ndarray
    background: np.ndarray
    decibels: np.ndarray
    position: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Speech"]) -> "Speech":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def seconds(self) -> float:
        return np.count_nonzero(self.gate) / FRAME_RATE

    def part(self, frames: np.ndarray) -> "Speech":
        """The marked frames, brought to the standard loudness anew."""
        return Speech(*(array[frames] for array in vars(self).values())).levelled()

    def levelled(self) -> "Speech":
        scale = np.float32(_LOUDNESS / self.audio[self.gate].std())
        return replace(self, audio=self.audio * scale, bands=self.bands * scale**2)


class Passage(NamedTuple):
    """Up to about ``PASSAGE_SECONDS`` of the speech on one channel, which is counted from 1."""

    speech: Speech
    channel: int


def find_speech(sample: Sample) -> Speech:
    """The first passage of a recording, whoever speaks in it."""
    return next(passages(sample)).speech


def passages(sample: Sample) -> Iterator[Passage]:
    """All the speech of a recording as it is read, or a ``SampleError`` if there is too little.

    Only the channel ``sample.channel`` is heard, if that is given.
    """
    try:
        yield from _passages(sample, alone=False)
    except _NoSpeech:
        if sample.channel is None:
            raise
        yield from _passages(sample, alone=True)  # it may be no more than a faint copy of another channel


class _NoSpeech(SampleError):
    """The recording was read, but too little of it is speech."""


def _passages(sample: Sample, alone: bool) -> Iterator[Passage]:
    held: dict[int, Speech] = {}
    length, swing, most = 0, 0.0, 0.0
    for block in read_audio(sample, _BLOCK_SECONDS):
        start, length = length // STEP, length + block.shape[1]
        if block.shape[1] < LEAST_SECONDS * RATE:
            continue
        for channel, sound in own_sounds(block, sample.channel, alone).items():
            swing = max(swing, own_swing := float(np.ptp(sound)))
            if own_swing > 2 * _SILENCE and (speech := _speech_in(sound, start)):
                held[channel] = speech = Speech.joined([held[channel], speech]) if channel in held else speech
                most = max(most, speech.seconds)
                if speech.seconds >= PASSAGE_SECONDS:
                    yield Passage(held.pop(channel), channel)
    if length < LEAST_SECONDS * RATE:
        raise SampleError(
            f"too little speech: the recording lasts {length / RATE:.1f} s; speak for 3 s or more"
        )
    if swing <= 4 * _SILENCE:
        what = f"channel {sample.channel}" if sample.channel else "the recording"
        raise _NoSpeech(f"{what} is silent; check the microphone and record again")
    if not most:
        raise _NoSpeech("no speech found, or too little: only noise or tones; speak aloud for 3 s or more")
    if most < LEAST_SECONDS:
        raise _NoSpeech(f"too little speech: {most:.1f} s; speak for 3 s or more")
    yield from (
        Passage(speech, channel) for channel, speech in held.items() if speech.seconds >= LEAST_SECONDS
    )


def _speech_in(block: np.ndarray, start: int) -> Speech | None:
    """The speech in a block of one channel that begins at the frame ``start``."""
    audio = (block - block.mean()) * (_LOUDNESS / block.std())
    bands = filterbank(audio)
    pitch = track_pitch(audio, len(bands))
    level = bands[:, VOICE_BANDS].sum(axis=1)
    harmonic = pitch.clarity > _CLARITY
    voiced = harmonic & (pitch.steadiness < _HELD)
    if np.count_nonzero(voiced) < _LEAST_VOICED:
        return None
    loud = quantile(level[voiced], 0.9)
    background = within(voiced, 2 * _REACH) & (level > loud * _RANGE**2)
    noise = quantile(level[background], 0.05)
    audible = level > max(loud * _RANGE, noise * _ABOVE_NOISE)
    voiced &= audible
    if np.count_nonzero(voiced) < _LEAST_VOICED:
        return None
    if not are_vowels(bands, pitch, voiced, harmonic & audible, background):
        return None
    gate = within(audible & within(voiced, _REACH), _MARGIN) & background
    framed = audio[: len(bands) * STEP].reshape(-1, STEP)
    decibels = 10 * np.log10(np.maximum(level, loud * _RANGE**2) * block.var())
    position = start + np.arange(len(gate))
    return Speech(framed, bands, pitch.hertz * voiced, gate, background, decibels, position).levelled()


def within(marked: np.ndarray, reach: int) -> np.ndarray:
    """Whether each frame is within ``reach`` frames of a marked one."""
    return np.convolve(marked, np.ones(2 * reach + 1))[reach:-reach] > 0
