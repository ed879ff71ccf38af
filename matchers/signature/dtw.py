"""The default signature matcher: time functions compared by dynamic time warping."""

from dataclasses import replace

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.panels import Panel
from multibio.matchers.signature import pictures
from multibio.matchers.signature.channels import channels_of
from multibio.matchers.signature.motion import motion_of
from multibio.matchers.signature.quality import assess, read_writing
from multibio.matchers.signature.warping import alignment, distances
from multibio.matchers.templates import Groups, Template, Templates

USUAL_SPREAD = 0.32  # the distance between two signatures of one writer in one sitting
SPREAD_RANGE = (0.75, 1.25)  # of the usual: neither a machine's copies nor a misfiled sample moves it further
SPREAD_POWER = 0.5  # a steady writer's forgers do better too, so the spread counts only in part
COPY = 0.5  # of the usual spread: no hand repeats itself so closely
MOST_FOR_SPREAD = 10  # references


class Dtw(Matcher):
    """The score is minus the log of the distance to a person's references, relative to their own spread."""

    name = "dtw"
    modality = "signature"
    reveals = "the signature's shape and timing, enough to redraw it"
    pools = True

    def extract(self, sample: Sample) -> Template:
        trace = read_writing(sample)
        arrays = {
            "channels": channels_of(motion_of(trace)),
            "has_pressure": np.array([trace.pressure is not None], np.uint8),
        }
        quality, advice = assess(trace)
        return Template(arrays, quality, advice=advice)

    def reference(self, people: Groups, state: State) -> Groups:
        rows = people.rows
        spreads = np.ones(len(people))
        for person in np.flatnonzero(people.sizes > 1):
            own = np.arange(people.starts[person], people.starts[person + 1])
            spreads[person] = _spread(rows.take(own[:MOST_FOR_SPREAD]))
        data = {**rows.data, "spread": np.repeat(spreads, people.sizes)}
        offsets = {**rows.offsets, "spread": np.arange(len(rows) + 1)}
        return Groups(replace(rows, data=data, offsets=offsets), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        firsts = references.starts[:-1]
        each = distances(probes, references.rows)
        least = np.minimum.reduceat(each, firsts, axis=1)
        mean = np.add.reduceat(each, firsts, axis=1) / references.sizes
        expected = USUAL_SPREAD * references.rows.data["spread"][firsts] ** SPREAD_POWER
        return -np.log(np.maximum((least + mean) / 2 / expected, 0.01))

    def explain(self, sample: Sample) -> list[Panel]:
        return pictures.stages(motion_of(read_writing(sample)))

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        one, other = (motion_of(read_writing(sample)) for sample in (first, second))
        return pictures.warping(one, other, alignment(channels_of(one), channels_of(other)))


def _spread(own: Templates) -> float:
    """How much a person's references differ, over the usual. Few of them leave it near 1."""
    apart = distances(own, own) / USUAL_SPREAD
    original = ~np.triu(apart < COPY, 1).any(axis=0)
    count = original.sum()
    total = apart[np.ix_(original, original)].sum()
    return float(np.clip((total / count + 1) / count, *SPREAD_RANGE))
