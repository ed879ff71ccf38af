"""Speech cut into the equal windows that a speaker network hears."""

import numpy as np

from multibio.matchers.voice.speech import Speech, within

# The runtime prepares each new length of input, which takes as long as running it, so few lengths are used.
LENGTHS = range(200, 501, 20)  # frames

_PAUSE = 18  # frames kept beside speech: networks are trained with pauses, and do worse without
_FLOOR = np.finfo(np.float32).eps  # Kaldi's


def window_frames(speech: Speech, lengths: range = LENGTHS) -> np.ndarray:
    """The numbers of the frames that a network hears: (windows, one of ``lengths``).

    To fit, the quietest frames are dropped, or short speech is repeated.
    """
    frames = np.flatnonzero(within(speech.gate, _PAUSE) & speech.background)
    count = -(-len(frames) // lengths[-1])
    length = max(len(frames) // count // lengths.step * lengths.step, lengths[0])
    loudness = np.convolve(speech.bands[frames].sum(axis=1), np.hanning(21), "same")
    return np.resize(frames[np.sort(np.argsort(loudness)[-count * length :])], (count, length))


def logarithm(bands: np.ndarray) -> np.ndarray:
    return np.log(bands + _FLOOR)


def centred(windows: np.ndarray) -> np.ndarray:
    """Features, (windows, length, bands), less each band's mean."""
    return windows - windows.mean(axis=(0, 1))
