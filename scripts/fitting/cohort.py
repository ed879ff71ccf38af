"""Fits the cohort of any embedding matcher on groups of strangers, each of which shares a condition.

Only means and leading directions over many people and conditions are kept: see ``matchers/cohort.py``.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from multibio.matchers import Template, Templates
from multibio.matchers.cohort import Cohort, cohort_file, shipped_cohort
from multibio.matchers.vectors import VectorMatcher, unit_rows

ORDINARY = "ordinary"
"""The family of samples in no special condition, whose scores the others are brought down to."""

_DEVIATIONS = 3.1  # over their mean, which one pair of strangers in a thousand passes
_FOLDS = 4
_MOST_PAIRS = 2000  # of one group


@dataclass(frozen=True)
class Group:
    """Samples that share a condition.

    Attributes:
        embeddings: Of length 1, (samples, dimensions).
        person: Who each shows. A name means the same person in every group.
    """

    family: str
    embeddings: np.ndarray
    quality: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, matcher: VectorMatcher, family: str, named: Sequence[tuple[str, Template]]) -> "Group":
        """From one or more templates, each with its person's name."""
        templates = Templates.of(template for _, template in named)
        embeddings = unit_rows(matcher.embed(templates, {}))
        return cls(family, embeddings, templates.quality, np.array([person for person, _ in named]))

    def __getitem__(self, rows: np.ndarray) -> "Group":
        return Group(self.family, self.embeddings[rows], self.quality[rows], self.person[rows])


@dataclass(frozen=True)
class Recipe:
    """What may differ between matchers.

    Attributes:
        nuisances: How many directions are damped in every embedding.
        damping: How hard: a direction is halved in power when it varies by 1 / this times the mean variance.
        spreads: How many directions are damped for each family.
        family_damping: As ``damping``, for those.
        caution: Multiplies the log of every factor.
    """

    nuisances: int = 64
    damping: float = 1.0
    spreads: int = 16
    family_damping: float = 0.5
    caution: float = 1.0


def fit(groups: Sequence[Group], recipe: Recipe = Recipe()) -> Cohort:
    """A cohort from groups of a dozen people or more each, among which are ``ORDINARY`` ones.

    How alike strangers remain is learnt half from families that the first two steps have seen, and half from
    families that were left out of them, as the next condition may be a new one.
    """
    cohort = _corrections(groups, recipe)
    pairs = [_strangers(cohort, group) for group in groups]
    ordinary = [own for own, group in zip(pairs, groups, strict=True) if group.family == ORDINARY]
    families = sorted({group.family for group in groups} - {ORDINARY})
    for left_out in filter(None, (families[fold::_FOLDS] for fold in range(_FOLDS))):
        blind = _corrections([group for group in groups if group.family not in left_out], recipe)
        pairs += [_strangers(blind, group) for group in groups if group.family in left_out]
    usual = np.concatenate([signs for _, signs, _ in ordinary])
    likeness = _likeness(*map(np.concatenate, zip(*pairs, strict=True)))
    likeness[0] -= np.median(usual @ likeness)
    return replace(cohort, likeness=np.float32(recipe.caution * likeness))


def write(matcher: VectorMatcher, cohort: Cohort) -> None:
    """Ship a cohort. Then raise the matcher's ``revision`` and fit its calibration again."""
    file = cohort_file(matcher)
    assert file is not None
    np.savez_compressed(file, **{name: array.astype(np.float16) for name, array in vars(cohort).items()})
    shipped_cohort.cache_clear()


def _corrections(groups: Sequence[Group], recipe: Recipe) -> Cohort:
    """The first two steps."""
    embeddings = np.concatenate([group.embeddings for group in groups])
    names = [ORDINARY, *sorted({group.family for group in groups} - {ORDINARY})]
    family = np.concatenate([[names.index(group.family)] * len(group.person) for group in groups])
    _, person, sizes = np.unique(
        np.concatenate([group.person for group in groups]), return_inverse=True, return_counts=True
    )
    mean = embeddings[family == 0].mean(axis=0)
    sums = np.zeros((len(sizes), len(mean)), np.float32)
    np.add.at(sums, person, embeddings)
    within = (embeddings - (sums / sizes[:, None])[person])[sizes[person] > 1]
    nothing = np.empty(0)
    cohort = Cohort(mean, _damping(within, recipe.nuisances, recipe.damping), *[nothing] * 5)
    vectors = cohort.damped(embeddings)[0]
    judge = LogisticRegression(C=10, max_iter=100, tol=1e-3).fit(vectors, family)
    centres = np.array([vectors[family == n].mean(axis=0) for n in range(len(names))])
    spreads = [
        _damping(vectors[family == n] - centres[n], recipe.spreads, recipe.family_damping)
        for n in range(len(names))
    ]
    implied = len(names) - len(judge.coef_)  # of two classes, the first is given no weights
    return replace(
        cohort,
        resemblance=np.pad(judge.coef_, [(implied, 0), (0, 0)]).astype(np.float32),
        priors=np.pad(judge.intercept_, (implied, 0)).astype(np.float32),
        centres=centres,
        spreads=np.array(spreads),
    )


def _damping(deviations: np.ndarray, count: int, strength: float) -> np.ndarray:
    """The leading directions of some deviations, scaled so that ``x - x @ result.T @ result`` whitens them."""
    _, singular, axes = randomized_svd(deviations, count, n_iter=3, random_state=0)
    excess = strength * (singular**2 - singular[-1] ** 2) / np.square(deviations).sum(axis=0).mean()
    scaled = axes * np.sqrt(1 - (1 + excess) ** -0.5)[:, None]
    return np.pad(scaled, [(0, count - len(scaled)), (0, 0)]).astype(np.float32)


def _strangers(cohort: Cohort, group: Group) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A group's pairs of strangers: their cosines once corrected, their mean signs and their weights."""
    vectors, signs = cohort.corrected(group.embeddings, group.quality)
    pairs = np.argwhere(np.triu(group.person[:, None] != group.person))
    first, second = np.random.default_rng(0).permutation(pairs)[:_MOST_PAIRS].T
    weights = np.full(len(first), len(group.person) / max(len(first), 1))
    return (vectors @ vectors.T)[first, second], (signs[first] + signs[second]) / 2, weights


def _likeness(scores: np.ndarray, signs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weights of the signs that give the log of the score that one pair in a thousand reaches.

    Scores are taken to be normal, with a mean that is linear in the signs and a deviation that is log-linear.
    """
    signs, weights = signs.astype(float), weights / weights.sum()
    root = np.sqrt(weights)
    mean = signs @ np.linalg.lstsq(signs * root[:, None], scores * root)[0]

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        squares = (scores - mean) ** 2 * np.exp(-2 * signs @ slopes)
        return weights @ (signs @ slopes + squares / 2), (weights * (1 - squares)) @ signs

    start = np.eye(signs.shape[1])[0] * np.log(scores.std())
    tail = mean + _DEVIATIONS * np.exp(signs @ minimize(loss, start, jac=True).x)
    return np.linalg.lstsq(signs * root[:, None], np.log(np.maximum(tail, scores.std())) * root)[0]
