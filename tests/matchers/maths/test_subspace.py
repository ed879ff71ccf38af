import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from multibio.matchers.maths.subspace import discriminants, distances, principal_components, whitening


@given(st.integers(5, 30), st.integers(5, 30), st.integers(0, 1000))
def test_principal_components_hold_as_much_variance_as_scikit_learn_s(rows, columns, seed):
    vectors = np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)
    space = principal_components(vectors, 3)
    assert space.axes @ space.axes.T == pytest.approx(np.eye(3), abs=1e-4)
    assert space(vectors).var(axis=0, ddof=1) == pytest.approx(
        PCA(3).fit(vectors).explained_variance_, rel=1e-3
    )


def test_identical_rows_have_no_components():
    assert not len(principal_components(np.ones((4, 6), np.float32), 3).axes)


@pytest.fixture
def people():
    """Five people who differ along the second axis, and whose samples vary far more along the first."""
    labels = np.repeat(np.arange(5), 20)
    vectors = np.random.default_rng(0).normal(size=(100, 40)) * [10, *[0.1] * 39]
    vectors[:, 1] += 3 * labels
    return vectors.astype(np.float32), labels


def test_whitening_damps_only_what_varies_within_a_person(people):
    nuisance, identity = np.linalg.norm(whitening(*people).damp(np.eye(40)[:2]), axis=1)
    assert nuisance < 0.2
    assert identity > 0.99


def test_the_first_discriminant_separates_people(people):
    axes = discriminants(*people).axes
    assert len(axes) == 4
    assert abs(axes[0, 1]) > 0.95 * np.linalg.norm(axes[0])


def test_the_discriminants_span_what_scikit_learn_s_do(people):
    """Adding the mean eigenvalue to the diagonal is its shrinkage of one half."""
    theirs = LinearDiscriminantAnalysis("lsqr", shrinkage=0.5).fit(*people).coef_
    assert subspace_angles(discriminants(*people).axes.T, np.diff(theirs, axis=0).T).max() < 0.01


def test_distances_are_euclidean_and_a_copy_is_at_zero(people):
    vectors = people[0] + 100
    assert distances(vectors[:9], vectors) == pytest.approx(cdist(vectors[:9], vectors), abs=1e-3)
