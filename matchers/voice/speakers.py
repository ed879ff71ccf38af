"""Who speaks when in a recording (diarisation), in bounded memory.

Each passage is split in two for as long as its two sides sound like two people. The parts of all passages and
channels are then joined, the most alike first, for as long as they sound like one.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.vectors import unit_rows
from multibio.matchers.voice.babble import is_babble
from multibio.matchers.voice.spectra import FRAME_RATE
from multibio.matchers.voice.speech import PASSAGE_SECONDS, Speech, passages
from multibio.matchers.voice.turns import two_sides

MOMENT = 20  # frames: the step at which a change of speaker is placed
MOST_SPEAKERS = 50

_LEAST_VOWELS = 0.3  # seconds
_LEAST_SPLIT = 3.2  # seconds of speech. In less, one person's two halves differ as two people do.
# A long recording has many chances of a cough or a laugh, so another speaker must say more in it.
_LEAST_SECONDS = 1.0
_LEAST_SHARE = 0.02
_SURE_SECONDS = 4.0
_PAUSE_SECONDS = 1.0  # a shorter one does not end a turn

Times = tuple[tuple[float, float], ...]


class Hearing(NamedTuple):
    """What a listener makes of some speech.

    Attributes:
        summary: A unit vector for the voice in all of it.
        moments: A rough vector for each ``MOMENT`` frames, (moments, dimensions).
        frames: The frame of the speech at which each moment is.
    """

    summary: np.ndarray
    moments: np.ndarray
    frames: np.ndarray


class Limits(NamedTuple):
    """When two summaries are of one person. Likeness is their cosine, as it would be with endless speech.

    Attributes:
        least_seconds: Of speech, from which a voice can be told from another.
        half_seconds: The length of speech at which two summaries reach half of that cosine.
        same: The likeness from which two parts of one channel are one person.
        same_across_channels: Higher, since channels with speech of their own mostly have their own speakers.
        doubt: Two sides whose moments are this much more alike than ``same`` are not heard again, to save time.
    """

    least_seconds: float
    half_seconds: float
    same: float
    same_across_channels: float
    doubt: float


class Listener(Protocol):
    """A way to summarise voices."""

    limits: ClassVar[Limits]

    def hear(self, speech: Speech) -> Hearing: ...

    def compared(self, summaries: np.ndarray) -> np.ndarray:
        """Summaries, one in each row, as the unit vectors whose products are their cosines."""


@dataclass(frozen=True)
class Speaker:
    """One person in a recording.

    Attributes:
        summary: A unit vector for their voice.
        speech: The first of their speech, up to about ``PASSAGE_SECONDS``.
        channels: How many frames of their speech are on each channel.
        times: The starts and ends of their turns, in seconds.
    """

    summary: np.ndarray
    speech: Speech
    channels: Counter[int]
    times: Times

    @classmethod
    def of(cls, speech: Speech, summary: np.ndarray, channel: int) -> "Speaker":
        spoken = speech.position[speech.gate]
        runs = np.split(spoken, np.flatnonzero(np.diff(spoken) > 1) + 1)
        times = [(int(run[0]) / FRAME_RATE, int(run[-1] + 1) / FRAME_RATE) for run in runs]
        return cls(summary, speech, Counter({channel: len(spoken)}), _turns(times))

    @property
    def seconds(self) -> float:
        return self.channels.total() / FRAME_RATE

    @property
    def channel(self) -> int:
        return self.channels.most_common(1)[0][0]

    def joined(self, other: "Speaker") -> "Speaker":
        enough = self.speech.seconds >= PASSAGE_SECONDS
        return Speaker(
            unit_rows((self.seconds * self.summary + other.seconds * other.summary)[None])[0],
            self.speech if enough else Speech.joined([self.speech, other.speech]),
            self.channels + other.channels,
            _turns(self.times + other.times),
        )


def find_speakers(sample: Sample, listener: Listener, until_several: bool = False) -> list[Speaker]:
    """Everyone who speaks in a recording, in the order in which they begin, or a ``SampleError``.

    ``until_several`` stops the reading once it is certain that there are two.
    """
    found: list[Speaker] = []
    for speech, channel in passages(sample):
        parts = _split(speech, listener.hear(speech), channel, listener)
        found = _linked([*found, *parts], listener)
        if len(found) > MOST_SPEAKERS:
            raise SampleError(f"the recording holds over {MOST_SPEAKERS} voices; cut it into parts")
        if until_several and sum(one.seconds > PASSAGE_SECONDS for one in _foreground(found)) > 1:
            break
    found = _foreground(found)
    seconds = [one.seconds for one in found]
    least = min(np.clip(_LEAST_SHARE * sum(seconds), _LEAST_SECONDS, _SURE_SECONDS), max(seconds))
    return sorted((one for one in found if one.seconds >= least), key=lambda one: one.times[0])


def likeness(summaries: np.ndarray, seconds: Sequence[float], listener: Listener) -> np.ndarray:
    """The cosines of all pairs of summaries, each raised by what short speech takes from it."""
    reliability = np.sqrt(1 / (1 + listener.limits.half_seconds / np.asarray(seconds)))
    vectors = listener.compared(summaries) / reliability[:, None]
    return vectors @ vectors.T


def _split(speech: Speech, hearing: Hearing, channel: int, listener: Listener) -> Iterator[Speaker]:
    """The speakers of some speech from one channel. One person may come twice."""
    if sides := _sides(speech, hearing, listener):
        hearings = [listener.hear(side) for side in sides]
        summaries = np.array([one.summary for one in hearings])
        if likeness(summaries, [side.seconds for side in sides], listener)[0, 1] < listener.limits.same:
            for side, heard in zip(sides, hearings, strict=True):
                yield from _split(side, heard, channel, listener)
            return
    yield Speaker.of(speech, hearing.summary, channel)


def _sides(speech: Speech, hearing: Hearing, listener: Listener) -> list[Speech]:
    """The two parts of some speech that differ most, or none if they are not worth hearing apart."""
    if speech.seconds < _LEAST_SPLIT:
        return []
    spoken = speech.gate[hearing.frames]
    moments, frames = hearing.moments[spoken], hearing.frames[spoken]
    side = two_sides(moments, round(listener.limits.least_seconds * FRAME_RATE / MOMENT) + 1)
    if side is None:
        return []
    first = np.interp(np.arange(len(speech.gate)), frames, side) > 0.5
    seconds = [np.count_nonzero(speech.gate[mask]) / FRAME_RATE for mask in (first, ~first)]
    vowels = [np.count_nonzero(speech.pitch[mask]) / FRAME_RATE for mask in (first, ~first)]
    if min(seconds) < listener.limits.least_seconds or min(vowels) < _LEAST_VOWELS:
        return []
    rough = np.array([moments[side].mean(axis=0), moments[~side].mean(axis=0)])
    if likeness(rough, seconds, listener)[0, 1] > listener.limits.same + listener.limits.doubt:
        return []
    return [speech.part(first), speech.part(~first)]


def _linked(speakers: list[Speaker], listener: Listener) -> list[Speaker]:
    """With those joined who are one person."""
    limits = listener.limits
    while len(speakers) > 1:
        channels = np.array([one.channel for one in speakers])
        needed = np.where(channels[:, None] == channels, limits.same, limits.same_across_channels)
        summaries = np.array([one.summary for one in speakers])
        margins = likeness(summaries, [one.seconds for one in speakers], listener) - needed
        margins[np.tril_indices(len(speakers))] = -np.inf
        first, second = np.unravel_index(margins.argmax(), margins.shape)
        if margins[first, second] < 0:
            break
        speakers[first] = speakers[first].joined(speakers.pop(second))
    return speakers


def _foreground(speakers: list[Speaker]) -> list[Speaker]:
    """Without those who are only the babble behind another on their channel."""
    return [
        one
        for one in speakers
        if not any(
            is_babble(one.speech, other.speech)
            for other in speakers
            if other is not one and other.channel == one.channel
        )
    ]


def _turns(times: Sequence[tuple[float, float]]) -> Times:
    """In order, and joined across short pauses."""
    turns: list[tuple[float, float]] = []
    for start, end in sorted(times):
        if turns and start - turns[-1][1] < _PAUSE_SECONDS:
            turns[-1] = turns[-1][0], max(end, turns[-1][1])
        else:
            turns.append((start, end))
    return tuple(turns)
