"""The cohort on made-up embeddings, in which a condition adds one vector to everyone who shares it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.matchers import Groups, Templates
from multibio.matchers.cohort import pair_factor
from multibio.matchers.vectors import unit_rows
from scripts.fitting.cohort import JUNK, ORDINARY, Group, Recipe, fit
from scripts.synthetic.vectors import DIMENSIONS, Given

MURKY, *AXES = np.eye(DIMENSIONS, dtype=np.float32)[:6]


def group(family, shared, seed, people=24, each=2):
    chance = np.random.default_rng(seed)
    own = unit_rows(chance.standard_normal((people, DIMENSIONS))).repeat(each, axis=0)
    embeddings = unit_rows(own + 0.6 * unit_rows(chance.standard_normal(own.shape)) + shared)
    names = np.repeat([f"{seed}/{n}" for n in range(people)], each)
    return Group(family, embeddings, np.ones(len(own), np.float32), names)


def poor(family, seed):
    """Every poor condition points the same way in part, and in part a way of its own."""
    return group(
        family, 0.8 * MURKY + 0.4 * unit_rows(np.random.default_rng(seed).normal(size=(1, 128))), seed
    )


@pytest.fixture(scope="module", params=[1.0, 1.25], ids=["plain", "relieved"])
def cohort(request):
    groups = [group(ORDINARY, 0, 0, people=150), group("young", 0.7 * AXES[0], 1, people=60)]
    groups += [poor(f"poor {seed % 4}", seed) for seed in range(10, 34)]
    groups += [group("synthetic", 1.6 * AXES[1], 2, people=100), group(JUNK, 4 * AXES[2], 3)]
    return fit(groups, Recipe(nuisances=32, relief=request.param))


def matched(cohort, shared):
    """The shares of strangers and of mates who pass the threshold of 0.1% of ordinary strangers."""

    def scores(own):
        vectors, factors = cohort(own.embeddings, own.quality)
        first, second = np.triu_indices(len(vectors), 1)
        shrunk = pair_factor(factors[first], factors[second], cohort.relief)
        raw = (vectors @ vectors.T)[first, second] * shrunk
        mates = own.person[first] == own.person[second]
        return raw[~mates], raw[mates]

    threshold = np.quantile(scores(group("", 0, 99, people=200))[0], 0.999)
    return [np.mean(raw > threshold) for raw in scores(shared)]


@pytest.mark.parametrize(
    "shared",
    [group("", 0.7 * AXES[0], 50, 80), group("", 1.6 * AXES[1], 51, 80), poor("never seen", 52)],
    ids=["known", "crowd", "new"],
)
def test_strangers_who_share_a_condition_stay_apart_and_mates_match(cohort, shared):
    idle = replace(cohort, nuisances=0 * cohort.nuisances, crowds=cohort.crowds[:0], excess=0 * cohort.excess)
    assert matched(idle, shared)[0] > 0.3
    strangers, mates = matched(cohort, shared)
    assert strangers <= 0.005
    assert mates >= 0.9


@given(st.floats(0, 1), st.floats(0, 1), st.floats(1, 2))
def test_only_a_pair_of_unlike_sides_is_relieved_and_only_so_far(first, second, relief):
    assert pair_factor(first, second, 1) == first * second
    assert pair_factor(first, first, relief) == pytest.approx(first**2)
    assert first * second <= pair_factor(first, second, relief) <= min(relief * first * second, 1)


def test_a_poor_sample_loses_less_against_a_clean_one_than_against_its_like():
    assert pair_factor(0.9, np.array([1, 0.9]), 1.25) == pytest.approx([1, 0.81])


def test_ordinary_samples_keep_their_scores(cohort):
    ordinary = group("", 0, 60, people=100)
    assert np.median(cohort(ordinary.embeddings, ordinary.quality)[1]) > 0.95
    assert matched(cohort, ordinary)[1] == 1


def test_a_sample_is_corrected_whatever_else_is_in_its_batch(cohort):
    rows = np.vstack([group("", shared, 61, 3).embeddings for shared in (0, MURKY, 1.6 * AXES[1])])
    quality = np.linspace(0, 1, len(rows), dtype=np.float32)
    vectors, factors = cohort(rows, quality)
    for row in range(len(rows)):
        vector, factor = cohort(rows[[row]], quality[[row]])
        assert [*vector[0], *factor] == pytest.approx([*vectors[row], factors[row]], abs=1e-5)


@pytest.mark.parametrize("people", [20, 9000], ids=["compared", "scanned"])
def test_a_search_ranks_by_the_corrected_scores(cohort, people):
    class Corrected(Given):
        def cohort(self, state):
            return cohort

    enrolled = np.vstack([poor("", 70).embeddings[:10], group("", 0, 71, people, each=1).embeddings])
    rows, matcher = Templates.from_stacks(vector=enrolled), Corrected()
    references, probes = matcher.reference(Groups.singles(rows), {}), rows.take([0, 15])
    exact = matcher.compare(probes, references, {})
    found, scores = matcher.search(probes, references, {}, 8)
    assert scores == pytest.approx(np.take_along_axis(exact, found, axis=1), abs=1e-5)
    assert np.sort(scores)[:, -3:] == pytest.approx(np.sort(exact)[:, -3:], abs=1e-5)
    assert exact[0, 0] < 0.9 * exact[1, 15]
