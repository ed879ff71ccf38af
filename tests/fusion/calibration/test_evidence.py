import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.fusion.calibration.evidence import MATES, Evidence, average, best_of, fit_mates, fuse

models = st.tuples(st.floats(0.005, 0.9), st.floats(1.5, 25))


def source(scores, model):
    return Evidence(np.asarray(scores, float), np.array([model] * len(scores), MATES))


def strangers(seed, count=40_000):
    return -np.log10(np.random.default_rng(seed).random(count))


@given(st.lists(models, min_size=2, max_size=4))
def test_fused_strangers_pass_at_the_stated_rate(chosen):
    count = 10_000
    fused = fuse(
        [Evidence(strangers(n, count), np.full(count, np.array(m, MATES))) for n, m in enumerate(chosen)]
    )
    assert 0.07 <= np.mean(fused >= 1) <= 0.115
    assert 0.006 <= np.mean(fused >= 2) <= 0.014


@given(models, models, st.floats(0, 10))
def test_more_of_one_trait_never_lowers_the_fusion(first, second, other):
    scores = np.linspace(0, 60, 300)
    fused = fuse([source(scores, first), source([other] * 300, second)])
    assert np.all(np.diff(fused) >= 0)
    assert np.all(np.diff(fused[scores > 12]) > 0)


def test_a_missing_trait_drops_out():
    present, absent = source([0.5, 4, 9], (0.02, 8)), Evidence.missing(3)
    assert fuse([present, absent]) == pytest.approx(present.score)
    assert np.isnan(fuse([absent, absent])).all()
    assert average([present, absent]).score == pytest.approx(present.score)


def test_two_matchers_of_one_trait_do_not_add():
    one = source([3.0], (0.02, 8))
    assert average([one, one]).score == pytest.approx([3])
    assert fuse([one, one])[0] > 4


def test_the_best_of_several_tries_keeps_the_rate():
    best = strangers(0).reshape(-1, 4).max(axis=1)
    assert np.mean(best_of(best, 4) >= 1) == pytest.approx(0.1, abs=0.01)
    assert best_of(np.array([0.0, 5, 500]), 10) == pytest.approx([0, 4, 499], abs=1e-3)


def test_the_model_of_mates_is_recovered():
    scores = np.append(strangers(0, 1000), np.random.default_rng(1).gamma(3, 3, 9000))
    assert fit_mates(scores) == pytest.approx((0.1, 9), rel=0.1)
