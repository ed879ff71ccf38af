"""Ears in photos from the side."""

from multibio.datasets.traits import SIDES, Trait

TRAIT = Trait("ear", units=SIDES)

MATCHERS = {
    "ear-texture": "multibio.matchers.ear.matcher:EarTexture",
    "dtcwt": "multibio.matchers.ear.dtcwt:EarDtcwt",
}
DEFAULTS = ("ear-texture",)
