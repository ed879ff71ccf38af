"""A class from a face: linear discriminants at several scales, the product rule, and a reject option.

The scheme is the one that Jain, Nandakumar, Lu and Park (2004) use. It knows only what its user trains it on.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from multibio.datasets import InputError, Sample
from multibio.matchers.face.alignment import Frame
from multibio.matchers.face.built_in import portrait
from multibio.matchers.maths.subspace import discriminants
from multibio.matchers.vectors import unit_rows

HEAD = Frame(-8, -16, 42 / 128, (42, 42))  # from the hair to the chin
SIDES = (42, 32, 21)  # px
SHRINKAGE = 0.3  # of the mean variance within a class; much more blurs out thin things, such as glasses
FOLDS = 5
FEWEST_PEOPLE = 3  # of each class
MOST_CLASSES = 50
DEFAULT_REJECT = 0.2  # the papers reject 20% and 25%

FORMAT = "multibio_classifier_1"
"""The name of an array in every saved classifier, which marks the file."""

_TEMPERATURES = np.geomspace(0.01, 100, 100)  # of the spread of the logits


class Verdict(NamedTuple):
    """A face's class, which is None if it is rejected, and the probability of the likeliest."""

    label: str | None
    confidence: float


@dataclass(frozen=True)
class Card:
    """What a classifier tells apart, and how well it did on people whom it was not trained on.

    Attributes:
        least_confidence: Under this, a face is rejected.
        commonest: The share of the commonest class, which a useful classifier must beat.
        accuracy: With nothing rejected.
        rejected: The share of the faces that was rejected.
        accuracy_of_rest: On the others.
    """

    trait: str
    classes: Sequence[str]
    least_confidence: float
    commonest: float
    accuracy: float
    rejected: float
    accuracy_of_rest: float


def head_of(sample: Sample) -> np.ndarray:
    """The aligned grey head that a classifier looks at."""
    return HEAD.cut(*portrait(sample))


@dataclass(frozen=True, eq=False)
class Classifier:
    """``weights`` (features, classes) turn a head into log probabilities, up to a constant."""

    card: Card
    weights: np.ndarray

    @classmethod
    def train(
        cls,
        trait: str,
        heads: Sequence[np.ndarray],
        labels: Sequence[str],
        people: Sequence[str],
        reject: float = DEFAULT_REJECT,
    ) -> Self:
        """Learn from ``head_of`` some photos, with the class and the person of each.

        Confidences, and the level that rejects a share ``reject``, come from cross-validation over people.
        """
        if not 0 <= reject < 1:
            raise InputError(f"reject is a share from 0 to under 1, such as 0.2, not {reject}")
        if not len(heads) == len(labels) == len(people):
            raise InputError("every head needs one label and one person")
        classes, label = np.unique(labels, return_inverse=True)
        folds = _folds(classes, label, np.unique(people, return_inverse=True)[1])
        scales = _scales(heads)
        features, unseen = _features(scales), np.empty((len(label), len(classes)))
        for held in (folds == fold for fold in np.unique(folds)):
            unseen[held] = features[held] @ _fit([scale[~held] for scale in scales], label[~held])
        temperature = _temperature(unseen, label)
        confidence = np.exp(_log_chances(unseen / temperature).max(axis=1))
        least = float(np.quantile(confidence, reject, method="lower")) if reject else 0.0
        right, kept = unseen.argmax(axis=1) == label, confidence >= least
        commonest = label == np.bincount(label).argmax()
        shares = (float(np.mean(share)) for share in (commonest, right, ~kept, right[kept]))
        return cls(Card(trait, classes.tolist(), least, *shares), _fit(scales, label) / temperature)

    def classify(self, head: np.ndarray) -> Verdict:
        """The class of ``head_of`` a photo."""
        [chances] = np.exp(_log_chances(_features(_scales([head])) @ self.weights))
        sure = chances.max() >= self.card.least_confidence
        return Verdict(self.card.classes[chances.argmax()] if sure else None, float(chances.max()))

    def to_bytes(self) -> bytes:
        """Named arrays alone, so reading them runs no code."""
        card = np.frombuffer(json.dumps(asdict(self.card)).encode(), np.uint8)
        return save({FORMAT: card, "weights": np.ascontiguousarray(self.weights)})

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "the file") -> Self:
        try:
            arrays = load(content)
            card = Card(**json.loads(arrays[FORMAT].tobytes()))
            weights = arrays["weights"].reshape(1 + np.square(SIDES).sum(), len(card.classes))
            return cls(card, np.asarray_chkfinite(weights))
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{name} is not a classifier from 'multibio soft train', or is damaged"
            ) from error


def _scales(heads: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each scale, the heads as rows of mean 0 and length 1, so that exposure does not count."""
    scales = []
    for side in SIDES:
        small = [cv2.resize(head, (side, side), interpolation=cv2.INTER_AREA).ravel() for head in heads]
        pixels = np.array(small, np.float32)
        scales.append(unit_rows(pixels - pixels.mean(axis=1, keepdims=True)))
    return scales


def _features(scales: Sequence[np.ndarray]) -> np.ndarray:
    return np.column_stack([*scales, np.ones(len(scales[0]), np.float32)])


def _fit(scales: Sequence[np.ndarray], label: np.ndarray) -> np.ndarray:
    """Weights of ``_features``. Each scale's log posterior is linear, so their product is one sum."""
    slopes, offset = [], np.zeros(label.max() + 1)
    for pixels in scales:
        space = discriminants(pixels, label, SHRINKAGE)
        points = space(pixels)
        centres = np.array([points[label == one].mean(axis=0) for one in range(len(offset))])
        variance = np.square(points - centres[label]).sum() / max(points.size, 1) + 1e-6
        slopes.append(space.axes.T @ centres.T / variance)
        offset -= space.mean @ slopes[-1] + np.square(centres).sum(axis=1) / (2 * variance)
    return np.vstack([*slopes, offset])


def _folds(classes: np.ndarray, label: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each row's fold. A person stays in one, and the people of each class are dealt out in turn."""
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"a classifier needs usable photos of 2 to {MOST_CLASSES} classes, not {len(classes)}"
        )
    members = [np.unique(person[label == one]) for one in range(len(classes))]
    for name, own in zip(classes, members, strict=True):
        if len(own) < FEWEST_PEOPLE:
            raise InputError(
                f"the class {name} has {len(own)} people with a usable photo, and needs {FEWEST_PEOPLE}"
            )
    dealt = list(dict.fromkeys(np.concatenate(sorted(members, key=len)).tolist()))
    folds = np.argsort(dealt)[person] % FOLDS
    for one, name in enumerate(classes):
        if len(set(folds[label == one])) < 2:
            raise InputError(f"the class {name} needs photos of more people")
    return folds


def _temperature(logits: np.ndarray, label: np.ndarray) -> float:
    """What to divide held-out logits by. The scales err together, so their product is too sure of itself."""
    doubt = 1 / (len(label) + 2)  # as in Platt scaling: no error in a few photos does not prove certainty
    targets = np.where(label[:, None] == np.arange(logits.shape[1]), 1 - doubt, doubt / (logits.shape[1] - 1))
    tried = _TEMPERATURES * (logits.std(axis=1).mean() or 1)
    return float(max(tried, key=lambda temperature: np.sum(targets * _log_chances(logits / temperature))))


def _log_chances(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
