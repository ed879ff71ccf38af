"""The built-in face matcher: Gabor jets of the evenly lit face, whitened by the gallery."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import State
from multibio.matchers.face.alignment import Frame
from multibio.matchers.face.detection import locate
from multibio.matchers.face.jets import even_light, jets
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.face.quality import assess
from multibio.matchers.panels import Panel
from multibio.matchers.subspace import Whitening, whitening
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import VectorMatcher

FACE = Frame(21, 30, 0.8, (56, 64))
STEPS = 24  # of a stored byte in a standard deviation
FEWEST_PEOPLE = 4


class Gabor(VectorMatcher):
    """The score is a cosine."""

    name = "gabor"
    modality = "face"
    reveals = "a coarse map of a face's edges, from which a rough likeness could be made"

    def extract(self, sample: Sample) -> Template:
        grey, face = locate(sample)
        quality, advice = assess(grey, face, clarity=face.confidence)
        stored = np.clip(np.rint(STEPS * jets(even_light(FACE.cut(grey, face)))), -127, 127).astype(np.int8)
        return Template({"jets": stored}, quality, advice=advice)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE:
            return {}
        return whitening(self.embed(people.rows, {}), people.labels)._asdict()

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        vectors = templates.stack("jets").reshape(len(templates), -1).astype(np.float32)
        return Whitening(**state)(vectors) if state else vectors

    def explain(self, sample: Sample) -> list[Panel]:
        grey, face = locate(sample)
        aligned = FACE.cut(grey, face)
        return [
            detection_panel(grey, face),
            Panel("Aligned", aligned),
            Panel("Evenly lit", even_light(aligned)),
        ]
