"""Liveness as a stage of every verb, on real webcam frames and prints."""

import csv
import json
import os
import shutil
import subprocess
import sys
from itertools import count

import cv2
import numpy as np
import pytest

from multibio.datasets import Sample
from multibio.datasets.formats.audio import read_audio
from multibio.datasets.images import read_image
from multibio.matchers.face.alignment import similarity
from multibio.matchers.face.matcher import portrait
from multibio.matchers.networks.models import MODELS
from multibio.pipeline import Camera, Gallery, LiveCheck, liveness, verify
from scripts.synthetic import sheets
from scripts.synthetic.clips import PHONE


def pixels(file):
    return read_image(Sample(file, "face"), "RGB").pixels


def decisions(findings):
    return [one.decision for one in findings]


@pytest.fixture(scope="module")
def door(webcam, prints, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("live") / "door.gallery")
    gallery.enroll(
        {"ada": {"face": webcam.enrolled, "fingerprint": prints(1)[:2]}, "bo": {"face": webcam.other}}
    )
    return gallery


@pytest.mark.parametrize("matcher", ["sface", "gabor"])
def test_a_print_on_either_side_of_a_pair_is_no_match(webcam, matcher):
    assert verify(webcam.enrolled, webcam.print, "face", matcher=matcher).liveness == ()
    assert verify(webcam.enrolled, webcam.live, "face", matcher=matcher, live=True)
    for pair in ((webcam.enrolled, webcam.print), (webcam.print, webcam.enrolled)):
        result = verify(*pair, "face", matcher=matcher, live=True)
        assert (result.decision, result.code) == ("no-match", "suspected-attack")
        assert sorted(decisions(result.liveness)) == ["attack", "live"]


@pytest.mark.parametrize("options", [{}, {"require": "any"}, {"require": "fingerprint"}, {"serial": True}])
def test_no_other_trait_or_sample_carries_a_print_through(door, webcam, prints, options):
    probe = {"fingerprint": prints(1)[2], "face": [webcam.live, webcam.print]}
    assert door.verify(probe, "ada", **options)
    result = door.verify(probe, "ada", live=True, **options)
    assert (result.decision, result.code, result.skipped) == ("no-match", "suspected-attack", [])
    assert webcam.print.name in result.reason
    assert door.verify(probe | {"face": webcam.live}, "ada", live=True, **options)


def test_a_search_names_nobody_for_a_print(door, webcam, prints):
    probes = [{"face": face, "fingerprint": prints(1)[2]} for face in (webcam.live, webcam.print)]
    live, attack = door.identify(probes, live=True)
    assert (live.subject, attack.subject, attack.code) == ("ada", None, "suspected-attack")
    assert not any(attack.candidates)
    assert attack.to_dict()["liveness"][0]["decision"] == "attack"


def test_a_face_that_cannot_be_read_is_not_passed_over(door, prints):
    probe = {"face": b"junk", "fingerprint": prints(1)[2]}
    assert door.verify(probe, "ada", require="any")
    result = door.verify(probe, "ada", require="any", live=True)
    assert (result.decision, result.code, decisions(result.liveness)) == (
        "error",
        "unusable-sample",
        ["error"],
    )


def test_the_face_that_is_matched_is_the_one_that_is_judged(door, webcam):
    """Someone live holds up a print, or stands beside it."""
    attack, bystander = pixels(webcam.print), pixels(webcam.other)
    found = door.identify(np.hstack([attack, bystander]), all_faces=True, live=True)
    near = [(one.subject, *decisions(one.liveness)) for one in found if one.box[2] > 100]
    assert near == [(None, "attack"), ("bo", "live")]
    small = cv2.copyMakeBorder(bystander[::2, ::2], 120, 120, 0, 0, cv2.BORDER_REPLICATE)
    held = {"face": np.hstack([attack, small])}
    assert door.verify(held, "ada", require="face")
    assert door.verify(held, "ada", require="face", live=True).code == "suspected-attack"


def test_grey_pictures_and_tight_crops_are_unsure_and_do_not_pass(door, webcam):
    rgb, face = portrait(Sample(webcam.live, "face"))
    left, top, width, height = face.box.astype(int)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    tight = np.ascontiguousarray(rgb[top - 20 : top + height + 20, left - 20 : left + width + 20])
    for picture in (grey, np.dstack([grey] * 3), tight):
        assert door.verify({"face": picture}, "ada", require="face")
        result = door.verify({"face": picture}, "ada", require="face", live=True)
        assert (result.decision, result.code) == ("no-match", "liveness-unsure")


def test_a_picture_on_its_side_or_enlarged_is_judged_alike(webcam):
    for file, decision in ((webcam.live, "live"), (webcam.print, "attack")):
        large = cv2.imencode(".jpg", cv2.resize(cv2.imread(str(file)), None, fx=3, fy=3))[1].tobytes()
        assert decisions(liveness([np.rot90(pixels(file)).copy(), large])) == [decision] * 2


def test_nothing_forces_a_print_into_a_gallery(webcam, tmp_path):
    gallery = Gallery(tmp_path / "new.gallery")
    people = {"ada": [webcam.live, webcam.print], "eve": webcam.print}
    report = gallery.enroll(people, "face", live=True, force=True)
    assert (report.added, [*report.objections.values()]) == ({"ada": 1}, ["suspected-attack"])
    assert decisions(report.liveness) == ["live", "attack", "attack"]
    assert not gallery.enroll({"ada": webcam.print}, "face", live=True, replace=True, force=True).removed
    assert gallery.people() == {"ada": {"face": 1}}


