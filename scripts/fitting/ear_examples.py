"""The pictures and poses from which the ear's finder learns what is an ear and what is not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.synthetic import face, fingerprint, hand
from multibio.matchers.ear.alignment import MISALIGNMENT, aligned
from multibio.matchers.ear.detection import ENOUGH
from multibio.matchers.ear.edges import brightness_pyramid
from multibio.matchers.ear.framing import HEIGHT, UPRIGHT, compose, distance, magnification, posed
from multibio.matchers.ear.model import Model
from multibio.matchers.ear.search import crop_poses, proposals
from scripts.conditions.ear_crops import resized
from scripts.harness.ear_sets import FITTED_JUNK
from scripts.harness.picture_trials import spread
from scripts.synthetic.ear_views import View, spoilt
from scripts.synthetic.scenes import blobs, clutter, degrade, rings

ON_THE_EAR, OFF_THE_EAR = 11, 24  # errors of a pose, in the ear's lengths; between them it is neither
LARGEST_IN_HEAD = 0.55  # of the height of a photo of a head: no ear is larger
JUNK_PICTURES = 70  # of each real set
JUNK_CROPS = 6  # of each picture
SYNTHETIC_PEOPLE = range(1000, 1150)  # none of them is in the demo or the tests


class Examples(NamedTuple):
    """Aligned poses in one grey picture: some on its ear, and some that are wrong."""

    grey: np.ndarray
    right: list[np.ndarray]
    wrong: list[np.ndarray]


def grey_of(sample: Sample) -> np.ndarray:
    """A picture at the size at which it is searched."""
    grey = read_image(sample, "L", ENOUGH).pixels
    return resized(grey, len(grey) / max(1, min(grey.shape) // ENOUGH))


def misaligned(pose: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A random pose that is off by this ``share`` of what a rough pose is."""
    change = share * MISALIGNMENT * rng.normal(size=(2, 3)).clip(-2.5, 2.5)
    return compose(pose, cv2.invertAffineTransform(UPRIGHT + change))


def in_views(views: Sequence[View], model: Model, rng: np.random.Generator) -> Iterator[Examples]:
    """Where the cascade ends from near the ear, from a tight crop's pose, and from a wrong side or size."""
    for grey, true, _ in views:
        mirrored = posed(rng.normal(0, 15), -1)
        part = posed(0, rng.choice([-1, 1]), rng.uniform(0.4, 0.65), *rng.normal(0, [6, 18]))
        too_large = posed(rng.normal(0, 10), 1, rng.uniform(1.4, 1.9), *rng.normal(0, [8, 14]))
        starts = [
            misaligned(true, 0.7, rng),
            rng.choice(crop_poses(*grey.shape)),
            compose(true, rng.choice([mirrored, part, too_large])),
        ]
        yield _judged(grey, aligned(brightness_pyramid(grey), starts, model), true)


def in_photo(grey: np.ndarray, true: np.ndarray | None, model: Model) -> Iterator[Examples]:
    """Where it ends from each batch of proposals. The ``true`` pose is None if the photo holds no ear."""
    pyramid = brightness_pyramid(grey)
    for batch in proposals(pyramid, model.filters):
        yield _judged(grey, aligned(pyramid, batch, model), true)


def in_parts(
    grey: np.ndarray, least_share: float, model: Model, rng: np.random.Generator
) -> Iterator[Examples]:
    """Where it ends in parts of a picture that are taken for tight crops, and are none."""
    for _ in range(JUNK_CROPS):
        height = int(len(grey) * rng.uniform(least_share, 1))
        width = min(grey.shape[1], int(height * rng.uniform(0.35, 1.2)))
        top, left = rng.integers(np.subtract(grey.shape, (height, width)) + 1)
        part = spoilt(resized(grey[top : top + height, left : left + width], rng.uniform(50, 200)), rng)
        starts = rng.permutation(crop_poses(*part.shape))[:3]
        yield _judged(part, aligned(brightness_pyramid(part), starts, model), None)


def in_head(grey: np.ndarray, model: Model, rng: np.random.Generator) -> Iterator[Examples]:
    """Poses that fill more of a head's height than its ear can."""
    for _, _, poses in in_photo(grey, None, model):
        yield Examples(grey, [], [pose for pose in poses if share_of(grey, pose) > LARGEST_IN_HEAD])
    yield from in_parts(grey, 1.2 * LARGEST_IN_HEAD, model, rng)


def share_of(grey: np.ndarray, pose: np.ndarray) -> float:
    """An ear's height over its picture's."""
    return HEIGHT * magnification(pose) / len(grey)


def junk(rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Synthetic scenes, and synthetic and real faces, hands and fingerprints."""
    for scene, count in ((clutter, 120), (rings, 120), (blobs, 40)):
        yield from (degrade(scene(rng), rng) for _ in range(count))
    for person in SYNTHETIC_PEOPLE[:20]:
        yield cv2.cvtColor(face.portraits(person, 1, 3)[0].pixels, cv2.COLOR_RGB2GRAY)
        yield from (grey_of(Sample(trait.samples(person, 1)[0], "ear")) for trait in (hand, fingerprint))
    for modality, name in FITTED_JUNK:
        for n, sample in enumerate(spread(modality, name, JUNK_PICTURES)):
            yield np.rot90(grey_of(sample), 0 if modality == "face" else n % 4).copy()


def _judged(grey: np.ndarray, poses: list[np.ndarray], true: np.ndarray | None) -> Examples:
    errors = [(np.inf if true is None else distance(pose, true), pose) for pose in poses]
    return Examples(
        grey,
        [pose for off, pose in errors if off < ON_THE_EAR],
        [pose for off, pose in errors if off > OFF_THE_EAR],
    )
