import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.fusion.methods.fuzzy import QUALITIES, fuzzy_quality, illumination_quality, resolution_quality

share = st.floats(0, 1)


def test_illumination_is_the_published_luminance_distortion():
    probes = np.array([120, 60, 240, 0], np.uint8)
    assert illumination_quality(probes, 120) == pytest.approx([1, 0.8, 0.8, 0])
    assert illumination_quality(0, 0) == 0


def test_resolution_is_the_ratio_of_sides_up_to_one():
    assert resolution_quality([32, 128, 500], 128) == pytest.approx([0.25, 1, 1])


@pytest.mark.parametrize(
    ("illumination", "resolution", "term"),
    [
        (0.39, 1, "extremely poor"),
        (1, 0.09, "extremely poor"),
        (0.45, 1, "poor"),
        (1, 1 / 10, "poor"),
        (1, 1 / 4, "poor"),
        (0.72, 0.5, "average"),
        (0.72, 1, "average"),
        (1, 0.5, "average"),
        (0.95, 0.7, "excellent"),
    ],
)
def test_the_middle_of_each_term_gives_its_rules_quality(illumination, resolution, term):
    assert fuzzy_quality(illumination, resolution) == pytest.approx(QUALITIES[term])


@given(share, share, share, share)
def test_quality_never_falls_as_an_input_rises(a, b, c, d):
    assert 0 <= fuzzy_quality(min(a, b), min(c, d)) <= fuzzy_quality(max(a, b), max(c, d)) + 1e-12 <= 1 + 1e-9


def test_quality_is_exactly_zero_at_either_extreme_and_nowhere_else():
    light, size = np.indices((101, 101)) / 100
    assert np.array_equal(fuzzy_quality(light, size) == 0, (light < 0.4) | (size < 0.1))


def test_what_could_not_be_measured_has_no_quality():
    assert fuzzy_quality([np.nan, 1], [1, np.nan]).tolist() == [0, 0]
