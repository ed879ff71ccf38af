"""The built-in face matcher: Gabor jets of the evenly lit face, with pose and light whitened away."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import State
from multibio.matchers.face.built_in import extract_subject, jet_template, portrait
from multibio.matchers.face.jets import FACE, even_light, magnitudes
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.maths.subspace import Whitening, whitening
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows

FEWEST_PEOPLE = 4  # the mean of fewer is mostly the people themselves


class Gabor(VectorMatcher):
    """The score is a cosine, corrected by a cohort. A gallery whitens the jets again, as its own people vary."""

    name = "gabor"
    modality = "face"
    reveals = "a coarse map of a face's edges, from which a rough likeness could be made"
    revision = 2

    def extract(self, sample: Sample) -> Template:
        return extract_subject(sample, jet_template)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE:
            return {}
        return whitening(self.vectors(people.rows, {})[0], people.labels)._asdict()

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("jets")

    def vectors(self, templates: Templates, state: State) -> tuple[np.ndarray, np.ndarray]:
        vectors, factors = super().vectors(templates, state)
        return unit_rows(Whitening(**state)(vectors)) if state else vectors, factors

    def explain(self, sample: Sample) -> list[Panel]:
        grey, face = portrait(sample)
        aligned = FACE.cut(grey, face)
        lit = even_light(aligned)
        by_direction = magnitudes(lit).mean(axis=2).transpose(2, 0, 1)
        sheet = np.vstack([np.hstack(list(row)) for row in np.split(by_direction, 2)])
        return [
            detection_panel(grey, face),
            Panel("Aligned", aligned),
            Panel("Evenly lit", lit),
            Panel("Edges in six directions", sheet),
        ]
