"""Strangers who share a style or a device, and forgers, at the default rate of 0.1%."""

import numpy as np
import pytest

from multibio.pipeline import Gallery, verify
from scripts.benchmarks.signature import phone_decisions
from scripts.harness.decisions import Decisions, decide
from scripts.harness.signature_sets import sharing

SEED = 2


def decided(family, count):
    return sum(
        (decide(group, "signature", verified=3) for group in sharing(family, count, SEED, 2)), Decisions()
    )


@pytest.mark.parametrize(
    ("family", "most", "least"), [("loops", 0.003, 0.5), ("zigzags", 0.003, 0.4), ("eights", 0.01, 0.4)]
)
def test_strangers_with_one_style_do_not_match(family, most, least):
    found = decided(family, 4)
    assert found.false_match_rate <= most
    assert found.true_match_rate >= least


@pytest.mark.parametrize("family", ["mouse", "coarse", "stray", "beginning"])
def test_strangers_on_one_device_do_not_match(data, family):
    found = decided(family, 2)
    assert found.strangers > 100
    assert found.false_match_rate <= 0.003


@pytest.mark.parametrize("loops", [4, 9, 14])
def test_perfect_loops_are_nobodys(loops):
    def signature(size, points):
        turn = np.linspace(0, 2 * np.pi * loops, points * loops)
        return np.column_stack([size * (np.cos(turn) + turn / 3), np.sin(turn), 10 * np.arange(len(turn))])

    assert verify(signature(1, 25), signature(2, 26), "signature").decision == "no-match"


def test_a_gallery_of_loops_keeps_its_rate(tmp_path):
    named = []
    for number, group in enumerate(sharing("loops", 3, SEED)):
        gallery, people = Gallery(tmp_path / str(number)), {}
        for one in group[:24]:
            people.setdefault(one.person, []).append(one.source)
        gallery.enroll(people, "signature")
        named += map(
            bool, gallery.identify([one.source for one in group[24:]], modality="signature", fpir=0.01)
        )
    assert np.mean(named) <= 0.01


def test_forgeries_of_a_smooth_signature_on_a_phone_do_not_pass(data, tmp_path):
    genuine, forged = phone_decisions(tmp_path)
    assert all(genuine)
    assert sum(forged) <= 2
