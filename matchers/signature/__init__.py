"""Signatures as a pen, finger or mouse writes them."""

MATCHERS = {
    "dtw": "multibio.matchers.signature.dtw:Dtw",
    "biohash": "multibio.matchers.signature.biohash:Biohash",
}
DEFAULTS = ("dtw",)
