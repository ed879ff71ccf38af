"""Synthetic voices: a buzz of glottal pulses and a hiss, shaped by a vocal tract into nonsense syllables."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.datasets.formats.audio import RATE, wav_bytes

SUFFIX = ".wav"

_STEP = 128  # samples for which the tract holds a shape: 8 ms
_FRAME = 4 * _STEP
_HERTZ = np.fft.rfftfreq(_FRAME, 1 / RATE).astype(np.float32)

# The first three formants, in hertz, of an average tract: the vowels of heed, head, had, hod, hawed, who'd, hud.
_VOWELS = np.array([
    [290, 2250, 2950], [520, 1840, 2500], [680, 1700, 2420], [740, 1100, 2450],
    [560, 860, 2420], [320, 900, 2250], [620, 1220, 2400],
])  # fmt: skip
_NASAL = np.array([260, 1150, 2450])
_UPPER_FORMANTS = np.array([3450, 4450, 5500, 6600, 7700])
_BANDWIDTHS = np.array([70, 90, 130, 180, 240, 320, 420, 520])
_WORDS = 5


@dataclass(frozen=True)
class _Person:
    """What stays the same in all of a person's recordings."""

    pitch: float  # Hz
    melody: float  # the spread of the pitch, in octaves
    pace: float  # seconds in an average vowel
    closing: float  # the share of a pulse in which the vocal folds close: less gives a brighter voice
    breath: float  # noise in the vowels
    damping: float  # scales the formants' bandwidths
    hiss: float  # the centre of an "s", in hertz
    vowels: np.ndarray  # (vowels and then the nasal, formants)
    timbre: np.ndarray  # a gain at each of _HERTZ, from the side cavities of the throat and nose


def samples(person: int, count: int) -> list[bytes]:
    """WAV files of about three seconds, each with other syllables."""
    speaker = _person(person)
    return [
        wav_bytes(_utterance(speaker, np.random.default_rng([person, n, 5]))) for n in range(1, count + 1)
    ]


def _person(seed: int) -> _Person:
    """They differ more than real people do, since to a speaker network all buzzing voices are somewhat alike."""
    rng = np.random.default_rng([seed, 0, 5])
    height = (0.618 * seed + rng.uniform(0, 0.05)) % 1  # spreads neighbouring seeds from bass to soprano
    tract = 0.78 + 0.55 * (0.414 * seed % 1)  # scales the formants; spread likewise, but apart from the pitch
    shapes = np.vstack([_VOWELS, _NASAL]) * rng.lognormal(0, 0.14, (len(_VOWELS) + 1, 3))
    formants = np.hstack([shapes, np.tile(_UPPER_FORMANTS, (len(shapes), 1))])
    return _Person(
        pitch=75 * 4.4**height,
        melody=rng.uniform(0.1, 0.2),
        pace=rng.uniform(0.13, 0.18),
        closing=rng.uniform(0.04, 0.2),
        breath=np.exp(rng.uniform(-4, -0.3)),
        damping=np.exp(rng.uniform(-0.6, 1.2)),
        hiss=rng.uniform(3500, 6500),
        vowels=tract * formants * rng.lognormal(0, 0.1, formants.shape[1]),
        timbre=np.exp(np.interp(np.sqrt(_HERTZ), np.linspace(0, 90, 60), rng.normal(0, 1.3, 60))),
    )


def _utterance(person: _Person, rng: np.random.Generator) -> np.ndarray:
    voicing, friction, formants = _gestures(person, rng)
    steps = np.arange(len(voicing))
    accents = np.interp(steps, steps[::22], rng.normal(0, person.melody, len(steps[::22])))
    octaves = accents + np.linspace(0.12, -0.15, len(steps)) + rng.normal(0, 0.012, len(steps))
    buzz = _filter(
        _glottis(person, person.pitch * 2**octaves, rng), _tract(person, formants) * voicing[:, None]
    )
    sibilance = np.exp(-np.square((_HERTZ - person.hiss) / 1400)) * person.timbre
    hiss = _filter(rng.normal(size=len(buzz)), sibilance * friction[:, None])
    speech = buzz / buzz.std() + 0.12 * hiss / (hiss.std() + 1e-9) + rng.normal(0, 0.002, len(buzz))
    return speech * rng.uniform(0.3, 0.8) / np.abs(speech).max()


