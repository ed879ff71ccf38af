"""The built-in voice matcher: cepstra against a background mixture, with the channel's effects damped."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import State
from multibio.matchers.maths.subspace import Whitening
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows
from multibio.matchers.voice.background import Background, shipped
from multibio.matchers.voice.matcher import VoiceMatcher
from multibio.matchers.voice.pictures import speech_panels
from multibio.matchers.voice.quality import assess
from multibio.matchers.voice.speakers import MOMENT, Hearing, Limits, Speaker
from multibio.matchers.voice.spectra import cosines
from multibio.matchers.voice.speech import Speech, find_speech

FEWEST_PEOPLE = 5

_BANDS = 78  # the top two depend on the resampler
_FLOOR = 1e-4  # of a band's power: about 45 dB under speech, so that quiet rooms all look alike
_CEPSTRA = 36  # without the 0th, which is loudness
_SLOPES = 8  # of the first cepstra, with the 0th
_CHANNEL_SHARE = 0.4  # of the mean cepstrum is taken for the microphone's, and removed


class HeardByMixture(VoiceMatcher):
    """Tells the speakers of a recording apart without a pretrained model."""

    limits = Limits(least_seconds=1.8, half_seconds=8, same=0.39, same_across_channels=np.inf, doubt=0.3)

    def hear(self, speech: Speech) -> Hearing:
        mixture, frames = Background(**shipped("mixture")), features(speech)
        summary = unit_rows(Whitening(**shipped("voice-gmm"))(mixture.supervector(frames)[None]))[0]
        starts = np.arange(0, len(frames), MOMENT)
        return Hearing(summary, mixture.moments(frames, starts), np.flatnonzero(speech.gate)[starts])

    def compared(self, summaries: np.ndarray) -> np.ndarray:
        return unit_rows(summaries)


class VoiceGmm(HeardByMixture, VectorMatcher):
    """The score is a cosine. A gallery takes out what all its people share, such as a room or a language."""

    name = "voice-gmm"
    revision = 2
    reveals = "the average sound of a voice, but not the words"

    def template(self, speaker: Speaker) -> Template:
        quality, advice = assess(speaker.speech)
        return Template({"supervector": speaker.summary.astype(np.float16)}, quality, advice=advice)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE:
            return {}
        vectors = self.vectors(people.rows, {})[0]
        return {"shared": unit_rows((1 / people.sizes[people.labels])[None] @ vectors)}

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("supervector")

    def vectors(self, templates: Templates, state: State) -> tuple[np.ndarray, np.ndarray]:
        vectors, factors = super().vectors(templates, state)
        if state:
            # Projected out, not subtracted: two strangers to the gallery would have the subtraction in common.
            vectors = unit_rows(vectors - vectors @ state["shared"].T @ state["shared"])
        return vectors, factors

    def explain(self, sample: Sample) -> list[Panel]:
        speech = find_speech(sample)
        return speech_panels(speech, "Cepstra and their slopes", features(speech))


def features(speech: Speech) -> np.ndarray:
    """The cepstra of the frames of speech, and the slopes of the first over 50 ms: (frames, features)."""
    cepstra = np.log(speech.bands[:, :_BANDS] + _FLOOR) @ cosines(_BANDS, _CEPSTRA + 1) / _BANDS
    padded = np.pad(cepstra[:, :_SLOPES], ((2, 2), (0, 0)), "edge")
    slopes = padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])
    still = cepstra[speech.gate, 1:]
    return np.hstack([still - _CHANNEL_SHARE * still.mean(axis=0), slopes[speech.gate]])
