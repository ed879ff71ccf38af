"""The ``minutiae`` matcher."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Matcher, State
from multibio.matchers.fingerprint.comparison import PROMISING, SEEDS, WEIGHTS, measure_all
from multibio.matchers.fingerprint.extractor import analyse, read_scan
from multibio.matchers.fingerprint.pairing import transpose
from multibio.matchers.fingerprint.prints import pack, view, view_all
from multibio.matchers.fingerprint.ridge_map import map_ridges
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates


class MinutiaeMatcher(Matcher):
    """Pairs the minutiae of two prints, then checks the ridges between them."""

    name = "minutiae"
    modality = "fingerprint"
    reveals = "the minutiae and a map of the ridges, from which the print can be drawn again"
    kinds = ("image", "record")

    def extract(self, sample: Sample) -> Template:
        scan = read_scan(sample)
        stages = analyse(scan.pixels)
        clear = stages.clarity[stages.mask > 0]
        if len(stages.minutiae.x) < 4 or np.sum(clear > 0.5) < 200:
            raise SampleError("the image shows no fingerprint; press the finger flat on the sensor")
        period = np.average(stages.period, weights=stages.clarity)
        arrays = pack(stages.minutiae, map_ridges(stages), period, scan.guessed, scan.pixels.shape[::-1])
        return Template(arrays, float(clear.mean()))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        prints, every = view_all(references.rows), np.arange(len(references.rows))
        scores = [
            measure_all(view(p), transpose(p["cylinders"]), prints, every, WEIGHTS, PROMISING, SEEDS)
            @ WEIGHTS
            for p in probes
        ]
        return references.best(np.array(scores))

    def explain(self, sample: Sample) -> list[Panel]:
        return [Panel("enhanced", -analyse(read_scan(sample).pixels).enhanced)]
