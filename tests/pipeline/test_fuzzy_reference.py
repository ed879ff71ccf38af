import cv2
import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.datasets.images import read_image
from multibio.fusion import make_method
from multibio.pipeline.fuzzy import FuzzyReference

GREY = np.full((128, 128), 120, np.uint8)


@pytest.fixture(scope="module", params=["face", "ear"])
def trait(request, synthetic):
    """The reference of two people, and a photo of one of them."""
    enrolled = [synthetic(request.param, person)[0] for person in (1, 2)]
    photo = read_image(synthetic(request.param, 1)[1], "L").pixels
    return FuzzyReference.of(enrolled, request.param), photo


def test_a_photo_like_the_enrolled_ones_is_good(trait):
    reference, photo = trait
    assert reference.assess(photo).quality > 0.8


def test_the_size_of_the_trait_counts_and_not_that_of_the_photo(trait):
    reference, photo = trait
    small = cv2.resize(photo, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    alone, framed = (reference.assess(one) for one in (small, np.pad(small, 30, mode="edge")))
    assert 0.2 < alone.resolution < 0.7
    assert framed.resolution == pytest.approx(alone.resolution, rel=0.15)
    assert alone.quality < reference.assess(photo).quality


def test_a_dark_photo_is_poor(trait):
    reference, photo = trait
    dark = reference.assess(photo // 4)
    assert 0 < dark.illumination < 0.65
    assert dark.quality < 0.4


@pytest.mark.parametrize("picture", [b"no picture", GREY])
def test_an_unusable_picture_has_quality_zero_and_a_cause(trait, picture):
    quality, *_, cause = trait[0].assess(picture)
    assert quality == 0
    assert cause


def test_cropped_pictures_are_measured_as_they_are():
    reference = FuzzyReference.of([GREY - 20, GREY + 20], "face", cropped=True)
    assert reference.assess(GREY[:32, :32] // 2, cropped=True)[:3] == pytest.approx((0.1, 0.8, 0.25))


def test_a_folder_gives_its_pictures_of_the_trait(folders, faces):
    listed = [face for person in range(1, 7) for face in faces(person)[:3]]
    assert FuzzyReference.of(folders / "people", "face") == FuzzyReference.of(listed, "face")


def test_the_better_picture_decides_and_two_unusable_ones_decide_nothing():
    reference = FuzzyReference.of([GREY], "face", cropped=True)
    good, small, black = (reference.assess(p, cropped=True).quality for p in (GREY, GREY[:20, :20], 0 * GREY))
    scores, probe = np.array([[3.0, 1], [1, 3], [2, 2]]), np.zeros(3)
    for name in ("quality-borda", "best-quality"):
        method = make_method(name, distances=()).fit(scores, [1, 0, 0], probe, quality=np.ones((3, 2)))
        first, second, neither = (
            method.decision_function(scores, probe, quality=np.tile(pair, (3, 1)))
            for pair in ([good, small], [small, good], [black, black])
        )
        assert (first.argmax(), second.argmax()) == (0, 1)
        assert np.isnan(neither).all()


def test_wrong_calls_are_refused(prints):
    with pytest.raises(InputError, match="only face and ear"):
        FuzzyReference.of(prints(1), "fingerprint")
    with pytest.raises(InputError, match="none of the enrolled pictures"):
        FuzzyReference.of([GREY], "face")
    with pytest.raises(InputError, match="one face at a time"):
        FuzzyReference("face", 120, 1).assess([GREY, GREY])
