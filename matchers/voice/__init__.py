"""Speakers in recordings, whatever they say."""

MATCHERS = {
    "campplus": "multibio.matchers.voice.campplus:CamPlusPlus",
    "voice-gmm": "multibio.matchers.voice.gmm:VoiceGmm",
    "lbg": "multibio.matchers.voice.lbg:Lbg",
}
DEFAULTS = ("campplus", "voice-gmm")
