import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.fusion.calibration.matcher import Calibration, Trials
from multibio.fusion.decision import CLEAR_MISMATCH, identify_threshold, objection, too_close

DISTRIBUTIONS = {
    "normal": lambda chance, size: chance.normal(size=size),
    "skewed": lambda chance, size: chance.gamma(2, size=size),
    "tied": lambda chance, size: chance.poisson(3, size).astype(float),
}


def trials(seed, people=100, distribution="normal", shift=0.0, quality=1.0):
    """Everyone against everyone, twice. Mates score far above strangers."""
    probe, reference = np.tile(np.indices((people, people)).reshape(2, -1), 2)
    raw = (
        DISTRIBUTIONS[distribution](np.random.default_rng(seed), len(probe))
        + shift
        + 15 * (probe == reference)
    )
    ones = np.ones(len(raw), int)
    return Trials(raw, quality * ones, 0 * ones, ones, probe, reference)


def false_matches(calibration, unseen, fmr):
    return np.mean(calibration.score(unseen[~unseen.genuine]) >= -np.log10(fmr))


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_unseen_strangers_pass_no_more_often_than_asked(distribution):
    calibration, unseen = (
        Calibration.fit(trials(0, distribution=distribution), "some"),
        trials(1, 600, distribution),
    )
    near, far, extrapolated = (false_matches(calibration, unseen, fmr) / fmr for fmr in (1e-2, 1e-3, 1e-4))
    assert max(near, far, extrapolated) < 1.5
    assert min(near, far) > 0.05


@given(st.lists(st.floats(-50, 50), min_size=2, unique=True), st.floats(0, 1))
def test_scores_keep_the_order_of_raw_scores(raw, quality):
    ones = np.ones(len(raw), int)
    calibration = Calibration.fit(trials(0, 20), "some")
    scores = calibration.evidence(np.sort(raw), quality * ones, 0 * ones, ones).score
    assert (np.diff(scores) >= 0).all()
    assert (scores >= 0).all()


def test_the_hardest_set_decides():
    calibration = Calibration.across({"easy": trials(0), "hard": trials(1, shift=1)})
    assert false_matches(calibration, trials(2, shift=1), 0.01) < 0.012


def test_poor_samples_that_look_alike_do_not_match():
    calibration = Calibration.across({"good": trials(0)}, [trials(1, shift=3, quality=0.2)])
    assert false_matches(calibration, trials(2, shift=3, quality=0.2), 0.01) < 0.012
    good, unaware = trials(3), Calibration.across({"good": trials(0)})
    assert np.array_equal(calibration.score(good), unaware.score(good))


def test_a_gallery_raises_a_calibration_at_once_and_lowers_it_by_trust():
    shipped = Calibration.across({"set": trials(0)})
    raised = shipped.refined(trials(1, 20, shift=2), "gallery", trust=0)
    assert false_matches(raised, trials(2, shift=2), 0.01) < 0.02
    rates = [
        false_matches(shipped.refined(trials(1, shift=-1), "gallery", trust), trials(2, shift=-1), 0.01)
        for trust in (0, 0.5, 1)
    ]
    assert rates[0] < rates[1] < rates[2] < 0.015


def test_a_wide_margin_leaves_room_under_a_ceiling():
    few = trials(0, 5)
    cosines = replace(few, raw=np.where(few.genuine, 0.97, np.tanh(few.raw / 2)))
    assert Calibration.fit(cosines, "some").score(cosines[cosines.genuine]).max() < 2
    assert Calibration.fit(cosines, "some", ceiling=1).score(cosines[cosines.genuine]).min() > 2


def test_a_floor_is_never_lowered():
    shipped = Calibration.across({"set": trials(0)}, floors={1: 8.0})
    ones = np.ones(2, int)
    for calibration in (shipped, shipped.refined(trials(1), "gallery", trust=1)):
        under, over = calibration.evidence(np.array([7.9, 8.1]), ones, 0 * ones, ones).score
        assert under < 3 < over


def test_one_person_under_two_names_is_left_out():
    spoilt = trials(0)
    twins = (np.minimum(spoilt.probe, spoilt.reference) < 3) & (abs(spoilt.probe - spoilt.reference) == 50)
    spoilt.raw[twins] += 15
    assert len(spoilt.without_mislabelled().raw) == np.count_nonzero(~twins)


def test_look_alikes_stay_and_a_misfiled_sample_is_left_out():
    """Two people with four samples each have 16 comparisons, of which one sample is in four."""
    clean = Trials.join([trials(seed, 30) for seed in range(4)])
    between = np.flatnonzero(np.isin(clean.probe, (0, 1)) & (clean.probe + clean.reference == 1))
    for high, left_out in ((2, 0), (4, 16)):
        clean.raw[between[:high]] = 15
        assert len(clean.raw) - len(clean.without_mislabelled().raw) == left_out


def test_more_samples_than_were_measured_count_as_tries():
    calibration, ones = Calibration.fit(trials(0), "some"), np.ones(2, int)
    one, ten = calibration.evidence(np.full(2, 4.0), ones, 0 * ones, np.array([1, 10])).score
    assert one - ten == pytest.approx(1, abs=0.01)


def test_rates_beyond_the_data_are_marked():
    expected = Calibration.fit(trials(0, 30), "some").expected()
    assert [one.extrapolated for one in expected] == [False, True, True, True, True]


def test_a_calibration_survives_json():
    calibration, unseen = Calibration.fit(trials(0), "some"), trials(1, 10)
    restored = Calibration.from_json(json.loads(json.dumps(calibration.to_json())))
    assert np.array_equal(restored.score(unseen), calibration.score(unseen))


def test_the_threshold_of_a_search_grows_with_the_gallery():
    assert [identify_threshold(None, people) for people in (1, 10, 1000)] == pytest.approx([3, 3, 5])
    assert identify_threshold(0.1, 1) == pytest.approx(1)


def test_a_clear_mismatch_objects_to_any_score():
    assert objection(9, 3, {"face": 8, "voice": 0.2}) == ""
    assert "spoof" in objection(9, 3, {"face": 10, "voice": -2})
    assert "threshold" in objection(2, 3, {"face": 1})


def test_a_required_trait_cannot_be_met_with_a_spoilt_sample():
    assert "capture again" in objection(9, 3, {"face": 10, "ear": -0.7}, poor=["ear"])
    assert objection(9, 3, {"face": 10, "ear": 0.5}, poor=["ear"]) == ""


def test_a_sample_poorer_than_any_measured_rules_nobody_out():
    ones = np.ones(2, int)
    evidence = Calibration.fit(trials(0), "some").evidence(np.zeros(2), np.array([0.3, 0.9]), 0 * ones, ones)
    assert evidence.llr[1] < CLEAR_MISMATCH < evidence.llr[0]


def test_a_margin_grows_with_the_score():
    assert [too_close(*pair) for pair in [(5, 4), (7, 4), (20, 17)]] == [True, False, True]
