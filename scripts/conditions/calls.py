"""Recordings of one or two people, put together from single utterances of 16 kHz mono audio."""

from collections.abc import Sequence

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.formats.audio import RATE
from scripts.conditions.audio_formats import decoded
from scripts.conditions.voice_damage import Damage, degrade

LEVEL = 0.05  # the root mean square of every utterance


def recording(audio: np.ndarray, channel: int | None = None) -> Sample:
    return Sample(audio, "voice", rate=RATE, channel=channel)


def in_turn(utterances: Sequence[np.ndarray]) -> np.ndarray:
    """One after another on one channel, equally loud."""
    return np.concatenate([one * (LEVEL / one.std()) for one in utterances])


def alternating(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [one for pair in zip(first, second, strict=False) for one in pair]


def call(first: Sequence[np.ndarray], second: Sequence[np.ndarray], crosstalk: float = 0.0) -> np.ndarray:
    """Two people who take turns, each on a channel, with a share of their amplitude on the other."""
    turns = alternating(first, second)
    second_speaks = np.repeat(np.arange(len(turns)) % 2, [len(one) for one in turns])
    return in_turn(turns) * np.where(second_speaks == np.arange(2)[:, None], 1, crosstalk)


def at_once(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    """Two people who speak together, each on a channel, the second at half the amplitude."""
    left, right = in_turn(first), in_turn(second) / 2
    length = max(len(left), len(right))
    return np.array([np.pad(side, (0, length - len(side))) for side in (left, right)])


def quiet_reply(first: np.ndarray, second: np.ndarray, seed: int) -> np.ndarray:
    """Two people in turn, the second 10 dB quieter, in steady noise 20 dB under them."""
    both = np.concatenate([in_turn([first]), in_turn([second]) * 10 ** (-10 / 20)])
    return decoded(degrade(recording(both), Damage(snr=20), seed))


def two_microphones(audio: np.ndarray, seed: int) -> np.ndarray:
    """One person in stereo. The second microphone is 3 m further off, with its own colour, echo and noise."""
    far = decoded(degrade(recording(audio), Damage(tilt=5, echo=0.5, snr=10), seed))
    far = np.pad(far, (RATE // 100, len(audio)))[: len(audio)]
    return np.array([audio, far * (0.7 * audio.std() / far.std())])


def amid_babble(audio: np.ndarray, talkers: Sequence[np.ndarray], snr: float = 10) -> np.ndarray:
    """With others talking throughout, also for 3 s before and after."""
    padded = np.pad(audio, 3 * RATE)
    babble = sum(np.resize(np.roll(one, n * RATE) / one.std(), len(padded)) for n, one in enumerate(talkers))
    return padded + babble * (audio.std() / np.std(babble) * 10 ** (-snr / 20))
