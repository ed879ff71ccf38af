import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.matchers import get_matcher
from multibio.matchers.signature.channels import STEPS, WEIGHTS
from multibio.matchers.signature.warping import BAND, STRETCH_COST, alignment
from scripts.benchmarks.signature import DEVICES, extracted, skilled_eer
from scripts.harness.protocols import gallery, score_matrix
from scripts.harness.signature_sets import SVC

DTW, BIOHASH = (get_matcher("signature", name) for name in ("dtw", "biohash"))
both = pytest.mark.parametrize("matcher", [DTW, BIOHASH], ids=["dtw", "biohash"])


def score(matcher, probe, *references):
    return score_matrix(matcher, [matcher.extract(probe)], [map(matcher.extract, references)], False)[0, 0]


def points_of(sample):
    return np.loadtxt(io.BytesIO(sample.source), delimiter=",", skiprows=1)[:, :4]


def drawn(x, y):
    return Sample(np.column_stack([x, y, 10 * np.arange(len(x))]), "signature")


@both
@pytest.mark.parametrize("device", DEVICES)
def test_another_device_scores_like_the_original(matcher, device, synthetic):
    reference, probe, *_ = synthetic("signature", 1)
    own, stranger = (score(matcher, p, reference) for p in (probe, synthetic("signature", 2)[0]))
    assert score(matcher, DEVICES[device](probe), reference) == pytest.approx(own, abs=(own - stranger) / 4)


@given(scale=st.floats(1e-3, 1e3), shift=st.floats(-1e4, 1e4), angle=st.floats(-3, 3))
def test_scale_position_and_angle_do_not_matter(synthetic, scale, shift, angle):
    reference, probe, *_ = synthetic("signature", 1)
    points = points_of(probe)
    moved = points[:, :2] @ [1, 1j] * scale * np.exp(1j * angle) + shift
    changed = Sample(np.column_stack([moved.real, moved.imag, points[:, 2:]]), "signature")
    assert score(DTW, changed, reference) == pytest.approx(score(DTW, probe, reference), abs=0.01)


def test_a_pair_scores_the_same_both_ways(synthetic):
    first, second, *_ = synthetic("signature", 3)
    assert score(DTW, first, second) == score(DTW, second, first)


@both
@pytest.mark.parametrize("jitter", [0, 0.05])
def test_copies_of_a_reference_count_as_one(matcher, jitter, synthetic):
    reference, probe, *_ = synthetic("signature", 1)
    points, rng = points_of(reference), np.random.default_rng(0)
    copies = [
        Sample(points + rng.normal(0, jitter, points.shape) * [1, 1, 0, 0], "signature") for _ in range(5)
    ]
    assert score(matcher, probe, *copies) == pytest.approx(score(matcher, probe, reference), abs=0.05)


def test_mixed_up_references_do_not_let_strangers_in(synthetic):
    first = [synthetic("signature", person)[0] for person in range(5)]
    assert score(DTW, first[0], *first[1:]) < score(DTW, *synthetic("signature", 0)[:2]) - 0.5


@given(st.integers(0, 999), st.integers(2, 50), st.integers(2, 50))
def test_warping_is_the_textbook_recurrence(seed, one, other):
    rng, n, m = np.random.default_rng(seed), max(one, other), min(one, other)
    a, b = (rng.integers(0, 256, (length, len(WEIGHTS)), np.uint8) for length in (n, m))
    costs = np.abs(a[:, None].astype(int) - b)[..., :-2].sum(axis=2)
    totals, stretch = (
        np.full((n + 1, m + 1), np.inf),
        int(STRETCH_COST * STEPS * sum([*WEIGHTS.values()][:-2])),
    )
    totals[0, 0] = 0
    for i, j in np.ndindex(n, m):
        if abs(j - i * (m - 1) // (n - 1)) <= int(BAND * m) + m // n + 2:
            before = min(totals[i, j], totals[i, j + 1] + stretch, totals[i + 1, j] + stretch)
            totals[i + 1, j + 1] = costs[i, j] + before
    path = alignment(a, b)
    steps = np.diff(path, axis=0, prepend=-1)
    assert set(map(tuple, steps.tolist())) <= {(1, 1), (1, 0), (0, 1)}
    assert path[-1].tolist() == [n - 1, m - 1]
    assert costs[*path.T].sum() + stretch * np.sum(steps == 0) == totals[n, m]


def test_the_hash_has_69_features_and_masks_absent_signals(synthetic):
    samples = synthetic("signature", 1)
    template = BIOHASH.extract(samples[0])
    assert (len(template["features"]), template["known"].sum()) == (69, 65)
    assert score(BIOHASH, samples[0], *samples) == 0


STEP = np.linspace(0, 1, 200)
NOISE = np.random.default_rng(0).normal(size=(2, 200))


@both
@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (drawn(0 * STEP, 0 * STEP), "hardly moved"),
        (drawn(300 * STEP, 100 * STEP + NOISE[0]), "straight line"),
        (drawn(np.cos(6.3 * STEP), np.sin(6.3 * STEP)), "circle"),
        (drawn(3 * np.cos(40 * STEP), np.sin(40 * STEP + 1)), "circle"),
        (drawn(STEP, np.sin(9 * STEP)), "too simple"),
        (drawn(*NOISE), "random"),
        (drawn(*NOISE.cumsum(axis=1)), "random"),
        (drawn(np.arange(9000), 900 * np.sin(np.arange(9000) / 9)), "lasts 90 s"),
    ],
)
def test_a_mark_that_is_no_signature_is_an_error(matcher, sample, cause):
    with pytest.raises(SampleError, match=cause):
        matcher.extract(sample)


def test_an_initial_alone_is_poor(synthetic):
    whole = synthetic("signature", 1)[0]
    short = DTW.extract(Sample(points_of(whole)[:75], "signature"))
    assert short.quality < 0.5 < DTW.extract(whole).quality
    assert "full name" in short.advice


def test_real_signatures_and_their_forgeries(data):
    assert np.mean([skilled_eer(DTW, name) for name in SVC]) <= 0.035
    for name in SVC:
        figures = gallery(DTW, extracted(DTW, name), 5)
        assert (figures.eer <= 0.003, figures.failed) == (True, 0)
