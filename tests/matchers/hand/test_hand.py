"""Both hand matchers on synthetic hands, shown in every way that they promise to accept."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.synthetic.hand import Scene, photo, samples
from multibio.matchers import Groups, Templates, get_matcher
from multibio.matchers.hand.correlation import agreement, prepared
from multibio.matchers.hand.fingers import find_hand
from multibio.matchers.hand.matcher import STRANGERS_CREASES
from multibio.pipeline import verify

GEOMETRY, SHAPE = (get_matcher("hand", name) for name in ("geometry14", "hand-shape"))
both = pytest.mark.parametrize("matcher", [GEOMETRY, SHAPE], ids=lambda matcher: matcher.name)

PEOPLE = 6
LIGHT, DARK, BLUE = (0.93, 0.93, 0.93), (0.08, 0.08, 0.1), (0.2, 0.36, 0.52)


@cache
def shot(person=0, number=1, **scene):
    return photo(person, Scene(**scene), number)


def silhouette(person=0, number=1, **scene):
    return np.uint8(255) * (shot(person, number, background=DARK, tone=0, **scene)[..., 0] > 80)


def extract(matcher, pixels):
    return matcher.extract(Sample(pixels, "hand"))


@cache
def enrolled(matcher):
    return matcher.reference(Groups.of([extract(matcher, shot(person, 0))] for person in range(PEOPLE)), {})


def scores(matcher, pixels):
    return matcher.compare(Templates.of([extract(matcher, pixels)]), enrolled(matcher), {})[0]


def assert_is_person_zero(matcher, pixels):
    own, *others = scores(matcher, pixels)
    assert own > max(others) + (0.3 if matcher is GEOMETRY else 3)


@both
@settings(max_examples=15)
@given(
    turn=st.floats(-np.pi, np.pi),
    tone=st.floats(0, 1),
    background=st.sampled_from([LIGHT, DARK, BLUE]),
    radius=st.floats(55, 76),
    mirrored=st.booleans(),
)
def test_side_pose_and_colours_do_not_matter(matcher, mirrored, **scene):
    pixels = shot(**scene)
    assert_is_person_zero(matcher, pixels[:, ::-1] if mirrored else pixels)


@both
@pytest.mark.parametrize(
    "scene",
    [
        {"ring": (0.85, 0.7, 0.2)},
        {"ring": LIGHT, "background": LIGHT},
        {"ring": DARK, "background": DARK, "turn": 1.0},
        {"sleeve": DARK, "tone": 0},
        {"sleeve": LIGHT, "tone": 1, "background": DARK},
    ],
    ids=["gold-ring", "ring-like-a-light-table", "ring-like-a-dark-table", "black-sleeve", "white-sleeve"],
)
def test_rings_and_sleeves_do_not_matter(matcher, scene):
    assert_is_person_zero(matcher, shot(**scene))


@both
@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: np.uint8(pixels * np.linspace(0.8, 1, len(pixels))[:, None]),
        lambda pixels: cv2.copyMakeBorder(pixels, 900, 0, 700, 500, cv2.BORDER_REPLICATE),
        lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY),
    ],
    ids=["uneven-light", "small-in-a-large-frame", "grey"],
)
def test_light_and_framing_do_not_matter(matcher, change):
    assert_is_person_zero(matcher, change(shot()))


def test_a_tinted_shadow_is_no_part_of_a_dark_hand():
    pixels = shot(tone=1, background=LIGHT)
    hand = pixels[..., 2] < 150
    shadow = cv2.GaussianBlur(np.float32(np.roll(hand, (14, 18), (0, 1))), (0, 0), 6) * ~hand
    assert_is_person_zero(SHAPE, np.uint8(pixels * (1 - shadow[..., None] * [0.45, 0.3, 0.1])))


@settings(max_examples=8)
@given(
    angle=st.floats(-1.5, 1.5), period=st.floats(10, 30), background=st.sampled_from([LIGHT, BLUE, (0, 0, 0)])
)
def test_stripes_stay_out_of_the_creases(angle, period, background):
    pixels = shot(background=background)
    y, x = np.indices(pixels.shape[:2])
    light = 0.88 + 0.12 * np.sin(2 * np.pi * (y * np.cos(angle) + x * np.sin(angle)) / period)
    assert_is_person_zero(SHAPE, np.uint8(pixels * light[..., None]))


def test_ruled_paper_is_not_drawn_on_the_hand():
    pixels = shot(background=LIGHT, tone=0.7).copy()
    pixels[(pixels[..., 2] > 190) & (np.arange(len(pixels))[:, None] % 12 < 2)] -= 35
    assert_is_person_zero(SHAPE, pixels)


@given(period=st.floats(4, 15), seed=st.integers(0, 999))
def test_stored_strips_with_the_same_bands_agree_no_more_than_strangers(period, seed):
    rng = np.random.default_rng(seed)
    bands = 40 * np.sin(2 * np.pi * (np.arange(90)[:, None] / period + rng.random((2, 4, 1, 1))))
    strips = prepared(np.int8(bands + rng.normal(0, 12, (2, 4, 90, 8))))
    assert agreement(strips, strips)[0, 1] < STRANGERS_CREASES[0] + 3 * STRANGERS_CREASES[1]


def test_fingers_are_named_from_the_thumb_on_either_hand():
    assert (np.diff(find_hand(Sample(shot(), "hand")).fingers.tip.real) > 0).all()
    assert (np.diff(find_hand(Sample(shot()[:, ::-1], "hand")).fingers.tip.real) < 0).all()


def test_geometry14_scores_by_the_distance_of_14_unit_length_numbers():
    directions = enrolled(GEOMETRY).rows.stack("direction")
    assert directions.shape == (PEOPLE, 14)
    assert np.linalg.norm(directions, axis=1) == pytest.approx(1, abs=1e-5)
    distances = np.linalg.norm(directions[1:] - directions[0], axis=1)
    assert scores(GEOMETRY, shot(0, 0))[1:] == pytest.approx(-np.log(distances / np.sqrt(2)), abs=1e-3)


def test_touching_fingers_are_known_by_their_creases():
    assert_is_person_zero(SHAPE, shot(spread=0))


@pytest.mark.parametrize(
    ("matcher", "picture"), [(GEOMETRY, shot), (GEOMETRY, silhouette), (SHAPE, silhouette)]
)
def test_touching_fingers_are_otherwise_asked_to_spread(matcher, picture):
    with pytest.raises(SampleError, match="spread your fingers"):
        extract(matcher, picture(spread=0))


@pytest.mark.parametrize("noise", [0, 8])
def test_a_silhouette_is_an_outline_and_meets_a_photo_by_shape(noise):
    grain = np.random.default_rng(0).normal(0, noise, silhouette().shape)
    pixels = np.uint8(np.clip(40 + 0.6 * silhouette() + grain, 0, 255))
    assert SHAPE.kinds[extract(SHAPE, pixels).kind] == "outline"
    assert_is_person_zero(SHAPE, pixels)


def test_a_silhouette_and_a_closed_hand_have_nothing_to_compare():
    result = verify(silhouette(), shot(spread=0), "hand")
    assert (result.decision, result.score) == ("error", None)


def test_blur_moves_strangers_by_less_than_their_deviation():
    def strangers(blur):
        pictures = (cv2.GaussianBlur(shot(person, 0), (0, 0), blur) for person in range(PEOPLE))
        strips = np.vstack([extract(SHAPE, pixels)["creases"] for pixels in pictures])
        return agreement(prepared(strips), prepared(strips))[np.triu_indices(PEOPLE, 1)].mean()

    assert strangers(2.5) - strangers(0.1) < STRANGERS_CREASES[1]


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 3.5), "blurred"),
        (lambda pixels: cv2.resize(pixels, (125, 125), interpolation=cv2.INTER_AREA), "closer"),
        (lambda pixels: pixels[48:], "whole hand"),
    ],
)
def test_a_poor_picture_gets_advice(spoil, advice):
    assert not extract(SHAPE, shot()).advice
    template = extract(SHAPE, spoil(shot()))
    assert template.quality < 0.5
    assert advice in template.advice


@both
@pytest.mark.parametrize("modality", ["face", "ear", "fingerprint"])
def test_another_trait_is_no_hand(matcher, synthetic, modality):
    with pytest.raises(SampleError, match="fingers"):
        matcher.extract(synthetic(modality, 0)[0])


@given(st.integers(0, 2**32 - 1))
def test_blots_are_no_hand(seed):
    rng = np.random.default_rng(seed)
    coarse = rng.normal(size=rng.integers(3, 20, 2))
    blots = cv2.resize(coarse, rng.integers(100, 500, 2), interpolation=cv2.INTER_CUBIC) > rng.uniform(-1, 1)
    with pytest.raises(SampleError):
        extract(SHAPE, blots)


def test_verify_tells_people_apart():
    first, second = samples(0, 2)
    assert verify(first, second, "hand")
    assert not any(verify(first, samples(person, 1)[0], "hand") for person in range(1, PEOPLE))
