"""The page in headless Chromium, whose fake camera and microphone play synthetic people."""

import io
import re
import time
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from multibio.pipeline import Gallery
from scripts.harness.headless_chromium import chromium, find_chromium

pytestmark = pytest.mark.skipif(not find_chromium(), reason="chromium is not on PATH")

NAME = "=Zoë/<img src=x><script>李</script>"
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def devices(tmp_path_factory, synthetic):
    """The files that the fake devices play, by trait. They are read each time a device is opened."""
    folder = tmp_path_factory.mktemp("devices")
    files = {"face": folder / "camera.mjpeg", "voice": folder / "microphone.wav"}
    for trait, file in files.items():
        file.write_bytes(synthetic(trait, 1)[0].source)
    return files


@pytest.fixture(scope="module")
def visit(devices):
    """``with visit(service, token) as page``. It fails on a script's error, or a request to another host."""

    @contextmanager
    def visiting(service, token=None, **options):
        with browser.new_context(**options) as context:
            page, errors, requests = context.new_page(), [], []
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda line: "Failed to load" in line.text or errors.append(line.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(service.url + (f"/#token={token}" if token else ""))
            yield page
        assert errors == []
        assert all(url.removeprefix("blob:").startswith(f"{service.url}/") for url in requests)

    with chromium(
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={devices['face']}",
        f"--use-file-for-fake-audio-capture={devices['voice']}",
    ) as browser:
        yield visiting


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def go_to(page, view):
    page.get_by_role("link", name=view).press("Enter")
    expect(page.get_by_role("heading", name=view)).to_be_focused()


def submit(page, task, verdict):
    press(page, task)
    expect(page.locator(".verdict h2")).to_have_text(verdict)


def photograph(page):
    press(page, "Camera: face")
    press(page, "Take photo")


def record(page):
    press(page, "Record: voice")
    press(page, "Start recording")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"Recording: ([3-9]|\d\d) s"))
    press(page, "Stop and use")


def sign(page, signature):
    """Replays pen data at its own times, however busy the machine is."""
    press(page, "Sign: signature")
    points = np.loadtxt(io.BytesIO(signature), delimiter=",", skiprows=1)[::3]
    box, start = page.get_by_label("Drawing pad").bounding_box(), time.time() - 60
    places = (points[:, :2] - points[:, :2].min(axis=0)) / np.ptp(points[:, 0]) * box["width"] / 2
    points[:, :2] = places + np.array([box["x"], box["y"]]) + 10
    mouse = page.context.new_cdp_session(page)
    for number in np.unique(points[:, 4]):
        first, *rest = stroke = points[points[:, 4] == number]
        events = [("mousePressed", first), *(("mouseMoved", p) for p in rest), ("mouseReleased", stroke[-1])]
        for kind, (x, y, t, *_) in events:
            event = {"type": kind, "x": x, "y": y, "timestamp": start + t / 1000, "button": "left"}
            mouse.send("Input.dispatchMouseEvent", event | {"buttons": int(kind != "mouseReleased")})
    press(page, "Use signature")


def drop(page, trait, content):
    files = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
            return transfer;
        }""",
        list(content),
    )
    page.get_by_role("group", name=trait).dispatch_event("drop", {"dataTransfer": files})


def choose(page, trait, content):
    with page.expect_file_chooser() as chooser:
        press(page, f"Files: {trait}")
    chooser.value.set_files({"name": "chosen.png", "mimeType": "image/png", "buffer": content})


def test_enrol_verify_identify_and_remove(visit, devices, running, synthetic, signed, prints, tmp_path):
    def capture(person, take):
        for trait, file in devices.items():
            file.write_bytes(synthetic(trait, person)[take].source)
        photograph(page)
        record(page)
        sign(page, signed(person)[take])
        expect(page.locator(".sample")).to_have_count(3)

    traits, gallery = ["face", "fingerprint", "voice", "signature"], Gallery(tmp_path / "new.gallery")
    with (
        running(gallery, modalities=traits, matcher=["gabor", "voice-gmm"]) as service,
        visit(service, service.tokens.full) as page,
    ):
        expect(page.get_by_text("There is no gallery at")).to_be_visible()
        assert service.tokens.full not in page.url
        page.get_by_label("Name", exact=True).fill(NAME)
        capture(1, 0)
        choose(page, "fingerprint", prints(1)[0])
        page.get_by_label("Which fingerprint").select_option("left-index")
        submit(page, "Enrol", f"{NAME} is enrolled")
        expect(page.get_by_text("There is no gallery at")).to_be_hidden()
        assert gallery.people() == {NAME: dict.fromkeys(traits, 1)}
        assert gallery.verify({"fingerprint/right-thumb": prints(1)[1]}, NAME, require="any").score is None

        go_to(page, "Verify")
        page.get_by_label("Claimed name").fill(NAME)
        capture(1, 1)
        submit(page, "Verify", "That could not be used")
        expect(page.locator(".verdict")).to_contain_text("also needs: fingerprint")
        drop(page, "Fingerprint", prints(1)[1])
        submit(page, "Verify", f"Match: this is {NAME}")
        expect(page.locator(".bars .label")).to_have_text([*map(str.title, traits), "Together"])
        assert min(map(float, page.locator(".bars .value").all_inner_texts())) > 1.5
        expect(page.locator(".inspected")).to_have_count(4)
        assert page.locator(".pictures img").first.evaluate("(image) => image.naturalWidth") > 0

        go_to(page, "Identify")
        for person, verdict in ((2, "Unknown person"), (1, f"This is {NAME}")):
            press(page, "Start over")
            devices["face"].write_bytes(synthetic("face", person)[2].source)
            photograph(page)
            expect(page.locator(".sample")).to_have_count(1)
            submit(page, "Identify", verdict)

        gallery.enroll({"bo": signed(2)}, "signature")
        go_to(page, "People")
        expect(page.locator(".people strong")).to_have_count(2)
        page.get_by_label("Search").fill("zoe")
        expect(page.locator(".people strong")).to_have_text([NAME])
        press(page, f"Remove {NAME}")
        press(page, "Remove")
        expect(page.get_by_text(f"{NAME} was removed.")).to_be_visible()
        assert list(gallery.people()) == ["bo"]


def test_a_poor_sample_gets_advice_on_a_phone(visit, serve, signed):
    service = serve()
    untimed = b"\n".join(b",".join(row.split(b",")[:2]) for row in signed(1)[3].splitlines())
    with visit(service, service.tokens.full, **PHONE) as page:
        go_to(page, "Identify")
        for content in (untimed, b"junk"):
            drop(page, "Signature", content)
        press(page, "Identify")
        expect(page.locator(".inspected .note").first).to_contain_text("no time stamps")
        expect(page.locator(".inspected .tag").last).to_have_text("Unusable")
        expect(page.locator(".verdict")).to_be_in_viewport()
        for view in ("Enrol", "Verify", "Identify", "People"):
            go_to(page, view)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_kiosk_signs_in_and_sees_no_scores(visit, serve, signed):
    service = serve()
    with visit(service, **PHONE) as page:
        page.get_by_label("Token").fill("wrong")
        press(page, "Continue")
        expect(page.get_by_role("alert")).to_have_text("That token was not accepted.")
        page.get_by_label("Token").fill(service.tokens.verify)
        press(page, "Continue")
        expect(page.get_by_role("link")).to_have_text(["Verify"])
        page.get_by_label("Claimed name").fill("ada")
        drop(page, "Signature", signed(1)[3])
        submit(page, "Verify", "Match: this is ada")
        expect(page.locator(".sample, .bars, .inspected, details")).to_have_count(0)
