"""Fit the average ear that ships with the package, on synthetic pictures alone.

    python -m scripts.fitting.ear_model

It writes ``matchers/ear/model.npz`` in under a minute.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from multibio.datasets.synthetic import face, fingerprint, hand
from multibio.datasets.synthetic.ear import photos
from multibio.matchers.ear import texture
from multibio.matchers.ear.detection import ALIGN, POSES, REACH, SEARCH, Ear, find
from multibio.matchers.ear.edges import edge_field, log_brightness
from multibio.matchers.ear.framing import UPRIGHT, Cut, Frame, compose, halvings, posed
from multibio.matchers.ear.model import FILE, Model
from scripts.conditions.ear_crops import resized, tight_crop
from scripts.synthetic.scenes import blobs, clutter, degrade, rings

PEOPLE = range(1000, 1150)  # none of them is in the demo or the tests
PHOTOS = 2
VARIETY = 4

CHANNEL_WEIGHTS = np.array([0.7, 0.7, 1, 1])  # which side of an edge is dark depends on the light
SHARPENING = 0.7  # of a filter's own blur is taken off, so that evenly combed hair does not answer it

MISALIGNMENT = np.array([[0.13, 0.08, 4], [0.1, 0.07, 4]])  # deviations of a searched pose's error
STAGES = (1.0, 0.5)  # shares of that which each stage of the descent learns to undo
TRIALS = 10  # misalignments of each photo
RIDGE = 0.5

SHRINKAGE = 0.5  # of the channels' mean variance, added to each before whitening


class Example(NamedTuple):
    grey: np.ndarray
    pyramid: list[np.ndarray]
    pose: np.ndarray

    def field(self, frame: Frame, change: np.ndarray) -> np.ndarray:
        return edge_field(*frame.cut(self.pyramid, compose(self.pose, change)))


def matched_filter(examples: list[Example], frame: Frame, pose: np.ndarray) -> np.ndarray:
    """The mean edge field of the ears in one pose, with a mean of 0 and a length of 1."""
    mean = np.mean([example.field(frame, cv2.invertAffineTransform(pose)) for example in examples], axis=0)
    oval = frame.oval(mean.shape, REACH, pose)
    field = mean * oval * CHANNEL_WEIGHTS
    field -= SHARPENING * cv2.GaussianBlur(field, (0, 0), 1.5, borderType=cv2.BORDER_CONSTANT)
    field -= oval * field.sum(axis=(0, 1)) / oval.sum()
    return field / np.linalg.norm(field)


def descent_step(examples: list[Example], share: float, rng: np.random.Generator) -> np.ndarray:
    """A ridge regression from the edge field of a misaligned ear to the correction of its pose."""
    errors = UPRIGHT + share * MISALIGNMENT * rng.normal(size=(len(examples) * TRIALS, 2, 3))
    fields = np.array([examples[n // TRIALS].field(ALIGN, error) for n, error in enumerate(errors)])
    wanted = np.array([(cv2.invertAffineTransform(error) - UPRIGHT).ravel() for error in errors])
    oval, mean = ALIGN.oval(fields.shape[1:], REACH).repeat(4), fields.mean(axis=0).ravel()
    given = (fields.reshape(len(fields), -1) - mean) * oval
    weights = np.linalg.solve(given.T @ given + RIDGE * len(given) * np.eye(len(mean)), given.T @ wanted)
    steps = given @ weights
    lengthening = (steps * wanted).sum(axis=0) / np.square(steps).sum(axis=0)  # the ridge shortens steps
    weights *= oval[:, None] * lengthening
    return np.vstack([weights, -mean @ weights])


def channel_whitening(cuts: list[Cut]) -> np.ndarray:
    """The inverse square root of the covariance of a cell's channels between photos of one ear."""
    unmixed = np.eye(texture.CHANNELS, dtype=np.float32)
    cells = np.array([texture.describe(cut, unmixed).cells * texture.OVAL for cut in cuts])
    cells = cells.reshape(len(PEOPLE), PHOTOS, -1, texture.CHANNELS)
    deviations = (cells - cells.mean(axis=1, keepdims=True)).reshape(-1, texture.CHANNELS)
    variances, axes = np.linalg.eigh(deviations.T @ deviations)
    return axes / np.sqrt(variances / variances.mean() + SHRINKAGE) @ axes.T


def not_ears(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Scenes, faces, hands and fingerprints."""
    for scene, count in ((clutter, 500), (rings, 300), (blobs, 100)):
        yield from (degrade(scene(rng), rng) for _ in range(count))
    for person in PEOPLE:
        grey, margin = (
            cv2.cvtColor(face.portraits(person, 1, 3)[0].pixels, cv2.COLOR_RGB2GRAY),
            rng.integers(1, 45),
        )
        yield grey[2 * margin : -margin, margin:-margin]
    for file in (trait.samples(person, 1)[0] for trait in (hand, fingerprint) for person in PEOPLE[:25]):
        grey = resized(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE), 150)
        yield from (np.rot90(grey, turns).copy() for turns in range(4))


def check(ears: list[Ear], model: Model, rng: np.random.Generator) -> np.ndarray:
    """The direction in which ears, small ones too, differ from what is found in pictures of other things."""
    small = [resized(tight_crop(ear.grey, ear.pose), rng.uniform(50, 130)) for ear in ears[::PHOTOS]]
    found = ears + [find(grey, model) for grey in (*small, *not_ears(rng))]
    inner = [texture.describe(one.cut(texture.FRAME), model.mixing).inner for one in found]
    is_ear = np.arange(len(found)) < len(ears) + len(small)
    weights = LogisticRegression(C=3, class_weight="balanced").fit(inner, is_ear).coef_[0]
    return weights / np.linalg.norm(weights)


def fit() -> Model:
    examples = []
    for photo in (photo for person in PEOPLE for photo in photos(person, PHOTOS, VARIETY)):
        grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
        examples.append(Example(grey, halvings(log_brightness(grey)), photo.pose))
    rng = np.random.default_rng(0)
    detector = Model(
        filters=np.float32([matched_filter(examples[::2], SEARCH, posed(*pose)) for pose in POSES]),
        upright=np.float32(matched_filter(examples, ALIGN, UPRIGHT)),
        steps=np.float32([descent_step(examples, share, rng) for share in STAGES]),
        mixing=np.empty(0),
        texture=np.empty(0),
        check=np.empty(0),
    )
    ears = [find(example.grey, detector) for example in examples]
    cuts = [ear.cut(texture.FRAME) for ear in ears]
    mixing = channel_whitening(cuts)
    average = np.mean([texture.describe(cut, mixing).cells for cut in cuts], axis=0)
    model = detector._replace(mixing=mixing, texture=average)
    return model._replace(check=check(ears, model, rng))


if __name__ == "__main__":
    np.savez_compressed(FILE, **{name: array.astype(np.float16) for name, array in fit()._asdict().items()})
