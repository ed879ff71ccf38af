"""Fit what finds an ear: python -m scripts.fitting.ear_model

It writes ``matchers/ear/finder.npz`` in about four minutes. A first model learns from synthetic ears alone. It
labels the ears of every other person of AMI and of CFP's profiles, and a second model learns from all of them.
Neither is told who anyone is, and AWE is left out whole.
"""

import warnings
from collections.abc import Iterable, Sequence
from itertools import chain

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from multibio.datasets.synthetic.ear import photos
from multibio.matchers.ear.alignment import MISALIGNMENT, aligned, corrected, edge_weights, features, polished
from multibio.matchers.ear.detection import Ear, inner_texture
from multibio.matchers.ear.edges import brightness_pyramid, edge_field
from multibio.matchers.ear.framing import compose, correction, posed
from multibio.matchers.ear.model import FINDER_FILE, Model, Perceptron
from multibio.matchers.ear.prior import prior
from multibio.matchers.ear.search import CLOSE_UP, HEAD, POSES, SLANTS, WINDOW, Sweep, crop_poses, strongest
from scripts.fitting import ear_examples as examples
from scripts.fitting.ear_examples import Examples, grey_of, misaligned, share_of
from scripts.harness.ear_sets import People, fitted_half, profiles
from scripts.harness.protocols import load_set
from scripts.synthetic.ear_views import CANVAS, View, view

PHOTOS = 3  # of each synthetic person
VARIETY = 4.5

FILTER_REACH = 1.3  # of the ear's radius
CHANNEL_WEIGHTS = np.array([0.7, 0.7, 1, 1])  # which side of an edge is dark depends on the light
SHARPENING = 0.7  # of a filter's own blur is taken off, so that evenly combed hair does not answer it

SYNTHETIC_VIEWS, CLOSE_UP_VIEWS, HEAD_VIEWS = 3000, 3500, 2500
OVERSIZE = 1.08  # of the largest size that a sweep tries: a label that grew past it is wrong
CLOSE_UPS_KEPT, HEADS_KEPT = 0.95, 0.3  # the surest labels; most of the heads' ears are hidden or cut off
STARTS = 3  # misalignments of each view
FINE_SHARE = 0.45  # of a rough pose's error, which the second step learns to undo
LINEAR_STARTS = 10  # misalignments of each synthetic photo
RIDGE = 0.5

SETTINGS = {"hidden_layer_sizes": [64], "alpha": 0.1, "batch_size": 256, "max_iter": 8, "random_state": 0}


def perceptron(fitted: MLPClassifier | MLPRegressor) -> Perceptron:
    return Perceptron(*(np.vstack(layer) for layer in zip(fitted.coefs_, fitted.intercepts_, strict=True)))


def matched_filters(ears: Sequence[Ear]) -> np.ndarray:
    """The mean edge field of the ears in each pose that is searched, with a mean of 0 and a length of 1."""
    pyramids, filters = [(brightness_pyramid(ear.grey), ear.pose) for ear in ears], []
    for pose in (posed(lean, width) for lean, width in POSES):
        undo = cv2.invertAffineTransform(pose)
        mean = np.mean([edge_field(*WINDOW.cut(own, compose(true, undo))) for own, true in pyramids], axis=0)
        oval = WINDOW.oval(mean.shape, FILTER_REACH, pose)
        field = mean * oval * CHANNEL_WEIGHTS
        field -= SHARPENING * cv2.GaussianBlur(field, (0, 0), 1.5, borderType=cv2.BORDER_CONSTANT)
        field -= oval * field.sum(axis=(0, 1)) / oval.sum()
        filters.append(field / np.linalg.norm(field))
    return np.float32(filters)


def cascade_step(views: Sequence[View], before: Perceptron | None, rng: np.random.Generator) -> Perceptron:
    """A regression from the features round a wrong pose to its correction, to follow the step ``before``."""
    given, wanted = [], []
    for grey, true, tight in views:
        pyramid = brightness_pyramid(grey)
        poses = [misaligned(true, FINE_SHARE if before else 1, rng) for _ in range(STARTS)]
        start = crop_poses(*grey.shape)[rng.integers(len(SLANTS))] if tight else misaligned(true, 1.3, rng)
        poses[0] = corrected(pyramid, [start], before)[0] if before else start
        given.extend(features(pyramid, poses))
        wanted.extend((correction(pose, true) / MISALIGNMENT).ravel().clip(-3, 3) for pose in poses)
    regression = MLPRegressor(**SETTINGS)
    return perceptron(regression.fit(np.array(given), np.float32(wanted)))


def check(right: Sequence[np.ndarray], wrong: Sequence[np.ndarray]) -> Perceptron:
    """A classifier from rows of features to the log odds of an ear, were ears and other things as common."""
    is_ear = np.arange(len(right) + len(wrong)) < len(right)
    fitted = perceptron(MLPClassifier(**SETTINGS).fit(np.array([*right, *wrong]), is_ear))
    fitted.output[-1] += np.log(len(wrong) / len(right))
    return fitted


def edge_check(found: Sequence[Examples]) -> Perceptron:
    right, wrong = [], []
    for one in found:
        rows = features(brightness_pyramid(one.grey), one.right + one.wrong)
        right.extend(rows[: len(one.right)])
        wrong.extend(rows[len(one.right) :])
    return check(right, wrong)


