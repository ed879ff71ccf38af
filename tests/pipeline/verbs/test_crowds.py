"""Samples that hold several people: group photos and calls."""

import csv
import io
import wave

import numpy as np
import pytest
from PIL import Image

from multibio.pipeline import Gallery, verify
from scripts.conditions.audio_formats import decoded
from scripts.conditions.calls import call
from scripts.harness.protocols import load_set


def test_one_name_goes_to_one_face_of_a_photo(data, tmp_path):
    people = dict(list(load_set("face", "lfw").items())[:2])
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({name: samples[0] for name, samples in people.items()})
    first, second = people.values()
    photo = np.hstack([np.asarray(Image.open(one.source)) for one in (first[1], second[1], first[2])])
    found = gallery.identify(photo, all_faces=True)
    assert sorted(one.subject for one in found if one) == sorted(people)
    assert sum("someone else in this sample is more like" in one.reason for one in found) == 1


@pytest.fixture
def calls(data, tmp_path):
    """The utterances of an agent and two callers, and a stereo file of the agent with each."""
    voices = list(load_set("voice", "librispeech").values())[:3]
    agent, *callers = ([decoded(sample) for sample in own[:2]] for own in voices)
    for number, caller in enumerate(callers):
        with wave.open(str(tmp_path / f"call{number}.wav"), "wb") as file:
            file.setparams((2, 2, 16000, 0, "NONE", ""))
            file.writeframes((call(agent, caller).T * 32767).astype("<i2").tobytes())
    return voices, tmp_path / "call0.wav", tmp_path / "call1.wav"


def test_calls_with_one_agent_are_an_error_until_a_side_is_picked(calls):
    _, first, second = calls
    result = verify(first, second)
    assert (result.decision, "several speakers" in result.reason) == ("error", True)
    assert [verify(first, second, channel=side).decision for side in (1, 2)] == ["match", "no-match"]


def test_each_side_of_a_call_can_be_enrolled_and_each_speaker_searched(calls, cli, tmp_path):
    voices, first, second = calls
    gallery = Gallery(tmp_path / "g")
    for name, side in (("agent", 1), ("caller", 2)):
        assert gallery.enroll({name: first}, channel=side).added == {name: 1}
    assert gallery.identify(voices[1][3]).subject == "caller"
    run = cli("identify", gallery.path, second, "--all-speakers", "--top", 1, "--out", "-")
    rows = list(csv.DictReader(io.StringIO(run.stdout)))
    assert [(row["channel"], row["decision"]) for row in rows] == [("1", "match"), ("2", "no-match")]
    assert rows[0]["subject"] == "agent"
    assert float(rows[0]["times"].partition("-")[0]) < float(rows[1]["times"].partition("-")[0])
