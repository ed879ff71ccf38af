"""Tells the vowels of speech from other sounds that have harmonics: tones, sirens and music."""

import numpy as np

from multibio.matchers.voice.pitch import Pitch
from multibio.matchers.voice.spectra import quantile

_PURITY = 0.87  # four frames in five of a sweep are purer, even in noise; so is a rare high voice
_ONE_TOOTH = 0.66  # the clarity that one tone cannot reach, as it fits one tooth of the comb
_FROZEN = 0.993  # hardly any vowel frame is so steady; the middles of short notes are
_ARTICULATION = 0.19  # speech has 0.3 to 0.9, instruments mostly under 0.15
_BUZZER = 0.4  # the articulation that is asked of a sound that never changes its pitch
_SWELL_DB = 50  # of vowels over pauses, that count as much as an articulation of 1
_DRONE = 0.3  # clean speech stays under 0.15, and in loud noise under 0.3


def are_vowels(
    bands: np.ndarray, pitch: Pitch, voiced: np.ndarray, harmonic: np.ndarray, background: np.ndarray
) -> bool:
    """Whether the ``voiced`` frames are speech. ``harmonic`` adds the held notes, ``background`` the pauses."""
    if quantile(pitch.steadiness[harmonic], 0.7) > _FROZEN:
        return False
    if quantile(pitch.purity[voiced], 0.2) > _PURITY and quantile(pitch.clarity[voiced], 0.9) < _ONE_TOOTH:
        return False
    hertz = pitch.hertz[voiced]
    monotone = np.mean(hertz == quantile(hertz, 0.5)) > 0.6
    # Echo and drums make music seem to move and to be articulated. But its harmonics last, and it never pauses.
    articulation = _articulation(bands, pitch, np.flatnonzero(voiced))
    swell = quantile(pitch.decibels[voiced], 0.9) - quantile(pitch.decibels[background], 0.1)
    drone = quantile(pitch.persistence[voiced], 0.5) - articulation - swell / _SWELL_DB
    return bool(articulation > (_BUZZER if monotone else _ARTICULATION) and drone < _DRONE)


def _articulation(bands: np.ndarray, pitch: Pitch, vowels: np.ndarray) -> float:
    """The median distance between the coarse spectra of vowel frames of like pitch, 0.1 s apart or more."""
    vowels = vowels[:: 1 + len(vowels) // 128]
    coarse = bands[vowels, 10:66].reshape(len(vowels), -1, 8).sum(axis=2)  # seven bands, 0.3 to 5 kHz
    shapes = (coarse / coarse.sum(axis=1, keepdims=True)) ** 0.25
    octaves = np.log2(pitch.hertz[vowels])
    first, second = np.nonzero((np.abs(octaves[:, None] - octaves) < 0.05) & (vowels[:, None] - vowels >= 10))
    return float(quantile(np.linalg.norm(shapes[first] - shapes[second], axis=1), 0.5)) if len(first) else 0.0
