import os
import shutil
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.pipeline import Gallery, compare
from multibio.pipeline.pages import Report, compare_report, duplicates_report, identify_report
from multibio.pipeline.pages.report import MOST_CASES, Card, Case, Section, Side
from multibio.pipeline.pages.shortlist import Shortlist
from multibio.pipeline.results import Pair

MARKUP = "<script>alert(1)</script>\"'&{{7*7}}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    @property
    def pictures(self):
        return [attributes["alt"] for tag, attributes in self.tags if tag == "img"]


@pytest.fixture
def twice(tmp_path, prints):
    """A gallery in which one person has two names, and the folder that it came from."""
    for name, own in {"ann": prints(1)[:2], "anna": prints(1)[2:], "bob": prints(2)[:2]}.items():
        (folder := tmp_path / "staff" / "fingerprint" / name).mkdir(parents=True)
        for number, content in enumerate(own):
            (folder / f"{number}.png").write_bytes(content)
    (gallery := Gallery(tmp_path / "g")).enroll(folder.parent)
    return gallery, folder.parent


@pytest.mark.parametrize("command", ["group", "compare", "identify", "duplicates"])
def test_each_command_writes_a_private_page_that_fetches_nothing(cli, twice, tmp_path, command):
    gallery, folder = twice
    words = {"identify": ["identify", gallery.path, folder], "duplicates": ["gallery", command, gallery.path]}
    (file := tmp_path / "page.html").touch(0o644)
    assert cli(*words.get(command, [command, folder]), "--report", file).exit_code == 0
    page = Page(file.read_text("utf-8"))
    assert {"ann/0.png", "anna/1.png"} <= set(page.pictures) and "not at hand" not in page.text
    links = [value for _, own in page.tags for name, value in own.items() if name in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


def test_a_page_takes_no_other_file_s_place(cli, twice, tmp_path):
    gallery, folder = twice
    photo = shutil.copy(folder / "ann/0.png", tmp_path / "scan-with-no-extension")
    for wrong in (gallery.path, folder / "ann/0.png", photo, tmp_path / "page.pdf", tmp_path / "same", "-"):
        assert (
            cli("identify", gallery.path, folder, "--report", wrong, "--out", tmp_path / "same").exit_code
            == 2
        )
    assert len(gallery) == 3 and not (tmp_path / "same").exists()


def test_only_the_very_file_that_was_enrolled_is_shown(twice, tmp_path_factory, prints):
    gallery, folder = twice
    found, away = gallery.duplicates(), tmp_path_factory.mktemp("away")
    shutil.copy(folder / "ann/0.png", away / "renamed.png")
    (folder / "ann/0.png").write_bytes(prints(3)[0])
    page = Page(duplicates_report(found, gallery).to_html())
    assert "ann/0.png" not in page.pictures and "File not at hand" in page.text and "--samples" in page.text
    assert "ann/0.png" in Page(duplicates_report(found, gallery, samples=away).to_html()).pictures


def test_names_stay_text(prints, tmp_path):
    (gallery := Gallery(tmp_path / "g")).enroll({MARKUP: prints(1)[0]}, "fingerprint")
    probes = [prints(1)[1], b"junk"]
    page = Page(identify_report(gallery.identify(probes), gallery, probes).to_html())
    assert f"probe 1 is {MARKUP}" in page.text and "not an image" in page.text
    assert page.pictures == ["probe 1"] and "script" not in dict(page.tags)


def test_a_sample_is_shown_from_its_own_folder(prints, tmp_path):
    for side, person in (("a", 1), ("b", 2)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "1.png").write_bytes(prints(person)[0])
    page = Page(compare_report(compare(tmp_path / "a", tmp_path / "b", "fingerprint")).to_html())
    assert len({attributes["src"] for tag, attributes in page.tags if tag == "img"}) == 2


@given(st.lists(st.floats(0, 8), max_size=30), st.integers(1, 40))
def test_the_closest_calls_come_first(scores, repeats):
    pairs = [Pair("a", "b", s, "match" if s >= 3 else "no-match", "") for s in scores * repeats]
    shortlist = Shortlist(3)
    assert list(shortlist.watch(pairs)) == pairs
    distances = sorted(abs(pair.score - 3) for pair in pairs)
    expected = [distance for distance in distances if distance < 1][:MOST_CASES]
    assert [abs(pair.score - 3) for pair in shortlist.of("doubtful")] == expected
    assert shortlist.kinds.total() == len(pairs)


def test_a_long_name_is_shown_by_its_end():
    name = "/home/" + "deep/" * 30 + "trip/1.jpg"
    html = Report(
        "", "", [], [Section("", "", [Case("", "plain", "", [Side("", [Card(name, None)])])], 1)]
    ).to_html()
    assert "…/deep/" in (text := Page(html).text) and "trip/1.jpg" in text and "/home/" not in text
    assert f'title="{name}"' in html


def test_a_page_of_many_recordings_stays_small(synthetic):
    case = Case("match", "sure", "", [Side("", [Card("voice", synthetic("voice", 1)[0])] * 8)])
    html = Report("", "", [], [Section("Many", "", [case] * MOST_CASES, 10**6)]).to_html()
    assert len(html) < 5_000_000 and "1,000,000" in html and "the CSV has them all" in html
