import numpy as np
import pytest

from multibio.fusion import FusionError, make_method
from multibio.fusion.methods.features import Concatenation, average_templates
from multibio.fusion.methods.validation import cross_validate, folds
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.rates import eer


def comparisons_of(table):
    return Comparisons(table.genuine, table.probe, table.reference, table.person, table.reference)


def test_each_row_is_scored_once_by_a_fit_that_never_saw_its_person(crossed):
    table = crossed(0)
    splits = folds(comparisons_of(table))
    assert (sum(held_out.astype(int) for _, held_out in splits) == 1).all()
    for known, held_out in splits:
        assert not {*table.person[known], *table.reference[known]} & {*table.person[held_out]}


def test_methods_for_each_person_hold_out_samples(crossed):
    table = crossed(0)
    for known, held_out in folds(comparisons_of(table), by_sample=True):
        assert not {*table.probe[known]} & {*table.probe[held_out]}
        assert {*table.person[known]} == {*table.person}


@pytest.mark.parametrize("name", ["knn", "tree", "person-weighted"])
def test_noise_is_not_learnt(name, crossed):
    table = crossed(0)
    noise = np.random.default_rng(5).random(table.scores.shape)
    fused = cross_validate(make_method(name, distances=()), noise, comparisons_of(table))
    assert eer(fused[table.genuine], fused[~table.genuine]) > 0.4


def test_an_outlier_in_some_folds_does_not_part_their_scales(crossed):
    table = crossed(0)
    scores = table.scores[:, :1].copy()
    scores[0] = -100
    fused = cross_validate(make_method("sum", "minmax"), scores, comparisons_of(table))
    assert np.array_equal(np.argsort(fused), np.argsort(scores[:, 0]))


def test_two_people_cannot_be_split(crossed):
    table = crossed(0, people=2)
    with pytest.raises(FusionError, match="too few people"):
        cross_validate(make_method("sum"), table.scores, comparisons_of(table))


def test_joined_features_count_each_block_alike_and_skip_a_missing_one():
    people = [np.array([[1.0, 5], [3, 1]]), np.array([[-700.0], [900]])]
    probes = [np.array([[1.0, 5], [1, 5], [np.nan] * 2]), np.array([[900], [np.nan], [np.nan]])]
    joined = Concatenation().fit(people)
    scores = joined.compare(joined.transform(probes), joined.transform(people))
    np.testing.assert_allclose(scores, [[0, 0], [1, -1], [np.nan] * 2], atol=1e-12)


def test_templates_are_averaged_by_owner():
    means = average_templates(np.array([[1.0], [5], [2]]), np.array([0, 2, 0]), 3)
    np.testing.assert_array_equal(means, [[1.5], [np.nan], [5]])
