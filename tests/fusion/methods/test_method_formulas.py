"""Each method against values worked out by hand, or against scikit-learn's own predictions."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from multibio.fusion import FusionError, make_method
from multibio.fusion.methods.base import Rows
from multibio.fusion.methods.rules import eer_weights
from multibio.fusion.rates import fnmr_at

NAN = np.nan


def plain(name, **parameters):
    """A method that has nothing to learn from its training scores."""
    scores = [[1, 1, 1], [0, 0, 0]]
    return make_method(name, "none", **parameters).fit(scores, [1, 0], probe=[0, 0])


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("sum", {}, [1.5, 1.8]),
        ("product", {}, [0.08, 0.32**1.5]),
        ("max", {}, [0.8, 0.8]),
        ("min", {}, [0.2, 0.4]),
        ("median", {}, [0.5, 0.6]),
        ("weighted-sum", {"weights": [2, 1, 1]}, [0.425, 1.6 / 3]),
    ],
)
def test_rules(name, parameters, expected):
    fused = plain(name, **parameters).decision_function([[0.2, 0.5, 0.8], [0.4, NAN, 0.8]])
    assert fused == pytest.approx(expected)


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [1, -1, 1], [1, NAN, 1]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(FusionError, match="3 weights"):
        plain("weighted-sum", weights=weights)


def test_eer_weights_are_those_of_scheidat_and_vielhauer():
    assert eer_weights([0.0350, 0.3000]) == pytest.approx([0.896, 0.104], abs=5e-4)
    assert eer_weights([0.0613, 0.1466]) == pytest.approx([0.705, 0.295], abs=5e-4)


def test_an_eer_of_zero_is_floored():
    perfect, one_in_four = [5, 6, 7, 8, 1, 2, 3, 4], [2, 6, 7, 8, 1, 3, 4, 5]
    model = make_method("eer-weighted").fit(np.transpose([perfect, one_in_four]), [1] * 4 + [0] * 4)
    assert model.weights_ == pytest.approx([2 / 3, 1 / 3])


def test_each_person_gets_the_matcher_that_suits_them(crossed):
    table = crossed(0, people=6, probes=20)
    scores = np.random.default_rng(0).standard_normal((len(table.genuine), 2))
    scores[np.arange(len(scores)), table.reference % 2] += 4 * table.genuine
    model = make_method("person-weighted").fit(scores, table.genuine, **table.ids)
    first_only = model.decision_function([[4, 0]] * 3, reference=[0, 1, 99])
    assert first_only[0] > first_only[2] > first_only[1]


def test_each_person_gets_a_threshold():
    scores = np.concatenate([np.arange(11), 100 + np.arange(11), [200]])[:, None]
    model = make_method("person-threshold", "none", fmr=0.1)
    model.fit(scores, scores[:, 0] == 200, reference=["a"] * 11 + ["b"] * 12)
    assert model.decision_function([[50]] * 3, reference=["a", "b", "c"]) == pytest.approx([41, -59, -57.9])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("borda", [2 + 0.5 + 1, 1 + 0.5 + 0.5, 0 + 2 + 1.5, 0]),
        ("highest-rank", [-23 / 30, -56 / 30, -23 / 30, -1]),
    ],
)
def test_ranks_are_taken_within_a_probe(name, expected):
    scores = [[9, 1, NAN], [5, 1, 2], [1, 3, 4], [99, 99, 99]]
    assert plain(name).decision_function(scores, probe=list("aaab")) == pytest.approx(expected)


def test_logistic_borda_ignores_a_useless_matcher(crossed):
    table = crossed(0)
    table.scores[:, 2] = np.random.default_rng(0).random(len(table.scores))
    weights = make_method("borda-logistic").fit(table.scores, table.genuine, **table.ids).weights_
    assert weights[2] < 0.3 and weights.sum() == pytest.approx(3)


@pytest.fixture(scope="module")
def voting():
    """Votes of 9 genuine and 99 impostor comparisons; a score of 10,000 is an accept."""
    votes = np.zeros((108, 3))
    votes[:8, 0] = votes[:6, 1] = votes[4:9, 2] = 1
    scores = np.where(votes, 1e4, np.linspace(0, 1, 108)[:, None])

    def fuse(name, *cast):
        model = make_method(name, distances=()).fit(scores, np.arange(108) < 9)
        return model.decision_function(1e4 * np.array(cast))

    return fuse


@pytest.mark.parametrize(
    ("name", "accepted"),
    [("and", [1, 0, 0, 0, 0, 1]), ("or", [1, 1, 1, 0, 1, 1]), ("majority", [1, 1, 0, 0, 0, 1])],
)
def test_votes(voting, name, accepted):
    cast = [1, 1, 1], [1, 0, 1], [0, 1, 0], [0, 0, 0], [1, 0, NAN], [1, 1, NAN]
    assert (voting(name, *cast) > 0).tolist() == accepted


def test_learnt_votes(voting):
    # With half a count added, the matchers accept 0.85, 0.65 and 0.55 of the genuine, and 0.005 of impostors.
    weights = np.log([0.9225 / 0.0775, 0.8225 / 0.1775])
    assert voting("weighted-vote", [1, 0, NAN]) == pytest.approx(weights[0] - weights[1])
    genuine, impostor = (2 + 0.85 * 0.35) / 10, 0.005 * 0.995 / 100
    assert voting("bks", [1, 0, NAN]) == pytest.approx(np.log10(genuine / impostor))
    yes, no = 0.845 / 0.855, 0.645 / 1.345
    expected = (yes * (1 - no) - no * (1 - yes)) / (1 - yes * no)
    assert voting("dempster-shafer", [1, 0, NAN]) == pytest.approx(expected)


def test_kept_numbers_predict_as_scikit_learn_does(crossed):
    table = crossed(0)

    def both(name, reference):
        model = make_method(name).fit(table.scores, table.genuine)
        points = model._points(Rows(table.scores, *np.empty((3, 0))))
        return model.decision_function(table.scores), reference.fit(points, table.genuine), points

    ours, logistic, points = both("logistic", LogisticRegression(tol=1e-8))
    assert ours == pytest.approx(logistic.decision_function(points), abs=0.01)
    ours, svm, points = both("svm", LinearSVC(intercept_scaling=10))
    assert ours == pytest.approx(svm.decision_function(points) / np.linalg.norm(svm.coef_), abs=0.01)
    ours, tree, points = both(
        "tree", DecisionTreeClassifier(criterion="entropy", max_depth=8, random_state=0)
    )
    assert np.mean((ours > 0.5) == tree.predict(points)) > 0.995


@pytest.mark.parametrize("name", ["gmm-joint", "gmm-product"])
def test_mixtures_find_the_true_ratio_and_drop_a_missing_score(name):
    genuine = np.arange(8000) < 4000
    scores = np.random.default_rng(0).standard_normal((8000, 2)) + genuine[:, None]
    method = make_method(name).fit(scores, genuine)
    grid = np.mgrid[-0.5:2:0.25, -0.5:2:0.25].reshape(2, -1).T
    for asked in (grid, grid * [1, NAN]):
        ratio = np.nansum(norm.logpdf(asked, 1) - norm.logpdf(asked), axis=1) / np.log(10)
        assert np.abs(method.decision_function(asked) - ratio).mean() < 0.1


@pytest.mark.parametrize("name", ["llr", "gmm-joint", "gmm-product", "logistic", "svm"])
def test_failure_values_do_little_harm(name, crossed):
    def rejected(failure):
        train, test = crossed(0, people=100), crossed(1, people=100)
        for table in (train, test):
            table.scores[table.reference < 2, 2] = failure
        fused = make_method(name).fit(train.scores, train.genuine).decision_function(test.scores)
        return fnmr_at(fused[test.genuine], fused[~test.genuine], 0.001)

    assert rejected(-1e5) < rejected(200) + 0.04


@pytest.mark.parametrize("shared", [0, 0.4, 0.9])
@pytest.mark.parametrize("present", [[1, 1, 1], [1, NAN, 1], [NAN, 1, NAN]])
def test_llr_gives_the_false_match_rate_of_dependent_matchers(crossed, shared, present):
    train, test = (crossed(seed, people=100, shared=shared) for seed in (0, 1))
    fused = make_method().fit(train.scores, train.genuine).decision_function(test.scores * present)
    for level in (1, 2, 3):
        assert 0.3 < np.mean(fused[~test.genuine] >= level) * 10**level < 1.4
