"""Poor prints, slaps and cards are used; photos of fingers and of other things are not."""

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers import get_matcher
from multibio.matchers.fingerprint.extractor import glance
from multibio.matchers.fingerprint.flow import trace_flow
from multibio.matchers.fingerprint.spectra import BLOCK, WAVES, WINDOW, local_spectra
from multibio.pipeline import verify
from scripts.benchmarks.fingerprint import across, changed, extracted
from scripts.conditions.fingerprint import degraded, slap

MATCHER = get_matcher("fingerprint", "minutiae")


@pytest.fixture(scope="module")
def fingers(synthetic):
    return [synthetic("fingerprint", person, 2) for person in range(8)]


@pytest.fixture(scope="module")
def grey(fingers):
    return read_image(fingers[0][0], "L").pixels


def test_a_blocks_spectrum_is_that_of_its_window():
    pixels = np.random.default_rng(0).standard_normal((93, 80), np.float32)
    top, left = np.array([5, 3]) * BLOCK - (WINDOW - BLOCK) // 2
    taper = np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW) ** 2 / (WINDOW / 2)
    spectrum = np.fft.fft2(pixels[top : top + WINDOW, left : left + WINDOW] * np.outer(taper, taper))
    cycles = WINDOW * WAVES.frequency * np.array([-np.cos(WAVES.angle), np.sin(WAVES.angle)])
    expected = np.abs(spectrum[tuple(np.rint(cycles).astype(int))]) ** 2
    assert local_spectra(pixels)[5, 3] == pytest.approx(expected, abs=1e-7)


@settings(max_examples=5)
@given(period=st.floats(7, 12), streaks=st.floats(0, 180))
def test_ridges_are_followed_through_streaks_as_strong_as_they(period, streaks):
    y, x = np.indices((200, 200)) - 99.5
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 300)), (1.2, 12))
    noise = ndimage.rotate(noise, streaks, reshape=False)[50:-50, 50:-50]
    detail = np.sqrt(2) * np.cos(2 * np.pi * np.hypot(x, y) / period) + noise / noise.std()
    angle, spacing = trace_flow(detail.astype(np.float32), np.ones((50, 50), np.uint8))
    true = np.arctan2(y, x)[2::4, 2::4] + np.pi / 2
    assert np.mean(np.abs(np.sin(angle - true)) < 0.25) > 0.9
    assert np.median(spacing) == pytest.approx(period, rel=0.07)


def test_a_glance_serves_a_clear_print_and_not_a_dry_one(fingers, grey):
    assert glance(grey)
    assert not glance(degraded(fingers[0][0], np.random.default_rng(0), "dry").source)


@pytest.mark.parametrize(("flaw", "most"), [("smeared", 0.03), ("wet", 0.03), ("dry", 0.06)])
def test_real_prints_made_poorer(data, flaw, most):
    chance = np.random.default_rng(0)
    probes = changed("fvc2002-db2", lambda sample: degraded(sample, chance, flaw))
    assert across(probes, extracted("fvc2002-db2"))[0] <= most


@pytest.mark.parametrize(("gap", "degrees"), [(20, 0), (-75, 0), (-60, 30)])
def test_a_slap_gives_each_finger(fingers, gap, degrees):
    pixels = slap([own[0] for own in fingers[:4]], np.random.default_rng(0), gap)
    pixels = ndimage.rotate(pixels, degrees, order=1, cval=245)
    assert len(MATCHER.extract_units(Sample(pixels, "fingerprint"))) == 4


def test_a_slap_matches_any_of_its_fingers_and_no_other_hand(fingers):
    chance = np.random.default_rng(0)
    hand, again, other = (
        slap([own[n] for own in fingers[first : first + 4]], chance, -40)
        for first, n in ((0, 0), (0, 1), (4, 0))
    )
    assert verify(hand, again, "fingerprint")
    assert all(verify(hand, own[1].source, "fingerprint") for own in fingers[:4])
    assert verify(hand, other, "fingerprint").decision == "no-match"


def test_one_finger_that_two_slaps_share_is_no_match(fingers):
    chance, clerk = np.random.default_rng(0), fingers[7]
    ours, theirs = (
        slap([*(own[n] for own in fingers[first : first + 3]), clerk[n]], chance, 20)
        for first, n in ((0, 0), (3, 1))
    )
    assert verify(ours, clerk[1].source, "fingerprint")
    assert verify(ours, theirs, "fingerprint").decision == "no-match"


def test_all_ten_fingers_of_a_card_are_kept(fingers):
    boxes = [np.pad(read_image(own[0], "L").pixels, 30, constant_values=245) for own in fingers[:5]]
    row = np.hstack(boxes)
    assert len(MATCHER.extract_units(Sample(np.vstack([row, row[::-1]]), "fingerprint"))) == 10


def test_a_faint_mark_beside_a_finger_is_no_second_finger(fingers, grey):
    mark = 245 - (245 - read_image(fingers[1][0], "L").pixels.clip(0, 245)) // 3
    assert len(MATCHER.extract_units(Sample(np.hstack([grey, mark]), "fingerprint"))) == 1


def test_a_rolled_print_on_a_card_stays_whole(data):
    assert len(MATCHER.extract_units(Sample(data / "formats/fingerprint/sample.wsq", "fingerprint"))) == 1


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("name", ["blurry_01", "glare_02", "glare_03", "good_01", "good_05"])
def test_a_photo_of_a_finger_asks_for_a_sensor(data, name, mode):
    pixels = np.asarray(Image.open(data / "formats" / "finger-photos" / f"{name}.jpeg").convert(mode))
    with pytest.raises(SampleError, match="sensor or an inked card is needed"):
        MATCHER.extract(Sample(pixels, "fingerprint"))


@pytest.mark.parametrize(
    ("paper", "ink"),
    [
        ((250, 250, 250), (200, 40, 50)),
        ((250, 245, 235), (90, 60, 170)),
        ((235, 205, 150), (60, 50, 45)),
        ((205, 160, 120), (70, 55, 45)),
        ((240, 240, 240), (205, 205, 205)),
    ],
    ids=["red-ink", "violet-ink", "manila", "brown-paper", "faint"],
)
def test_an_inked_card_in_any_colours_is_no_photo(data, paper, ink):
    file = data / "formats" / "fingerprint" / "sample-wsq-decoded.png"
    light = np.asarray(Image.open(file).convert("L"))[..., None] / 255
    card = (np.array(ink) + light * (np.array(paper) - ink)).astype(np.uint8)
    assert verify(card, file, "fingerprint")


@pytest.mark.parametrize("zoom", [0.6, 1])
@pytest.mark.parametrize("name", ["brick", "text", "page", "grass", "gravel"])
def test_bricks_text_and_textures_are_no_prints(name, zoom):
    pixels = cv2.resize(getattr(skimage.data, name)(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert verify(pixels, pixels, "fingerprint").decision == "error"


def test_a_lesser_patch_that_two_pictures_share_exactly_counts_for_nothing(fingers):
    mark = read_image(fingers[7][0], "L").pixels.copy()
    mark[230:] = 245
    one, other = (np.hstack([read_image(own[0], "L").pixels, mark]) for own in fingers[:2])
    assert [len(MATCHER.extract_units(Sample(pixels, "fingerprint"))) for pixels in (one, other)] == [2, 2]
    assert verify(one, other, "fingerprint").decision == "no-match"
    assert verify(one, fingers[0][0].source, "fingerprint")
    assert not verify(other, fingers[0][0].source, "fingerprint")
