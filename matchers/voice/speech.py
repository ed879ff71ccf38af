"""Finds the speech in a recording, and refuses a recording that has too little."""

from dataclasses import dataclass

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import RATE, read_audio
from multibio.matchers.voice.pitch import track_pitch
from multibio.matchers.voice.spectra import FRAME_RATE, STEP, filterbank, quantile
from multibio.matchers.voice.vowels import are_vowels

LEAST_SECONDS = 0.8  # of speech
ENOUGH_SECONDS = 30  # of speech: more hardly lowers the errors, so the rest of a recording is not read

_BLOCK_SECONDS = 10  # each block is judged alone, so that a change of level or noise is followed
_SILENCE = 3e-5  # one step of 16 bits
_LOUDNESS = 0.05  # the root mean square that every block is brought to

_CLARITY = 0.42  # from here, a frame has harmonics
_HELD = 0.98  # the steadiness from which it is a held note
_LEAST_VOICED = 20  # frames in a block

_VOICE_BANDS = slice(2, 60)  # 80 Hz to 4 kHz
_REACH = 25  # frames from a vowel within which a sound is taken for a consonant
_RANGE = 1e-4  # 40 dB: a frame so far under the loud vowels is a pause
_ABOVE_NOISE = 1.6  # 2 dB
_MARGIN = 2  # frames kept on either side, for onsets and decays


@dataclass(frozen=True)
class Speech:
    """The blocks of a recording that hold speech, end to end, each at the same loudness.

    Attributes:
        audio: 16 kHz mono, ``STEP`` samples for each frame.
        bands: The filterbank's power, (frames, bands).
        pitch: In hertz for each frame; 0 where it is not a vowel.
        gate: Whether each frame is speech.
        background: Whether each frame is in or beside speech, and not digital silence.
    """

    audio: np.ndarray
    bands: np.ndarray
    pitch: np.ndarray
    gate: np.ndarray
    background: np.ndarray

    @property
    def seconds(self) -> float:
        return np.count_nonzero(self.gate) / FRAME_RATE


def find_speech(sample: Sample) -> Speech:
    """The first speech of a recording, up to about ``ENOUGH_SECONDS``, or a ``SampleError``."""
    found: list[Speech] = []
    heard = length = 0.0
    for block in read_audio(sample, _BLOCK_SECONDS):
        length += len(block) / RATE
        if length < LEAST_SECONDS:
            raise SampleError(f"too little speech: the recording lasts {length:.1f} s; speak for 3 s or more")
        heard = max(heard, swing := float(np.ptp(block)))
        if swing > 2 * _SILENCE and (speech := _speech_in(block)):
            found.append(speech)
            if sum(part.seconds for part in found) >= ENOUGH_SECONDS:
                break
    if heard <= 4 * _SILENCE:
        raise SampleError("the recording is silent; check the microphone and record again")
    if not found:
        raise SampleError("no speech found, or too little: only noise or tones; speak aloud for 3 s or more")
    speech = Speech(*map(np.concatenate, zip(*(vars(part).values() for part in found), strict=True)))
    if speech.seconds < LEAST_SECONDS:
        raise SampleError(f"too little speech: {speech.seconds:.1f} s; speak for 3 s or more")
    return speech


def _speech_in(block: np.ndarray) -> Speech | None:
    audio = (block - block.mean()) * (_LOUDNESS / block.std())
    bands = filterbank(audio)
    pitch = track_pitch(audio, len(bands))
    level = bands[:, _VOICE_BANDS].sum(axis=1)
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
    audio = audio[: len(bands) * STEP]
    scale = np.float32(_LOUDNESS / audio.reshape(-1, STEP)[gate].std())
    return Speech(audio * scale, bands * scale**2, pitch.hertz * voiced, gate, background)


def within(marked: np.ndarray, reach: int) -> np.ndarray:
    """Whether each frame is within ``reach`` frames of a marked one."""
    return np.convolve(marked, np.ones(2 * reach + 1))[reach:-reach] > 0
