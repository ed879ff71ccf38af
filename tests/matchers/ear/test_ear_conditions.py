"""Strangers whose ears share a condition, among people and conditions that no fit has seen."""

import cv2
import numpy as np
import pytest

from multibio.datasets.images import read_image
from multibio.matchers import Templates, get_matcher
from multibio.matchers.ear.drawn_lines import drawn_lines
from multibio.matchers.ear.maps import conditions
from scripts.benchmarks.ear_conditions import SEED, named_strangers
from scripts.conditions.ear import FAMILIES
from scripts.harness.decisions import Decisions, Labelled, decide
from scripts.harness.ear_conditions import decisions, shared
from scripts.harness.ear_sets import fitted_half, unseen_half
from scripts.harness.protocols import load_set

RATE = 0.001


def spoilt(families, views=1):
    people = unseen_half(load_set("ear", "ami"))
    return [own for _, own in shared(people, {name: FAMILIES[name] for name in families}, 1, views, SEED)]


@pytest.mark.parametrize(
    ("families", "allowance"),
    [(("shake", "bands", "marks", "backdrop", "thumbnail"), 3), (("tone", "worn", "screen", "ghost"), 10)],
)
def test_strangers_keep_the_rate(data, families, allowance):
    found = sum(map(decisions, spoilt(families)), Decisions())
    assert found.refused < found.samples / 3
    assert found.false_match_rate <= allowance * RATE


def test_shaken_mates_match_and_shaken_strangers_do_not(data):
    found = decisions(*spoilt(["shake"], views=2))
    assert found.true_match_rate >= 0.35
    assert found.false_match_rate <= 3 * RATE


def with_guide(sample, colour, width):
    pixels = read_image(sample, "RGB", 240).pixels.copy()
    size = np.array(pixels.shape[1::-1])
    return cv2.ellipse(
        pixels, size // 2, (size * (0.32, 0.38)).astype(int), 0, 0, 360, colour, width, cv2.LINE_AA
    )


@pytest.mark.parametrize(("colour", "width"), [((255, 255, 255), 6), ((0, 0, 0), 3), ((0, 255, 0), 1)])
def test_a_capture_guide_is_not_taken_for_the_ear(data, colour, width):
    people = list(unseen_half(load_set("ear", "ami")).items())[:12]
    found = decide(
        [Labelled(with_guide(one, colour, width), who) for who, own in people for one in own[:2]], "ear"
    )
    assert found.false_matches <= 1  # of 264
    assert found.true_match_rate >= 0.75


def test_only_a_drawn_line_is_found(synthetic):
    sample = synthetic("ear", 0)[0]
    plain = read_image(sample, "L").pixels
    guided = cv2.cvtColor(with_guide(sample, (255, 255, 255), 3), cv2.COLOR_RGB2GRAY)
    assert not drawn_lines(plain).any()
    assert drawn_lines(guided)[guided == 255].all()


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
