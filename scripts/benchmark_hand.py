"""Errors and speed of the hand matchers: python scripts/benchmark_hand.py [PRINT_EXTRACTOR.py]

Every pair is scored by a whitening that was fitted on neither of its people.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fit_hand_whitening import SETS, extracted, matcher_without, person_of
from multibio.fusion.rates import eer, fnmr_at
from protocols import FMR, REJECTED, score_matrix

FOLDS = 5


@dataclass(frozen=True)
class Pairs:
    """All unordered pairs of a set, but for those of two hands or sides of one person.

    Attributes:
        raw: ``REJECTED`` where an image failed or the two cannot be compared.
        genuine: Whether they show one side of one hand.
        used: Whether both images gave a template.
        apart: How many files apart they lie.
        failed: The share of the images that gave none.
    """

    raw: np.ndarray
    genuine: np.ndarray
    used: np.ndarray
    apart: np.ndarray
    failed: float

    def errors(self, rows: np.ndarray | slice = slice(None)) -> tuple[float, float]:
        """The EER of some pairs, and their FNMR at a false match rate of 0.1%."""
        raw, genuine = self.raw[rows], self.genuine[rows]
        return eer(raw[genuine], raw[~genuine]), fnmr_at(raw[genuine], raw[~genuine], FMR)


def held_out_pairs(name: str, dataset: str) -> Pairs:
    """People are dealt into folds, and each two folds meet under a whitening fitted without both."""
    found = extracted(name, dataset)
    templates = np.array([template for own in found.values() for template in own])
    subjects = np.array([subject for subject, own in found.items() for _ in own])
    people = np.unique([person_of(subject) for subject in subjects], return_inverse=True)[1]
    scores = np.full((len(templates),) * 2, REJECTED)
    for folds in combinations(range(FOLDS), 2):
        rows = np.flatnonzero(np.isin(people % FOLDS, folds))
        matcher = matcher_without(name, subjects[rows])
        scores[np.ix_(rows, rows)] = score_matrix(
            matcher, list(templates[rows]), templates[rows, None].tolist(), fit=False
        )
    genuine, usable = subjects[:, None] == subjects, templates.astype(bool)
    first, second = np.nonzero(np.triu(genuine | (people[:, None] != people), 1))
    used = usable[first] & usable[second]
    return Pairs(scores[first, second], genuine[first, second], used, second - first, 1 - usable.mean())
