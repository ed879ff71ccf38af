"""Fit the whitenings that ship with the hand matchers: python scripts/fit_hand_whitening.py

Only summary statistics of a few dozen measurements are written: their means, spreads and covariance.
"""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from multibio.matchers import Matcher, get_matcher
from multibio.matchers.hand.whitening import FOLDER, Whitening
from protocols import Extracted, extract_set, load_set

SETS = ("silhouettes", "hands11k")
SHRINKAGE = 0.1  # of the covariance towards its diagonal
LIMIT = 5  # median absolute deviations
ROUNDS = 3  # of weighing down the photos that stray most


def person_of(subject: str) -> str:
    """Both sides of both hands of one person in hands11k share the first four digits. Other names are shorter."""
    return subject[:4]


@cache
def extracted(name: str, dataset: str) -> Extracted:
    """A set's templates, which do not depend on the whitening."""
    return extract_set(get_matcher("hand", name), load_set("hand", dataset))


def matcher_without(name: str, subjects: Collection[str]) -> Matcher:
    """A hand matcher whose whitening has seen no hand of the people behind these folder names."""
    return type(get_matcher("hand", name))(fit(name, subjects))  # type: ignore[call-arg]


def fit(name: str, without: Collection[str] = ()) -> Whitening:
    unseen = set(map(person_of, without))
    hands = [
        [row for template in templates if template for row in template["shape"]]
        for dataset in SETS
        for subject, templates in extracted(name, dataset).items()
        if person_of(subject) not in unseen
    ]
    return whitening([np.array(hand) for hand in hands if len(hand) > 1])


def whitening(hands: Sequence[np.ndarray]) -> Whitening:
    """From hands that are each (photos, measurements)."""
    mean = np.median(np.vstack(hands), axis=0)
    limit = LIMIT * np.median(abs(np.vstack(hands) - mean), axis=0)
    clipped = (np.clip(hand - mean, -limit, limit) for hand in hands)
    values, vectors = np.linalg.eigh(
        _robust_covariance(np.vstack([hand - hand.mean(axis=0) for hand in clipped]))
    )
    return Whitening(*(array.astype(np.float32) for array in (mean, limit, vectors / np.sqrt(values))))


def _robust_covariance(strays: np.ndarray) -> np.ndarray:
    weights = np.ones(len(strays))
    for _ in range(ROUNDS):
        covariance = (strays.T * weights) @ strays / weights.sum()
        covariance += SHRINKAGE * (np.diag(np.diag(covariance)) - covariance)
        distances = np.sum(strays * np.linalg.solve(covariance, strays.T).T, axis=1)
        weights = 1 / (distances + 0.3 * np.median(distances))
    return covariance


if __name__ == "__main__":
    for matcher in ("geometry14", "hand-shape"):
        np.savez_compressed(FOLDER / f"{matcher}.npz", **fit(matcher)._asdict())
