"""Both detectors on synthetic photos: what they find, what they refuse, and what they call poor."""

import cv2
import numpy as np
import pytest

from multibio.datasets import Sample, SampleError
from multibio.datasets.synthetic.face import portraits
from multibio.matchers import Groups, Templates, get_matcher
from multibio.matchers.face.alignment import apply
from multibio.matchers.face.detection import locate
from scripts.harness.protocols import score_matrix
from scripts.synthetic.scenes import blobs, clutter

ALICE, AGAIN = portraits(0, 2)
BOB, CAROL = (portraits(person, 1)[0] for person in (1, 2))


@pytest.fixture(params=["sface", "gabor"])
def matcher(request):
    if request.param == "sface":
        request.getfixturevalue("data")
    return get_matcher("face", request.param)


@pytest.fixture
def sface(data):
    return get_matcher("face", "sface")


def extract(matcher, pixels):
    return matcher.extract(Sample(np.ascontiguousarray(pixels), "face"))


def whose(matcher, template):
    """0 for Alice, 1 for Bob and 2 for Carol."""
    people = [[extract(matcher, portrait.pixels)] for portrait in (ALICE, BOB, CAROL)]
    return score_matrix(matcher, [template], people, fit=False).argmax()


def scene(*placed):
    """Portraits, each with its zoom and the x of its middle, on a wall."""
    wall = np.full((480, 800, 3), 150, np.uint8)
    for portrait, zoom, x in placed:
        pixels = cv2.resize(portrait.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        height, width = pixels.shape[:2]
        wall[240 - height // 2 :, x - width // 2 :][:height, :width] = pixels
    return wall


@pytest.mark.parametrize("tilt", [0, 12, -28])
def test_the_built_in_detector_finds_the_landmarks(tilt):
    turn = cv2.getRotationMatrix2D((112, 140), tilt, 1)
    pixels = cv2.warpAffine(ALICE.pixels, turn, (224, 280), borderMode=cv2.BORDER_REPLICATE)
    assert locate(Sample(pixels, "face"))[1].landmarks == pytest.approx(apply(turn, ALICE.landmarks), abs=5)


def test_the_dominant_face_is_taken(matcher):
    assert whose(matcher, extract(matcher, scene((AGAIN, 0.7, 110), (BOB, 1.2, 420)))) == 1


def test_two_equal_faces_are_an_error(matcher):
    with pytest.raises(SampleError, match="2 faces, and none is clearly the subject"):
        extract(matcher, scene((ALICE, 1, 250), (BOB, 1, 550)))


def test_a_large_jpeg_gives_the_same_person(matcher):
    large = cv2.resize(scene((BOB, 1, 400)), None, fx=4, fy=4)[..., ::-1]
    assert whose(matcher, matcher.extract(Sample(cv2.imencode(".jpg", large)[1].tobytes(), "face"))) == 1


@pytest.mark.parametrize("other", ["ear", "fingerprint", "hand"])
def test_another_trait_is_an_error(matcher, synthetic, other):
    for sample in synthetic(other, 0)[:2]:
        with pytest.raises(SampleError, match=r"no (recognisable )?face"):
            matcher.extract(Sample(sample.source, "face"))


@pytest.mark.parametrize("draw", [clutter, blobs])
def test_a_scene_is_an_error(matcher, draw):
    rng = np.random.default_rng(99)
    for _ in range(5):
        with pytest.raises(SampleError):
            extract(matcher, draw(rng))


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 4), "blurred"),
        (lambda pixels: pixels * np.interp(range(224), [105, 120], [0.15, 1])[:, None] / 255, "shadow"),
    ],
)
def test_a_poor_face_gets_advice(matcher, spoil, advice):
    good, poor = extract(matcher, ALICE.pixels), extract(matcher, spoil(ALICE.pixels))
    assert poor.quality < 0.5 < good.quality
    assert advice in poor.advice
    assert not good.advice


def test_every_face_of_a_group_is_found_with_its_box(sface):
    found = sface.extract_all(Sample(scene((CAROL, 0.6, 100), (AGAIN, 1.3, 400), (BOB, 0.8, 680)), "face"))
    assert [whose(sface, one.template) for one in found] == [2, 0, 1]
    assert [one.box[0] + one.box[2] / 2 for one in found] == pytest.approx([100, 400, 680], abs=15)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_scan_on_its_side_or_head_is_read(sface, turns):
    assert whose(sface, extract(sface, np.rot90(BOB.pixels, turns))) == 1


def test_a_face_that_is_too_small_is_reported_with_its_cause(sface):
    tiny, large = sface.extract_all(Sample(scene((CAROL, 0.08, 100), (AGAIN, 1.3, 400)), "face"))
    assert tiny.template is None
    assert "too small" in tiny.cause
    assert whose(sface, large.template) == 0


def test_a_lone_small_face_in_a_large_photo_is_the_subject(sface):
    wall = np.pad(scene((BOB, 0.22, 400)), [(1200, 1200), (1000, 1000), (0, 0)], "edge")
    assert whose(sface, extract(sface, wall)) == 1


@pytest.mark.parametrize("name", ["eigenface", "fisherface"])
def test_a_gallery_s_basis_is_drawn(synthetic, name):
    matcher = get_matcher("face", name)
    state = matcher.fit(Groups.of([*map(matcher.extract, synthetic("face", n))] for n in range(3)))
    assert [panel.title for panel in matcher.explain_state(state)][:2] == ["Mean face", f"{name.title()} 1"]


def test_only_the_faces_that_it_learnt_from_lie_in_face_space():
    matcher = get_matcher("face", "eigenface")
    templates = [extract(matcher, portrait.pixels) for portrait in (ALICE, BOB, CAROL)]
    state = matcher.fit(Groups.of([one] for one in templates[:2]))
    *known, unknown = matcher.distance_from_face_space(Templates.of(templates), state)
    assert max(known) < 1e-4 < 0.02 < unknown
