"""Fits the cohort of any embedding matcher on groups of strangers, each of which shares a condition.

Only means and leading directions over many people and conditions are kept: see ``matchers/cohort.py``.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.special import expit

from multibio.matchers import Template, Templates
from multibio.matchers.cohort import IN_CROWD, KNOTS, Cohort, cohort_file, levels, read_cohort, shipped_cohort
from multibio.matchers.vectors import VectorMatcher, unit_rows

ORDINARY = "ordinary"
"""The family of samples in no special condition, whose scores the others are brought down to."""

JUNK = "junk"
"""The family of things that get past extraction but must never match, such as drawings. It is never a crowd."""

_FEWEST_PEOPLE = 5  # in a group that counts
_MOST_SHARED = (
    0.2  # mean cosine of a family's strangers; one with more weighs less, or it would drown the rest
)
_OWN_DIRECTION = 0.015  # mean cosine that a family's own direction must explain, beyond chance, to be a sign
_STRAYS = 0.05  # of a crowd's samples may fall short of belonging to it
_CROWD_NUISANCES = 20

_FOLDS = 3
_MOST_PAIRS = 20_000  # of one group
_RATES = (0.01, 0.001)  # at which strangers in a condition are made as alike as ordinary ones
_JUNK_WEIGHT = 30.0  # times as much as other pairs, those of junk count
_SURELY_JUNK = 3.0  # the knot from which the sign of junk counts, as real people often reach those below
_SOFTNESS = 0.05  # of the log of a score, over which a pair goes from reaching a level to not
_MOST_STEP = 3.0  # of the excess, so that no factor comes to 0
_RIDGE = 0.02  # on the squares of the excess, so that a few pairs cannot make a rare sign weigh much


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
        nuisances: How many directions are damped.
        sharing: How hard those are damped that strangers in one condition share. At 1, a direction is halved in
            power if they share as much of it as a random direction holds.
        damping: The same, for those in which one person's samples vary.
        caution: Strangers in a condition may reach the scores of ordinary ones this many times less often.
        novelty: How much the families count as they are when left out of the fit, against as they are when in it.
        sparing: How many times as much it costs to lower an ordinary sample's factor as another's.
        crowd_margin: Added to a crowd's excess, as its directions were fitted on the very people judged.
        relief: See ``Cohort``. At 1, a pair bears the factors of both its sides in full.
    """

    nuisances: int = 64
    sharing: float = 4.0
    damping: float = 1.0
    caution: float = 1.0
    novelty: float = 0.3
    sparing: float = 1.0
    crowd_margin: float = 0.35
    relief: float = 1.0


class _Pairs(NamedTuple):
    """Pairs of strangers.

    Attributes:
        scores: Their cosines once damped.
        covered: The mean of the two sides' ``levels``.
        gaps: Half the difference between those.
    """

    scores: np.ndarray
    covered: np.ndarray
    gaps: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, group: Group, blind: Cohort, signs: np.ndarray, weight: float) -> "_Pairs":
        """A group's pairs, which together weigh ``weight`` for each of its samples."""
        vectors, covered = blind.damped(group.embeddings, group.quality)[0], np.hstack(levels(signs))
        pairs = np.argwhere(np.triu(group.person[:, None] != group.person))
        first, second = np.random.default_rng(0).permutation(pairs)[:_MOST_PAIRS].T
        weights = np.full(len(first), weight * len(vectors) / len(first))
        one, other = covered[first], covered[second]
        return cls((vectors @ vectors.T)[first, second], (one + other) / 2, (one - other) / 2, weights)

    @classmethod
    def join(cls, parts: Sequence["_Pairs"]) -> "_Pairs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def fit(groups: Sequence[Group], recipe: Recipe = Recipe()) -> Cohort:
    """A cohort from groups of a dozen people or more each, among which are ``ORDINARY`` ones.

    The next condition will be a new one, and may be of a new family. So how alike a group's strangers remain is
    judged twice: after a damping that has not seen the group, and with its whole family and that family's signs
    left out. The second is what makes the general signs, such as quality, carry over.
    """
    groups = [group for group in groups if len(set(group.person)) >= _FEWEST_PEOPLE]
    cohort, sign_families = _with_signs(groups, _nuisances(groups, recipe))
    signs = [cohort.damped(group.embeddings, group.quality)[1] for group in groups]
    sizes = Counter(group.family for group in groups)
    ordinary, pairs = [], []
    for fold in range(_FOLDS):
        kept = [group for n, group in enumerate(groups) if n % _FOLDS != fold or sizes[group.family] == 1]
        blind = replace(cohort, nuisances=_nuisances(kept, recipe))
        for group, own in zip(groups[fold::_FOLDS], signs[fold::_FOLDS], strict=True):
            if (
                group.family == JUNK
            ):  # it answers to its own sign alone, or it would burden those of real people
                pairs.append(_Pairs.of(group, blind, own * (sign_families == JUNK), _JUNK_WEIGHT))
            else:
                pairs.append(_Pairs.of(group, blind, own, 1))
            ordinary += pairs[-1:] * (group.family == ORDINARY)
    families = sorted(sizes.keys() - {ORDINARY, JUNK, *sign_families[: len(cohort.crowds)]})
    for left_out in filter(None, (families[fold::_FOLDS] for fold in range(_FOLDS))):
        blind = replace(cohort, nuisances=_nuisances([g for g in groups if g.family not in left_out], recipe))
        pairs += [
            _Pairs.of(group, blind, own * (sign_families != group.family), recipe.novelty)
            for group, own in zip(groups, signs, strict=True)
            if group.family in left_out
        ]
    worth = np.concatenate(
        [[{ORDINARY: recipe.sparing, JUNK: 0}.get(g.family, 1)] * len(g.person) for g in groups]
    )
    everyone, most = _Pairs.join(pairs), np.full(cohort.excess.shape, _MOST_STEP)
    most[np.ix_(np.array(KNOTS[:-1]) < _SURELY_JUNK, sign_families == JUNK)] = 0
    excess = _least_excess(
        everyone._replace(weights=everyone.weights * recipe.caution / np.count_nonzero(worth)),
        _Pairs.join(ordinary).scores,
        worth @ np.hstack(levels(np.concatenate(signs))) / np.count_nonzero(worth),
        most.ravel(),
        recipe.relief,
    ).reshape(cohort.excess.shape)
    excess[0, : len(cohort.crowds)] += recipe.crowd_margin
    return replace(cohort, excess=excess.astype(np.float32), relief=recipe.relief)


