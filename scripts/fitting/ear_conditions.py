"""Fit what keeps strangers who share a condition apart: python -m scripts.fitting.ear_conditions

It writes ``matchers/ear/conditions.npz`` in two minutes, from every other person of AMI in random conditions.
Only directions in which one ear's map varies and a few weights are kept. Fit the calibrations again afterwards.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import QuantileRegressor

from multibio.datasets import Sample
from multibio.matchers import Templates, get_matcher
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.maps import FILE, Conditions, residuals
from multibio.matchers.maths.subspace import whitening
from scripts.conditions.ear import FAMILIES, UNSEEN
from scripts.conditions.ear_crops import CROPS
from scripts.harness.ear_conditions import located, shared
from scripts.harness.ear_sets import People, fitted_half
from scripts.harness.protocols import extract_set, load_set
from scripts.synthetic.ear_views import CANVAS, view

CONDITIONS = 7  # of each family
WEB_GROUPS = 10  # in which everyone is seen as in a web photo
NUISANCES = 64
SHRINKAGE = 1.0
QUANTILE = 0.99  # of strangers' scores, whose log is regressed on the signs
MOST_PAIRS = 300  # of one group
CAUTION = 1.5  # multiplies the log of every factor, as a pair gets only the milder of its two


class Group(NamedTuple):
    """Templates that share a condition, and the number of each one's person."""

    templates: Templates
    person: np.ndarray


def pictures() -> Iterator[People]:
    """The people as they are, first, and then in each condition."""
    people, rng = fitted_half(load_set("ear", "ami")), np.random.default_rng(0)
    yield people
    fitted = {name: family for name, family in FAMILIES.items() if name not in UNSEEN}
    yield from (spoilt for _, spoilt in shared(people, fitted, CONDITIONS, views=1, seed=0))
    for _ in range(WEB_GROUPS):
        chosen = {person: located(own[rng.integers(len(own))]) for person, own in people.items()}
        yield {
            person: [Sample(view(ear.cut(CANVAS).pixels, rng).grey, "ear")] for person, ear in chosen.items()
        }
    yield from cropped(people)


def cropped(people: People) -> Iterator[People]:
    """Everyone in one view and one tight crop, as a fixed camera and a detector give them."""
    for crop in (crop for name, crop in CROPS.items() if name.startswith("tight")):
        for samples in zip(*people.values(), strict=True):
            yield {
                person: [Sample(crop(located(one)), "ear")]
                for person, one in zip(people, samples, strict=True)
            }


def groups() -> Iterator[Group]:
    for people in pictures():
        extracted = extract_set(get_matcher("ear", "ear-texture"), people).values()
        usable = [(person, template) for person, own in enumerate(extracted) for template in own if template]
        if len(usable) > 1:
            yield Group(Templates.of(one for _, one in usable), np.array([person for person, _ in usable]))


def fit(groups: Sequence[Group]) -> Conditions:
    """The first group is of ordinary ears, of which a typical one gets a factor of 1."""
    maps = np.concatenate([residuals(group.templates)[0] for group in groups])
    whiten = whitening(maps.reshape(len(maps), -1), np.concatenate([g.person for g in groups]), SHRINKAGE)
    damped = Conditions((whiten.nuisances * np.sqrt(whiten.damping)[:, None])[:NUISANCES], np.empty(0))
    scores, signs = [], []
    for templates, person in groups:
        maps, own = damped.corrected(templates)
        pairs = np.argwhere(np.triu(person[:, None] != person))
        first, second = np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS].T
        scores.append(correlations(maps, maps)[first, second])
        signs.append((own[first] + own[second]) / 2)
    tail = QuantileRegressor(quantile=QUANTILE, alpha=0, fit_intercept=False, solver="highs-ipm")
    likeness = tail.fit(np.concatenate(signs), np.log(np.concatenate(scores).clip(0.01))).coef_
    likeness[0] -= np.median(signs[0] @ likeness)
    return damped._replace(likeness=np.float32(CAUTION * likeness))


def write(conditions: Conditions) -> None:
    np.savez_compressed(FILE, **{name: np.float16(array) for name, array in conditions._asdict().items()})


if __name__ == "__main__":
    write(fit(list(groups())))
