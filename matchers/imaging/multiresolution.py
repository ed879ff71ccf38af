"""The multi-resolution fusion feature of Sultana, Gavrilova and Yanushkevich (2014), and its matcher."""

from abc import abstractmethod
from functools import cache

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.maths.dual_tree import ANGLES, transform
from multibio.matchers.maths.subspace import Projection, discriminants, distances
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates

LEVELS = 4
KEPT = 8  # cosine coefficients along each side of a subband

FEWEST_PEOPLE = 3  # two give one discriminant, along which every stranger is near someone


def feature(picture: np.ndarray) -> np.ndarray:
    """1,600 numbers: the lowest 8×8 cosine coefficients of 24 subbands' magnitudes, and then of the lowpass."""
    lowpass, subbands = transform(picture, LEVELS)
    maps = [*map(np.abs, subbands), lowpass]
    return np.concatenate([(_cosines(m.shape[-2]) @ m @ _cosines(m.shape[-1]).T).ravel() for m in maps])


def subband_panels(picture: np.ndarray, levels: int) -> list[Panel]:
    """The magnitudes of each level's six subbands side by side."""
    panels = []
    for level, subbands in enumerate(transform(picture, levels).subbands, 1):
        strip = cv2.resize(
            np.hstack(list(np.abs(subbands))), None, fx=2**level, fy=2**level, interpolation=cv2.INTER_NEAREST
        )
        title = f"Level {level} subbands, {ANGLES[0]}° to {ANGLES[-1]}°"
        panels.append(Panel(title, np.minimum(strip, np.percentile(strip, 99.5)), span=4))
    return panels


@cache
def _cosines(length: int) -> np.ndarray:
    """The first rows of the orthonormal discrete cosine transform."""
    rows = np.cos(np.pi * np.arange(KEPT)[:, None] * (np.arange(length) + 0.5) / length)
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


class Dtcwt(Matcher):
    """The score is minus the Euclidean distance, along Fisher's discriminants, to a person's closest template."""

    name = "dtcwt"
    reveals = "a very blurred picture, and a coarse map of its edges"
    needs_training = True
    ceiling = 0.0

    @abstractmethod
    def frame(self, sample: Sample) -> tuple[np.ndarray, float, str, object]:
        """The trait in grey levels at the paper's size, and its template's quality, advice and place."""

    def extract(self, sample: Sample) -> Template:
        picture, quality, advice, place = self.frame(sample)
        return Template({"feature": feature(picture / np.float32(255))}, quality, advice=advice, place=place)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE or len(people.rows) == len(people):
            return {}
        space = discriminants(people.rows.stack("feature"), people.labels)
        return space._asdict() if len(space.axes) else {}

    def reference(self, people: Groups, state: State) -> Groups:
        return Groups(Templates.from_stacks(point=_points(people.rows, state)), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        return references.best(-distances(_points(probes, state), references.rows.stack("point")))

    def explain(self, sample: Sample) -> list[Panel]:
        picture = self.frame(sample)[0]
        return [
            Panel("Aligned", picture),
            Panel("Lowpass", transform(picture, LEVELS).lowpass),
            *subband_panels(picture, LEVELS),
        ]


def _points(templates: Templates, state: State) -> np.ndarray:
    features = templates.stack("feature")
    return Projection(**state)(features) if state else features
