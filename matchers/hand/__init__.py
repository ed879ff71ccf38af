"""Hands, by their shape and the creases of their fingers."""

MATCHERS = {
    "hand-shape": "multibio.matchers.hand.matcher:HandShape",
    "geometry14": "multibio.matchers.hand.geometry14:Geometry14",
}
DEFAULTS = ("hand-shape",)
