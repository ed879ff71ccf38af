"""Rates, figures, intervals and costs, against values that are worked out separately."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from multibio.fusion import FusionError
from multibio.fusion.metrics import bootstrap
from multibio.fusion.metrics.bootstrap import Bootstrap, interval, share_draws
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.costs import cllr, min_cllr
from multibio.fusion.metrics.figures import verification
from multibio.fusion.metrics.searches import identification
from multibio.fusion.rates import Rates, eer, fnmr_at

pytestmark = pytest.mark.filterwarnings("error")

tied_scores = st.lists(st.integers(0, 12).map(float), min_size=1, max_size=30)


def searches(people, probes=1):
    """Each probe of each person against everyone."""
    probe, reference = np.indices((people * probes, people)).reshape(2, -1)
    return Comparisons(probe // probes == reference, probe, reference, probe // probes, reference)


def gaussian(comparisons, gap, seed=0):
    return np.random.default_rng(seed).standard_normal(len(comparisons)) + gap * comparisons.genuine


@given(tied_scores, tied_scores, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_rates_agree_with_scikit_learn(genuine, impostor, target):
    labels = [1] * len(genuine) + [0] * len(impostor)
    fmr, accepts, _ = roc_curve(labels, genuine + impostor, drop_intermediate=False)
    assert fnmr_at(genuine, impostor, target) == pytest.approx(1 - accepts[fmr <= target + 1e-12].max())
    gaps = np.abs(fmr - 1 + accepts)[1:]
    closest = ((fmr + 1 - accepts) / 2)[1:][gaps < gaps.min() + 1e-12]
    assert np.isclose(eer(genuine, impostor), closest).any()


@given(tied_scores, tied_scores)
def test_the_curve_runs_from_all_accepted_to_no_false_match(genuine, impostor):
    fmr, fnmr = Rates.of(genuine, impostor).curve()
    assert (fmr[0], fnmr[0], fmr[-1], fnmr[-1]) == (1, 0, 0, fnmr_at(genuine, impostor, 0))
    assert (np.diff(fmr) <= 0).all()
    assert (np.diff(fnmr) >= 0).all()


def test_a_class_without_scores_has_no_rate():
    with pytest.raises(FusionError, match="one genuine score"):
        eer([np.nan], [1, 2])


def test_figures_carry_their_counts():
    genuine, impostor = [np.nan, 50, 97.5, 98.5, 200], [*range(100), np.nan, np.nan]
    figures, _ = verification(np.array(genuine + impostor), Comparisons.anonymous(np.arange(107) < 5), [0.03])
    assert (figures.genuine, figures.missing_genuine) == (4, 1)
    assert (figures.impostor, figures.missing_impostor) == (100, 2)
    [point] = figures.at_fmr
    assert (point.fmr.errors, point.fmr.trials, point.fnmr.errors, point.fnmr.trials) == (3, 100, 1, 4)
    assert (point.threshold, point.frr) == pytest.approx((96, 2 / 5))


def test_a_rate_needs_three_errors_worth_of_comparisons():
    comparisons = searches(11)  # 110 impostors
    figures, _ = verification(gaussian(comparisons, 2), comparisons, [0.03, 0.01, 0.001])
    assert [(p.too_few, p.fnmr is None) for p in figures.at_fmr] == [
        (False, False),
        (True, False),
        (True, True),
    ]


def test_calibrated_scores_are_also_cut_where_verify_cuts_them():
    scores = np.array([5, 2.5, 1.5, 2.1, 0, 0, 0])
    [point] = verification(scores, Comparisons.anonymous(np.arange(7) < 3), [0.01], True)[0].as_asked
    assert (point.threshold, point.fmr.value, point.fnmr.value) == (2, 1 / 4, 1 / 3)


def test_no_errors_do_not_make_a_certain_zero():
    comparisons = searches(10, probes=3)
    [point] = verification(gaussian(comparisons, 50), comparisons, [0.1])[0].at_fmr
    assert (point.fnmr.value, point.fnmr.low, point.fnmr.high) == pytest.approx((0, 0, 1 - 0.05 ** (1 / 30)))


def test_nothing_but_errors_does_not_make_a_certain_one():
    comparisons = searches(10, probes=3)
    [point] = verification(gaussian(comparisons, -50), comparisons, [0.1])[0].at_fmr
    assert (point.fnmr.value, point.fnmr.low) == pytest.approx((1, 0.05 ** (1 / 30)))


def test_two_people_give_no_interval():
    comparisons = searches(2, probes=9)
    assert verification(gaussian(comparisons, 2), comparisons)[0].eer.low is None


def test_a_draw_is_the_comparisons_among_the_people_drawn():
    comparisons = searches(12, probes=2)
    scores = gaussian(comparisons, 1.5).round(1)
    draws = Bootstrap.of(scores, comparisons)
    ours, theirs = comparisons.probe_person, comparisons.reference_person
    for number, drawn in enumerate(bootstrap._times_drawn(12).astype(int)[:20]):
        times = np.where(ours == theirs, drawn[ours], drawn[ours] * drawn[theirs])
        repeated, genuine = np.repeat(scores, times), np.repeat(comparisons.genuine, times)
        rates = Rates.of(repeated[genuine], repeated[~genuine])
        assert draws.fmr(0.5)[number] == pytest.approx(rates.fmr(0.5))
        assert draws.fnmr(0.5)[number] == pytest.approx(rates.fnmr(0.5))
        assert draws.fnmr_at(0.05)[number] == pytest.approx(rates.fnmr(rates.threshold(0.05)))
        assert draws.eer()[number] == pytest.approx(rates.eer())


def test_intervals_cover_the_truth_where_people_differ():
    """Each person's genuine scores share an offset, so intervals over scores would be far too narrow."""
    comparisons, truth = searches(30, probes=10), norm.cdf(1, 2, np.hypot(1, 0.3))
    covered = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        mates = random.normal(2, 1, 30)[comparisons.probe_person] + random.normal(0, 0.3, len(comparisons))
        scores = np.where(comparisons.genuine, mates, gaussian(comparisons, 0, seed + 100))
        rows = np.flatnonzero(comparisons.genuine | (comparisons.probe % 10 == 0))
        apart = Comparisons.anonymous(comparisons.genuine[rows])
        bounds = [interval(Bootstrap.of(scores[rows], c).fnmr(1)) for c in (comparisons[rows], apart)]
        covered.append([low <= truth <= high for low, high in bounds])
    by_people, by_scores = np.mean(covered, axis=0)
    assert by_people >= 0.85
    assert by_scores <= 0.7


