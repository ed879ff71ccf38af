"""Strangers who share a condition match no more often than promised. No cohort has heard these people."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multibio.matchers import get_matcher
from scripts.benchmarks.voice_conditions import ROWS, decided, named_strangers, readers
from scripts.conditions.audio_formats import decoded
from scripts.conditions.families import draw
from scripts.conditions.voice import FAMILIES
from scripts.harness.protocols import FMR, extract_set, pairs
from scripts.harness.voice_groups import people_of, synthetic

VERIFIED = 10  # of the most alike strangers go through verify itself


@pytest.mark.parametrize(
    ("row", "times", "mates"),
    [
        ("children", 3, 0.65),
        ("ucla", 2, 0.9),
        ("GSM", 3, 0.35),
        ("14% clipped", 3, 0.35),
        ("32% clipped", 3, 0.25),
    ],
)
def test_the_rate_holds_in_a_shared_condition(data, row, times, mates):
    found = decided(ROWS[row](), "campplus", VERIFIED)
    assert found.false_match_rate <= times * FMR
    assert found.true_match_rate >= mates


@pytest.mark.parametrize("row", ["children", "ucla", "fsdd-pin", "GSM"])
def test_the_stand_in_keeps_its_rate(data, row):
    found = decided(ROWS[row](), "voice-gmm", VERIFIED)
    assert found.strangers > 800
    assert found.false_match_rate <= 3 * FMR


def test_a_minority_on_one_line_does_not_lend_strangers_its_names(data):
    named, searched = named_strangers(ROWS["GSM"](), "campplus", readers())
    assert searched == 40
    assert named <= 1


def test_men_in_babble_are_told_apart(data):
    matcher = get_matcher("voice", "campplus")
    figures = pairs(matcher, extract_set(matcher, people_of("ucla-babble")))
    assert figures.eer < 0.04  # 4.9% with one hearing and no cohort; each pair of mates is 0.3
    assert figures.failed == 0


@pytest.mark.parametrize("name", ["campplus", "voice-gmm"])
def test_synthetic_strangers_do_not_match_for_being_synthetic(name, request):
    if name == "campplus":
        request.getfixturevalue("data")
    found = decided(synthetic(range(1, 11), 2), name)
    assert found.true_match_rate >= 0.9
    assert found.false_match_rate <= 0.01


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_a_condition_is_seeded_and_changes_the_sound(family, seed):
    audio = decoded(synthetic(range(1), 1)["synthetic/0"][0])[:8000]
    twice = [*draw({family: FAMILIES[family]}, 1, seed), *draw({family: FAMILIES[family]}, 1, seed)]
    first, again = (condition(audio, chance) for _, condition, chance in twice)
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, audio)
