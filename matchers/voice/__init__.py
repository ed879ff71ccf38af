"""Speakers in recordings, whatever they say."""

MATCHERS = {
    "voice-gmm": "multibio.matchers.voice.gmm:VoiceGmm",
    "lbg": "multibio.matchers.voice.lbg:Lbg",
}
DEFAULTS = ("voice-gmm",)
