"""Hands, by their shape and the creases of their fingers."""

from multibio.datasets.traits import SIDES, Trait

TRAIT = Trait("hand", synonyms=("handshape", "handgeometry"), units=SIDES)

MATCHERS = {
    "hand-shape": "multibio.matchers.hand.matcher:HandShape",
    "geometry14": "multibio.matchers.hand.geometry14:Geometry14",
}
DEFAULTS = ("hand-shape",)
