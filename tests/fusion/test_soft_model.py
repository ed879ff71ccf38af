import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from multibio.fusion import FusionError
from multibio.fusion.soft.model import FORMS, Continuous, Discrete, SoftModel, bounded_gain

KINDS = [Discrete, Continuous, Continuous]
NO_PAIRS = np.empty((0, 3))


def people(count, seed):
    """A class, a height that goes with it, and a weight that goes with the height."""
    rng = np.random.default_rng(seed)
    group = rng.integers(0, 2, count)
    height = 155 + 20 * group + rng.normal(0, 10, count)
    return np.column_stack([group, height, height - 95 + rng.normal(0, 4, count)])


def measured(values, seed):
    rng = np.random.default_rng(seed)
    noisy = values + rng.normal([0, 2, 0], [0, 5, 2], values.shape)
    noisy[:, 0] = np.where(rng.random(len(values)) < 0.8, values[:, 0], 1 - values[:, 0])
    return noisy


def trained(form="likelihood"):
    population = people(600, 0)
    return SoftModel.fit(KINDS, population, population, measured(population, 1), form)


def against_everyone(model, observed):
    return model.log_ratio(observed[None], model.population, np.zeros(len(model.population), int))


def test_a_discrete_likelihood_is_flattened_as_published():
    chances = 10 ** Discrete(3, 0.8).log_likelihood(np.arange(3), 0, beta=0.5)
    assert chances == pytest.approx(np.sqrt([0.8, 0.1, 0.1]) / np.sqrt([0.8, 0.1, 0.1]).sum())


def test_a_continuous_likelihood_is_a_biased_and_widened_gaussian():
    assert 10 ** Continuous(5, 2).log_likelihood(180, 170, 0.5) == pytest.approx(norm.pdf(180, 172, 10))


@pytest.mark.parametrize("form", FORMS)
def test_candidates_differ_as_in_the_published_discriminant(form):
    traits, weights = [Discrete(2, 0.9), Continuous(5, 2)], [0.1, 0.2]
    model = SoftModel(traits, np.array([[0, 170.0], [1, 160], [0, 181]]), weights, form)
    observed = np.array([0, 173.0])
    published = sum(
        w * trait.log_likelihood(y, column) if form == "weighted" else trait.log_likelihood(y, column, w)
        for trait, w, y, column in zip(traits, weights, observed, model.population.T, strict=True)
    )
    assert np.diff(against_everyone(model, observed)) == pytest.approx(np.diff(published))


def test_the_sensors_errors_are_recovered():
    group, height, weight = trained().traits
    assert group.accuracy == pytest.approx(0.8, abs=0.04)
    assert (height.bias, height.sigma, weight.sigma) == pytest.approx((2, 5, 2), abs=0.5)


def test_slips_of_the_pen_hardly_move_the_fit():
    heights = people(200, 0)[:, 1]
    observed = heights + np.random.default_rng(0).normal(0, 5, 200)
    observed[:4] *= 10
    assert Continuous.fit(heights, heights, observed).sigma < 6.5


def test_copied_rows_teach_nothing():
    population = people(100, 0)
    copied = SoftModel.fit(KINDS, population, population, population)
    untrained = SoftModel.fit(KINDS, population, NO_PAIRS, NO_PAIRS)
    assert (copied.traits, copied.weights) == (untrained.traits, untrained.weights)


def test_the_search_shares_out_the_weight_of_one_trait_given_three_times():
    heights = people(300, 0)[:, [1]]
    observed = heights + np.random.default_rng(1).normal(0, 5, heights.shape)
    once = SoftModel.fit([Continuous], heights, heights, observed)
    thrice = SoftModel.fit([Continuous] * 3, *(np.tile(a, 3) for a in (heights, heights, observed)))
    assert once.weights[0] >= 0.85
    assert np.linalg.norm(thrice.weights) == pytest.approx(1, abs=0.2)


@given(
    st.tuples(st.sampled_from([0, 1, 7, np.nan]), st.floats(-1e6, 1e6), st.floats(0, 150)), st.integers(1, 80)
)
def test_no_values_raise_the_mean_ratio_over_one(observed, count):
    population = people(count, count)
    population[1::3, 1] = population[2::4, 0] = np.nan
    model = SoftModel.fit(KINDS, population, NO_PAIRS, NO_PAIRS)
    gain = bounded_gain(5.0, against_everyone(model, np.array(observed)))
    assert np.mean(10**gain) <= 1 + 1e-9


@pytest.mark.parametrize("form", FORMS)
def test_the_false_match_rate_holds_and_more_of_the_right_people_pass(form):
    model, rng = trained(form), np.random.default_rng(2)
    probe, claim = rng.integers(0, [500, 600], (400_000, 2)).T
    ratios = model.log_ratio(measured(people(500, 3), 4), model.population[claim], probe)
    scores = -np.log10(rng.random(len(probe)))
    for fmr in (0.1, 0.01, 0.001):
        assert np.mean(scores + bounded_gain(scores, ratios) >= -np.log10(fmr)) <= 1.1 * fmr
    mates = model.log_ratio(measured(model.population, 5), model.population)
    assert np.mean(2.9 + bounded_gain(2.9, mates) >= 3) > 0.6


@given(st.floats(0, 30), st.floats(-200, 200))
def test_the_gain_is_bounded_and_nothing_at_chance_level(score, log_ratio):
    gain = bounded_gain(score, np.array([log_ratio]))[0]
    assert -min(score, 2) <= gain <= (0 if score <= 1 else 1)


def test_a_missing_value_adds_nothing():
    model, nothing = trained(), np.full((1, 3), np.nan)
    assert model.log_ratio(nothing, model.population[:1]) == 0
    assert model.log_ratio(model.population[:1], nothing) == 0


def test_an_unknown_form_is_refused():
    with pytest.raises(FusionError, match="likelihood, weighted"):
        trained("bayes")