def _gestures(person: _Person, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each step: the strength of the voice and of the hiss, and the formants. They glide between sounds."""
    vowels = iter(np.concatenate([rng.permutation(len(_VOWELS)) for _ in range(2)]))
    consonants = [(0.08, 0.3, 0, -1), (0.09, 0, 1, 1), (0.06, 0, 0.1, 6), (0.06, 0.45, 0, 5)]  # m, s, t, w
    sounds: list[tuple[float, float, float, int]] = [(0.2, 0, 0, 0)]  # seconds, voice, hiss, shape
    for _ in range(_WORDS):
        for consonant in rng.choice(len(consonants), 2, replace=False):
            vowel = (person.pace * rng.uniform(0.7, 1.4), rng.uniform(0.6, 1), 0, next(vowels))
            sounds += [consonants[consonant], vowel]
        sounds.append((rng.uniform(0.04, 0.14), 0, 0, sounds[-1][-1]))
    sounds.append((0.15, 0, 0, 0))
    seconds, voice, hiss, shape = np.array(sounds).T
    targets = np.column_stack([voice, hiss, person.vowels[shape.astype(int)]])
    held = np.repeat(targets, np.rint(seconds * RATE / _STEP).astype(int), axis=0)
    glided = sliding_window_view(held, 7, axis=0) @ (np.hanning(9)[1:-1] / 4)
    return glided[:, 0], glided[:, 1], glided[:, 2:]


def _glottis(person: _Person, pitch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The change in the flow of air through the vocal folds, which open slowly and snap shut."""
    fine = 4  # pulses are drawn at a higher rate, as their corners would alias
    phase = np.cumsum(np.repeat(pitch, _STEP * fine)) / (RATE * fine) % 1
    cycle = np.linspace(0, 1, 257)
    opening = np.sin(np.pi / 2 * np.minimum(cycle / 0.5, 1)) ** 2
    flow = np.interp(phase, cycle, opening * np.cos(np.pi / 2 * ((cycle - 0.5) / person.closing).clip(0, 1)))
    flow = flow.reshape(-1, fine).mean(axis=1)
    buzz = np.diff(flow, prepend=0)
    return buzz / buzz.std() + person.breath * (0.3 + flow) * rng.normal(size=len(flow))


def _tract(person: _Person, formants: np.ndarray) -> np.ndarray:
    """The response of a resonator for each formant, in a chain: (steps, frequencies)."""
    delay = np.exp(-2j * np.pi * _HERTZ / RATE)
    response = np.tile(person.timbre, (len(formants), 1)).astype(np.complex64)
    for centres, bandwidth in zip(formants.T, _BANDWIDTHS * person.damping, strict=True):
        radius = np.exp(-np.pi * bandwidth / RATE)
        pull = 2 * radius * np.cos(2 * np.pi * centres.clip(max=RATE / 2)[:, None] / RATE)
        # A formant past the top of the band would pile up there, so it is widened away.
        fade = np.interp(centres, (6500, 7800), (1, 0))[:, None]
        pull, squared = pull * fade, np.square(radius * fade)
        response *= (1 - pull + squared) / (1 - pull * delay + squared * delay**2)
    return response


def _filter(source: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Filter each step of a signal by its own response, and add up the overlapping results."""
    pieces = (
        sliding_window_view(np.pad(source, (0, _STEP)), 2 * _STEP)[::_STEP] * np.hanning(2 * _STEP + 1)[:-1]
    )
    rung = np.fft.irfft(np.fft.rfft(pieces, _FRAME) * responses).reshape(len(pieces), -1, _STEP)
    return np.sum([np.roll(rung[:, lag], lag, axis=0) for lag in range(rung.shape[1])], axis=0).ravel()
