"""Signatures as a pen, finger or mouse writes them."""

from multibio.datasets.traits import Trait

TRAIT = Trait("signature", synonyms=("sig",), suffixes=("svc", "inkml"), units=())

MATCHERS = {
    "dtw": "multibio.matchers.signature.dtw:Dtw",
    "biohash": "multibio.matchers.signature.biohash:Biohash",
}
DEFAULTS = ("dtw",)
