"""Synthetic sounds that are not speech, which the voice matchers must refuse."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from multibio.datasets import Sample
from multibio.datasets.formats.audio import RATE

_TIME = np.arange(4 * RATE) / RATE
_SYLLABLES = np.maximum(np.sin(2 * np.pi * 3 * _TIME), 0)


def _noise(rng: Generator) -> np.ndarray:
    """From white to brown."""
    colour = np.fft.rfftfreq(len(_TIME), 1 / RATE).clip(20) ** -rng.uniform(0, 1)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=len(_TIME))) * colour)
    return noise / noise.std()


def _note(hertz: np.ndarray | float, harmonics: int = 1) -> np.ndarray:
    phase = (2 * np.pi * np.cumsum(hertz + 0 * _TIME) / RATE % (2 * np.pi)).astype(np.float32)
    return np.sum([np.sin(k * phase) / k for k in range(1, harmonics + 1)], axis=0)


def _steps(values: np.ndarray, seconds: float) -> np.ndarray:
    return values[(_TIME / seconds).astype(int)]


def _music(rng: Generator, semitones: tuple[int, ...], vibrato: float = 0) -> np.ndarray:
    beat = rng.uniform(0.12, 0.7)
    root = _steps(110 * 2 ** (rng.integers(0, 20, 40) / 12), beat) * (1 + vibrato * _note(5.5))
    decay = np.exp(-rng.uniform(0, 4) * (_TIME % beat))
    return decay * np.sum([_note(root * 2 ** (step / 12), 12) for step in semitones], axis=0)


def _dialling(rng: Generator) -> np.ndarray:
    low, high = (
        _note(_steps(rng.choice(tones, 40), 0.15)) for tones in ([697, 770, 852], [1209, 1336, 1477])
    )
    return (low + high) * (_TIME % 0.15 < 0.1)


SOUNDS: dict[str, Callable[[Generator], np.ndarray]] = {
    "noise": _noise,
    "bursts of noise": lambda rng: _noise(rng) * _SYLLABLES,
    "clicks": lambda rng: 1.0 * (rng.random(len(_TIME)) < rng.uniform(0.0003, 0.01)),
    "tone": lambda rng: _note(rng.uniform(60, 3000)),
    "hum": lambda rng: _note(rng.choice([50, 60, 100, 120]), 30),
    "beeps": lambda rng: _note(rng.uniform(80, 400), 16) * _SYLLABLES,
    "sweep": lambda rng: _note(np.linspace(80, rng.uniform(500, 7000), len(_TIME))),
    "siren": lambda rng: _note(rng.uniform(120, 400) * (1 + 0.4 * _note(rng.uniform(0.5, 4))), 12),
    "dialling": _dialling,
    "melody": lambda rng: _music(rng, (0,), vibrato=0.02),
    "chords": lambda rng: _music(rng, (0, 4, 7)),
    "chords and drums": lambda rng: _music(rng, (0, 4, 7)) + 2 * _noise(rng) * np.exp(-25 * (_TIME % 0.25)),
}


def sound(name: str, seed: int) -> Sample:
    """Four seconds of one of ``SOUNDS``."""
    audio = SOUNDS[name](np.random.default_rng(seed))
    return Sample(0.5 * audio / np.abs(audio).max(), "voice", name, rate=RATE)
