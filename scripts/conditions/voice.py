"""Random conditions of recording, in named families. A signal is 16 kHz mono audio at any level."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
import soundfile
import soxr
from scipy import signal
from scipy.fft import next_fast_len
from scipy.ndimage import uniform_filter1d

from multibio.datasets import Sample
from multibio.datasets.formats.audio import RATE
from scripts.conditions.audio_formats import Format, decoded
from scripts.conditions.families import Condition, Family
from scripts.synthetic.non_speech import SOUNDS, sound

Audio = np.ndarray
Chance = np.random.Generator

_SPECTRA = signal.ShortTimeFFT(np.hanning(513)[:-1], 256, RATE)
_MUSIC_CODECS = [
    ("mp3", "libmp3lame", (8000, 16_000, 22_050), (8000, 24_000)),
    ("adts", "aac", (8000, 16_000, 22_050), (8000, 20_000)),
    ("ogg", "libopus", (16_000, 48_000), (6000, 14_000)),
    ("asf", "wmav2", (8000, 16_000, 44_100), (24_000, 32_000)),
]
"""Container, codec, its rates and its range of bits a second."""


def colour(chance: Chance) -> Condition[Audio]:
    """A microphone with an uneven frequency response."""
    decibels = chance.normal(0, chance.uniform(4, 14), chance.integers(4, 30))
    return lambda audio, _: _filtered(audio, decibels)


def band(chance: Chance) -> Condition[Audio]:
    """Only one band gets through, as in a telephone or behind a wall."""
    edges = _between(chance, 60, 900), _between(chance, 1500, 7500)
    sections = signal.butter(chance.integers(2, 12), edges, "bandpass", fs=RATE, output="sos")
    return lambda audio, _: signal.sosfilt(sections, audio)


def low_rate(chance: Chance) -> Condition[Audio]:
    """Few samples a second, at times with no filter against aliasing."""
    rate, quality = chance.choice([6000, 8000, 8000, 8000, 11_025, 12_000]), chance.choice(["HQ", "HQ", "QQ"])
    return lambda audio, _: soxr.resample(soxr.resample(audio, RATE, rate, quality), rate, RATE, quality)


def room(chance: Chance) -> Condition[Audio]:
    """One room, with everyone in the same spot."""
    length = round(_between(chance, 0.1, 1.5) * RATE)
    response = _filtered(chance.normal(size=length), chance.normal(0, 4, 6)) * np.geomspace(1, 1e-3, length)
    response *= _between(chance, 0.4, 4) / np.linalg.norm(response)
    response[0] += 1
    return lambda audio, _: signal.fftconvolve(audio, response)[: len(audio)]


def echoes(chance: Chance) -> Condition[Audio]:
    """A few strong reflections: the comb of a desk or a pipe, or the echo of a line."""
    delays = (_between(chance, 0.001, 0.2) * RATE * chance.uniform(0.3, 1, chance.integers(1, 5))).astype(int)
    gains = chance.uniform(0.4, 0.95, len(delays))
    return lambda audio, _: audio + gains @ [np.pad(audio, (n, 0))[: len(audio)] for n in delays]


def noise(chance: Chance) -> Condition[Audio]:
    """Steady noise of one colour."""
    knots, snr = chance.integers(3, 16), chance.uniform(-2, 18)
    decibels = chance.normal(0, 6, knots) + np.linspace(0, chance.uniform(-35, 5), knots)
    return lambda audio, chance: _added(audio, _filtered(chance.normal(size=len(audio)), decibels), snr)


def hum(chance: Chance) -> Condition[Audio]:
    """Mains hum, the buzz of a motor, or a whistle."""
    pitch, snr = chance.choice([50, 60, _between(chance, 80, 3000)]), chance.uniform(0, 20)
    harmonics = np.arange(1, min(RATE / 2 / pitch, 40))
    strengths = chance.lognormal(0, 1, len(harmonics)) * harmonics ** -chance.uniform(0, 1.2)
    second = strengths @ np.sin(2 * np.pi * np.outer(harmonics * round(pitch), np.arange(RATE) / RATE))
    return lambda audio, _: _added(audio, np.resize(second, len(audio)), snr)


def bursts(chance: Chance) -> Condition[Audio]:
    """Noise that comes and goes: crackle, typing, wind."""
    length, snr = round(_between(chance, 0.001, 0.3) * RATE), chance.uniform(0, 15)
    decibels, share = chance.normal(0, 10, 6), _between(chance, 0.03, 0.5)

    def condition(audio: Audio, chance: Chance) -> Audio:
        starts = np.zeros(len(audio))
        starts[chance.integers(0, len(audio), 1 + int(share * len(audio) / length))] = 1
        envelope = signal.lfilter([1], [1, -np.exp(-3 / length)], starts)
        return _added(audio, _filtered(chance.normal(size=len(audio)), decibels) * envelope, snr)

    return condition


def music(chance: Chance) -> Condition[Audio]:
    """One synthetic tune, siren or other sound behind everyone."""
    tune = decoded(sound(str(chance.choice(list(SOUNDS))), int(chance.integers(1000, 2000))))
    snr = chance.uniform(5, 20)
    return lambda audio, chance: _added(audio, _looped(tune, len(audio), chance), snr)


def babble(talkers: Sequence[Audio]) -> Family[Audio]:
    """The family in which some of the ``talkers`` speak behind everyone, often on a narrow line."""

    def family(chance: Chance) -> Condition[Audio]:
        crowd = [talkers[n] for n in chance.choice(len(talkers), chance.integers(4, 20), replace=False)]
        snr, rate = chance.uniform(4, 16), chance.choice([8000, RATE])

        def condition(audio: Audio, chance: Chance) -> Audio:
            behind = np.sum([_looped(one / one.std(), len(audio), chance) for one in crowd], axis=0)
            return at_rate(_added(audio, behind, snr), rate)

        return condition

    return family


def clipping(chance: Chance) -> Condition[Audio]:
    """Too loud for the recorder, which cuts the peaks off."""
    share, lopsided = _between(chance, 0.03, 0.6), chance.choice([1, 1, chance.uniform(1, 4)])
    return lambda audio, _: clipped(audio, share, lopsided)


def distortion(chance: Chance) -> Condition[Audio]:
    """An amplifier or loudspeaker that bends the wave."""
    drive, bias, exponent = _between(chance, 0.5, 8), chance.uniform(0, 1), _between(chance, 0.5, 1.8)
    return lambda audio, _: np.tanh(drive * np.sign(audio) * np.abs(audio / audio.std()) ** exponent + bias)


def few_bits(chance: Chance) -> Condition[Audio]:
    """So quiet that few steps of the converter are used."""
    step = _between(chance, 0.1, 1.5)
    return lambda audio, _: np.rint(audio / audio.std() / step)


def music_codec(chance: Chance) -> Condition[Audio]:
    """A codec for files and streams, with too few bits."""
    container, codec, rates, bits = _MUSIC_CODECS[chance.integers(len(_MUSIC_CODECS))]
    form = Format(container, codec, int(chance.choice(rates)), bits=int(_between(chance, *bits)))
    return lambda audio, _: _through(audio, form)


def telephone_codec(chance: Chance) -> Condition[Audio]:
    """A codec for calls, once or twice in a row."""
    forms = [
        None,
        None,
        Format("wav", "g723_1", 8000, bits=6300),
        Format("wav", "adpcm_g726", 8000, bits=int(chance.choice([16_000, 24_000]))),
        Format("wav", "pcm_alaw", 8000),
        Format("wav", "adpcm_ima_wav", 8000),
        Format("ogg", "libopus", 8000, bits=int(chance.integers(5000, 9000))),
    ]
    form, times = forms[chance.integers(len(forms))], chance.choice([1, 1, 2])

    def condition(audio: Audio, _: Chance) -> Audio:
        for _time in range(times):
            audio = _through(audio, form) if form else gsm(audio)
        return audio

    return condition


def dropouts(chance: Chance) -> Condition[Audio]:
    """Packets are lost, and replaced by silence or by the one before."""
    size, share, repeated = int(_between(chance, 80, 960)), chance.uniform(0.05, 0.35), chance.random() < 0.5

    def condition(audio: Audio, chance: Chance) -> Audio:
        packets = audio[: len(audio) // size * size].reshape(-1, size)
        kept = chance.random(len(packets)) > share
        last_kept = np.maximum.accumulate(np.arange(len(packets)) * kept)
        return (packets[last_kept] if repeated else packets * kept[:, None]).ravel()

    return condition


def denoiser(chance: Chance) -> Condition[Audio]:
    """Noise suppression, which takes the weak parts of speech with it."""
    share, floor = chance.uniform(0.5, 0.9), _between(chance, 0.003, 0.2)

    def condition(audio: Audio, _: Chance) -> Audio:
        spectra = _SPECTRA.stft(audio)
        size = np.abs(spectra) + 1e-12
        gains = np.maximum(1 - np.quantile(size, share, axis=1, keepdims=True) / size, floor)
        return _SPECTRA.istft(spectra * gains, k1=len(audio))

    return condition


def gain_control(chance: Chance) -> Condition[Audio]:
    """A compressor that evens the level out, or a gate that shuts on what is quiet."""
    length, exponent = int(_between(chance, 100, 3000)), chance.choice([-0.45, -0.35, 0.3, 0.6])
    return lambda audio, _: (
        audio * (np.abs(uniform_filter1d(audio**2, length)) + 1e-4 * audio.var()) ** exponent
    )


def speed(chance: Chance) -> Condition[Audio]:
    """Played too fast or too slowly, which also makes everyone sound smaller or larger."""
    factor = chance.choice([chance.uniform(0.7, 0.9), chance.uniform(1.1, 1.3), chance.uniform(1.2, 1.6)])
    return lambda audio, _: soxr.resample(audio, RATE * factor, RATE)


def wobble(chance: Chance) -> Condition[Audio]:
    """The level and the speed swing, as behind a fan or on a worn tape."""
    hertz, depth, swing = _between(chance, 2, 80), chance.uniform(0, 1), chance.uniform(0, 0.08)

    def condition(audio: Audio, _: Chance) -> Audio:
        times = np.arange(len(audio))
        wave = np.sin(2 * np.pi * hertz * times / RATE)
        return np.interp(times + swing * np.cumsum(wave), times, audio) * (1 + depth * wave)

    return condition


def vocoder(chance: Chance) -> Condition[Audio]:
    """Speech made anew from its spectra, without their phases, as by a poor synthesiser."""
    blur, kept = int(chance.integers(1, 5)), chance.uniform(0, 0.7)

    def condition(audio: Audio, chance: Chance) -> Audio:
        spectra = _SPECTRA.stft(audio)
        phases = np.angle(spectra) + (1 - kept) * chance.uniform(-np.pi, np.pi, spectra.shape)
        return _SPECTRA.istft(uniform_filter1d(np.abs(spectra), blur) * np.exp(1j * phases), k1=len(audio))

    return condition


FAMILIES: dict[str, Family[Audio]] = {
    family.__name__.replace("_", " "): family
    for family in (
        *(colour, band, low_rate, room, echoes, noise, hum, bursts, music, clipping, distortion, few_bits),
        *(music_codec, telephone_codec, dropouts, denoiser, gain_control, speed, wobble, vocoder),
    )
}
"""All but ``babble``, which needs recordings."""


def gsm(audio: Audio) -> Audio:
    """Through the full-rate codec of mobile telephones, GSM 06.10."""
    file = BytesIO()
    soundfile.write(file, soxr.resample(_peaking(audio), RATE, 8000), 8000, "GSM610", format="WAV")
    return decoded(Sample(file.getvalue(), "voice"))


def clipped(audio: Audio, share: float, lopsided: float = 1.0) -> Audio:
    """With that share of the samples at the limit, if the lower limit is no further out than the upper."""
    limit = np.quantile(np.abs(audio), 1 - share)
    return audio.clip(-limit * lopsided, limit)


def at_rate(audio: Audio, rate: int) -> Audio:
    """As if it had been recorded with so many samples a second."""
    return soxr.resample(soxr.resample(audio, RATE, rate), rate, RATE)


def as_recorded(audio: Audio) -> Sample:
    """A signal as a 16-bit sample."""
    return Sample(np.rint(_peaking(audio) * 2**15).astype(np.int16), "voice", rate=RATE)


def _between(chance: Chance, low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return float(np.exp(chance.uniform(np.log(low), np.log(high))))


def _filtered(audio: Audio, decibels: np.ndarray) -> Audio:
    """Through a response with these gains at frequencies from 100 Hz to 8 kHz, in equal ratios."""
    size = next_fast_len(len(audio), real=True)
    octaves = np.log2(np.fft.rfftfreq(size, 1 / RATE).clip(1))
    gains = 10 ** (np.interp(octaves, np.linspace(np.log2(100), np.log2(8000), len(decibels)), decibels) / 20)
    return np.fft.irfft(np.fft.rfft(audio, size) * gains, size)[: len(audio)]


def _added(audio: Audio, other: Audio, snr: float) -> Audio:
    return audio + other * (audio.std() / (other.std() + 1e-12) * 10 ** (-snr / 20))


def _looped(audio: Audio, length: int, chance: Chance) -> Audio:
    return np.resize(np.roll(audio, chance.integers(len(audio))), length)


def _peaking(audio: Audio) -> Audio:
    """With its peak a little under full scale."""
    return audio * (0.8 / (np.abs(audio).max() + 1e-12))


def _through(audio: Audio, form: Format) -> Audio:
    return decoded(Sample(form.encode(_peaking(audio)), "voice"))
