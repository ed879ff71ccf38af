"""Strangers whose ears share a condition, among people and conditions that no fit has seen."""

import numpy as np
import pytest

from multibio.matchers import Templates, get_matcher
from multibio.matchers.ear.maps import conditions
from scripts.benchmarks.ear_conditions import SEED, named_strangers
from scripts.conditions.ear import FAMILIES, UNSEEN
from scripts.harness.decisions import Decisions
from scripts.harness.ear_conditions import decisions, shared
from scripts.harness.ear_sets import fitted_half, unseen_half
from scripts.harness.protocols import load_set

RATE = 0.001


def spoilt(families, views=1):
    people = unseen_half(load_set("ear", "ami"))
    return [own for _, own in shared(people, {name: FAMILIES[name] for name in families}, 1, views, SEED)]


@pytest.mark.parametrize(
    ("families", "allowance"), [(("shake", "bands", "marks", "backdrop", "thumbnail"), 3), (UNSEEN, 10)]
)
def test_strangers_keep_the_rate(data, families, allowance):
    found = sum(map(decisions, spoilt(families)), Decisions())
    assert found.refused < found.samples / 3
    assert found.false_match_rate <= allowance * RATE


def test_shaken_mates_match_and_shaken_strangers_do_not(data):
    found = decisions(*spoilt(["shake"], views=2))
    assert found.true_match_rate >= 0.35
    assert found.false_match_rate <= 3 * RATE


def test_no_sign_of_a_condition_raises_a_score():
    assert (conditions().likeness[1:] >= 0).all()


def test_a_watermarked_minority_of_a_gallery_lets_few_strangers_in(data):
    ordinary = {person: own[:1] for person, own in fitted_half(load_set("ear", "ami")).items()}
    assert sum(named_strangers(*spoilt(["marks"]), ordinary)) <= 1  # of 20, each with a chance of 1%


def test_a_template_that_shows_nothing_gets_an_empty_map(synthetic):
    template = get_matcher("ear", "ear-texture").extract(synthetic("ear", 0)[0])
    empty = Templates.from_stacks(**{name: 0 * array[None] for name, array in template.arrays.items()})
    maps, factors = conditions()(empty)
    assert not maps.any()
    assert np.isfinite(factors).all()
