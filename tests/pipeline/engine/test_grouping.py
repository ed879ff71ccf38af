import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.pipeline.engine.grouping.cores import find_cores
from multibio.pipeline.engine.grouping.joining import join_cores
from scripts.harness.heaps import MatrixHeap, Pairs


def scores_of(people, seed=0, mates=(9, 14)):
    """Strangers reach each score at exactly the rate that it promises."""
    random, size = np.random.default_rng(seed), (len(people),) * 2
    scores = np.where(people[:, None] == people, random.uniform(*mates, size), -np.log10(random.random(size)))
    return np.triu(scores, 1) + np.triu(scores, 1).T


def grouped(scores):
    heap = MatrixHeap(scores)
    return join_cores(heap, find_cores(heap))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(0, 99))
def test_people_who_differ_clearly_are_found_in_any_order(sizes, seed):
    people = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    scores = scores_of(people, seed)
    found = grouped(np.where(people[:, None] == people, scores, np.minimum(scores, 1)))
    assert Pairs.of(people, found.label).errors == 0
    assert np.array_equal(np.isnan(found.score), np.bincount(people)[people] == 1)


@pytest.mark.parametrize(
    "sizes", [[1] * 1500, [2] * 20 + [1] * 1500, [700] + [1] * 700], ids=["once", "mostly once", "half"]
)
def test_chance_matches_make_no_groups(sizes):
    people = np.repeat(np.arange(len(sizes)), sizes)
    scores = scores_of(people)
    assert np.count_nonzero((scores >= 3) & (people[:, None] != people)) > 1000  # that compare would match
    found = Pairs.of(people, grouped(scores).label)
    assert found.wrong <= 2 and found.missed == 0


def test_the_score_that_joins_two_samples_follows_the_heap():
    def joined(count):
        scores = np.minimum(scores_of(np.arange(count)), 1)
        scores[0, 1] = scores[1, 0] = 4
        found = grouped(scores)
        assert found.label[0] == found.label[1] or (found.near[0], found.near_score[0]) == (1, 4)
        return found.label[0] == found.label[1]

    assert [joined(2), joined(10), joined(1000)] == [True, True, False]


def test_a_sample_that_matches_two_people_does_not_join_them():
    people = np.repeat(np.arange(20), 5)
    scores = scores_of(people)
    scores[0, 5:10] = scores[5:10, 0] = 8
    assert Pairs.of(people, grouped(scores).label).errors == 0


def test_hard_samples_join_the_group_that_stands_out():
    people = np.repeat(np.arange(60), 5)
    hard, scores = np.arange(len(people)) % 5 == 0, scores_of(people)
    scores[(people[:, None] == people) & (hard[:, None] != hard)] = 2.8
    found = grouped(scores)
    assert Pairs.of(people, found.label).errors == 0
    assert np.array_equal(found.likely, hard)


def test_bursts_of_nearly_equal_frames_are_one_person():
    people, burst = np.repeat([0, 0, 0, 1], 80), np.repeat(np.arange(4), 80)
    scores = scores_of(people) + 20 * (burst[:, None] == burst)
    assert Pairs.of(people, grouped(scores).label).errors == 0


def test_no_matrix_grows_with_the_heap():
    class Watched(MatrixHeap):
        largest = 0

        def between(self, these, those):
            self.largest = max(self.largest, len(these) * len(those))
            return super().between(these, those)

        def neighbours(self, among, count):
            return MatrixHeap(self.scores).neighbours(among, count)

    heap = Watched(scores_of(np.zeros(1200)))
    assert len(set(join_cores(heap, find_cores(heap)).label)) == 1
    assert heap.largest <= 256**2


@pytest.mark.parametrize("strangers", [0, 800])
def test_a_person_with_many_middling_samples_is_one_group(strangers):
    """Their mean score is under the heap's threshold, and every part of them has the others as its neighbours."""
    people = np.append(np.zeros(800), 1 + np.arange(strangers))
    ease = np.random.default_rng(0).uniform(0.7, 1.2, len(people))
    scores = scores_of(people, mates=(3, 8)) * np.where(people[:, None] == people, np.outer(ease, ease), 1)
    found = Pairs.of(people, grouped(scores).label)
    assert found.wrong == 0 and found.missed < 0.01 * found.mates
