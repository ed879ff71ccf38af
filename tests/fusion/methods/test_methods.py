"""What every fusion method must do."""

import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from multibio.fusion import METHODS, FusionError, load_method, make_method
from multibio.fusion.rates import eer

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, crossed):
    train = crossed(0)
    return make_method(request.param).fit(train.scores, train.genuine, **train.ids)


@pytest.fixture(scope="module")
def test(crossed):
    return crossed(1)


def error(fused, genuine):
    return eer(fused[genuine & ~np.isnan(fused)], fused[~genuine & ~np.isnan(fused)])


def test_it_tells_people_apart(fitted, test):
    limit = 0.25 if fitted.name in ("weighted-vote", "bks", "dempster-shafer") else 0.1
    assert error(fitted.decision_function(test.scores, **test.ids), test.genuine) < limit


def test_a_clone_learns_the_same(fitted, crossed, test):
    train, twin = crossed(0), clone(fitted)
    with pytest.raises(NotFittedError):
        twin.decision_function(test.scores, **test.ids)
    assert twin.fit(train.scores, train.genuine, **train.ids) is twin
    assert np.array_equal(*(m.decision_function(test.scores, **test.ids) for m in (twin, fitted)))


def test_it_is_stored_as_arrays(fitted, test):
    loaded = load_method(load(save(fitted.to_arrays())))
    assert loaded.get_params() == fitted.get_params()
    assert np.array_equal(*(m.decision_function(test.scores, **test.ids) for m in (loaded, fitted)))


def test_a_probe_scores_the_same_alone_and_in_any_order(fitted, test):
    rows = np.flatnonzero(test.probe == 7)[::-1]
    alone = fitted.decision_function(test.scores[rows], *(values[rows] for values in test.ids.values()))
    assert alone == pytest.approx(fitted.decision_function(test.scores, **test.ids)[rows])


@pytest.mark.parametrize("missing_in_training", [False, True])
def test_scores_may_be_missing(fitted, crossed, missing_in_training):
    train, test = crossed(0), crossed(1)
    for table in (train, test) if missing_in_training else (test,):
        table.scores[np.random.default_rng(2).random(table.scores.shape) < 0.25] = np.nan
    model = clone(fitted).fit(train.scores, train.genuine, **train.ids)
    fused = model.decision_function(test.scores, **test.ids)
    assert np.array_equal(~np.isfinite(fused), np.isnan(test.scores).all(axis=1))
    assert error(fused, test.genuine) < 0.3


def test_a_distance_is_recognised(fitted, crossed, test):
    train = crossed(0)
    model = clone(fitted).fit(train.scores * [1, -1, 1], train.genuine, **train.ids)
    assert model.normalizer_.distances_.tolist() == [False, True, False]
    fused = model.decision_function(test.scores * [1, -1, 1], **test.ids)
    plain = fitted.decision_function(test.scores, **test.ids)
    assert error(fused, test.genuine) == pytest.approx(error(plain, test.genuine), abs=0.02)


def test_awkward_columns_give_finite_scores(fitted):
    constant, tied, infinite = [1.0] * 6, [9, 7, 0, 0, 0, 0], [np.inf, 2, 1, 0, -np.inf, 0]
    scores, ids = (
        np.transpose([constant, tied, infinite]),
        ([0, 1, 0, 1, 0, 1], [0, 1, 1, 0, 2, 2], np.ones((6, 3))),
    )
    model = clone(fitted).fit(scores, [1, 1, 0, 0, 0, 0], *ids)
    assert np.isfinite(model.decision_function(scores, *ids)).all()
    assert np.isfinite(model.decision_function(scores * 1e6, *ids)).all()
    assert model.decision_function(scores[:0], [], [], np.ones((0, 3))).shape == (0,)


def test_one_matcher_is_enough(fitted, crossed, test):
    train, ids = crossed(0), {**test.ids, "quality": test.quality[:, :1]}
    model = clone(fitted).fit(train.scores[:, :1], train.genuine, **ids)
    assert error(model.decision_function(test.scores[:, :1], **ids), test.genuine) < 0.35


def test_a_wrong_call_says_what_is_wrong(fitted, test):
    with pytest.raises(FusionError, match="fitted on 3 matchers, but given 2"):
        fitted.decision_function(test.scores[:, :2], **test.ids)
    with pytest.raises(FusionError, match="no genuine comparison"):
        clone(fitted).fit(test.scores, np.zeros(len(test.scores)), **test.ids)
    for need in METHODS[fitted.name].needs:
        with pytest.raises(FusionError, match=f"needs the {need}"):
            fitted.decision_function(test.scores, **{**test.ids, need: None})


def test_unknown_names_list_the_choices():
    with pytest.raises(FusionError, match="borda"):
        make_method("best")
    with pytest.raises(FusionError, match="minmax"):
        make_method("sum", "best")


def test_the_package_imports_no_heavy_library():
    code = "import sys, multibio.fusion.rates; sys.exit(bool({'sklearn', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