def texture_check(found: Sequence[Examples], by_edges: Perceptron) -> Perceptron:
    """It learns from the wrong poses whose edges are most like an ear's, as those are all that it will see."""
    hardest = []
    for grey, _, wrong in (one for one in found if one.wrong):
        odds = by_edges(features(brightness_pyramid(grey), wrong))[:, 0]
        hardest.append((odds.max(), grey, wrong[odds.argmax()]))
    right = [inner_texture(one.grey, one.right[0]) for one in found if one.right]
    hardest.sort(key=lambda one: -one[0])
    return check(right, [inner_texture(grey, pose) for _, grey, pose in hardest[: len(right)]])


def with_checks(model: Model, found: Iterable[Examples]) -> Model:
    useful = [one for one in found if one.right or one.wrong]
    by_edges = edge_check(useful)
    return model._replace(edge_check=by_edges, texture_check=texture_check(useful, by_edges))


def linear_step(ears: Sequence[Ear], rng: np.random.Generator) -> np.ndarray:
    """A ridge regression from the features round a nearly true pose to its correction.

    It looks at the ear's own edges alone. Relief and surroundings differ between synthetic and real ears, and
    would frame a real ear otherwise than stored templates do.
    """
    weights = edge_weights(FILTER_REACH)
    given, wanted = [], []
    for ear in ears:
        poses = [misaligned(ear.pose, FINE_SHARE, rng) for _ in range(LINEAR_STARTS)]
        given.extend(weights * features(brightness_pyramid(ear.grey), poses))
        wanted.extend((correction(pose, ear.pose) / MISALIGNMENT).ravel() for pose in poses)
    ridge = Ridge(RIDGE * len(given)).fit(given, wanted)
    steps = ridge.predict(given)
    lengthening = (steps * wanted).sum(axis=0) / np.square(steps).sum(axis=0)  # the ridge shortens steps
    return np.float32(np.vstack([(weights * ridge.coef_).T, ridge.intercept_]) * lengthening)


def with_cascade(model: Model, views: Sequence[View], rng: np.random.Generator) -> Model:
    rough = cascade_step(views, None, rng)
    return model._replace(rough=rough, fine=cascade_step(views, rough, rng))


def in_junk(junk: Sequence[np.ndarray], model: Model, rng: np.random.Generator) -> Iterable[Examples]:
    for grey in junk:
        yield from examples.in_photo(grey, None, model)
        yield from examples.in_parts(grey, 0.3, model, rng)


def likeness(grey: np.ndarray, pyramid: list[np.ndarray], pose: np.ndarray, model: Model) -> float:
    """The mean of the two checks' log odds."""
    by_edges = model.edge_check(features(pyramid, [pose]))[0]
    return float((by_edges + model.texture_check(inner_texture(grey, pose)))[0]) / 2


def labelled(photos: Sequence[np.ndarray], sweep: Sweep, kept: float, model: Model) -> list[Ear]:
    """The likeliest ear of the sizes of one ``sweep`` in each photo, and of those the ``kept`` surest."""
    ears = []
    for grey in photos:
        pyramid = brightness_pyramid(grey)
        poses = [
            pose
            for start in strongest(pyramid, model.filters, sweep)
            for pose in aligned(pyramid, [start], model)
            if share_of(grey, pose) < OVERSIZE * sweep.sizes.max() and prior(grey, pose) > -np.inf
        ]
        if poses:
            pose = polished(
                pyramid, max(poses, key=lambda pose: likeness(grey, pyramid, pose, model)), poses, model
            )
            ears.append(Ear(grey, pose, likeness(grey, pyramid, pose, model) + prior(grey, pose)))
    return sorted(ears, key=lambda ear: -ear.likeness)[: round(kept * len(photos))]


def fitted_photos(people: People) -> list[np.ndarray]:
    return [grey_of(sample) for own in fitted_half(people).values() for sample in own]


def views_of(ears: Sequence[Ear], count: int, rng: np.random.Generator) -> list[View]:
    canvases = [ear.cut(CANVAS).pixels for ear in ears]
    return [view(canvases[n % len(canvases)], rng) for n in range(count)]


def fit() -> Model:
    rng = np.random.default_rng(0)
    synthetic = [
        Ear(cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY), photo.pose, np.inf)
        for person in examples.SYNTHETIC_PEOPLE
        for photo in photos(person, PHOTOS, VARIETY)
    ]
    views, junk = views_of(synthetic, SYNTHETIC_VIEWS, rng), list(examples.junk(rng))
    model = Model(matched_filters(synthetic[::PHOTOS]), linear_step(synthetic, rng), *4 * [None])
    model = with_cascade(model, views, rng)
    model = with_checks(model, chain(examples.in_views(views, model, rng), in_junk(junk[::4], model, rng)))

    heads = fitted_photos(profiles())
    in_close_ups = labelled(fitted_photos(load_set("ear", "ami")), CLOSE_UP, CLOSE_UPS_KEPT, model)
    in_heads = labelled(heads, HEAD, HEADS_KEPT, model)
    views += views_of(in_close_ups, CLOSE_UP_VIEWS, rng) + views_of(in_heads, HEAD_VIEWS, rng)
    model = with_cascade(model, views, rng)
    found = chain(
        examples.in_views(views, model, rng),
        in_junk(junk, model, rng),
        *(examples.in_photo(ear.grey, ear.pose, model) for ear in in_close_ups[::2] + in_heads),
        *(examples.in_head(grey, model, rng) for grey in heads),
    )
    return with_checks(model, found)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the few passes are meant: more would overfit
    np.savez_compressed(FINDER_FILE, **{name: np.float16(array) for name, array in fit().arrays().items()})
