"""Ears in photos from the side."""

MATCHERS = {
    "ear-texture": "multibio.matchers.ear.matcher:EarTexture",
    "dtcwt": "multibio.matchers.ear.dtcwt:EarDtcwt",
}
DEFAULTS = ("ear-texture",)
