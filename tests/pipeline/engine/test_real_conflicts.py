"""The checks that a name is one person's, and that one trait carries no claim, on real samples."""

from itertools import pairwise

import numpy as np
import pytest

from multibio.pipeline import Gallery
from multibio.pipeline.engine.admission import admit
from scripts.benchmarks.claims import people, scorers_of
from scripts.harness.protocols import load_set


def held_up(samples):
    return bool(admit("", samples, {}, {}, scorers_of(samples[0].sample.modality)).refused)


def test_hard_pictures_of_one_person_are_seldom_held_up(data):
    everyone = [own for name in ("cfp", "mfr2", "fgnet") for own in people("face", name) if own]
    assert np.mean([*map(held_up, everyone)]) <= 0.02


@pytest.mark.parametrize(("modality", "name"), [("face", "orl"), ("voice", "librispeech")])
def test_two_people_under_one_name_are_held_up(data, modality, name):
    assert (
        np.mean([held_up(first[:2] + second[:2]) for first, second in pairwise(people(modality, name))])
        >= 0.9
    )


def test_strangers_who_are_not_clearly_two_are_still_pointed_out(data, tmp_path):
    faces = list(load_set("face", "lfw").values())
    strangers = {str(n): [first[0], second[1]] for n, (first, second) in enumerate(pairwise(faces))}
    report = Gallery(tmp_path / "g").enroll({"one": faces[0][1:3], **strangers})
    let_in = set(report.created) - {"one"}
    assert "one" in report.created
    assert let_in
    assert set(report.mixed) == let_in


def test_the_owners_photo_does_not_carry_a_strangers_voice(data, tmp_path):
    faces, voices = load_set("face", "orl").values(), list(load_set("voice", "speechocean").values())[:8]
    users = dict(enumerate(zip(faces, voices, strict=False)))
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({str(n): [*face[:2], *voice[:2]] for n, (face, voice) in users.items()})
    passed = np.array(
        [
            [bool(gallery.verify([face[2], voice[2]], str(n))) for voice in voices]
            for n, (face, _) in users.items()
        ]
    )
    assert passed.diagonal().all()
    assert passed.sum() - len(users) <= 1  # of 56, where ten times the rate is 0.56
