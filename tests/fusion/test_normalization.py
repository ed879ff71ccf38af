import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import iqr, norm
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from multibio.fusion import NORMALIZATIONS
from multibio.fusion.normalization.normalizer import Normalizer

pytestmark = pytest.mark.filterwarnings("error")

GENUINE, IMPOSTOR = [30, 50, 60, 70, 90], [10, 20, 20, 25, 45]


def normalized(name, values, genuine=GENUINE, impostor=IMPOSTOR, **parameters):
    scores = np.array([*genuine, *impostor], float)[:, None]
    model = Normalizer(name, **parameters).fit(scores, np.arange(len(scores)) < len(genuine))
    return model.transform(np.array(values, float)[:, None])[:, 0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("none", [20, 70]),
        ("minmax", [1 / 8, 6 / 8]),
        ("decimal", [0.2, 0.7]),
        ("zscore", [-22 / 591**0.5, 28 / 591**0.5]),  # a mean of 42, and a variance of 591
        ("mad", [-1, 32.5 / 17.5]),  # a median of 37.5
        ("qq", [1 / 64 / (11 / 32), 11 / 32 + (21 / 32 * 13 / 32) ** 0.5]),  # the overlap's centre is 37.5
    ],
)
def test_formulas(name, expected):
    assert normalized(name, [20, 70]) == pytest.approx(expected)


def test_the_double_sigmoid_has_a_width_on_each_side():
    # The classes cross at 49.5. Leaving 2% out, the genuine start at 40.8 and the impostors end at 62.8.
    genuine, impostor = [40, *[50] * 4], [*[0] * 4, *[49] * 16, 72]
    below, above = 49.5 - 40.8, 62.8 - 49.5
    expected = [1 / (1 + np.e**2), 0.5, 1 / (1 + np.e**-2)]
    assert normalized("sigmoid", [49.5 - below, 49.5, 49.5 + above], genuine, impostor) == pytest.approx(
        expected
    )


def test_tanh_rests_on_the_genuine_scores_and_ignores_their_outliers():
    genuine = [*[48, 52] * 49, -1e4, 1e4]
    assert normalized("tanh", [50, 70], genuine) == pytest.approx([0.5, (np.tanh(0.1) + 1) / 2])
    assert normalized("tanh", [70], genuine, k=[0.1]) == pytest.approx([(np.tanh(1) + 1) / 2])


def test_the_biweight_of_gaussian_scores_is_their_z_score_despite_outliers():
    scores = norm.ppf(np.linspace(0.0005, 0.9995, 1000), 10, 2)
    assert normalized("biweight", [10, 14], [1e3, 1e4], scores) == pytest.approx([0, 2], abs=0.03)


def test_parzen_is_the_posterior_of_window_densities():
    def density(scores):
        return norm.pdf(40, scores, 0.9 * iqr(scores) / 1.34 * 5**-0.2).mean()

    expected = density(GENUINE) / (density(GENUINE) + 3 * density(IMPOSTOR))
    assert normalized("parzen", [40], prior=0.25) == pytest.approx([expected], abs=0.003)


def test_a_distance_is_taken_from_the_greatest():
    assert normalized("none", [20, 70], IMPOSTOR, GENUINE).tolist() == [70, 20]
    assert normalized("none", [20, 70], distances=[0]).tolist() == [70, 20]
    assert normalized("none", [20, 70], IMPOSTOR, GENUINE, distances=()).tolist() == [20, 70]


@pytest.mark.parametrize("name", NORMALIZATIONS)
@pytest.mark.parametrize("impostor", [[0] * 20 + [1], [1, 2, 3]], ids=["a zero MAD", "no overlap"])
def test_awkward_classes_keep_their_order(name, impostor):
    low, high, missing = normalized(name, [1, 50, np.nan], impostor=impostor)
    assert low < high and np.isnan(missing)


@pytest.mark.parametrize("name", sorted(set(NORMALIZATIONS) - {"parzen"}))
@given(*[st.lists(st.integers(-50, 50), min_size=1, max_size=12)] * 2)
def test_a_higher_score_never_comes_out_lower(name, genuine, impostor):
    values = normalized(name, range(-80, 80), genuine, impostor, distances=())
    assert np.isfinite(values).all() and (np.diff(values) >= 0).all()


def test_it_is_a_step_of_a_scikit_learn_pipeline(crossed):
    table = crossed(0)
    pipeline = make_pipeline(Normalizer("mad"), LogisticRegression()).fit(table.scores, table.genuine)
    assert pipeline.score(table.scores, table.genuine) > 0.98
