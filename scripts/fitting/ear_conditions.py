"""Fit what keeps strangers who share a condition apart: python -m scripts.fitting.ear_conditions

It writes ``matchers/ear/conditions.npz`` in two minutes. The directions in which one ear's map varies come from
synthetic ears alone, in random conditions. Nine weights come from every other person of AMI, in the same
families of conditions. Fit the calibrations again afterwards.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from multibio.datasets import Sample
from multibio.datasets.synthetic.ear import photos
from multibio.matchers import Template, Templates, get_matcher
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.maps import FILE, Conditions, Signs, residuals
from multibio.matchers.maths.subspace import whitening
from scripts.conditions.ear import FAMILIES, UNSEEN
from scripts.conditions.ear_crops import CROPS
from scripts.harness.ear_conditions import located, shared
from scripts.harness.ear_sets import People, fitted_half
from scripts.harness.protocols import extract_set, load_set
from scripts.synthetic.ear_views import CANVAS, view

SYNTHETIC_PEOPLE = range(7000, 7050)  # each number seeds that person's conditions too
SYNTHETIC_PHOTOS = 2  # of each
SYNTHETIC_WEB_VIEWS = 3
VARIETY = 3

CONDITIONS = 7  # of each family
WEB_GROUPS = 10  # in which everyone is seen as in a web photo
NUISANCES = 64
SHRINKAGE = 1.0
QUANTILE = 0.99  # of strangers' scores, whose log is regressed on the signs
MOST_PAIRS = 300  # of one group
CAUTION = 1.5  # multiplies the log of every factor, as a pair gets only the milder of its two

# No sign may raise a score, so the other weights are at least 0. Left free, the two signs of a blur come out
# negative, and blurred strangers match too often.
LEAST_WEIGHTS = {"constant": -np.inf, "poorness": 0.25, "smoothness": 3.0}


class Group(NamedTuple):
    """Templates, and the number of each one's person."""

    templates: Sequence[Template]
    person: np.ndarray


def pictures(people: People, conditions: int, web_groups: int, seed: int) -> Iterator[People]:
    """The people as they are, first, and then in so many ``conditions`` of each family."""
    rng = np.random.default_rng(seed)
    yield people
    fitted = {name: family for name, family in FAMILIES.items() if name not in UNSEEN}
    yield from (spoilt for _, spoilt in shared(people, fitted, conditions, views=1, seed=seed))
    for _ in range(web_groups):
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


def group_of(people: People) -> Group:
    extracted = extract_set(get_matcher("ear", "ear-texture"), people).values()
    usable = [(person, template) for person, own in enumerate(extracted) for template in own if template]
    return Group([template for _, template in usable], np.array([person for person, _ in usable]))


def synthetic_pictures(person: int) -> list[Sample]:
    """One synthetic ear as it is, and in conditions that are drawn for it alone."""
    own = {"": [Sample(photo.pixels, "ear") for photo in photos(person, SYNTHETIC_PHOTOS, VARIETY)]}
    return [sample for people in pictures(own, 1, SYNTHETIC_WEB_VIEWS, seed=person) for sample in people[""]]


def real_groups() -> list[Group]:
    people = fitted_half(load_set("ear", "ami"))
    groups = map(group_of, pictures(people, CONDITIONS, WEB_GROUPS, seed=0))
    return [group for group in groups if len(group.templates) > 1]


def fit_nuisances(synthetic: Group) -> np.ndarray:
    """The directions in which one ear's map varies. They can be drawn as pictures, so no real ear may go in."""
    maps = residuals(Templates.of(synthetic.templates))[0]
    whiten = whitening(maps.reshape(len(maps), -1), synthetic.person, SHRINKAGE)
    return (whiten.nuisances * np.sqrt(whiten.damping)[:, None])[:NUISANCES]


def fit_likeness(nuisances: np.ndarray, groups: Sequence[Group]) -> np.ndarray:
    """The first group is of ordinary ears, of which a typical one gets a factor of 1."""
    damped = Conditions(nuisances, np.empty(0))
    scores, signs = [], []
    for templates, person in groups:
        maps, own = damped.corrected(Templates.of(templates))
        pairs = np.argwhere(np.triu(person[:, None] != person))
        first, second = np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS].T
        scores.append(correlations(maps, maps)[first, second])
        signs.append((own[first] + own[second]) / 2)
    likeness = tail_weights(np.concatenate(signs), np.log(np.concatenate(scores).clip(0.01)))
    likeness[0] -= np.median(signs[0] @ likeness)
    return np.float32(CAUTION * likeness)


def tail_weights(signs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A regression for the ``QUANTILE`` of the scores, in which no weight is under its least.

    The linear programme's unknowns are the weights, and then how far each score lies over the line.
    """
    costs = np.concatenate([(1 - QUANTILE) * signs.sum(axis=0), np.ones(len(scores))])
    reached = sparse.hstack([sparse.csr_array(signs), sparse.eye_array(len(scores))])
    bounds = [(LEAST_WEIGHTS.get(name, 0), None) for name in Signs._fields] + [(0, None)] * len(scores)
    return linprog(costs, -reached, -scores, bounds=bounds).x[: signs.shape[1]]


def write(conditions: Conditions) -> None:
    np.savez_compressed(FILE, **{name: np.float16(array) for name, array in conditions._asdict().items()})


if __name__ == "__main__":
    nuisances = fit_nuisances(group_of({str(n): synthetic_pictures(n) for n in SYNTHETIC_PEOPLE}))
    write(Conditions(nuisances, fit_likeness(nuisances, real_groups())))
