"""How well a recording serves: how long its speech is, how far above the noise, how wide its band."""

import math
from typing import NamedTuple

import numpy as np

from multibio.matchers.quality import Assessment, rated
from multibio.matchers.voice.spectra import BANDS, LOWEST_HZ, mel_edges, quantile
from multibio.matchers.voice.speech import Speech

_GROUP = 4  # neighbouring bands that are measured together
_CLEAR_DB = 35  # a band with speech so far above its noise can be no better
_EMPTY = 10**-3.5  # 35 dB under the strongest band
PEAK = 0.98  # of the greatest value: samples past it are at the limit

# Values of each condition, and their marks. Noise and a narrow band cost most: they make strangers alike.
_BY_SECONDS = (0.8, 2, 4), (0.35, 0.85, 1)
_BY_SNR = (8, 14, 20, 28), (0.15, 0.3, 0.6, 1)
_BY_BAND = (2000, 4000, 6000, 6700), (0.15, 0.28, 0.33, 1)
_BY_CLIPPING = (0.01, 0.1, 0.5), (1, 0.6, 0.3)

_ADVICE = {
    "length": "little speech; speak for 3 s or more",
    "noise": "noise or echo; record in a quiet room, near the microphone",
    "band": "a narrow band, as on a telephone; record at 16 kHz or more",
    "clipping": "clipped; turn the recording level down",
}


class Conditions(NamedTuple):
    """What a recording's quality is made of.

    Attributes:
        seconds: Of speech.
        snr: In dB: loud speech over the quietest frames, as a mean over the bands. Echo lowers it too.
        bandwidth: In hertz, the top of the highest band that is not empty.
        clipped: The share of the samples that are at the limit.
    """

    seconds: float
    snr: float
    bandwidth: float
    clipped: float


def measure(speech: Speech) -> Conditions:
    groups = speech.bands[speech.background].reshape(-1, BANDS // _GROUP, _GROUP).sum(axis=2) + 1e-12
    loud, quiet = quantile(groups[speech.gate[speech.background]], 0.9), quantile(groups, 0.05)
    present = np.flatnonzero(loud > _EMPTY * loud.max())
    snr = np.minimum(10 * np.log10(loud / quiet), _CLEAR_DB)[present].mean()
    size = np.abs(speech.audio)
    clipped = np.count_nonzero(size > PEAK * size.max()) / size.size
    return Conditions(
        speech.seconds, float(snr), mel_edges(BANDS, LOWEST_HZ)[(present[-1] + 1) * _GROUP], clipped
    )


def marks(found: Conditions, noise_mark: float = 1.0) -> dict[str, float]:
    """From 0 to 1 for each condition. A matcher that noise harms more can cap that one at ``noise_mark``."""
    return {
        "length": np.interp(found.seconds, *_BY_SECONDS),
        "noise": min(float(np.interp(found.snr, *_BY_SNR)), noise_mark),
        "band": np.interp(found.bandwidth, *_BY_BAND),
        "clipping": np.interp(found.clipped, *_BY_CLIPPING),
    }


def assess(speech: Speech, noise_mark: float = 1.0) -> Assessment:
    """A quality, which is the product of the marks, and advice on the worst fault if it is poor."""
    given = marks(measure(speech), noise_mark)
    return rated(float(math.prod(given.values())), _ADVICE[min(given, key=given.__getitem__)])