def write(matcher: VectorMatcher, cohort: Cohort) -> None:
    """Ship a cohort. Then raise the matcher's ``revision`` and fit its calibration again."""
    file = cohort_file(matcher)
    assert file is not None
    np.savez_compressed(file, **{name: np.float16(array) for name, array in vars(cohort).items()})
    shipped_cohort.cache_clear()
    read_cohort.cache_clear()


def _nuisances(groups: Sequence[Group], recipe: Recipe) -> np.ndarray:
    """Directions, scaled so that ``x - x @ result.T @ result`` whitens them. The first goes altogether."""
    dimensions = groups[0].embeddings.shape[1]
    unwanted = dimensions * (recipe.sharing * _shared(groups) + recipe.damping * _within(groups))
    count = min(recipe.nuisances, dimensions - 1)
    values, axes = eigh(unwanted, subset_by_index=(dimensions - count - 1, dimensions - 1))
    powers = 1 + np.maximum(values[::-1], 0)
    taken = 1 - np.sqrt(powers[-1] / powers[:-1])
    taken[0] = 1
    return (axes.T[:0:-1] * np.sqrt(taken)[:, None]).astype(np.float32)


def _shared(groups: Sequence[Group]) -> np.ndarray:
    """The mean outer product of two strangers in one condition, with every family weighing the same."""
    rows, weights = [], []
    families = {group.family for group in groups}
    for family in sorted(families):
        own, shares = [], []
        for group in (group for group in groups if group.family == family):
            # All pairs, less those of one person.
            sums, sizes, _ = _by_person(group.embeddings, group.person)
            own += [sums.sum(axis=0), *sums]
            shares.append(np.append(1, -np.ones(len(sums))) / (sizes.sum() ** 2 - sizes @ sizes))
        share = np.concatenate(shares) / len(shares)
        rows += own
        weights.append(share / max(share @ np.square(own).sum(axis=1) / _MOST_SHARED, 1))
    stacked = np.array(rows)
    return (stacked.T * np.concatenate(weights, dtype=np.float32)) @ stacked / len(families)


def _within(groups: Sequence[Group]) -> np.ndarray:
    """The covariance of one person's samples over all conditions, with a trace of 1."""
    embeddings = np.concatenate([group.embeddings for group in groups])
    sums, sizes, person = _by_person(embeddings, np.concatenate([group.person for group in groups]))
    deviations = embeddings - (sums / np.float32(sizes[:, None]))[person]
    return deviations.T @ deviations / np.square(deviations).sum()


