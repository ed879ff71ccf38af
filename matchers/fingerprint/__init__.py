"""Fingerprints, by their minutiae and the ridges between them.

``extractor`` and ``comparison`` each read as the whole of their half, and name the modules of their stages.
"""

MATCHERS = {"minutiae": "multibio.matchers.fingerprint.matcher:MinutiaeMatcher"}
DEFAULTS = ("minutiae",)
