"""Clips through the verbs, the command line and the service."""

import csv
import shutil

import numpy as np
import pytest

from multibio.datasets import InputError, Sample
from multibio.datasets.images import read_image
from multibio.pipeline import Frames, Gallery, compare, inspect, verify
from scripts.benchmarks.video import frames_of
from scripts.conditions import audio_formats
from scripts.synthetic.clips import BROWSER, PHONE, filmed


@pytest.fixture(scope="module")
def real(data):
    """``real(person, number)`` gives a clip's file."""
    return lambda person, number: next((data / "video" / "voxceleb" / f"00{person}").glob(f"0{number}*"))


@pytest.fixture(scope="module")
def enrolled(real, tmp_path_factory):
    """A folder with ``people/``, a clip of each of three, and their gallery."""
    folder = tmp_path_factory.mktemp("clips")
    for person in (1, 2, 3):
        (folder / "people" / f"p{person}").mkdir(parents=True)
        shutil.copy(real(person, 1), folder / "people" / f"p{person}" / "1.mp4")
    report = Gallery(folder / "clips.gallery").enroll(folder / "people")
    assert (report.added, report.skipped) == ({"p1": 2, "p2": 2, "p3": 2}, [])
    return folder


@pytest.fixture
def gallery(enrolled, tmp_path):
    return Gallery(shutil.copy(enrolled / "clips.gallery", tmp_path))


def pictures(file):
    return [frame.source for frame in frames_of(Sample(file, "face"))[:30]]


def sound(file):
    return audio_formats.decoded(Sample(file, "voice"))


def test_frames_need_no_modality(faces):
    photo, other = (read_image(Sample(faces(person)[0], "face"), "RGB").pixels for person in (1, 2))
    assert verify(filmed(photo, 12), Frames(filmed(photo, 5, seed=1), rate=10), matcher="gabor")
    assert verify(np.stack([*filmed(photo, 3)]), {"face": faces(1)[0]}, matcher="gabor")
    assert verify(filmed(other, 12), {"face": faces(1)[0]}, matcher="gabor").decision == "no-match"
    assert "cannot be read as ear" in verify(filmed(photo, 1), faces(1)[0], "ear").reason


def test_the_same_frames_enrol_once(faces, tmp_path):
    photo, gallery = read_image(Sample(faces(1)[0], "face"), "RGB").pixels, Gallery(tmp_path / "g")
    first, again = (gallery.enroll({"ada": filmed(photo, 12)}, matcher="gabor") for _ in range(2))
    assert (first.added, again.added, again.unchanged) == ({"ada": 1}, {}, 1)
    assert gallery.identify(BROWSER.record(filmed(photo, 12), np.zeros(8000))).subject == "ada"


def test_a_clip_gives_both_traits_unless_one_is_named(real):
    both = verify(real(2, 1), real(2, 2).read_bytes())
    assert both
    assert sorted(both.traits) == ["face", "voice"]
    assert list(verify(real(2, 1), real(2, 2), "voice").traits) == ["voice"]
    [pair] = compare([real(2, 1), real(2, 2)])
    assert pair.score == pytest.approx(both.score)
    assert inspect(real(2, 1)).startswith(b"\x89PNG")


def test_a_clip_that_lacks_one_trait_is_judged_by_the_other(gallery, real):
    frames, speech = pictures(real(2, 2)), sound(real(2, 2))
    silent, muted = PHONE.record(frames), PHONE.record(frames, 0 * speech)
    faceless, recording = PHONE.record([0 * frames[0]], speech), audio_formats.BROWSER.encode(speech)
    found = gallery.identify([silent, muted, faceless, recording])
    assert [one.subject for one in found] == ["p2"] * 4
    assert [len(one.skipped) for one in found] == [0, 1, 1, 0]
    assert "no usable face" in found[2].reason
    assert gallery.verify(silent, "p2").code == "missing-trait"
    assert gallery.verify(faceless, "p2").decision == "error"


def test_a_clip_is_not_matched_to_its_interviewer(gallery, real):
    dubbed = PHONE.record(pictures(real(2, 2)), sound(real(3, 2)))
    assert gallery.identify(dubbed).subject != "p3"
    assert gallery.verify(dubbed, "p3").code == "traits-disagree"
    assert gallery.identify(dubbed, "face").subject == "p2"
    assert "voice" in [one.modality for one in gallery.enroll({"new": dubbed}, check=True).duplicates]


def test_a_clip_of_two_people_enrols_no_voice_unless_asked(real, tmp_path):
    gallery, interview = Gallery(tmp_path / "g"), real(1, 3)
    report = gallery.enroll({"p1": [interview, real(1, 2)]})
    assert report.added == {"p1": 2}
    face, voice = (one.cause for one in report.skipped)
    assert "2 faces" in face and "anyone in the clip" in voice
    assert gallery.enroll({"p1": interview}, modality="voice").added == {"p1": 1}


def test_each_sample_of_a_clip_is_erased_by_itself(gallery, enrolled):
    assert gallery.enroll(enrolled / "people").unchanged == 6
    gallery.remove("p1", modality="voice")
    gallery.remove("p2")
    again = gallery.enroll(enrolled / "people")
    assert (again.added, again.unchanged, len(again.skipped)) == ({}, 3, 3)
    assert [one.modality for one in gallery.show("p1").samples] == ["face"]
    assert not gallery.enroll({"other": enrolled / "people/p1/1.mp4"}).added


def test_a_clip_gives_only_the_traits_of_a_gallery(real, faces, prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"p2": {"face": pictures(real(2, 1))[0], "fingerprint": prints(1)[0]}})
    found = gallery.identify(real(2, 2))
    assert (found.subject, found.skipped) == ("p2", [])
    assert verify(real(2, 1), real(2, 2), gallery=gallery)
    with pytest.raises(InputError, match="nobody in the gallery is enrolled by voice"):
        gallery.identify(audio_formats.BROWSER.encode(sound(real(2, 2))))


def test_the_command_line_gives_each_face_with_its_times(cli, gallery, real, tmp_path):
    (tmp_path / "two.mp4").write_bytes(PHONE.record([*pictures(real(2, 2)), *pictures(real(3, 3))]))
    run = cli("identify", gallery.path, tmp_path / "two.mp4", "--all-faces", "--out", tmp_path / "o.csv")
    assert run.exit_code == 0, run.output
    rows = [
        row
        for row in csv.DictReader((tmp_path / "o.csv").read_text().splitlines())
        if row["decision"] == "match"
    ]
    assert [(row["subject"], row["times"]) for row in rows] == [("p2", "0.0-1.2"), ("p3", "1.2-2.4")]
