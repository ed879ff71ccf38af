"""Eigenfaces and Fisherfaces: subspaces of the pixels of aligned heads."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.face.alignment import Frame
from multibio.matchers.face.built_in import extract_head, portrait
from multibio.matchers.face.pictures import basis_panels, detection_panel
from multibio.matchers.maths.subspace import Projection, Whitening, distances, principal_components, whitening
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import unit_rows

HEAD = Frame(-4, -20, 0.4, (48, 56))  # with the hair and the chin, on which these methods lean

EIGENFACES = 100

SHRINKAGE = 3.0
REMAINDER = 0.5  # weight of what lies outside the discriminants


class _Appearance(Matcher):
    """A template is the aligned head. A person scores as their closest template."""

    modality = "face"
    reveals = "a small, recognisable picture"
    needs_training = True

    def extract(self, sample: Sample) -> Template:
        return extract_head(sample, HEAD)

    def explain(self, sample: Sample) -> list[Panel]:
        grey, face = portrait(sample)
        return [detection_panel(grey, face), Panel("Aligned", HEAD.cut(grey, face))]


class Eigenface(_Appearance):
    """Turk and Pentland, 1991. The score is minus the Euclidean distance between principal components.

    A stranger may project close to someone while lying far from face space, so that distance counts too.
    """

    name = "eigenface"
    ceiling = 0.0

    def fit(self, people: Groups) -> State:
        space = principal_components(_pixels(people.rows), EIGENFACES)
        return space._asdict() if len(space.axes) else {}

    def reference(self, people: Groups, state: State) -> Groups:
        return Groups(Templates.from_stacks(weights=self._weights(people.rows, state)), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        return references.best(-distances(self._weights(probes, state), references.rows.stack("weights")))

    def distance_from_face_space(self, templates: Templates, state: State) -> np.ndarray:
        """Each template's reconstruction error under a fitted state: 0 for a face that the eigenfaces span."""
        return _decompose(_pixels(templates), Projection(**state))[:, -1]

    def explain_state(self, state: State) -> list[Panel]:
        return _mean_face(state) + basis_panels("Eigenface", state["axes"], HEAD.size) if state else []

    def _weights(self, templates: Templates, state: State) -> np.ndarray:
        # Until a gallery has more faces than eigenfaces, none is dropped. An enrolled face's distance over its
        # weights and the way to face space is then that over pixels, which also serves people enrolled later.
        if not state or len(state["axes"]) < EIGENFACES:
            return _pixels(templates)
        return _decompose(_pixels(templates), Projection(**state))


class Fisherface(_Appearance):
    """Belhumeur, Hespanha and Kriegman, 1997, regularised. The score is a cosine.

    A few people give only a few discriminants, along which strangers often fall on someone. So the rest of the
    whitened face counts too, for less.
    """

    name = "fisherface"
    ceiling = 1.0

    def fit(self, people: Groups) -> State:
        if len(people) < 2 or len(people.rows) == len(people):
            return {}
        pixels = _normalised(people.rows)
        whiten = whitening(pixels, people.labels, SHRINKAGE)
        means = people.sums(whiten(pixels)) / np.float32(people.sizes[:, None])
        return {**whiten._asdict(), "discriminants": principal_components(means, EIGENFACES).axes}

    def reference(self, people: Groups, state: State) -> Groups:
        return Groups(Templates.from_stacks(vector=self._directions(people.rows, state)), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        return references.best(self._directions(probes, state) @ references.rows.stack("vector").T)

    def explain_state(self, state: State) -> list[Panel]:
        if not state:
            return []
        fisherfaces = Whitening.within(state).damp(state["discriminants"])
        return _mean_face(state) + basis_panels("Fisherface", fisherfaces, HEAD.size)

    def _directions(self, templates: Templates, state: State) -> np.ndarray:
        if not state:
            return _normalised(templates)
        whitened, axes = Whitening.within(state)(_normalised(templates)), state["discriminants"]
        return unit_rows(REMAINDER * whitened + (1 - REMAINDER) * (whitened @ axes.T) @ axes)


def _pixels(templates: Templates) -> np.ndarray:
    """Each picture as a vector, scaled so that distances are root mean squares of grey levels from 0 to 1."""
    pixels = templates.stack("picture").reshape(len(templates), -1)
    return pixels / np.float32(255 * np.sqrt(pixels.shape[1]))


def _decompose(pixels: np.ndarray, space: Projection) -> np.ndarray:
    """Each face's weights on the eigenfaces, and last its distance from face space."""
    weights = space(pixels)
    return np.column_stack([weights, np.linalg.norm(pixels - space.mean - weights @ space.axes, axis=1)])


def _normalised(templates: Templates) -> np.ndarray:
    """Each picture as a vector of mean 0 and length 1, so that exposure does not count."""
    pixels = _pixels(templates)
    return unit_rows(pixels - pixels.mean(axis=1, keepdims=True))


def _mean_face(state: State) -> list[Panel]:
    return [Panel("Mean face", state["mean"].reshape(HEAD.size[::-1]))]
