"""The page's challenge, and what it shows of liveness."""

import re

import pytest
from playwright.sync_api import expect

from multibio.pipeline import Gallery
from multibio.pipeline.service import challenges
from scripts.synthetic.clips import BROWSER

# A recorder that gives these bytes, so that the turn does not depend on when the fake camera started.
FIXED_RECORDER = """(bytes) => {
    window.MediaRecorder = class {
        start() {}
        stop() {
            this.ondataavailable({ data: new Blob([new Uint8Array(bytes)], { type: "video/webm" }) });
            this.onstop();
        }
    };
}"""


@pytest.fixture(scope="module")
def service(running, webcam, turn_right, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("live") / "door.gallery")
    gallery.enroll({"ada": webcam.enrolled, "bo": turn_right[0]}, "face")
    with running(gallery, modalities=["face"]) as started:
        yield started


def answer_challenge(user, turn, monkeypatch):
    """The arrow must point the way that the person's head goes in the mirror."""
    monkeypatch.setattr(challenges, "choice", lambda _: turn)
    user.press("Camera: face")
    user.answer("Start")
    prompt = user.page.locator(".mirrored + .prompt")
    expect(prompt).to_have_text(f"Turn your head to your {turn}")
    expect(prompt.locator("svg:first-child" if turn == "left" else "svg:last-child")).to_have_count(1)
    expect(user.dialog).to_have_count(0)
    expect(user.samples).to_have_count(1)


def test_a_photo_before_the_camera_does_not_turn(visit, service, devices, webcam, monkeypatch):
    devices["face"].write_bytes(webcam.live.read_bytes())
    user = visit(service, "Identify", service.gallery.add_token("desk", "admin", live=True))
    answer_challenge(user, "left", monkeypatch)
    user.submit("Identify", "No match. Not sure that the face is live")
    user.sees("The head does not turn")
    user.submit("Identify", "Record the face again")


def test_a_kiosk_admits_the_turn_that_it_asked_for(visit, service, turn_right, webcam, monkeypatch):
    user = visit(service, token=service.gallery.add_token("door", "identify"))
    user.page.evaluate(FIXED_RECORDER, [*BROWSER.record(rgb[::2, ::2] for rgb in turn_right)])
    answer_challenge(user, "right", monkeypatch)
    user.submit("Identify", "This is bo")
    user.add("face", webcam.print.read_bytes())
    user.submit("Identify", "No match. Suspected attack")
    assert not re.search(r"\d", user.result.inner_text())
