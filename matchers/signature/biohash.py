"""The Biometric Hash, as Scheidat and Vielhauer (2007) use it."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.panels import Panel
from multibio.matchers.signature import pictures
from multibio.matchers.signature.features import USUAL_RANGE, statistics_of
from multibio.matchers.signature.motion import motion_of
from multibio.matchers.signature.quality import assess, read_writing
from multibio.matchers.templates import Groups, Template, Templates

TOLERANCE = 0.25  # of a feature's range, added at each end


class Biohash(Matcher):
    """The score is minus the Hamming distance between hashes, as a share of the features that both have."""

    name = "biohash"
    modality = "signature"
    reveals = "69 statistics of the signature, such as its duration and proportions"
    pools = True

    def extract(self, sample: Sample) -> Template:
        trace = read_writing(sample)
        features = statistics_of(motion_of(trace), trace.timed)
        known = np.isfinite(features)
        arrays = {
            "features": np.where(known, features, 0).astype(np.float32),
            "known": known.astype(np.uint8),
        }
        quality, advice = assess(trace)
        return Template(arrays, quality, advice=advice)

    def reference(self, people: Groups, state: State) -> Groups:
        """Each person's interval matrix (a width and an offset for each feature), mask and hash."""
        features = np.where(people.rows.stack("known"), people.rows.stack("features"), np.nan)
        low, high = (extreme.reduceat(features, people.starts[:-1]) for extreme in (np.fmin, np.fmax))
        middle = np.nan_to_num((low + high) / 2)
        width = np.fmax(high - low, USUAL_RANGE) * (1 + 2 * TOLERANCE)
        offset = (middle - width / 2) % width
        hashes = np.floor((middle - offset) / width)
        return Groups.singles(
            Templates.from_stacks(width=width, offset=offset, mask=~np.isnan(low), hash=hashes)
        )

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        width, offset, mask, hashes = map(references.rows.stack, ("width", "offset", "mask", "hash"))
        scores = np.empty((len(probes), len(references)))
        for row, probe in enumerate(probes):
            counted = np.logical_and(mask, probe["known"])
            differs = np.floor((probe["features"] - offset) / width) != hashes
            scores[row] = -np.sum(differs & counted, axis=1) / counted.sum(axis=1)
        return scores

    def explain(self, sample: Sample) -> list[Panel]:
        return pictures.stages(motion_of(read_writing(sample)))