def test_a_large_class_is_thinned_without_bias():
    comparisons = searches(300)
    scores = gaussian(comparisons, 3)
    draws = Bootstrap.of(scores, comparisons)
    assert len(draws.impostor.rows) < len(scores) / 5
    for threshold in (0, 2):
        assert draws.fmr(threshold).mean() == pytest.approx(norm.sf(threshold), rel=0.04)


def test_failures_are_drawn_by_person():
    person = np.repeat(np.arange(10), 20)
    assert np.ptp(share_draws(np.arange(200) % 20 < 2, person)) == 0
    assert interval(share_draws(person == 0, person)) == pytest.approx((0, 0.3), abs=0.1)


def test_cllr_of_known_ratios():
    assert cllr(np.zeros(3), np.zeros(5)) == pytest.approx(1)
    assert cllr(np.log([3, 1]), np.log([1 / 7])) == pytest.approx((np.log2(8 / 3) / 2 + np.log2(8 / 7)) / 2)


@given(tied_scores, tied_scores)
def test_the_least_cllr_is_that_of_isotonic_regression(genuine, impostor):
    labels = np.arange(len(genuine + impostor)) < len(genuine)
    weights = np.where(labels, 1 / len(genuine), 1 / len(impostor))
    posterior = IsotonicRegression().fit_transform(genuine + impostor, labels, sample_weight=weights)
    expected = -weights @ np.log2(np.where(labels, posterior, 1 - posterior)) / 2
    assert min_cllr(Rates.of(genuine, impostor)) == pytest.approx(expected)


def test_cllr_after_calibration_is_near_that_of_the_true_ratio():
    comparisons = searches(40, probes=10)
    scores = gaussian(comparisons, 3)
    true = 3 * scores - 4.5
    best = cllr(true[comparisons.genuine], true[~comparisons.genuine])
    figures, _ = verification(100 * scores + 7, comparisons)
    assert figures.min_cllr < best < figures.cllr.value < best + 0.05


def test_ranks_and_open_set_errors():
    scores = [
        [9, 1, 2, 3],  # first, and far over any stranger
        [4, 4, 0, 0],  # a tie is a miss
        [0, 0, 3.5, 1],  # first, but under two strangers' best
        [5, 0, 0, np.nan],  # a failed mate is never found
    ]
    found, _ = identification(np.ravel(scores), searches(4), [0.25, 0.5])
    assert (found.mated, found.unmated, found.candidates) == (4, 4, 4)
    assert (found.rank1.value, found.cmc) == (0.5, [0.5, 0.75, 0.75, 0.75])
    assert [(p.fpir.value, p.fnir.value) for p in found.open_set] == [(0.25, 0.75), (0.5, 0.5)]


def test_a_person_with_two_references_takes_one_rank():
    reference_person = np.array([0, 1, 1, 2])
    comparisons = Comparisons(
        reference_person == 0, np.zeros(4, int), np.arange(4), np.zeros(4, int), reference_person
    )
    found, _ = identification(np.array([5.0, 7, 6, 1]), comparisons)
    assert found.cmc == [0, 1, 1]


def test_lone_comparisons_are_no_searches():
    assert identification(np.arange(6.0), Comparisons.anonymous(np.arange(6) < 3)) is None
