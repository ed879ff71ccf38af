"""The ear matchers on real people."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers import get_matcher
from scripts.benchmarks.ear import extracted, is_found
from scripts.conditions.ear_crops import CROPS
from scripts.harness.decisions import Labelled, decide
from scripts.harness.ear_conditions import decisions, located
from scripts.harness.ear_sets import heads, junk, unseen_half
from scripts.harness.protocols import extract_set, gallery, load_set, pairs, score_matrix

pytestmark = pytest.mark.usefixtures("data")

MATCHER = get_matcher("ear", "ear-texture")


def test_posed_ears_with_a_gallery():
    figures = gallery(MATCHER, extracted(MATCHER, "ami"))
    assert figures.rank1 >= 0.96
    assert figures.eer <= 0.02


def test_posed_ears_on_pairs():
    assert pairs(MATCHER, unseen_half(extracted(MATCHER, "ami"))).eer <= 0.097


def test_web_ears_with_a_gallery():
    figures = gallery(MATCHER, extracted(MATCHER, "awe"))
    assert figures.rank1 >= 0.65
    assert figures.eer <= 0.14
    assert figures.failed < 0.05


@pytest.mark.parametrize("crop", ["tight, 50 px", "tight, the surroundings painted out"])
def test_strangers_in_tight_crops_keep_the_rate(crop):
    people = unseen_half(load_set("ear", "ami"))
    tight = {
        k: [replace(one, source=CROPS[crop](located(one))) for one in own[:2]] for k, own in people.items()
    }
    found = decisions(tight)
    assert found.refused <= 0.05 * found.samples
    assert found.false_match_rate <= 0.003


@pytest.mark.parametrize(("mirror", "tilt"), [(True, 0), (False, 25), (True, -25)])
def test_a_left_or_tilted_ear_is_the_same_person(mirror, tilt):
    people = unseen_half(load_set("ear", "ami"))
    probes = []
    for own in people.values():
        grey = read_image(own[1], "L", 240).pixels
        turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, len(grey) / 2), tilt, 1)
        grey = cv2.warpAffine(grey, turn, grey.shape[::-1], borderMode=cv2.BORDER_REFLECT)
        probes.append(Sample(cv2.flip(grey, 1) if mirror else grey, "ear"))
    enrolled = [own[:1] for own in unseen_half(extracted(MATCHER, "ami")).values()]
    scores = score_matrix(MATCHER, extract_set(MATCHER, {"": probes})[""], enrolled, fit=False)
    assert np.mean(scores.argmax(axis=1) == np.arange(len(people))) >= 0.92


@pytest.mark.parametrize(("share", "least"), [(1, 12), (0.7, 11)])
def test_the_ear_is_found_in_a_head(share, least):
    assert sum(is_found(head, middle, share) for head, middle in heads()) >= least


def test_real_junk_is_seldom_taken_and_never_matches():
    found = [
        decide([Labelled(sample.source, str(n)) for n, sample in enumerate(own)], "ear")
        for own in junk(10).values()
    ]
    assert sum(one.samples - one.refused for one in found) <= 0.05 * sum(one.samples for one in found)
    assert not any(one.false_matches for one in found)
