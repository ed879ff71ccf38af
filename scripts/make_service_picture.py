"""Takes docs/pictures/service.png: the page, identifying one of the demo's synthetic people."""

import tempfile
from pathlib import Path

from headless_chromium import chromium
from multibio.datasets.synthetic.population import write_population
from multibio.matchers.registry import built_in_defaults
from multibio.pipeline import Gallery
from multibio.pipeline.service import Server, Settings, Tokens
from multibio.pipeline.service.access import new_token

PICTURE = Path(__file__).parent.parent / "docs" / "pictures" / "service.png"
PROBED = ("face", "fingerprint", "voice")


def photograph(link: str, probe: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 892})
        page.goto(link)
        page.get_by_role("link", name="Identify").click()
        submit = page.get_by_role("button", name="Identify")
        submit.wait_for()
        for trait in PROBED:
            page.get_by_role("group", name=trait).locator("input").set_input_files(
                [*(probe / trait).iterdir()]
            )
        submit.click()
        page.locator(".inspected").nth(len(PROBED) - 1).wait_for()
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    matchers = [f"{trait}.{name}" for trait, name in built_in_defaults().items()]
    with tempfile.TemporaryDirectory() as scratch:
        folder, tokens = Path(scratch), Tokens(new_token())
        write_population(folder, PROBED)
        gallery = Gallery(folder / "synthetic.gallery")
        gallery.enroll(folder / "people", matcher=[m for m in matchers if m.startswith(PROBED)])
        with Server(gallery, tokens, Settings(port=0, matcher=matchers)) as server:
            server.warm_up()
            photograph(f"{server.url}/#token={tokens.full}", folder / "probes" / "person-03")
