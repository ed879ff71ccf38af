"""Poor recordings made from good ones: another microphone, a room, noise, a telephone line, less speech."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import soxr
from scipy.fft import prev_fast_len
from scipy.signal import fftconvolve

from multibio.datasets import Sample
from multibio.datasets.formats.audio import RATE
from scripts.conditions.audio_formats import decoded

TELEPHONE_HZ = (300, 3400)

_WHITISH = 3  # a seed that draws such noise


@dataclass(frozen=True)
class Damage:
    """What happens to a recording. The default is nothing.

    Attributes:
        tilt: The spread of the microphone's random frequency response, in dB.
        echo: The room's reverberation time, in seconds to fall by 60 dB.
        snr: The recording's power over the added noise's, in dB.
        telephone: Only 300 to 3,400 Hz is kept.
        rate: Samples a second of the copy. Nothing over half of it is kept.
        seconds: Only this much is kept, from the middle.
    """

    tilt: float = 0.0
    echo: float = 0.0
    snr: float = np.inf
    telephone: bool = False
    rate: int = RATE
    seconds: float = np.inf

    @classmethod
    def random(cls, chance: np.random.Generator) -> "Damage":
        """Some of each kind, from mild to severe."""
        return cls(
            tilt=chance.uniform(0, 6),
            echo=chance.uniform(0.2, 0.7) if chance.random() < 0.4 else 0.0,
            snr=chance.uniform(3, 25) if chance.random() < 0.6 else np.inf,
            telephone=chance.random() < 0.15,
            rate=chance.choice([8000, 11_025, 14_000, RATE], p=[0.2, 0.1, 0.05, 0.65]),
            seconds=chance.uniform(1.2, 2.5) if chance.random() < 0.3 else np.inf,
        )


CHANGED_CHANNEL = Damage(tilt=5, echo=0.3, snr=15)


def degraded(sample: Sample, chance: np.random.Generator) -> Sample:
    """A copy with random damage, from a microphone and a room of its own."""
    return degrade(sample, Damage.random(chance), int(chance.integers(2**32)))


def degrade(sample: Sample, damage: Damage, seed: int) -> Sample:
    """A damaged copy. ``seed`` picks the microphone, the room and the noise's colour: the same seed, the same."""
    rng = np.random.default_rng(seed)
    audio = decoded(sample)
    cut = int(max(len(audio) - damage.seconds * RATE, 0) / 2)
    audio = audio[cut : len(audio) - cut]
    audio = audio[: prev_fast_len(len(audio), real=True)]
    hertz = np.fft.rfftfreq(len(audio), 1 / RATE).clip(50)
    response = 10 ** (
        np.interp(np.log(hertz), np.log(np.geomspace(100, 8000, 7)), rng.normal(0, damage.tilt, 7)) / 20
    )
    colour = hertz ** -rng.uniform(0, 1)  # from white to brown
    if damage.echo:
        audio = fftconvolve(audio, _room(damage.echo, rng))[: len(audio)]
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=len(audio))) * colour, len(audio))
    audio = audio + noise * audio.std() / noise.std() * 10 ** (-damage.snr / 20)
    if damage.telephone:
        response /= np.sqrt((1 + (TELEPHONE_HZ[0] / hertz) ** 8) * (1 + (hertz / TELEPHONE_HZ[1]) ** 80))
    audio = soxr.resample(np.fft.irfft(np.fft.rfft(audio) * response, len(audio)), RATE, damage.rate)
    values = np.rint(audio * 2**14 / np.abs(audio).max()).astype(np.int16)
    return replace(sample, source=values, rate=damage.rate)


def _room(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """An impulse response: the direct sound, then a decaying tail that has half of its power."""
    tail = rng.normal(size=round(seconds * RATE)) * np.geomspace(1, 1e-3, round(seconds * RATE))
    return np.concatenate([[1], np.zeros(RATE // 200), tail / np.linalg.norm(tail) / np.sqrt(2)])


def narrowed(sample: Sample, chance: np.random.Generator, rate: int) -> Sample:
    return degrade(sample, Damage(rate=rate), 0)


def in_one_noise(sample: Sample, chance: np.random.Generator) -> Sample:
    """In nearly white noise of a random level."""
    return degrade(sample, Damage(snr=chance.uniform(0, 25)), _WHITISH)


DEGRADATIONS = (degraded, partial(narrowed, rate=8000), partial(narrowed, rate=11_025), in_one_noise)
"""Each makes a set to calibrate on. Strangers are most alike with one fault in common, which is rare at random."""
