"""The default hand matcher: the fine shape of fingers that are apart, and their creases where these show."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Matcher, State
from multibio.matchers.hand.correlation import Prepared, agreement, finger_correlations, prepared
from multibio.matchers.hand.creases import COLUMNS, ROWS, Creases, find_creases
from multibio.matchers.hand.fingers import Hand, find_hand
from multibio.matchers.hand.measurements import FINE_SIZE, STATIONS, TOUCHING, Measurements, measure
from multibio.matchers.hand.pictures import FINGERS, creases_panel, fingers_panel, measurements_panel
from multibio.matchers.hand.quality import PATTERNED, assess
from multibio.matchers.hand.whitening import Whitening, nearness, shipped
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates

STRANGERS_CREASES = (2.5, 0.4)  # the mean and the deviation of their agreement
STRANGERS_SHAPE = 0.12  # the deviation of their nearness
USUAL_LENGTH = 28  # of a hand's whitened measurements
SHAPE_WEIGHT = 0.3  # beside creases: shadows and nails make a photo's outline the less sure of the two
MOST_SHAPE = 3  # deviations that count there, so that a like shape never makes up for unlike creases
SOME_STREAKS = 0.3  # more than skin has
MOST_STREAKS = 0.7  # with more, the strips show stripes and not creases


class HandShape(Matcher):
    """The score is roughly in deviations of strangers' scores.

    A template has one row or none of ``shape`` and of ``creases``. Two that share neither cannot be compared.
    """

    name = "hand-shape"
    modality = "hand"
    reveals = "the outline of four fingers and a coarse picture of their creases, with no fingerprint"
    revision = 2
    kinds = ("creases", "outline")

    def __init__(self, whitening: Whitening | None = None) -> None:
        self.whitening = whitening

    def extract(self, sample: Sample) -> Template:
        hand, found, creases = _described(sample)
        arrays = {
            "shape": found.fine()[None] if found else np.empty((0, FINE_SIZE), np.float32),
            "creases": creases.strips[None] if creases else np.empty((0, 4, ROWS, COLUMNS), np.int8),
        }
        quality, advice = assess(hand, creases)
        return Template(arrays, quality, self.kinds.index("creases" if creases else "outline"), advice)

    def reference(self, people: Groups, state: State) -> Groups:
        rows = people.rows
        strips, weights = prepared(rows.data["creases"])
        data = {**rows.data, "creases": strips, "weights": weights}
        offsets = {**rows.offsets, "weights": rows.offsets["creases"]}
        return Groups(replace(rows, data=data, offsets=offsets), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        rows, whitening = references.rows, self.whitening or shipped(self.name)
        scores = np.full((len(probes), len(rows)), np.nan, np.float32)
        directions = (whitening.directions(side.data["shape"], USUAL_LENGTH) for side in (probes, rows))
        scores[_sharing("shape", probes, rows)] = nearness(*directions) / STRANGERS_SHAPE
        both = _sharing("creases", probes, rows)
        agreed = agreement(
            prepared(probes.data["creases"]), Prepared(rows.data["creases"], rows.data["weights"])
        )
        creases = (agreed - STRANGERS_CREASES[0]) / STRANGERS_CREASES[1]
        scores[both] = creases + SHAPE_WEIGHT * np.minimum(np.nan_to_num(scores[both]), MOST_SHAPE)
        return references.best(scores)

    def explain(self, sample: Sample) -> list[Panel]:
        hand, found, creases = _described(sample)
        panels = [fingers_panel(hand)]
        if found:
            panels.append(measurements_panel(hand, found, tuple(slice(n, n + 1) for n in range(STATIONS))))
        if creases:
            panels.append(creases_panel(creases.strips))
        return panels

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        panels = super().explain_pair(first, second)
        probe, reference = (_described(sample)[2] for sample in (first, second))
        if probe and reference:
            parts = finger_correlations(probe.strips, reference.strips)
            labels = tuple(f"{name}\n{part:.2f}" for name, part in zip(FINGERS, parts, strict=True))
            panels[-1] = creases_panel(reference.strips, labels, "Creases, and their correlation")
        return panels


def _described(sample: Sample) -> tuple[Hand, Measurements | None, Creases | None]:
    hand = find_hand(sample)
    creases = find_creases(hand)
    # A black or overexposed background shows no stripes, so they come to light only on the palm.
    if creases and creases.streaks > SOME_STREAKS and hand.figure.stripes is None:
        with suppress(SampleError):
            hand = find_hand(sample, striped=True)
            creases = find_creases(hand)
    found, drowned = measure(hand), creases and creases.streaks > MOST_STREAKS
    if not found and (drowned or not creases):
        raise SampleError(PATTERNED if drowned else TOUCHING)
    return hand, found, None if drowned else creases


def _sharing(name: str, probes: Templates, references: Templates) -> tuple[np.ndarray, ...]:
    """An index to the pairs that both have an array."""
    return np.ix_(*(np.flatnonzero(np.diff(templates.offsets[name])) for templates in (probes, references)))
