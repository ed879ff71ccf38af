"""The ear matchers on real people."""

from dataclasses import replace

import numpy as np
import pytest

from multibio.matchers import get_matcher
from multibio.matchers.ear.detection import locate
from scripts.benchmarks.ear import extracted
from scripts.conditions.ear_crops import CROPS
from scripts.harness.picture_trials import spread
from scripts.harness.protocols import extract_set, gallery, load_set, pair_scores, pairs

pytestmark = pytest.mark.usefixtures("data")

MATCHER = get_matcher("ear", "ear-texture")


def test_ear_texture_with_a_gallery():
    figures = gallery(MATCHER, extracted(MATCHER))
    assert figures.rank1 >= 0.97
    assert figures.eer <= 0.01


def test_ear_texture_on_pairs():
    assert pairs(MATCHER, extracted(MATCHER)).eer <= 0.1


@pytest.mark.parametrize("crop", ["tight, 240 px", "tight, 50 px", "tight, the surroundings painted out"])
def test_strangers_score_no_higher_than_in_loose_crops(crop):
    fronts = {person: own[1] for person, own in load_set("ear", "ami").items()}
    tight = {k: [replace(one, source=CROPS[crop](locate(one)))] for k, one in fronts.items()}
    loose = {person: own[1:2] for person, own in extracted(MATCHER).items()}
    highs = [np.quantile(pair_scores(MATCHER, own)[1], 0.95) for own in (extract_set(MATCHER, tight), loose)]
    assert highs[0] < highs[1] + 0.02


def test_real_faces_are_not_ears():
    faces = [replace(sample, modality="ear") for sample in spread("face", "lfw", 15)]
    assert not any(extract_set(MATCHER, {"": faces})[""])
