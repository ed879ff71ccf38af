import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError, Sample, SampleError
from multibio.matchers.soft.height import HeightGauge

FLOOR, SCALE = 470, 2  # the floor's row, and pixels a centimetre
MARKERS = [(FLOOR - SCALE * height, height) for height in (100, 200)]
WALL = cv2.resize(np.random.default_rng(0).integers(140, 200, (12, 8), np.uint8), (320, 480))


def scene(*heights, left=160):
    """Drawn people before a mottled wall."""
    pixels = WALL.copy()
    for number, height in enumerate(heights):
        top, middle = FLOOR - round(SCALE * height), left + 130 * number
        cv2.rectangle(pixels, (middle - 10, top + 40), (middle + 10, top + 60), 60, -1)
        cv2.rectangle(pixels, (middle - 40, top + 58), (middle + 40, FLOOR), 70, -1)
        cv2.ellipse(pixels, (middle, top + 23), (17, 23), 0, 0, 360, 50, -1)
    return pixels


def blended(rows):
    """Someone of 172 cm, who has the wall's brightness in these rows below the top of the head."""
    pixels, hidden = scene(172), np.add(rows, FLOOR - SCALE * 172)
    pixels[hidden] = WALL[hidden]
    return pixels


def picture(pixels):
    return Sample(pixels, "face", "scene")


def measure(pixels):
    return HeightGauge.of(picture(WALL), MARKERS).measure(picture(pixels))


@given(st.integers(90, 215), st.integers(90, 230), st.floats(0.6, 1.25))
def test_height_is_found_to_a_centimetre_through_noise_and_exposure(height, left, exposure):
    noise = np.random.default_rng(height).normal(0, 5, WALL.shape)
    pixels = (scene(height, left=left) * exposure + noise).clip(0, 255).astype(np.uint8)
    assert measure(pixels) == pytest.approx(height, abs=1)


def test_a_jpeg_in_colour_gives_the_same_height():
    content = cv2.imencode(".jpg", cv2.cvtColor(scene(172), cv2.COLOR_GRAY2BGR))[1].tobytes()
    assert measure(content) == pytest.approx(measure(scene(172)), abs=0.5)


def test_the_markers_give_the_unit_in_either_order():
    gauge = HeightGauge.of(picture(WALL), [(row, height / 100) for row, height in MARKERS[::-1]])
    assert gauge.measure(picture(scene(172))) == pytest.approx(1.72, abs=0.01)


def test_a_head_counts_where_the_neck_has_the_walls_brightness():
    assert measure(blended(range(44, 58))) == pytest.approx(172, abs=1)


def test_specks_and_a_lamp_far_overhead_do_not_count():
    pixels = scene(160)
    pixels[np.random.default_rng(0).random(WALL.shape) < 0.02] = 255
    pixels[10:30, 150:170] = 255
    assert measure(pixels) == pytest.approx(160, abs=1)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (WALL, "nobody stands out"),
        (scene(170, 180, left=95), "several people"),
        (blended(range(58, 180)), "in pieces"),
        (scene(240), "cut off"),
        (scene(170)[:400], "background's size"),
        (np.zeros_like(WALL), "most of the scene has changed"),
        (np.random.default_rng(0).integers(0, 256, WALL.shape, np.uint8), "most of the scene has changed"),
        (b"no picture", "image"),
    ],
)
def test_a_picture_that_cannot_be_measured_says_why(pixels, cause):
    with pytest.raises(SampleError, match=cause):
        measure(pixels)


@pytest.mark.parametrize(
    ("background", "markers", "cause"),
    [
        (WALL, MARKERS[:1], "two markers"),
        (WALL, [(100, 200), (100, 100)], "two rows"),
        (WALL, [(100, 200), (900, 100)], "two rows"),
        (WALL, [(np.nan, 200), (300, 100)], "two rows"),
        (WALL, [(100, 100), (300, 200)], "greater height"),
        (WALL[:20], MARKERS, "under 32 pixels"),
        (b"no picture", MARKERS, "scene: "),
    ],
)
def test_a_wrong_set_up_is_refused(background, markers, cause):
    with pytest.raises(InputError, match=cause):
        HeightGauge.of(picture(background), markers)
