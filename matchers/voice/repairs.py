"""Undoes what can be undone of a recording's faults, so that a hard one can be heard a second time."""

from dataclasses import replace

import numpy as np

from multibio.matchers.voice.quality import PEAK, measure
from multibio.matchers.voice.spectra import BANDS, FRAME_RATE, LOWEST_HZ, STEP, filterbank, mel_edges
from multibio.matchers.voice.speech import Speech

_NARROW_HZ = 4600
_NOISY_DB = 28
_TELEPHONE_HZ = 4150  # half of 8 kHz, and a resampler's slope

_CLIPPED = 0.02  # of the samples
_DECLIPPED_WEIGHT = 2.0  # it is nearer to the voice than the recording is
_OVERSHOOT = 8  # times the limit, that a restored peak may reach


def repaired(speech: Speech) -> list[tuple[Speech, float]]:
    """A copy for each fault that can be undone, with its weight against the speech as it is. Mostly none."""
    found, copies = measure(speech), []
    if found.clipped > _CLIPPED:
        copies.append((_declipped(speech), _DECLIPPED_WEIGHT))
    if found.bandwidth < _NARROW_HZ and found.snr < _NOISY_DB:
        copies.append((_telephone_band(speech), 1.0))
    return copies


def _telephone_band(speech: Speech) -> Speech:
    """With nothing above it, since a logarithm makes a codec's faint leaks there as loud as speech."""
    return replace(speech, bands=speech.bands * (mel_edges(BANDS, LOWEST_HZ)[:BANDS] < _TELEPHONE_HZ))


def _declipped(speech: Speech) -> Speech:
    """A second at a time, since the limit moves where blocks were brought to one loudness."""
    seconds = np.array_split(speech.audio, max(len(speech.audio) // FRAME_RATE, 1))
    audio = np.concatenate([_with_peaks(second.ravel()) for second in seconds])
    bands = filterbank(np.pad(audio, (0, 2 * STEP)))
    return replace(speech, audio=audio.reshape(-1, STEP), bands=bands)


def _with_peaks(audio: np.ndarray) -> np.ndarray:
    """The samples at either limit are replaced by a cubic spline through the others."""
    from scipy.interpolate import CubicSpline

    cut = (audio > PEAK * audio.max()) | (audio < PEAK * audio.min())
    cut[[0, -1]] = False
    spline = CubicSpline(np.flatnonzero(~cut), audio[~cut])(np.flatnonzero(cut))
    whole = audio.copy()
    whole[cut] *= np.clip(spline / audio[cut], 1, _OVERSHOOT)
    return whole
