"""Finding and comparing synthetic ears."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.synthetic.ear import photos
from multibio.matchers import get_matcher
from multibio.matchers.ear.detection import locate
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.framing import magnification
from scripts.conditions.ear_crops import resized, tight_crop
from scripts.harness.protocols import score_matrix
from scripts.synthetic.scenes import blobs, clutter, rings

MATCHER = get_matcher("ear", "ear-texture")
PHOTO = photos(0, 5)[4]

VIEWS = {
    "tight": lambda photo: tight_crop(photo.pixels, photo.pose),
    "tight, 50 px": lambda photo: resized(tight_crop(photo.pixels, photo.pose), 50),
    "loose": lambda photo: cv2.copyMakeBorder(photo.pixels, 60, 200, 250, 80, cv2.BORDER_REPLICATE),
    "in a room": lambda photo: cv2.copyMakeBorder(photo.pixels, 500, 620, 900, 700, cv2.BORDER_REPLICATE),
    "large": lambda photo: cv2.resize(photo.pixels, None, fx=6, fy=6),
    "mirrored": lambda photo: photo.pixels[:, ::-1],
    "dim": lambda photo: photo.pixels // 3,
}


def extract(pixels):
    return MATCHER.extract(Sample(np.ascontiguousarray(pixels), "ear"))


@pytest.fixture(scope="module")
def people(synthetic):
    return [[MATCHER.extract(sample) for sample in synthetic("ear", person)[:2]] for person in range(6)]


def test_the_pose_is_found():
    pose = locate(Sample(PHOTO.pixels, "ear")).pose
    assert pose[:, :2] == pytest.approx(PHOTO.pose[:, :2], abs=0.3)
    assert pose[:, 2] == pytest.approx(PHOTO.pose[:, 2], abs=8)


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize("view", VIEWS)
def test_any_crop_and_size_gives_the_same_person(people, view, fit):
    assert score_matrix(MATCHER, [extract(VIEWS[view](PHOTO))], people, fit).argmax() == 0


def test_a_small_ear_in_a_large_file_keeps_its_detail():
    file = cv2.imencode(".jpg", VIEWS["in a room"](PHOTO))[1].tobytes()
    assert magnification(locate(Sample(file, "ear")).pose) > 0.7 * magnification(PHOTO.pose)


def test_a_gallery_of_single_samples_or_copies_can_be_fitted(people):
    for copies in (1, 2):
        scores = score_matrix(MATCHER, [own[1] for own in people], [own[:1] * copies for own in people], True)
        assert list(scores.argmax(axis=1)) == list(range(len(people)))


def test_a_pair_scores_the_same_both_ways_round(people):
    templates = [extract(VIEWS["tight"](PHOTO)), people[0][0], people[1][0]]
    scores = score_matrix(MATCHER, templates, [[one] for one in templates], fit=False)
    assert scores == pytest.approx(scores.T, abs=1e-5)


@pytest.mark.parametrize(
    ("pixels", "advice"),
    [
        (VIEWS["tight, 50 px"](PHOTO), "small|blurred"),
        (cv2.GaussianBlur(PHOTO.pixels, (0, 0), 4), "blurred"),
        (PHOTO.pixels // 10, "dark"),
    ],
)
def test_a_poor_ear_gets_advice(pixels, advice):
    poor = extract(pixels)
    assert poor.quality < 0.5 < extract(PHOTO.pixels).quality
    assert any(word in poor.advice for word in advice.split("|"))


@pytest.mark.parametrize("name", ["ear-texture", "dtcwt"])
@pytest.mark.parametrize("other", ["face", "fingerprint", "hand"])
def test_another_trait_is_an_error(synthetic, name, other):
    for sample in synthetic(other, 0)[:2]:
        with pytest.raises(SampleError, match="no ear found"):
            get_matcher("ear", name).extract(Sample(sample.source, "ear"))


@pytest.mark.parametrize("draw", [clutter, rings, blobs])
def test_a_scene_is_an_error(draw):
    rng = np.random.default_rng(99)
    for _ in range(8):
        with pytest.raises(SampleError):
            extract(draw(rng))


def test_a_strip_is_an_error():
    with pytest.raises(SampleError, match="narrow strip"):
        extract(np.hstack([PHOTO.pixels] * 8))


@given(st.integers(-2, 2), st.integers(-2, 2), st.integers(0, 1000))
def test_a_shifted_map_correlates_fully_and_another_hardly(down, across, seed):
    maps = np.random.default_rng(seed).normal(size=(2, 10, 4, 19))
    maps = np.pad(
        maps / np.sqrt(np.square(maps).sum(axis=(1, 2, 3), keepdims=True)), [(0,), (4,), (4,), (0,)]
    )
    own, other = correlations(np.roll(maps[:1], (down, across), axis=(1, 2)), maps)[0]
    assert own == pytest.approx(1, abs=1e-4)
    assert other < 0.3
