"""Real strangers whose pictures share a condition, at the default rate of 0.1%."""

import numpy as np
import pytest

from multibio.pipeline import Gallery
from scripts.conditions.families import draw
from scripts.conditions.hand import FAMILIES, UNSEEN, bands
from scripts.harness.decisions import decide
from scripts.harness.hand_sets import junk, labelled, under

pytestmark = pytest.mark.usefixtures("data")

SEED = 2


@pytest.mark.parametrize("dataset", ["hands11k", "dorsal"])
def test_flickering_light(dataset):
    found = decide(under(bands(), labelled(dataset, 2), np.random.default_rng(SEED)), "hand", verified=5)
    assert found.false_match_rate <= 0.003
    assert found.true_match_rate >= 0.75


@pytest.mark.parametrize(
    ("family", "dataset", "most"),
    [
        ("blinds", "silhouettes", 0.003),
        ("backlit", "hands11k", 0.003),
        ("watermark", "hands11k", 0.003),
        ("ripples", "hands11k", 0.01),
    ],
)
def test_other_patterns(family, dataset, most):
    [(_, condition, chance)] = draw({family: (FAMILIES | UNSEEN)[family]}, 1, SEED)
    found = decide(under(condition, labelled(dataset, 1), chance), "hand", verified=2)
    assert found.strangers >= 250
    assert found.false_match_rate <= most


def test_a_gallery_keeps_its_rate_when_a_few_were_enrolled_under_flicker(tmp_path):
    people = list({one.person: one for one in labelled("hands11k", 1)}.values())
    banded = under(bands(), people[15:], np.random.default_rng(SEED))
    gallery = Gallery(tmp_path / "gallery")
    gallery.enroll({one.person: one.source for one in people[:15] + banded[:5]}, "hand")
    assert not any(gallery.identify([one.source for one in banded[5:]], modality="hand"))


def test_real_pictures_of_other_things_never_match():
    found = decide(junk(12), "hand")
    assert found.refused >= 0.98 * found.samples
    assert found.false_matches == 0