def _by_person(embeddings: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's sum and number of rows, and each row's index into those."""
    _, person, sizes = np.unique(names, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(embeddings[np.argsort(person, kind="stable")], np.cumsum(sizes) - sizes)
    return sums, sizes, person


def _with_signs(groups: Sequence[Group], nuisances: np.ndarray) -> tuple[Cohort, np.ndarray]:
    """A cohort with its crowds and directions but no excess yet, and the family of each sign that has one."""
    families = {name: [g for g in groups if g.family == name] for name in sorted({g.family for g in groups})}
    ordinary = _joined(families.pop(ORDINARY))
    common = nuisances[0] * np.sign(_joined(groups).embeddings.mean(axis=0) @ nuisances[0])
    wholes = {name: _joined(family) for name, family in families.items()}
    own = {
        name: axis for name, whole in wholes.items() if (axis := _own_direction(whole, common)) is not None
    }

    def lies_apart(name: str) -> bool:
        usual = ordinary.embeddings @ own[name]
        return (
            np.quantile(wholes[name].embeddings @ own[name], _STRAYS)
            > usual.mean() + IN_CROWD[1] * usual.std()
        )

    apart = [name for name in own if name != JUNK and lies_apart(name)]
    names = [*apart, *(name for name in own if name not in apart)]
    crowds = [_crowd(wholes[name].embeddings, nuisances) for name in apart]
    axes = np.array([*(own[name] for name in names), common])
    usual = np.array([[0], [1]], np.float32).repeat(len(axes) + 2, axis=1)
    stacked = np.array(crowds, np.float32).reshape(-1, _CROWD_NUISANCES, len(common))
    cohort = Cohort(nuisances, stacked, axes, usual, np.zeros((len(KNOTS) - 1, len(axes) + 2)))
    signs = replace(cohort, crowds=stacked[:0]).damped(ordinary.embeddings, ordinary.quality)[1][:, :-1]
    usual[:, :-1] = signs.mean(axis=0), signs.std(axis=0)  # quality has its own scale
    return cohort, np.array([*names, "", "", ""])


def _joined(groups: Sequence[Group]) -> Group:
    columns = zip(*((group.embeddings, group.quality, group.person) for group in groups), strict=True)
    return Group(groups[0].family, *map(np.concatenate, columns))


def _own_direction(group: Group, common: np.ndarray) -> np.ndarray | None:
    """The direction of a group's mean, less the one common to all conditions, if it is more than chance."""
    mean = group.embeddings.mean(axis=0)
    mean -= mean @ common * common
    return mean / np.linalg.norm(mean) if mean @ mean > _OWN_DIRECTION + 1 / len(set(group.person)) else None


def _crowd(embeddings: np.ndarray, nuisances: np.ndarray) -> np.ndarray:
    """A crowd's leading directions, scaled to bring each down to the power of the next after them."""
    _, singular, axes = np.linalg.svd(embeddings - embeddings @ nuisances.T @ nuisances, full_matrices=False)
    taken = 1 - singular[_CROWD_NUISANCES] / singular[:_CROWD_NUISANCES]
    return axes[:_CROWD_NUISANCES] * np.sqrt(taken)[:, None]


def _least_excess(
    pairs: _Pairs, ordinary: np.ndarray, cost: np.ndarray, most: np.ndarray, relief: float
) -> np.ndarray:
    """The excess that costs usable samples least, while pairs reach high scores no more often than ordinary ones.

    This is a quantile regression of the log scores at each of ``_RATES``, with its corner rounded. ``cost`` is the
    weighted mean of the ``levels`` of usable samples, and ``most`` bounds each step.
    """
    rates = np.array(_RATES)[:, None]
    usual = np.quantile(ordinary, 1 - rates)
    near = pairs.scores > usual.min() * np.exp(-10 * _SOFTNESS)  # the rest add nothing to the loss
    logs, covered = np.log(pairs.scores[near] / usual), pairs.covered[near].astype(float)
    gaps, weights = pairs.gaps[near].astype(float), pairs.weights[near] / rates / len(rates)

    def loss(excess: np.ndarray) -> tuple[float, np.ndarray]:
        apart = gaps @ excess
        spared = np.minimum(np.abs(apart), np.log(relief))  # the log of what ``pair_factor`` gives back
        over = (logs - covered @ excess + spared) / _SOFTNESS
        value = (cost + _RIDGE * excess / 2) @ excess + _SOFTNESS * np.sum(weights * np.logaddexp(0, over))
        pull, sides = (weights * expit(over)).sum(axis=0), np.sign(apart) * (spared < np.log(relief))
        return value, cost + _RIDGE * excess - pull @ covered + (pull * sides) @ gaps

    return np.asarray(minimize(loss, np.zeros(len(cost)), jac=True, bounds=[(0, top) for top in most]).x)
