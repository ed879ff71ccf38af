"""Strangers who share a condition, through the public verbs, on people whom the cohort was not fitted on."""

from dataclasses import replace

import numpy as np
import pytest

from multibio.pipeline import Gallery, compare, verify
from scripts.harness.face_groups import avatars, held_out, party, shaken, synthetic

pytestmark = pytest.mark.usefixtures("data")

ALLOWED = 0.003  # three times the default rate
FLAT_STYLE = 110  # of avatars: it has neither shading nor grain


def matched(people, matcher="sface"):
    """The shares of strangers and of mates that ``compare``, which scores as ``verify`` does, matches."""
    samples = [
        replace(one, name=f"{person}#{n}") for person, own in people.items() for n, one in enumerate(own)
    ]
    pairs = list(compare(samples, matcher=matcher))
    mates = np.array([pair.a.partition("#")[0] == pair.b.partition("#")[0] for pair in pairs])
    passed = np.array([bool(pair) for pair in pairs])
    return passed[~mates].mean(), passed[mates].sum() / max(mates.sum(), 1)


def some(people, start, stop):
    return {name.partition("/")[2]: own for name, own in list(people.items())[start:stop]}


def test_children_and_young_faces():
    assert matched(held_out("fgnet"))[0] <= ALLOWED


@pytest.mark.parametrize(("length", "degrees"), [(21, 0), (18, 90)])
def test_camera_shake(length, degrees):
    strangers, mates = matched(shaken(some(held_out("lfw"), 0, 30), 2, length, degrees))
    assert strangers <= ALLOWED
    assert mates >= 0.5


@pytest.mark.parametrize("style", [100, 101, 102])
def test_avatars_of_one_style(style):
    assert matched(avatars(style))[0] == 0


def test_a_flat_drawing_is_an_error_that_says_so():
    first, second = (own[0] for own in list(avatars(FLAT_STYLE).values())[:2])
    result = verify(first, second)
    assert result.decision == "error"
    assert "drawn" in result.reason


@pytest.mark.parametrize("matcher", ["sface", "gabor"])
def test_synthetic_people_are_told_apart(matcher):
    strangers, mates = matched(synthetic(range(1, 11), 2), matcher)
    assert strangers <= 0.01
    assert mates >= 0.9


def test_a_shaken_minority_of_a_gallery_draws_no_strangers(tmp_path):
    people, gallery = held_out("lfw"), Gallery(tmp_path / "gallery")
    enrolled = some(people, 5, 20) | shaken(some(people, 0, 5), 2, 21, 0)
    gallery.enroll({name: {"face": own[:2]} for name, own in enrolled.items()}, force=True)
    strangers = [own[0] for own in shaken(some(people, 20, 50), 1, 21, 0).values()]
    assert not any(gallery.identify(strangers))


def test_small_faces_in_a_large_photo_are_all_named(tmp_path):
    people, gallery = some(held_out("lfw"), 0, 12), Gallery(tmp_path / "gallery")
    gallery.enroll({name: {"face": own[1:]} for name, own in people.items()})
    photo, centres = party([own[0] for own in people.values()], width=36)
    boxes = {one.subject: one.box for one in gallery.identify([photo], all_faces=True) if one}
    for name, centre in zip(people, centres, strict=True):
        left, top, width, height = boxes[name]
        assert [left + width / 2, top + height / 2] == pytest.approx(centre, abs=15)
