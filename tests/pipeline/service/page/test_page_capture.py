"""Cameras, microphones and pads: Chromium's fake ones, and what other browsers and devices send."""

import io
import json
import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from multibio.pipeline import Gallery

NAME = "=Zoë/<img src=x><script>李</script>"
TRAITS = ["face", "fingerprint", "voice", "signature"]

# Keeps the streams that the page opens, and refuses the next with `refusal`, if that names an error.
WATCHED_DEVICES = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        if (window.refusal) throw new DOMException("in the browser's words", window.refusal);
        return (window.stream = await open(wanted));
    };
"""
UNPLUG = "stream.getTracks().forEach((track) => (track.stop(), track.dispatchEvent(new Event('ended'))))"

# Presses the shutter the moment that it appears.
HASTY_FINGER = """() => new MutationObserver(() => {
    const buttons = [...document.querySelectorAll("dialog[open] button")];
    const shutter = buttons.find((one) => one.innerText === "Take photo");
    if (shutter && !shutter.pressed) (shutter.pressed = true), shutter.click();
}).observe(document.body, { childList: true, subtree: true })"""

# A recorder that gives these bytes in two pieces, of which only the first has a type.
OTHER_RECORDER = """([type, bytes]) => {
    window.MediaRecorder = class {
        start() { this.state = "recording"; }
        stop() {
            this.state = "inactive";
            this.ondataavailable({ data: new Blob([new Uint8Array(bytes.slice(0, 999))], { type }) });
            this.ondataavailable({ data: new Blob([new Uint8Array(bytes.slice(999))]) });
            this.onstop();
        }
    };
}"""


@pytest.fixture(scope="module")
def service(running, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("captured") / "new.gallery")
    with running(gallery, modalities=TRAITS, matcher=["gabor", "voice-gmm"]) as started:
        yield started


def photograph(user):
    user.press("Camera: face")
    user.answer("Take photo")
    expect(user.dialog).to_have_count(0)


def record(user, seconds):
    user.press("Record: voice")
    user.answer("Start recording")
    expect(user.page.get_by_role("timer")).to_have_text(re.compile(rf"Recording: ([{seconds}-9]|\d\d) s"))
    user.answer("Stop and use")
    expect(user.dialog).to_have_count(0)


def strokes_on_pad(user, signature):
    """Opens the pad. Gives each stroke's rows of x and y on the screen, and of seconds."""
    user.press("Sign: signature")
    points = np.loadtxt(io.BytesIO(signature), delimiter=",", skiprows=1)[::3]
    box = user.page.get_by_label("Drawing pad").bounding_box()
    start = (
        user.page.evaluate("performance.timeOrigin") / 1000 + 1
    )  # a browser takes no time from before the page
    places = (points[:, :2] - points[:, :2].min(axis=0)) / np.ptp(points[:, 0]) * box["width"] / 2
    rows = np.column_stack([places + np.array([box["x"], box["y"]]) + 10, start + points[:, 2] / 1000])
    return [rows[points[:, 4] == number] for number in np.unique(points[:, 4])]


def point(device, stroke, kind):
    """Replays a stroke of a mouse or a pen at its own times, however busy the machine is."""
    first, *rest = stroke
    for step, (x, y, t) in [("Pressed", first), *(("Moved", p) for p in rest), ("Released", stroke[-1])]:
        event = {"type": f"mouse{step}", "x": x, "y": y, "timestamp": t, "pointerType": kind, "force": 0.75}
        device.send(
            "Input.dispatchMouseEvent", event | {"button": "left", "buttons": int(step != "Released")}
        )


def touch(device, stroke, ending="touchEnd"):
    for n, (x, y, t) in enumerate(stroke):
        event = {
            "type": "touchMove" if n else "touchStart",
            "touchPoints": [{"x": x, "y": y}],
            "timestamp": t,
        }
        device.send("Input.dispatchTouchEvent", event)
    if ending:
        device.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})


def use_signature(user):
    """Gives the strokes that the pad made."""
    user.page.evaluate("""() => {
        const append = FormData.prototype.append;
        FormData.prototype.append = function (name, value) {
            if (name === "signature") window.sent = value;
            append.call(this, name, value);
        };
    }""")
    with user.page.expect_response("**/inspect"):
        user.answer("Use signature")
    return json.loads(user.page.evaluate("sent.text()"))["strokes"]


def test_from_sensors_to_a_decision(visit, service, devices, synthetic, signed, prints):
    def capture(take):
        for trait, file in devices.items():
            file.write_bytes(synthetic(trait, 1)[take].source)
        photograph(user)
        record(user, 3)
        for stroke in strokes_on_pad(user, signed(1)[take]):
            point(mouse, stroke, "mouse")
        user.answer("Use signature")
        expect(user.samples).to_have_count(3)
        user.add("fingerprint", prints(1)[take])
        expect(user.samples.locator(".tag")).to_have_text([re.compile("Good|Poor")] * 4)

    user = visit(service)
    page, mouse = user.page, user.page.context.new_cdp_session(user.page)
    assert service.tokens.full not in page.url
    user.name.fill(NAME)
    capture(0)
    expect(user.samples.locator(".thumbnail img")).to_have_count(3)
    assert page.locator("audio").evaluate("(audio) => audio.play().then(() => !audio.paused)")
    user.sees("There is no gallery at")
    page.get_by_label("Which fingerprint").select_option("left-index")
    user.submit("Enrol", f"{NAME} is enrolled")
    expect(page.get_by_text("There is no gallery at")).to_be_hidden()
    assert {(one.modality, one.unit) for one in service.gallery.show(NAME).samples} == {
        (trait, "left-index" if trait == "fingerprint" else "") for trait in TRAITS
    }

    user.go_to("Verify")
    user.name.fill(NAME)
    capture(1)
    user.submit("Verify", f"Match: this is {NAME}")
    expect(page.locator(".bars .label")).to_have_text([*map(str.title, TRAITS), "Together"])


