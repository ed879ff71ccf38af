import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import SampleError
from multibio.matchers.face.alignment import STANDARD, Face, Frame, apply, dominant, mirror, similarity
from multibio.matchers.face.exposure import brighten

SHAPE = (400, 600)


def face_at(x, y, side):
    corner = np.array([x, y]) - side / 2
    return Face(np.array([*corner, side, side]), corner + STANDARD * side / 112, 1.0)


@given(st.floats(-3, 3), st.floats(0.2, 20), st.floats(-500, 500))
def test_a_similarity_is_recovered(angle, zoom, shift):
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    transform = np.array([[cos, -sin, shift], [sin, cos, 2 * shift]])
    moved = apply(transform, STANDARD)
    assert similarity(STANDARD, moved) == pytest.approx(transform, abs=1e-6)
    assert Face(np.zeros(4), moved, 1.0).span == pytest.approx(112 * zoom)


def test_a_mirrored_face_keeps_the_order_of_its_landmarks():
    assert mirror(STANDARD, 113) == pytest.approx(STANDARD, abs=0.5)


@pytest.mark.parametrize("side", [60, 112, 380])
def test_a_cut_puts_the_landmarks_where_they_belong(side):
    face, frame = face_at(300, 200, side), Frame(0, 0, 1, (112, 112))
    ramps = np.indices(SHAPE[::-1], np.float32).T.copy()
    columns, rows = np.rint(frame.landmarks).astype(int).T
    assert frame.cut(ramps, face)[rows, columns] == pytest.approx(face.landmarks, abs=0.6 * side / 112)
    assert frame.coverage(face, SHAPE) == 1
    assert frame.coverage(face_at(0, 200, side), SHAPE) == 0.5


@pytest.mark.parametrize("other", [face_at(420, 200, 70), face_at(60, 70, 110)], ids=["smaller", "aside"])
def test_the_large_and_central_face_is_the_subject(other):
    subject = face_at(290, 200, 100)
    assert dominant([other, subject], SHAPE) is subject


def test_two_like_faces_have_no_subject():
    with pytest.raises(SampleError, match="2 faces, and none is clearly the subject"):
        dominant([face_at(200, 200, 100), face_at(400, 200, 110)], SHAPE)


def test_only_a_dark_picture_is_brightened():
    lit = np.random.default_rng(0).integers(60, 256, (40, 40, 1), np.uint8).repeat(3, axis=2)
    assert np.array_equal(brighten(lit), lit)
    assert brighten(lit // 6).mean() > 110
