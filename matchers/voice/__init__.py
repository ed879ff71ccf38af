"""Speakers in recordings, whatever they say."""

from multibio.datasets.traits import Trait

TRAIT = Trait(
    "voice",
    synonyms=("speech", "audio", "voiceprint"),
    suffixes=(
        "wav",
        "flac",
        "ogg",
        "oga",
        "opus",
        "mp3",
        "m4a",
        "aac",
        "amr",
        "aif",
        "aiff",
        "caf",
        "wma",
        "sph",
    ),
    units=(),
    crowd="speakers",
    channels=True,
    medium="sound",
)

MATCHERS = {
    "campplus": "multibio.matchers.voice.campplus:CamPlusPlus",
    "voice-gmm": "multibio.matchers.voice.gmm:VoiceGmm",
    "lbg": "multibio.matchers.voice.lbg:Lbg",
}
DEFAULTS = ("campplus", "voice-gmm")
