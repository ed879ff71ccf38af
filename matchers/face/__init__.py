"""Faces in photos."""

MATCHERS = {
    "sface": "multibio.matchers.face.sface:SFace",
    "gabor": "multibio.matchers.face.gabor:Gabor",
    "eigenface": "multibio.matchers.face.appearance:Eigenface",
    "fisherface": "multibio.matchers.face.appearance:Fisherface",
    "dtcwt": "multibio.matchers.face.dtcwt:FaceDtcwt",
}
DEFAULTS = ("sface", "gabor")
