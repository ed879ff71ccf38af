"""Fingerprints, by their minutiae and the ridges between them.

``reading`` and ``extractor`` read as the whole of extraction, and ``comparison`` as the whole of matching. They
name the modules of their stages.
"""

from multibio.datasets.traits import SIDES, Trait

FINGERS = ("thumb", "index", "middle", "ring", "little")
TRAIT = Trait(
    "fingerprint",
    synonyms=("finger", "fp"),
    suffixes=("wsq", "fmr", "ist", "iso", "ansi"),
    units=[f"{side}-{finger}" for side in SIDES for finger in FINGERS],
    part_synonyms={"forefinger": "index", "pointer": "index", "pinky": "little", "pinkie": "little"},
    part_of="hand",
    standard="ISO/IEC 19794-2:2005",
)

MATCHERS = {"minutiae": "multibio.matchers.fingerprint.matcher:MinutiaeMatcher"}
DEFAULTS = ("minutiae",)
