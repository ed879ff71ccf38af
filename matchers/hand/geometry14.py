"""Hand geometry as published by Nandakumar (2005): 14 lengths and widths, here without the pegs."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Matcher, State
from multibio.matchers.hand.fingers import Hand, find_hand
from multibio.matchers.hand.measurements import JOINTS, TOUCHING, Measurements, measure
from multibio.matchers.hand.pictures import fingers_panel, measurements_panel
from multibio.matchers.hand.quality import assess
from multibio.matchers.hand.whitening import Whitening, nearness, shipped
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import unit_rows


class Geometry14(Matcher):
    """The score falls with the Euclidean distance to the mean direction of a person's whitened measurements."""

    name = "geometry14"
    modality = "hand"
    reveals = "14 proportions of a hand"
    revision = 2
    pools = True

    def __init__(self, whitening: Whitening | None = None) -> None:
        self.whitening = whitening

    def extract(self, sample: Sample) -> Template:
        hand, found = _measured(sample)
        quality, advice = assess(hand)
        return Template({"shape": found.fourteen()[None]}, quality, advice=advice)

    def reference(self, people: Groups, state: State) -> Groups:
        sums = people.sums(self._directions(people.rows))
        return Groups.singles(Templates.from_stacks(direction=unit_rows(sums)))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        return nearness(self._directions(probes), references.rows.stack("direction"))

    def explain(self, sample: Sample) -> list[Panel]:
        hand, found = _measured(sample)
        return [fingers_panel(hand), measurements_panel(hand, found, JOINTS)]

    def _directions(self, templates: Templates) -> np.ndarray:
        return (self.whitening or shipped(self.name)).directions(templates.data["shape"])


def _measured(sample: Sample) -> tuple[Hand, Measurements]:
    hand = find_hand(sample)
    if not (found := measure(hand)):
        raise SampleError(TOUCHING)
    return hand, found
