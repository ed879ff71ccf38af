"""Tells what each channel holds of its own, such as one side of a call, from its copy of another channel."""

import numpy as np

from multibio.datasets import InputError, SampleError
from multibio.matchers.voice.spectra import STEP, VOICE_BANDS, filterbank, running_mean

_FAVOUR = 10  # times the main channel's power, that another needs to take a shared sound from it
_SYLLABLE = 10  # frames on either side, over which the loudest channel is found
_PHRASE = 150  # frames on either side, over which two channels are compared
_ALIKE = 0.2  # correlation. Two talkers have 0 ± 0.1, and a second microphone across a room 0.3 or more.
_RANGE = 1e-4  # of a channel's mean power: nothing quieter is compared
_TINY = 1e-20  # keeps digital silence finite


def own_sounds(block: np.ndarray, picked: int | None = None, alone: bool = False) -> dict[int, np.ndarray]:
    """Each channel of a (channels, length) block, by its number from 1, muted where it only repeats another.

    Ordinary stereo thus becomes its loudest channel, and a call loses the crosstalk between its sides.

    Args:
        picked: The only channel that is wanted. A mono block has no other to offer, and is given as it is.
        alone: It is wanted as it is, even where it repeats another.
    """
    if picked is not None and picked < 1:
        raise InputError(f"channels are counted from 1, so there is no channel {picked}")
    if len(block) == 1:
        return {1: block[0]}
    if picked is not None and picked > len(block):
        raise SampleError(f"there is no channel {picked}: the recording has {len(block)}")
    if picked and alone:
        return {picked: block[picked - 1]}
    main = picked - 1 if picked else int(block.var(axis=1).argmax())
    muted = np.repeat(_copies(block, main), STEP, axis=1)
    muted = np.pad(muted, [(0, 0), (0, block.shape[1] - muted.shape[1])], "edge")
    sounds = (block - block.mean(axis=1, keepdims=True)) * ~muted
    return {channel + 1: sounds[channel] for channel in ([main] if picked else range(len(block)))}


def _copies(block: np.ndarray, main: int) -> np.ndarray:
    """Whether each channel repeats the loudest one at each frame: (channels, frames)."""
    bands = np.stack([filterbank(channel)[:, VOICE_BANDS] for channel in block], axis=1)
    levels = running_mean(bands.sum(axis=2), _SYLLABLE)
    levels[:, main] *= _FAVOUR
    loudest, detail, frames = levels.argmax(axis=1), _detail(bands), np.arange(len(bands))
    follows = np.arange(len(block)) != loudest[:, None]
    # Only where the loudest channel is loud, since each has its own noise elsewhere.
    power, leading = bands[frames, loudest][:, None], detail[frames, loudest][:, None]
    weights = follows[..., None] * power / (power + power.mean(axis=0) + _TINY)
    shared, own, leaders = (
        running_mean(np.vecdot(weights * first, second), _PHRASE)
        for first, second in ((detail, leading), (detail, detail), (leading, leading))
    )
    return (follows & (shared > _ALIKE * np.sqrt(np.abs(own * leaders)))).T


def _detail(bands: np.ndarray) -> np.ndarray:
    """Log spectra, (frames, channels, bands), without their loudness and their microphone's colour."""
    logs = np.log(bands + _RANGE * bands.mean(axis=(0, 2), keepdims=True) + _TINY)
    logs -= logs.mean(axis=2, keepdims=True)
    return logs - running_mean(logs, _SYLLABLE)
