"""Following faces through clips: synthetic people for the rules, and real ones for accuracy."""

import pickle
from itertools import chain

import cv2
import numpy as np
import pytest

from multibio.datasets import Sample, SampleError
from multibio.datasets.frames import Frames
from multibio.datasets.synthetic.face import portraits
from multibio.matchers import get_matcher
from multibio.matchers.face.tracking import Observer, follow, retrace
from scripts.benchmarks.video import frames_of, real_clips, scores
from scripts.harness.protocols import score_matrix
from scripts.synthetic.clips import PHONE, filmed
from scripts.synthetic.scenes import clutter

PEOPLE = [portraits(person, 1)[0].pixels for person in range(3)]
ALICE, BOB, CAROL = range(3)


@pytest.fixture(params=["sface", "gabor"])
def matcher(request):
    if request.param == "sface":
        request.getfixturevalue("data")
    return get_matcher("face", request.param)


@pytest.fixture
def sface(data):
    return get_matcher("face", "sface")


def scene(*placed):
    """People, each with their zoom and the x of their middle, on a wall."""
    wall = np.full((240, 480, 3), 150, np.uint8)
    for person, zoom, x in placed:
        pixels = cv2.resize(PEOPLE[person], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        height, width = pixels.shape[:2]
        wall[120 - height // 2 :, int(x) - width // 2 :][:height, :width] = pixels
    return wall


def shot(seconds, *placed):
    return [scene(*placed)] * round(25 * seconds)


def clip(*shots):
    return Sample(PHONE.record(chain(*shots)), "face")


def whose(matcher, template):
    people = [[matcher.extract(Sample(pixels, "face"))] for pixels in PEOPLE]
    return score_matrix(matcher, [template], people, fit=False).argmax()


@pytest.mark.parametrize("name", ["gabor", "eigenface", "fisherface", "dtcwt"])
def test_every_built_in_matcher_takes_a_clip_as_one_sample(name):
    matcher, filmed_bob = get_matcher("face", name), clip(filmed(PEOPLE[BOB], 20))
    template, photo = matcher.extract(filmed_bob), matcher.extract(Sample(PEOPLE[BOB], "face"))
    assert whose(matcher, template) == BOB
    assert {n: (a.shape, a.dtype) for n, a in template.arrays.items()} == {
        n: (a.shape, a.dtype) for n, a in photo.arrays.items()
    }
    assert matcher.explain(filmed_bob)


def test_bystanders_and_passers_by_are_left_out(matcher):
    stage = shot(1.6, (BOB, 0.8, 260), (ALICE, 0.45, 60))
    assert whose(matcher, matcher.extract(clip(stage, shot(0.4, (CAROL, 0.7, 240)), stage))) == BOB


@pytest.mark.parametrize(
    "shots",
    [
        [shot(0.8, (ALICE, 0.7, 140), (BOB, 0.7, 340))],
        [shot(1.2, (ALICE, 0.8, 240)), shot(0.8, (BOB, 0.8, 240))],
        [shot(0.8, (ALICE, 0.7, 240)), shot(0.8, (ALICE, 0.7, 140), (BOB, 0.7, 340))],
    ],
    ids=["side by side", "one after the other", "joined by another"],
)
def test_two_people_have_no_subject(matcher, shots):
    with pytest.raises(SampleError, match="2 faces, and none is clearly the subject"):
        matcher.extract(clip(*shots))


def test_a_clip_with_no_face_says_so(matcher):
    for frames in (shot(0.4), filmed(np.dstack([clutter(np.random.default_rng(1))] * 3), 10)):
        with pytest.raises(SampleError, match="no usable face"):
            matcher.extract(clip(frames))


@pytest.mark.parametrize(
    "others", [cv2.blur(scene((BOB, 0.8, 240)), (15, 15)), scene()], ids=["blur", "wall"]
)
def test_one_good_frame_is_enough(matcher, others):
    good = scene((BOB, 0.8, 240))
    template = matcher.extract(clip([others] * 23, [good], [others] * 20))
    assert [look.number for look in template.place.best] == [23]
    assert scores(matcher, [template], [matcher.extract(Sample(good, "face"))]) > 5


def test_a_clean_frame_is_found_among_grainy_ones(sface):
    good, random = scene((BOB, 0.8, 240)), np.random.default_rng(0)
    grainy = [cv2.add(good, random.normal(0, 30, good.shape), dtype=cv2.CV_8U)] * 15
    assert 15 in [look.number for look in sface.extract(clip(grainy, [good], grainy)).place.looks]


def test_an_empty_scene_is_searched_once():
    searched = []
    follow(
        clip(shot(3), shot(1, (BOB, 0.2, 240))),
        Observer(lambda rgb: searched.append(rgb) or [], 0, (0, 0)),
        None,
    )
    assert len(searched) == 2


def test_everyone_is_given_once_with_their_times(sface):
    alice, bob = shot(1.2, (ALICE, 0.8, 240)), shot(1.6, (BOB, 0.8, 240))
    found = sface.extract_all(clip(alice, bob, shot(1.2), shot(1.2, (ALICE, 0.6, 100), (CAROL, 0.6, 380))))
    assert [whose(sface, one.template) for one in found] == [ALICE, BOB, CAROL]
    for one, times in zip(found, [[(0, 1.2), (4, 5.2)], [(1.2, 2.8)], [(4, 5.2)]], strict=True):
        assert np.array(one.times) == pytest.approx(np.array(times), abs=0.2)


def test_people_who_cross_stay_apart(sface):
    walk = (scene((ALICE, 0.7, x), (BOB, 0.7, 480 - x)) for x in np.linspace(90, 390, 75))
    alice, bob = sface.extract_all(clip(walk))
    assert [whose(sface, one.template) for one in (alice, bob)] == [ALICE, BOB]
    assert (np.diff([look.face.box[0] for look in alice.template.place.looks]) > 0).all()
    assert (np.diff([look.face.box[0] for look in bob.template.place.looks]) < 0).all()


def test_retracing_gives_more_frames_of_that_person_alone(sface):
    sample = clip(shot(3.2, (BOB, 0.8, 240)), shot(0.4, (ALICE, 0.8, 240)))
    track = pickle.loads(pickle.dumps(sface.extract(sample).place))
    numbers = [look.number for look, _ in retrace(sample, track, per_second=5)]
    assert {look.number for look in track.best} <= set(numbers)
    assert len(numbers) >= 16
    assert max(numbers) < 80


def test_real_clips_match_better_than_their_best_frames(sface):
    clips = real_clips()[3:6]  # one person's
    singles = [[sface.extract(frame) for frame in frames_of(one)[::5]] for one in clips]
    best, stills = [max(own, key=lambda one: one.quality) for own in singles], [own[10] for own in singles]
    merged, mates = [*map(sface.extract, clips)], ~np.eye(3, dtype=bool)
    assert scores(sface, merged, stills)[mates].mean() > scores(sface, best, stills)[mates].mean() > 3
    from_frames = sface.extract(Sample(Frames(frame.source for frame in frames_of(clips[0])), "face"))
    assert scores(sface, [from_frames], merged[1:]) == pytest.approx(
        scores(sface, merged[:1], merged[1:]), abs=0.7
    )


def test_a_real_interview_has_two_people(sface):
    interview = real_clips()[2]
    with pytest.raises(SampleError, match="2 faces"):
        sface.extract(interview)
    assert [one.times for one in sface.extract_all(interview)] == [((0, 4.36),)] * 2
