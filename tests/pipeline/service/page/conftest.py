"""The page in headless Chromium, whose fake camera and microphone play synthetic people."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from scripts.harness.headless_chromium import chromium, find_chromium

expect.set_options(timeout=60_000)

_COMMAND_LINE_WORDS = re.compile(r"--[a-z]|`|value error|undefined|\bnull\b|\bNaN\b|\[object", re.IGNORECASE)


class User:
    """Someone at the page, who works it by keyboard."""

    def __init__(self, page):
        self.page = page
        self.verdict, self.samples = page.locator(".verdict h2"), page.locator(".sample")
        self.result, self.dialog = page.get_by_role("region", name="Result"), page.get_by_role("dialog")
        self.name = page.get_by_label(re.compile("^(Claimed name|Name)$"))

    def press(self, name):
        """A button of the dialog, if one is open."""
        button = (self.dialog if self.dialog.count() else self.page).get_by_role(
            "button", name=name, exact=True
        )
        expect(button).to_be_enabled()
        button.press("Enter")

    def answer(self, name):
        """Press a button of a dialog that may be yet to open."""
        self.dialog.get_by_role("button", name=name, exact=True).press("Enter")

    def go_to(self, view):
        self.page.get_by_role("link", name=view, exact=True).first.press("Enter")
        expect(self.page.get_by_role("heading", name=view, level=1)).to_be_focused()

    def row(self, trait, side=0):
        return self.page.get_by_role("group", name=trait.title(), exact=True).nth(side)

    def add(self, trait, *contents, name="sample.bin", side=0):
        files = [{"name": name, "mimeType": "", "buffer": content} for content in contents]
        self.row(trait, side).locator("input").set_input_files(files)

    def drop(self, trait, *paths):
        """Files or folders, as the system's file manager drops them."""
        self.row(trait).scroll_into_view_if_needed()
        box, data = self.row(trait).bounding_box(), {"items": [], "files": [*map(str, paths)]}
        place = {"x": box["x"] + 20, "y": box["y"] + 20, "data": data | {"dragOperationsMask": 1}}
        system = self.page.context.new_cdp_session(self.page)
        for kind in ("dragEnter", "dragOver", "drop"):
            system.send("Input.dispatchDragEvent", {"type": kind, **place})

    def claim(self, name, signature):
        self.name.fill(name)
        self.add("signature", signature)

    def submit(self, task, verdict):
        self.press(task)
        expect(self.verdict).to_have_text(verdict)
        self.check_wording()

    def check_wording(self):
        assert not _COMMAND_LINE_WORDS.search(self.page.locator("body").inner_text())

    def hold(self, path):
        """Keeps the next request to ``path`` from its answer. Calling what it gives waits for that request."""
        held = []
        self.page.route(f"**/{path}", lambda route: held.append(route), times=1)

        def request():
            while not held:
                self.page.wait_for_timeout(20)
            return held[0]

        return request

    def sees(self, text):
        """In the view, and not in a dialog over it, with the same case."""
        expect(self.page.get_by_role("main").get_by_text(re.compile(re.escape(text))).first).to_be_visible()


@pytest.fixture(scope="module")
def devices(tmp_path_factory, synthetic):
    """The files that the fake devices play, by trait. They are read each time a device is opened."""
    folder = tmp_path_factory.mktemp("devices")
    files = {"face": folder / "camera.mjpeg", "voice": folder / "microphone.wav"}
    for trait, file in files.items():
        file.write_bytes(synthetic(trait, 1)[0].source)
    return files


@pytest.fixture(scope="module")
def browser(devices):
    if not find_chromium():
        pytest.skip("chromium is not on PATH")
    with chromium(
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={devices['face']}",
        f"--use-file-for-fake-audio-capture={devices['voice']}",
    ) as started:
        yield started


@pytest.fixture
def visit(browser):
    """``visit(service, view, token)`` gives a ``User``. A script's error or a request to another host fails.

    ``before(page)`` runs before the page loads. The other options are those of a browser's context.
    """
    errors, strays = [], []

    def visiting(service, view=None, token=None, before=None, **options):
        page = stack.enter_context(browser.new_context(**options)).new_page()
        own = (f"{service.url}/", f"blob:{service.url}/", "data:")
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "console",
            lambda line: line.type != "error" or "Failed to load" in line.text or errors.append(line.text),
        )
        page.on("request", lambda request: request.url.startswith(own) or strays.append(request.url))
        if before:
            before(page)
        page.goto(f"{service.url}/#token={token or service.tokens.full}")
        user = User(page)
        page.get_by_role("heading", level=1).wait_for()
        if view:
            user.go_to(view)
        return user

    with ExitStack() as stack:
        yield visiting
    assert errors == []
    assert strays == []
