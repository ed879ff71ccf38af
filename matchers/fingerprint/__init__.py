"""Fingerprints, by their minutiae and the ridges between them."""

MATCHERS = {"minutiae": "multibio.matchers.fingerprint.matcher:MinutiaeMatcher"}
DEFAULTS = ("minutiae",)
