"""The measurements of liveness: a turn against a tilt, and a camera's threshold."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError
from multibio.matchers.face.alignment import Face
from multibio.matchers.face.built_in import portrait
from multibio.matchers.face.liveness import turn
from multibio.matchers.face.liveness.camera import fit_camera
from multibio.matchers.face.liveness.parallax import Motion
from multibio.matchers.liveness import LOWEST_THRESHOLD, Camera, LiveCheck
from scripts.synthetic.sheets import turned


@pytest.fixture(scope="module")
def photo(synthetic):
    grey, face = portrait(synthetic("face", 1)[0])
    return np.dstack([grey] * 3) if grey.ndim == 2 else grey, face


def motion_of(frames):
    motion = Motion()
    for rgb, face in frames:
        motion.add(rgb, face)
    return motion


def turning(photo, degrees):
    """A synthetic relief, and landmarks that follow its nose."""
    rgb, face = photo
    for angle in degrees:
        shifts = np.sin(np.radians(angle)) * face.span * np.array([0.2, 0.2, 0.38, 0.22, 0.22])
        yield turned(rgb, face, angle), Face(face.box, face.landmarks + np.outer(shifts, [1, 0]), 1)


def tilting(photo, invented):
    """A plane under perspective, on which the detector moves the nose by ``invented`` spans of the face."""
    rgb, face = photo
    centre = np.array([[1, 0, face.landmarks[2, 0]], [0, 1, face.landmarks[2, 1]], [0, 0, 1]])
    for share in np.linspace(0, 1, 6):
        angle = 0.7 * share
        tilt = np.array([[np.cos(angle), 0, 0], [0, 1, 0], [np.sin(angle) / (3 * face.span), 0, 1]])
        homography = centre @ tilt @ np.linalg.inv(centre)
        landmarks = cv2.perspectiveTransform(face.landmarks[None].astype(float), homography)[0]
        landmarks[2, 0] += invented * share * face.span
        yield cv2.warpPerspective(rgb, homography, rgb.shape[1::-1]), Face(face.box, landmarks, 1)


def verdicts(motion):
    return [(turn.objection(motion, asked) or ["passes"])[0] for asked in ([], ["left"], ["right"])]


def test_a_turn_answers_only_its_own_direction(photo):
    assert verdicts(motion_of(turning(photo, range(0, 25, 6)))) == ["passes", "passes", "unsure"]
    assert verdicts(motion_of(turning(photo, range(0, -25, -6)))) == ["passes", "unsure", "passes"]


def test_a_clip_that_turns_both_ways_answers_neither_alone(photo):
    degrees = [0, 0, 8, 16, 24, 24, 16, 8, 0, -8, -16, -24, -24]
    assert verdicts(motion_of(turning(photo, degrees))) == ["passes", "unsure", "unsure"]


@pytest.mark.parametrize(
    "stops",
    [
        [0, 24, 0, 24, 0, -24, 0, 24],
        [0, 32, 6, 20, -4, -20, 4, 28, 0],  # unevenly, and never quite back to the front
        [0, 28, -8, 28, 24, 28, -28, 28],  # too far back, with a waver, and with no stop at the front
    ],
)
def test_turns_are_read_in_their_order(photo, stops):
    degrees = [angle for start, end in pairwise(stops) for angle in [start, *np.linspace(start, end, 7)]]
    assert turn.turns(motion_of(turning(photo, degrees))) == ("left", "left", "right", "left")


def test_a_tilt_does_not_add_to_the_real_turns(photo):
    real, tilt = [*turning(photo, [0, 0, 6, 12, 18, 24, 24, 18, 12, 6, 0])], [*tilting(photo, 0.08)]
    motion = motion_of(real + tilt + tilt[::-1])
    assert motion.poses[len(real) :].max() > turn.LEAST_POSE
    assert turn.turns(motion) == ("left",)


def test_a_face_that_cannot_be_followed_is_not_called_an_attack(photo):
    noise = np.random.default_rng(0)
    lost = [(noise.integers(256, size=rgb.shape, dtype=np.uint8), face) for rgb, face in tilting(photo, 0)]
    assert verdicts(motion_of(lost)) == ["unsure"] * 3


@pytest.mark.parametrize("invented", [0, 0.06, -0.06])
def test_a_tilted_photo_is_an_attack_whatever_its_landmarks_do(photo, invented):
    assert verdicts(motion_of(tilting(photo, invented))) == ["attack"] * 3


def test_an_odd_frame_a_cut_between_photos_and_blank_frames_are_no_turn(photo):
    assert verdicts(motion_of(turning(photo, [0, 0, 0, 15, 15, 15]))) == ["unsure"] * 3
    assert verdicts(motion_of(turning(photo, [0, 0, 12, 0, 0]))) == ["unsure"] * 3
    assert verdicts(motion_of([photo, *[(np.zeros_like(photo[0]), photo[1])] * 2, photo])) == ["unsure"] * 3


@pytest.mark.parametrize(("middle", "refused"), [(1, 0.01), (12, 0.05)])
def test_a_camera_refuses_the_stated_share_of_new_live_faces(middle, refused):
    cameras = np.random.default_rng(0).normal(middle, 2.5, (400, 230))
    shares = [np.mean(scores[30:] < fit_camera(scores[:30].tolist()).threshold) for scores in cameras]
    assert np.mean(shares) == pytest.approx(refused, rel=0.25)


@given(st.lists(st.floats(-6, 20), min_size=20, max_size=40))
def test_a_stray_attack_does_not_move_a_camera_and_its_profile_reads_back(scores):
    camera = fit_camera(scores)
    assert LOWEST_THRESHOLD <= camera.threshold < np.mean(scores)
    assert fit_camera([*scores, -15]) == camera == Camera.from_json(camera.to_json())


@pytest.mark.parametrize(
    ("scores", "cause"), [([4] * 9, "10 usable frames"), ([4, -12] * 20, "like attacks")]
)
def test_a_camera_is_not_learnt_from_few_frames_or_from_attacks(scores, cause):
    with pytest.raises(InputError, match=cause):
        fit_camera(scores)


@pytest.mark.parametrize("threshold", ["NaN", "-Infinity", "-50", "null", '"low"', "[]"])
def test_no_profile_switches_the_check_off(threshold):
    with pytest.raises(InputError, match="door: not a camera's profile"):
        Camera.from_json(f'{{"camera": {{"threshold": {threshold}, "frames": 20}}}}', "door")


def test_a_wrong_option_is_not_taken_for_no_check():
    with pytest.raises(TypeError, match="live must be"):
        LiveCheck.of("door.json")
    with pytest.raises(TypeError, match="camera must be"):
        LiveCheck("door.json")
    with pytest.raises(InputError, match="left or the right"):
        LiveCheck(turns=["left", "up"])
