"""A user's speaker network. CAM++ tells the speakers of a recording apart, and it embeds the one that is left."""

from dataclasses import replace

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import shared_instance
from multibio.matchers.own.description import VoiceDescription
from multibio.matchers.own.matcher import OwnMatcher
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Template
from multibio.matchers.voice.campplus import CamPlusPlus
from multibio.matchers.voice.matcher import VoiceMatcher
from multibio.matchers.voice.pictures import speech_panels
from multibio.matchers.voice.speakers import Hearing, Speaker
from multibio.matchers.voice.spectra import STEP, filterbank, mel_spectrogram
from multibio.matchers.voice.speech import Speech, find_speech
from multibio.matchers.voice.windows import LENGTHS, centred, logarithm, window_frames

_OVERHANG = 2 * STEP  # samples by which the last frame of 25 ms may reach past its step of 10


class OwnVoice(OwnMatcher, VoiceMatcher):
    reveals = CamPlusPlus.reveals
    models = CamPlusPlus.models
    limits = CamPlusPlus.limits
    description: VoiceDescription
    guide: CamPlusPlus = shared_instance(CamPlusPlus)
    poor_caution = 0.15  # the cohort of CAM++ leaves noise and a narrow band to its calibration

    def hear(self, speech: Speech) -> Hearing:
        return self.guide.hear(speech)

    def compared(self, summaries: np.ndarray) -> np.ndarray:
        return self.guide.compared(summaries)

    def template(self, speaker: Speaker) -> Template:
        guided, heard = self.guide.template(speaker), windows(speaker.speech, self.description)
        match self.description.layout:
            case "NFT":
                heard = heard.transpose(0, 2, 1)
            case "NT" | "NCT":
                heard = heard.reshape(len(heard), *self.description.shape(heard.shape[1])[1:])
        return replace(guided, arrays=self.arrays(guided, heard))

    def explain(self, sample: Sample) -> list[Panel]:
        heard = windows(speech := find_speech(sample), self.description)
        return speech_panels(speech, "The network's input", np.concatenate(heard))


def windows(speech: Speech, described: VoiceDescription) -> np.ndarray:
    """What a network hears: (windows, frames, bands), or for a waveform (windows, frames, ``STEP``)."""
    frames = window_frames(
        speech, range(described.frames, described.frames + 1) if described.frames else LENGTHS
    )
    audio = speech.audio * np.float32(described.scale)
    if not (described.bands and described.window):
        return audio[frames]
    spectra = filterbank if described.features == "kaldi" else mel_spectrogram
    features = spectra(np.pad(audio.ravel(), (0, _OVERHANG)), described.bands, described.window)[frames]
    features = logarithm(features) if described.log else features
    return centred(features) if described.subtract_mean else features