def test_a_photo_that_is_taken_at_once_is_not_black(visit, service):
    user = visit(service)
    user.page.evaluate(HASTY_FINGER)
    for taken in range(1, 9):
        user.press("Camera: face")
        expect(user.samples).to_have_count(taken)
    expect(user.samples.locator(".tag")).to_have_text([re.compile("Good|Poor|Unusable")] * taken)
    expect(user.samples.get_by_text("Unusable")).to_have_count(0, timeout=1)


def test_a_pen_file_is_drawn_and_advised_on_before_it_is_sent(visit, service, signed):
    user = visit(service)
    user.add("signature", b"\n".join(b",".join(row.split(b",")[:2]) for row in signed(1)[3].splitlines()))
    expect(user.samples).to_contain_text("no time stamps")
    expect(user.samples.locator(".thumbnail img")).to_be_visible()
    user.press("Look at sample.bin")
    expect(user.dialog.locator(".pictures img").first).to_be_visible()


def test_a_finger_and_a_pen_sign_and_a_palm_does_not(visit, service, signed):
    user = visit(service, viewport={"width": 740, "height": 340}, has_touch=True, is_mobile=True)
    device = user.page.context.new_cdp_session(user.page)
    strokes = [stroke[:8] for stroke in strokes_on_pad(user, signed(2)[0])]
    touch(device, strokes[0], "touchCancel")
    expect(user.page.get_by_role("button", name="Use signature")).to_be_disabled()
    touch(device, strokes[0])
    [drawn] = use_signature(user)
    assert drawn[-1]["t"] - drawn[0]["t"] == pytest.approx(1000 * np.ptp(strokes[0][:, 2]), abs=2)
    assert "pressure" not in drawn[0]

    strokes_on_pad(user, signed(2)[0])
    touch(device, strokes[0][:2], ending=None)  # the palm lands first, and stays
    point(device, strokes[0], "pen")
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    touch(device, strokes[0][:2])
    [drawn] = use_signature(user)
    assert [one["pressure"] for one in drawn] == [0.75] * len(strokes[0])


def encoded(wav, container, codec, **options):
    with av.open(io.BytesIO(wav)) as source, av.open(file := io.BytesIO(), "w", container, options) as target:
        stream = target.add_stream(codec, rate=48_000, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return file.getvalue()


def test_the_recordings_of_safari_and_firefox_match(visit, service, synthetic):
    first, second = (sample.source for sample in synthetic("voice", 2)[:2])
    recordings = {
        "audio/mp4": encoded(
            second, "mp4", "aac", movflags="empty_moov+default_base_moof", frag_duration="1000000"
        ),
        "audio/ogg; codecs=opus": encoded(second, "ogg", "libopus"),
    }
    user = visit(service, "Compare")
    user.add("voice", first, side=1)
    for kind, recording in recordings.items():
        user.page.evaluate(OTHER_RECORDER, [kind, list(recording)])
        user.row("voice").get_by_role("button", name="Record").press("Enter")
        user.answer("Start recording")
        user.answer("Stop and use")
        expect(user.row("voice").locator(".name")).to_have_text(re.compile(rf"\.{kind[6:9]}$"))
        user.submit("Compare", "Match: one person")


def test_a_device_that_is_denied_absent_or_unplugged(visit, service):
    user = visit(service, before=lambda page: page.add_init_script(WATCHED_DEVICES))
    problems = {"NotAllowedError": "not allowed", "NotFoundError": "No such device", "AbortError": "in use"}
    for error, words in problems.items():
        user.page.evaluate(f"refusal = '{error}'")
        user.press("Try again" if user.dialog.count() else "Camera: face")
        expect(user.dialog.get_by_role("alert")).to_contain_text(words)
    user.page.evaluate("refusal = null")
    user.answer("Try again")
    expect(user.dialog.get_by_role("button", name="Take photo")).to_be_focused()
    user.page.evaluate(UNPLUG)
    expect(user.dialog.get_by_role("alert")).to_contain_text("unplugged")
    user.answer("Try again")
    expect(user.dialog.get_by_role("button", name="Take photo")).to_be_focused()
    user.page.keyboard.press("Escape")
    expect(user.page.get_by_role("button", name="Camera: face")).to_be_focused()
    expect(user.page.locator("dialog")).to_have_count(0)
    assert not user.page.evaluate("stream.active")

    user.press("Record: voice")
    user.answer("Start recording")
    user.page.evaluate(UNPLUG)
    expect(user.dialog.get_by_role("alert")).to_contain_text("unplugged")
    expect(user.samples).to_have_count(0)
