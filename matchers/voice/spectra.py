"""Short-time spectra of 16 kHz audio, a frame every 10 ms, and the mel bands that summarise them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.datasets.formats.audio import RATE

STEP = 160  # samples between frames
FRAME_RATE = RATE // STEP
FFT = 512
BANDS = 80  # of the Kaldi filterbank
LOWEST_HZ = 20  # where its first band starts
VOICE_BANDS = slice(2, 60)  # 80 Hz to 4 kHz

_FRAME = 400  # samples
_PRE_EMPHASIS = 0.97
_POVEY_POWER = 0.85  # of a Hann window
_KNEE_HZ = 1000  # of Slaney's scale, which has 15 steps under it and then 27 for each factor of 6.4
_KNEE_GROWTH = 15 * np.log(6.4) / 27  # of the log of the frequency, in as many steps as lie under the knee


def frames(audio: np.ndarray, length: int) -> np.ndarray:
    """A view of overlapping frames: (frames, length)."""
    return sliding_window_view(audio, length)[::STEP]


def power(framed: np.ndarray, size: int = FFT) -> np.ndarray:
    """The power spectrum of each frame: (frames, size / 2 + 1)."""
    # Unscaled, NumPy's transform of float32 runs in double precision, at half the speed.
    spectrum = np.fft.rfft(framed, size, norm="forward")
    return (np.square(spectrum.real) + np.square(spectrum.imag)) * np.float32(size**2)


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


def mel_edges(bands: int, lowest: float) -> np.ndarray:
    """The corners of triangular bands, evenly spaced in mels up to 8 kHz: (bands + 2,), in hertz."""
    return 700 * np.expm1(np.linspace(mel(lowest), mel(RATE / 2), bands + 2) / 1127)


@cache
def mel_filters(bands: int, lowest: float) -> np.ndarray:
    """Weights that take a spectrum to bands, each a triangle on the mel scale: (bins, bands)."""
    edges = mel(mel_edges(bands, lowest))
    away = np.abs(mel(np.fft.rfftfreq(FFT, 1 / RATE))[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - away, 0).astype(np.float32)


@cache
def cosines(bands: int, count: int) -> np.ndarray:
    """The first ``count`` waves of the cosine transform, which take log bands to cepstra: (bands, count)."""
    return np.cos(np.outer(np.arange(bands) + 0.5, np.arange(count)) * np.pi / bands).astype(np.float32)


def filterbank(audio: np.ndarray, bands: int = BANDS, window: str = "povey") -> np.ndarray:
    """Kaldi's filterbank before its logarithm, from frames of 25 ms: (frames, bands)."""
    framed = frames(audio, _FRAME)
    offset = framed.mean(axis=1, keepdims=True) * (1 - _PRE_EMPHASIS)
    emphasised = frames(np.append(audio[:1], audio[1:] - _PRE_EMPHASIS * audio[:-1]), _FRAME) - offset
    emphasised[:, 0] = framed[:, 0] * (1 - _PRE_EMPHASIS) - offset[:, 0]  # Kaldi never looks before a frame
    return power(emphasised * _taper(window, _FRAME)) @ mel_filters(bands, LOWEST_HZ)


def mel_spectrogram(audio: np.ndarray, bands: int, window: str = "hann") -> np.ndarray:
    """librosa's mel power, from frames of 25 ms and a transform of that length: (frames, bands)."""
    periodic = _taper(window, _FRAME + 1)[:-1]
    return power(frames(audio, _FRAME) * periodic, _FRAME) @ _slaney_filters(bands)


@cache
def _taper(window: str, length: int) -> np.ndarray:
    hann = np.hanning(length).astype(np.float32)
    return {"hann": hann, "povey": hann**_POVEY_POWER, "hamming": np.hamming(length).astype(np.float32)}[
        window
    ]


@cache
def _slaney_filters(bands: int) -> np.ndarray:
    """Triangles of equal area, on a scale that is linear up to its knee and logarithmic above: (bins, bands)."""
    steps = np.linspace(0, 1 + np.log(RATE / 2 / _KNEE_HZ) / _KNEE_GROWTH, bands + 2)
    edges = _KNEE_HZ * np.where(steps < 1, steps, np.exp((steps - 1) * _KNEE_GROWTH))
    hertz, corners = np.fft.rfftfreq(_FRAME, 1 / RATE), sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, own, [0, 2 / np.ptp(own), 0]) for own in corners], np.float32).T


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """The value with that share of the others under it, down the first axis. Far quicker than NumPy's."""
    return np.sort(values, axis=0)[int(share * (len(values) - 1))]


def running_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each row with the ``reach`` rows on either side, or with as many as there are."""
    sums = np.cumsum(np.insert(values, 0, 0, axis=0), axis=0, dtype=float)
    rows = np.arange(len(values))
    first, last = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values))
    return ((sums[last] - sums[first]).T / (last - first)).T.astype(np.float32)
