"""The face matchers on real people."""

from dataclasses import replace

import numpy as np
import pytest

from multibio.matchers import get_matcher
from scripts.harness.face_groups import held_out, people_of
from scripts.harness.picture_trials import spread
from scripts.harness.protocols import extract_set, gallery, load_set, pair_scores, pairs

pytestmark = pytest.mark.usefixtures("data")


def test_sface_on_news_photos():
    matcher = get_matcher("face", "sface")
    figures = pairs(matcher, extract_set(matcher, load_set("face", "lfw")))
    assert figures.eer <= 0.005
    assert figures.fnmr <= 0.008


def test_sface_reads_every_head_shot():
    assert all(extract_set(get_matcher("face", "sface"), {"": spread("face", "orl", 80)})[""])


@pytest.mark.parametrize(("name", "most"), [("cfp", 0.04), ("mfr2", 0.02), ("bollywood", 0.05)])
def test_sface_on_side_views_masks_and_tight_crops(name, most):
    """The people are those whom the cohort was not fitted on, but for mfr2, which has too few."""
    matcher = get_matcher("face", "sface")
    figures = pairs(matcher, extract_set(matcher, people_of(name) if name == "mfr2" else held_out(name)))
    assert figures.eer <= most
    assert figures.failed < 0.02


def test_sface_calls_tight_crops_poor_and_keeps_strangers_apart():
    """Their plain cosines pass 0.3, which 1% of strangers reach in news photos, six times as often."""
    matcher = get_matcher("face", "sface")
    crops = extract_set(matcher, {person: own[:9:4] for person, own in load_set("face", "yaleb").items()})
    assert max(template.quality for own in crops.values() for template in own) < 0.5
    assert np.mean(pair_scores(matcher, crops)[1] > 0.3) < 0.025


@pytest.mark.parametrize("name", ["orl", "yaleb"])
def test_gabor_with_a_gallery(name):
    matcher = get_matcher("face", "gabor")
    assert gallery(matcher, extract_set(matcher, load_set("face", name))).rank1 >= 0.97


def test_eigenfaces_and_fisherfaces():
    """Their templates are the same."""
    heads = extract_set(get_matcher("face", "eigenface"), load_set("face", "orl"))
    assert gallery(get_matcher("face", "eigenface"), heads).rank1 >= 0.88
    assert gallery(get_matcher("face", "fisherface"), heads).rank1 >= 0.93


@pytest.mark.parametrize("name", ["sface", "gabor"])
def test_real_ears_hands_and_prints_are_not_faces(name):
    others = [
        *spread("ear", "ami", 8),
        *spread("hand", "dorsal", 2),
        *spread("fingerprint", "fvc2004-db1", 2),
    ]
    offered = [replace(sample, modality="face") for sample in others]
    assert not any(extract_set(get_matcher("face", name), {"": offered})[""])
