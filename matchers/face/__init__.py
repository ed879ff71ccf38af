"""Faces in photos."""

MATCHERS = {
    "gabor": "multibio.matchers.face.gabor:Gabor",
    "eigenface": "multibio.matchers.face.appearance:Eigenface",
    "fisherface": "multibio.matchers.face.appearance:Fisherface",
}
DEFAULTS = ("gabor",)
