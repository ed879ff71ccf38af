"""The pitch of each frame, and how clearly its harmonics stand out."""

from functools import cache
from typing import NamedTuple

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from multibio.datasets.formats.audio import RATE
from multibio.matchers.vectors import unit_rows
from multibio.matchers.voice.spectra import FRAME_RATE, power, quantile

PITCHES = np.geomspace(60, 500, 110, dtype=np.float32)  # Hz, in steps of 2%

_RATE = 4000  # the harmonics under 2 kHz are the strong and steady ones
_FRAME = 200  # 50 ms: three periods of the lowest voice
_FFT = 256
_HERTZ = np.fft.rfftfreq(_FFT, 1 / _RATE)
_INSIDE = (_HERTZ > 70) & (_HERTZ < 1500)  # leaves out rumble and the resampler's edge
_PEAK = 4  # bins that one tone covers on either side
_LAG = 3  # frames
_HISS = 3  # times the power that a bin exceeds in 70% of the frames: steady noise seldom rises past it
_ENVELOPE_HZ = 150  # the blur that wipes the harmonics from a spectrum and leaves its envelope


class Pitch(NamedTuple):
    """One value for each frame.

    Attributes:
        hertz: The pitch that fits best.
        clarity: The spectrum's correlation with a comb at that pitch. Noise stays under 0.4.
        steadiness: The cosine between the spectra 30 ms before and after. A held note has nearly 1.
        persistence: How far the same harmonics are there 60 ms before or after, whatever their strength.
        purity: The share of the power above the noise that is in the strongest peak. A tone has nearly 1.
        decibels: The power under 1.5 kHz, over 50 ms.
    """

    hertz: np.ndarray
    clarity: np.ndarray
    steadiness: np.ndarray
    persistence: np.ndarray
    purity: np.ndarray
    decibels: np.ndarray


def track_pitch(audio: np.ndarray, count: int) -> Pitch:
    """The pitch at the first ``count`` frames of the filterbank."""
    slow = np.pad(soxr.resample(audio, RATE, _RATE, "LQ"), (_FRAME // 4, _FRAME))
    framed = sliding_window_view(slow, _FRAME)[:: _RATE // FRAME_RATE][:count]
    spectra = power(framed * np.hanning(_FRAME).astype(np.float32), _FFT) * _INSIDE
    total = spectra.sum(axis=1) + 1e-30
    amplitudes = np.sqrt(spectra / total[:, None])
    ripples = unit_rows(np.sqrt(amplitudes) @ _ripple())
    fit = _comb_fit(ripples)
    likeness = np.pad(_likeness(ripples), _LAG)
    return Pitch(
        hertz=PITCHES[fit.argmax(axis=1)],
        clarity=fit.max(axis=1),
        steadiness=_likeness(amplitudes),
        persistence=np.maximum(likeness[: -2 * _LAG], likeness[2 * _LAG :]),
        purity=_purity(spectra),
        decibels=10 * np.log10(np.convolve(total, np.ones(5), "same")),
    )


def _likeness(rows: np.ndarray) -> np.ndarray:
    """The product of the rows ``_LAG`` before and after each one; 0 at the ends."""
    return np.pad(np.vecdot(rows[2 * _LAG :], rows[: -2 * _LAG]), _LAG)


def _purity(spectra: np.ndarray) -> np.ndarray:
    above = np.maximum(spectra - _HISS * quantile(spectra, 0.3), 0)
    peak = np.abs(np.arange(len(_HERTZ)) - above.argmax(axis=1)[:, None]) <= _PEAK
    return np.vecdot(above, peak) / (above.sum(axis=1) + 1e-30)


def _comb_fit(ripples: np.ndarray) -> np.ndarray:
    """How well each pitch explains each spectrum's ripple and its neighbours': (frames, pitches)."""
    fit = ripples @ _combs()
    # A voice keeps near its pitch for 20 ms either way, and the chance fits of noise do not.
    near = fit.copy()
    np.maximum(near[:, 1:], fit[:, :-1], out=near[:, 1:])
    np.maximum(near[:, :-1], fit[:, 1:], out=near[:, :-1])
    fit[2:] += near[:-2]
    fit[:-2] += near[2:]
    return fit / 3


@cache
def _ripple() -> np.ndarray:
    """Takes the envelope from a spectrum: (bins, bins)."""
    blur = np.exp(-0.5 * np.square((_HERTZ[:, None] - _HERTZ) / _ENVELOPE_HZ)) * _INSIDE[:, None]
    return ((np.eye(len(_HERTZ)) - blur / blur.sum(axis=0)) * _INSIDE).astype(np.float32)


@cache
def _combs() -> np.ndarray:
    """The ripple of a voice at each pitch, at length 1: (bins, pitches)."""
    harmonic = np.maximum(np.rint(_HERTZ[:, None] / PITCHES), 1)
    teeth = np.exp(-0.5 * np.square((_HERTZ[:, None] - harmonic * PITCHES) / (16 + 0.01 * _HERTZ[:, None])))
    combs = _ripple().T @ (teeth / harmonic**0.3)
    return (combs / np.linalg.norm(combs, axis=0)).astype(np.float32)
