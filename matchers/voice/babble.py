"""Tells the babble of a crowd behind a speaker from a second, quieter speaker."""

import numpy as np

from multibio.matchers.voice.spectra import quantile, running_mean
from multibio.matchers.voice.speech import Speech

_QUIETER_DB = 3  # than the speaker, at least
_OVER_PAUSES_DB = 8  # at most, since babble goes on through the speaker's pauses
_LONE_VOICE_DB = 25  # from its pauses to its loud vowels, in a quiet room. A crowd never pauses so deeply.
_EVEN_DB = 9  # a large crowd swells less than this, and so does only a voice that is lost in noise
_RESTLESS_DB = 3.2  # a lone voice's pauses hold steady noise, which varies by about 2; babble by 3.5 to 10
_BANDS = slice(2, 50)  # 80 Hz to 3 kHz, which a telephone keeps too
_GROUP = 4  # neighbouring bands that are measured together


def is_babble(voices: Speech, speaker: Speech) -> bool:
    """Whether some ``voices`` are only the background of a ``speaker`` on the same channel."""
    (pauses, usual, loud), (speaker_pauses, _, speaker_loud) = (
        np.quantile(one.decibels[one.background], [0.1, 0.5, 0.9]) for one in (voices, speaker)
    )
    return bool(
        loud < speaker_loud - _QUIETER_DB
        and usual < speaker_pauses + _OVER_PAUSES_DB
        and loud - pauses < _LONE_VOICE_DB
        and (loud - pauses < _EVEN_DB or _restlessness(voices) > _RESTLESS_DB)
    )


def _restlessness(speech: Speech) -> float:
    """How much the spectrum varies among the quietest frames, as a standard deviation in dB."""
    bands, decibels = speech.bands[speech.background, _BANDS], speech.decibels[speech.background]
    coarse = running_mean(bands.reshape(len(bands), -1, _GROUP).sum(axis=2), 1)
    quietest = coarse[decibels <= quantile(decibels, 0.3)]
    return float(10 * np.log10(quietest + np.finfo(np.float32).tiny).std(axis=0).mean())
