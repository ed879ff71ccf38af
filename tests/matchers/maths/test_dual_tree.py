"""Our dual-tree transform, against the ``dtcwt`` package's values: see scripts/fixtures/dtcwt_reference.py."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from multibio.matchers.imaging.multiresolution import feature
from multibio.matchers.maths.dual_tree import ANGLES, transform


def test_it_agrees_with_the_package():
    with np.load(Path(__file__).with_name("dtcwt_reference.npz")) as reference:
        lowpass, subbands = transform(reference["picture"], 4)
        np.testing.assert_allclose(lowpass, reference["lowpass"], rtol=1e-5)
        for level, ours in enumerate(subbands, 1):
            np.testing.assert_allclose(ours.transpose(1, 2, 0), reference[f"level{level}"], atol=1e-3)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 4), st.integers(0, 1000))
def test_it_keeps_a_picture_s_energy_at_any_size(levels, rows, columns, seed):
    picture = np.random.default_rng(seed).normal(size=(32 * rows, 16 * columns))
    lowpass, subbands = transform(picture, levels)
    assert [band.shape for band in subbands] == [(6, 16 * rows >> n, 8 * columns >> n) for n in range(levels)]
    energy = sum(np.sum(np.abs(part) ** 2) for part in (lowpass, *subbands))
    assert energy == pytest.approx(np.sum(picture**2), rel=0.05)


@pytest.mark.parametrize("angle", ANGLES)
def test_each_subband_answers_stripes_at_its_angle(angle):
    y, x = np.indices((64, 64))
    stripes = np.sin(1.15 * (x * np.sin(np.radians(angle)) + y * np.cos(np.radians(angle))))
    assert ANGLES[np.abs(transform(stripes, 2).subbands[1]).sum(axis=(1, 2)).argmax()] == angle


def test_sides_that_do_not_halve_are_refused():
    with pytest.raises(ValueError, match="multiples of 8"):
        transform(np.zeros((64, 60)), 3)


def test_the_published_feature_is_the_corner_of_each_map_s_cosine_transform():
    picture = np.random.default_rng(0).random((192, 128))
    lowpass, subbands = transform(picture, 4)
    maps = [*(np.abs(band) for level in subbands for band in level), lowpass]
    expected = np.concatenate([dctn(one, norm="ortho")[:8, :8].ravel() for one in maps])
    assert expected.shape == (1600,)
    np.testing.assert_allclose(feature(picture), expected, atol=1e-3)
