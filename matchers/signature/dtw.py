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
from multibio.matchers.signature.style import with_style
from multibio.matchers.signature.warping import alignment, distances
from multibio.matchers.templates import Groups, Template, Templates

USUAL_SPREAD = 0.29  # the distance between two signatures of one writer in one sitting
SPREAD_RANGE = (0.75, 1.25)  # of the usual: neither a machine's copies nor a misfiled sample moves it further
SPREAD_POWER = 0.3  # a steady writer's forgers do better too, so the spread counts only in part
COPY = 0.5  # of the usual spread: no hand repeats itself so closely
MOST_FOR_SPREAD = 10  # references

USUAL_BRISKNESS = 0.3
MOST_BRISKNESS = 0.4  # more is a device's jitter, and earns nothing
BRISKNESS_POWER = 0.5
# Varieties, and the share of the usual distance that is allowed at each: strangers who write the same initial
# come that much nearer to each other.
VARIETIES, ALLOWANCES = (18, 37, 43, 115), (0.15, 0.52, 0.95, 1.05)
AMPLE_NOVELTY = 0.36  # under this, the allowance shrinks with it
NOVELTY_POWER = 1.3
LEAST_SHARE = 0.01  # of that, which keeps the score of a machine's loops finite
NEAREST = 0.02  # distance: nearer than this is the same file


class Dtw(Matcher):
    """The score is minus the log of the distance to a person's references, over the distance that is allowed.

    Less is allowed for a steady writer, for slow and smooth writing, and for a short or repetitive signature.
    """

    name = "dtw"
    modality = "signature"
    reveals = "the signature's shape and timing, enough to redraw it"
    revision = 2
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
        rows = with_style(people.rows)
        spreads = np.ones(len(people))
        for person in np.flatnonzero(people.sizes > 1):
            own = np.arange(people.starts[person], people.starts[person + 1])
            spreads[person] = _spread(rows.take(own[:MOST_FOR_SPREAD]))
        data = {**rows.data, "spread": np.repeat(spreads, people.sizes)}
        offsets = {**rows.offsets, "spread": np.arange(len(rows) + 1)}
        return Groups(replace(rows, data=data, offsets=offsets), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        probes, firsts = with_style(probes), references.starts[:-1]
        each = distances(probes, references.rows)
        least = np.minimum.reduceat(each, firsts, axis=1)
        mean = np.add.reduceat(each, firsts, axis=1) / references.sizes
        return -np.log(np.maximum((least + mean) / 2, NEAREST) / _allowed(probes, references))

    def explain(self, sample: Sample) -> list[Panel]:
        return pictures.stages(motion_of(read_writing(sample)))

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        one, other = (motion_of(read_writing(sample)) for sample in (first, second))
        return pictures.warping(one, other, alignment(channels_of(one), channels_of(other)))


def _allowed(probes: Templates, references: Groups) -> np.ndarray:
    """The distance that scores 0: (probes, references)."""
    theirs, firsts = references.rows.data, references.starts[:-1]
    # Either of two signatures may be the forgery, so the slower counts.
    briskness = np.minimum.outer(probes.data["briskness"], np.maximum.reduceat(theirs["briskness"], firsts))
    variety, novelty = (
        np.sqrt(np.outer(probes.data[name], references.sums(theirs[name]) / references.sizes))
        for name in ("variety", "novelty")
    )
    return (
        USUAL_SPREAD
        * theirs["spread"][firsts] ** SPREAD_POWER
        * (np.minimum(briskness, MOST_BRISKNESS) / USUAL_BRISKNESS) ** BRISKNESS_POWER
        * np.interp(variety, VARIETIES, ALLOWANCES)
        * np.clip(novelty / AMPLE_NOVELTY, LEAST_SHARE, 1) ** NOVELTY_POWER
    )


def _spread(own: Templates) -> float:
    """How much a person's references differ, over the usual. Few of them leave it near 1."""
    apart = distances(own, own) / USUAL_SPREAD
    original = ~np.triu(apart < COPY, 1).any(axis=0)
    count = original.sum()
    total = apart[np.ix_(original, original)].sum()
    return float(np.clip((total / count + 1) / count, *SPREAD_RANGE))
