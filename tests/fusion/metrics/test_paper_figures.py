"""The figures that papers report, against slow computations that share no code with ours."""

import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.detection import Costs
from multibio.fusion.metrics.figures import Estimate, verification
from multibio.fusion.metrics.folds import accuracy, consecutive_folds
from scripts.benchmarks.intervals import coverage

SEEDS = st.integers(0, 10**6)


def trials(seed, count=200):
    """Scores with ties and a few failures, and their labels."""
    random = np.random.default_rng(seed)
    genuine = np.arange(count) % 2 == 0
    scores = random.normal(2 * genuine).round(random.integers(0, 4))
    scores[random.integers(count, size=random.integers(0, 8))] = np.nan
    return scores, genuine


@given(SEEDS)
def test_each_fold_is_decided_at_the_best_threshold_of_the_others(seed):
    scores, genuine = trials(seed)
    folds = np.arange(200) // 20
    found, expected = accuracy(scores, genuine, folds), []

    def right(rows, threshold):
        return np.sum(np.where(genuine[rows], scores[rows] >= threshold, scores[rows] < threshold))

    for fold in range(10):
        known = np.unique(scores[(folds != fold) & ~np.isnan(scores)])
        best = max([-np.inf, *(known[1:] + known[:-1]) / 2, np.inf], key=lambda t: right(folds != fold, t))
        expected.append(right(folds == fold, best) / 20)
    assert found.folds == pytest.approx(expected)
    assert found.value == pytest.approx(statistics.mean(expected))
    assert found.standard_error == pytest.approx(statistics.stdev(expected) / 10**0.5)


def test_a_failed_pair_is_wrong_under_either_label():
    genuine = np.arange(20) % 2 == 0
    scores = np.where(np.arange(20) < 2, np.nan, genuine)
    assert accuracy(scores, genuine, np.arange(20) // 2).folds == [0] + 9 * [1]


def test_a_list_in_lfws_order_gets_lfws_folds():
    rows = np.arange(6000)
    assert np.array_equal(consecutive_folds(rows % 600 < 300), rows // 600)


@given(SEEDS, st.sampled_from([(0.01, 1, 1), (0.05, 1, 1), (0.01, 10, 1), (0.9, 1, 2)]))
def test_min_dcf_and_true_accepts_are_those_of_scikit_learns_curve(seed, costs):
    scores, genuine = trials(seed)
    scored, (p, miss, false_alarm) = ~np.isnan(scores), costs
    fmr, tar, _ = roc_curve(genuine[scored], scores[scored], drop_intermediate=False)
    tar *= scored[genuine].mean()  # a failure is never accepted
    figures, _ = verification(scores, Comparisons.anonymous(genuine), [0.05], costs=[Costs(*costs)])
    least = (miss * p * (1 - tar) + false_alarm * (1 - p) * fmr).min() / min(miss * p, false_alarm * (1 - p))
    [cost], [point] = figures.min_dcf, figures.at_fmr
    assert cost.dcf.value == pytest.approx(least)
    assert point.tar.value == pytest.approx(tar[fmr <= 0.05].max())
    assert point.tar.low <= point.tar.value <= point.tar.high


def test_refusing_hard_samples_cannot_lower_a_strict_eer():
    scores, genuine = np.array([9.0, 8, 7, 0, 1, 2, 3, 4]), np.arange(8) < 4
    scores[3] = np.nan
    lenient, strict = (
        verification(scores, Comparisons.anonymous(genuine), strict=s)[0] for s in (False, True)
    )
    assert (lenient.eer.value, strict.eer.value) == (0, 0.25)
    assert (strict.genuine, strict.missing_genuine) == (3, 1)


def test_an_interval_is_wider_when_the_errors_are_one_persons():
    first, second = np.triu_indices(40, 1)
    shared, spread = first == 0, np.arange(len(first)) % 20 == 0
    wide, narrow = (Estimate.of_pairs(failed, first, second) for failed in (shared, spread))
    assert wide.value == narrow.value
    assert wide.high - wide.low > 2 * (narrow.high - narrow.low)


def test_intervals_hold_the_true_rate_though_people_differ():
    assert min(coverage(people=25, trials=12, rate=0.05, runs=100)) >= 0.9
