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

# Gives a list that gathers the text of each part of each prompt. An arrow has none.
PROMPTS = """(prompt) => {
    const shown = [];
    const note = () => shown.push([...prompt.childNodes].map((part) => part.textContent));
    new MutationObserver(note).observe(prompt, { childList: true });
    return shown;
}"""


@pytest.fixture(scope="module")
def service(running, webcam, turner, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("live") / "door.gallery")
    gallery.enroll({"ada": webcam.enrolled, "bo": turner.photo}, "face")
    with running(gallery, modalities=["face"]) as started:
        yield started


def answer_challenge(user, turns, monkeypatch):
    """The arrow must point the way that the person's head goes in the mirror."""
    drawn = iter(turns)
    monkeypatch.setattr(challenges, "choice", lambda _: next(drawn))
    monkeypatch.setattr(challenges, "TURNS", len(turns))
    user.press("Camera: face")
    prompts = user.page.locator(".mirrored + .prompt").evaluate_handle(PROMPTS)
    user.answer("Start")
    expect(user.dialog).to_have_count(0)
    for number, (turn, shown) in enumerate(zip(turns, prompts.json_value()[2::2], strict=True), 1):
        words = f"Turn to your {turn} ({number} of {len(turns)})"
        assert shown == (["", words] if turn == "left" else [words, ""])
    expect(user.samples).to_have_count(1)


def test_a_photo_before_the_camera_does_not_turn(visit, service, devices, webcam, monkeypatch):
    devices["face"].write_bytes(webcam.live.read_bytes())
    user = visit(service, "Identify", service.gallery.add_token("desk", "admin", live=True))
    answer_challenge(user, ["left"], monkeypatch)
    user.submit("Identify", "No match. Not sure that the face is live")
    user.sees("The head does not turn")
    user.submit("Identify", "Record the face again")


def test_a_kiosk_admits_the_turns_that_it_asked_for(visit, service, turner, webcam, monkeypatch):
    user = visit(service, token=service.gallery.add_token("door", "identify"))
    user.page.evaluate(FIXED_RECORDER, [*turner.turns(["right", "left"], BROWSER)])
    answer_challenge(user, ["right", "left"], monkeypatch)
    user.submit("Identify", "This is bo")
    user.add("face", webcam.print.read_bytes())
    user.submit("Identify", "No match. Suspected attack")
    assert not re.search(r"\d", user.result.inner_text())
