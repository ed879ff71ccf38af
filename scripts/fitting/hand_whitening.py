"""Fit the whitenings that ship with the hand matchers: python -m scripts.fitting.hand_whitening

Only summary statistics of a few dozen measurements are written: their means, spreads and covariance.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from multibio.datasets.images import read_image
from multibio.matchers import Matcher, get_matcher
from multibio.matchers.hand.geometry14 import Geometry14
from multibio.matchers.hand.matcher import HandShape
from multibio.matchers.hand.whitening import FOLDER, Whitening
from scripts.harness.hand_sets import FITTED, extracted, person_of
from scripts.harness.protocols import extract_set, load_set

MATCHERS = {matcher.name: matcher for matcher in (Geometry14, HandShape)}
SHRINKAGE = 0.1  # of the covariance towards its diagonal
LIMIT = 5  # median absolute deviations
ROUNDS = 3  # of weighing down the photos that stray most

# Another camera moves every hand's measurements the same way, which would make strangers look alike.
SENSORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "thicker": lambda grey: cv2.dilate(grey, np.ones((5, 5), np.uint8)),
    "thinner": lambda grey: cv2.erode(grey, np.ones((5, 5), np.uint8)),
    "tilted": lambda grey: cv2.resize(grey, None, fx=1.15, fy=1),
}
SENSOR_WEIGHT = 0.02  # of each such move, as a way in which one hand varies


def matcher_without(name: str, subjects: Collection[str]) -> Matcher:
    """A hand matcher whose whitening has seen no hand of the people behind these folder names."""
    return MATCHERS[name](fit(name, subjects))


def fit(name: str, without: Collection[str] = ()) -> Whitening:
    unseen = set(map(person_of, without))
    hands = [
        [row for template in templates if template for row in template["shape"]]
        for dataset in FITTED
        for subject, templates in extracted(name, dataset).items()
        if person_of(subject) not in unseen
    ]
    moves = [
        np.mean(seen, axis=0)
        for sensor in SENSORS
        if (seen := [move for subject, move in _moves(name, sensor).items() if subject not in unseen])
    ]
    return whitening([np.array(hand) for hand in hands if len(hand) > 1], moves)


def whitening(hands: Sequence[np.ndarray], moves: Sequence[np.ndarray]) -> Whitening:
    """From hands that are each (photos, measurements), and how other sensors move those measurements."""
    mean = np.median(np.vstack(hands), axis=0)
    limit = LIMIT * np.median(abs(np.vstack(hands) - mean), axis=0)
    clipped = (np.clip(hand - mean, -limit, limit) for hand in hands)
    covariance = _robust_covariance(np.vstack([hand - hand.mean(axis=0) for hand in clipped]))
    values, vectors = np.linalg.eigh(covariance + SENSOR_WEIGHT * sum(np.outer(move, move) for move in moves))
    return Whitening(*(array.astype(np.float32) for array in (mean, limit, vectors / np.sqrt(values))))


@cache
def _moves(name: str, sensor: str) -> dict[str, np.ndarray]:
    """How a sensor changes the measurements of each person's first silhouette."""
    changed = {
        subject: [replace(first, source=SENSORS[sensor](read_image(first, "L").pixels))]
        for subject, (first, *_) in load_set("hand", "silhouettes").items()
    }
    return {
        subject: (after["shape"] - before["shape"])[0]
        for subject, (after,) in extract_set(get_matcher("hand", name), changed).items()
        if after and (before := extracted(name, "silhouettes")[subject][0])
    }


def _robust_covariance(strays: np.ndarray) -> np.ndarray:
    weights = np.ones(len(strays))
    for _ in range(ROUNDS):
        covariance = (strays.T * weights) @ strays / weights.sum()
        covariance += SHRINKAGE * (np.diag(np.diag(covariance)) - covariance)
        distances = np.sum(strays * np.linalg.solve(covariance, strays.T).T, axis=1)
        weights = 1 / (distances + 0.3 * np.median(distances))
    return covariance


if __name__ == "__main__":
    for matcher in MATCHERS:
        np.savez_compressed(FOLDER / f"{matcher}.npz", **fit(matcher)._asdict())