def test_a_clip_needs_a_turn_and_one_that_is_asked_needs_a_clip(turn_right):
    clip = PHONE.record(turn_right)
    assert liveness(clip)
    assert liveness(iter(turn_right), turns=["right"])
    assert decisions(liveness([clip, turn_right[0]], turns=["left"])) == ["unsure", "unsure"]
    assert "(it turns right)" in liveness(clip, turns=["left"])[0].reason
    assert liveness(turn_right[0])
    assert "does not turn" in liveness(PHONE.record(turn_right[:1] * 10))[0].reason


def test_a_clips_voice_is_not_enrolled_without_its_face(turn_right, synthetic, tmp_path):
    (clip := tmp_path / "clip.mp4").write_bytes(
        PHONE.record(turn_right[:1] * 10, next(read_audio(synthetic("voice", 1)[0]))[0])
    )
    report = Gallery(tmp_path / "new.gallery").enroll({"bo": clip}, matcher="voice-gmm", live=True)
    assert (report.added, len(report.skipped)) == ({}, 2)


def test_a_tilted_photo_does_not_pass_by_someone_elses_turn(data, turn_right):
    photo, face = portrait(Sample(min((data / "face/lfw").glob("*/*")), "face"))
    frames = [*sheets.tilted(photo, face, "flat", 1)]
    [alone] = liveness(PHONE.record(frames, times=count(0, 1 / sheets.FRAME_RATE)))
    assert not alone
    assert alone.turn < 0.03
    # The head that turns takes the photo's place, and is in view for a fifth of the time.
    followed = [*np.repeat(frames, 8, axis=0), *(rgb[12:348, 96:544] for rgb in turn_right)]
    [finding] = liveness(PHONE.record(followed))
    assert not finding
    assert (finding.turn or 0) < 0.03


@pytest.mark.parametrize(("matcher", "blur"), [("sface", 0.01), ("sface", 0.035), ("gabor", 0.02)])
def test_a_blurred_stranger_does_not_turn_for_the_owners_photo(webcam, turn_right, matcher, blur):
    """The photo passes the networks, and the head turns in its very place."""
    photo, face = portrait(Sample(webcam.live, "face"))
    _, stranger = portrait(Sample(turn_right[0], "face"))
    into_place = similarity(stranger.landmarks, face.landmarks)
    placed = (
        cv2.warpAffine(rgb, into_place, photo.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        for rgb in turn_right[::3]
    )
    turning = [cv2.GaussianBlur(rgb, (0, 0), blur * face.span) for rgb in placed]
    clip = PHONE.record([*[photo] * 45, *turning, *[photo] * 4], times=count(0, 1 / 8))
    result = verify(clip, webcam.enrolled, "face", matcher=matcher, live=True)
    finding = result.liveness[0]
    assert result.score > result.threshold
    assert finding.score > finding.threshold
    assert (result.decision, finding.decision) == ("no-match", "unsure")


def test_the_command_learns_a_camera_and_judges_by_it(cli, webcam, door, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    for file in sorted(webcam.live.parent.iterdir())[::8]:
        shutil.copy(file, frames)
    profile = tmp_path / "door.json"
    assert cli("liveness", frames, "--learn", profile).exit_code == 0
    assert Camera.read(profile).frames == 12
    (probes := tmp_path / "probes").mkdir()
    shutil.copy(webcam.live, probes / "a.jpg")
    shutil.copy(webcam.print, probes / "b.jpg")
    (probes / "c.jpg").write_bytes(b"junk")

    def rows(*words):
        return list(csv.DictReader(cli(*words, "--out", "-").stdout.splitlines()))

    found = rows("liveness", probes, "--camera", profile)
    assert [*found[0]] == ["file", "score", "decision", "reason"]
    assert [(row["file"], row["decision"]) for row in found] == [
        ("a.jpg", "live"),
        ("b.jpg", "attack"),
        ("c.jpg", "error"),
    ]
    searched = rows("identify", door.path, probes, "--modality", "face", "--top", 1, "--live")
    assert [(row["decision"], row["liveness"]) for row in searched] == [
        ("match", "live"),
        ("no-match", "attack"),
        ("error", "error"),
    ]
    profile.write_text(Camera(30, 12).to_json())
    run = cli("verify", webcam.live, webcam.enrolled, "--modality", "face", "--camera", profile, "--json")
    assert (run.exit_code, json.loads(run.stdout)["code"]) == (1, "suspected-attack")
    assert not door.verify({"face": webcam.live}, "ada", require="face", live=LiveCheck(Camera(30, 12)))


def test_a_missing_model_is_an_error_and_only_for_those_who_ask(webcam, data, tmp_path):
    for name in ("yunet", "sface"):
        (tmp_path / MODELS[name].file).symlink_to(data.parent / "models" / MODELS[name].file)
    command = [
        sys.executable,
        "-m",
        "multibio.pipeline",
        "verify",
        webcam.live,
        webcam.enrolled,
        "--modality=face",
    ]
    environment = os.environ | {"MULTIBIO_MODELS": str(tmp_path)}
    plain, live = (
        subprocess.run([*command, *more], env=environment, capture_output=True, text=True, check=False)
        for more in ([], ["--live"])
    )
    assert (plain.returncode, live.returncode) == (0, 2)
    assert "lacks minifasnet_v2.onnx" in live.stderr
