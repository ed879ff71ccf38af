"""How alike are strangers who look or sound like a sample?

Strangers who share a condition, such as a shaken camera, a telephone line or an age, share a direction in the
embedding, and have fewer directions left to differ in. A cohort holds the statistics of strangers in many
conditions, and corrects each embedding by itself, in two steps:

1. The directions that strangers in one condition tend to share are damped. If the sample is in a crowd, a family
   that lies wholly apart from ordinary samples, so are the few directions that the crowd fills.
2. It is shortened by as much as strangers who show the same signs of a condition are still too alike.
   A pair in which only one side shows a condition does not share it, and may get some of that back.

So it needs only a stored template, and a score stays one dot product, times the ``pair_factor``.
``scripts/fitting/cohort.py`` fits a cohort.
"""

import sys
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from multibio.matchers.contract import Matcher
from multibio.matchers.shipped import read_arrays

KNOTS = (0.5, 1.5, 3.0, 4.5, 6.0)
"""Values of a sign, in standard deviations over ordinary samples. The excess is a broken line between them."""

IN_CROWD = (4.5, 5.5)
"""Values of a crowd's sign between which a sample comes to belong to it."""

_LEAD = (0.5, 1.5)  # the same for that sign's lead over every other direction's
_BEST_QUALITY = 0.9  # a sign of 0; a quality of 0 is the last of the knots
_BLOCK = 1024  # rows that are corrected together, so that they stay in the processor's cache
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Cohort:
    """Summary statistics of strangers' embeddings. No array holds a person.

    A sign is a measure of how far a sample shows a condition: how far it lies along one of ``directions``, how
    much of it was damped, or how poor its quality is.

    Attributes:
        nuisances: Directions to damp, each as long as the root of the share taken off: (count, dimensions).
        crowds: The like for each crowd: (crowds, count, dimensions).
        directions: Of each crowd, of each family that has its own, and of all conditions: (count, dimensions).
        usual: Each sign's mean and standard deviation over ordinary samples, by which it is scaled: (2, signs).
        excess: The log of how many times the usual score strangers reach, as the step that each sign adds from
            one of ``KNOTS`` to the next: (knots - 1, signs).
        relief: The most by which ``pair_factor`` may exceed the product of the two sides' factors, as a ratio.
    """

    nuisances: np.ndarray
    crowds: np.ndarray
    directions: np.ndarray
    usual: np.ndarray
    excess: np.ndarray
    relief: float = 1.0

    def __call__(self, embeddings: np.ndarray, quality: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unit embeddings to corrected unit vectors, and each one's factor, which is 1 for an ordinary sample."""
        vectors, excess = np.empty_like(embeddings), np.empty(len(embeddings), np.float32)
        for start in range(0, len(embeddings), _BLOCK):
            rows = slice(start, start + _BLOCK)
            vectors[rows], signs = self.damped(embeddings[rows], quality[rows])
            excess[rows] = sum(level @ step for level, step in zip(levels(signs), self.excess, strict=True))
        return vectors, np.exp(-np.maximum(excess, 0) / 2)  # each side of a comparison bears half

    def damped(self, embeddings: np.ndarray, quality: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unit vectors after the first step, and their signs: (rows, signs)."""
        along = embeddings @ self.nuisances.T
        vectors = embeddings - along @ self.nuisances
        rest = along[:, 1:]  # the first nuisance is among the directions already
        poorness = KNOTS[-1] * (1 - quality / _BEST_QUALITY)
        signs = np.column_stack([embeddings @ self.directions.T, _lengths(rest), poorness])
        signs = (signs - self.usual[0]) / self.usual[1]
        for sign, crowd in enumerate(self.crowds):
            membership = _ramp(signs[:, sign], *IN_CROWD)
            rows = np.flatnonzero(membership)
            rivals = np.delete(signs[rows, : len(self.directions)], sign, axis=1).max(axis=1)
            membership[rows] *= _ramp(signs[rows, sign] - rivals, *_LEAD)
            vectors[rows] -= membership[rows, None] * (vectors[rows] @ crowd.T @ crowd)
            # A crowd has an excess of its own, as other families' directions would misjudge it.
            signs[rows, :-1] *= 1 - membership[rows, None]
            signs[:, sign] = KNOTS[-1] * membership
        vectors /= np.maximum(_lengths(vectors), _TINY)[:, None]
        return vectors, signs


def pair_factor(first: np.ndarray, second: np.ndarray, relief: float) -> np.ndarray:
    """What a cosine is multiplied by, from the factors of its two sides, which broadcast together.

    Strangers share a condition only as far as the milder side shows it, so that side's factor stands for both.
    The bound of ``relief`` keeps junk, whose factor is very low, from matching an ordinary sample.
    """
    return np.asarray(np.minimum(np.maximum(first, second) ** 2, relief * first * second))


def levels(signs: np.ndarray) -> list[np.ndarray]:
    """For each stretch between two ``KNOTS``, how much of it each sign has covered, from 0 to 1."""
    return [_ramp(signs, low, high) for low, high in pairwise(KNOTS)]


def cohort_file(matcher: Matcher) -> Path | None:
    """``<name>.cohort.npz`` beside the matcher's module. A matcher that is typed into a notebook has none."""
    home = getattr(sys.modules[type(matcher).__module__], "__file__", None)
    return Path(home).with_name(f"{matcher.name}.cohort.npz") if home else None


@cache
def shipped_cohort(matcher: Matcher) -> Cohort | None:
    file = cohort_file(matcher)
    return read_cohort(file) if file and file.is_file() else None


@cache
def read_cohort(file: Path) -> Cohort:
    arrays = dict(read_arrays(file))
    relief = float(arrays.pop("relief", 1))
    return Cohort(**arrays, relief=relief)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((values - low) / (high - low), 0, 1)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
