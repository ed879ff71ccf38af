"""What the voice matchers share: a template is made of one speaker, never of a mixture."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Found, Matcher
from multibio.matchers.templates import Template
from multibio.matchers.voice.speakers import Hearing, Limits, Speaker, find_speakers
from multibio.matchers.voice.speech import Speech

_NAMED = 3  # speakers, in an error


class VoiceMatcher(Matcher):
    """A matcher that is also the ``Listener`` that tells the speakers of a recording apart."""

    modality = "voice"
    limits: ClassVar[Limits]

    @abstractmethod
    def hear(self, speech: Speech) -> Hearing: ...

    @abstractmethod
    def compared(self, summaries: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def template(self, speaker: Speaker) -> Template: ...

    def extract(self, sample: Sample) -> Template:
        speakers = find_speakers(sample, self, until_several=True)
        if len(speakers) > 1:
            raise SampleError(_several(speakers))
        return self.template(speakers[0])

    def extract_all(self, sample: Sample) -> list[Found]:
        speakers = find_speakers(sample, self)
        sided = sample.channel is not None or _on_several_channels(speakers)
        return [
            Found(self.template(one), times=one.times, channel=one.channel if sided else None)
            for one in speakers
        ]


def _on_several_channels(speakers: list[Speaker]) -> bool:
    return len({one.channel for one in speakers}) > 1


def _several(speakers: list[Speaker]) -> str:
    """The error for a recording of several people: where they are, and what to do."""
    sided = _on_several_channels(speakers)
    places = [
        f"one {f'on channel {one.channel} ' if sided else ''}from {_clock(one.times[0][0])}"
        for one in speakers[:_NAMED]
    ]
    remedy = "pick one side with --channel" if sided else "cut the recording to one of them"
    return (
        f"the recording holds several speakers ({', '.join(places)}); "
        f"{remedy}, or search for each with identify --all-speakers"
    )


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
