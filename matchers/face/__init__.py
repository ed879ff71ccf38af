"""Faces in photos and clips."""

from multibio.datasets.traits import Trait

TRAIT = Trait(
    "face",
    synonyms=("facial", "portrait", "headshot", "mugshot", "selfie"),
    units=(),
    crowd="faces",
    medium="picture",
)

MATCHERS = {
    "sface": "multibio.matchers.face.sface:SFace",
    "gabor": "multibio.matchers.face.gabor:Gabor",
    "eigenface": "multibio.matchers.face.appearance:Eigenface",
    "fisherface": "multibio.matchers.face.appearance:Fisherface",
    "dtcwt": "multibio.matchers.face.dtcwt:FaceDtcwt",
}
DEFAULTS = ("sface", "gabor")
