"""Galleries of synthetic people, as earlier releases wrote them. None of these files may ever change."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from multibio.matchers import catalogue, get_matcher
from multibio.pipeline import Gallery
from multibio.pipeline.store.contract import FORMAT
from scripts.fixtures.gallery_fixtures import FOLDER, PASSPHRASE, path_of, search_probes, search_vectors

DECISIONS = json.loads((FOLDER / "decisions.json").read_text())
TOP = 5
MATCHERS = [get_matcher(modality, name) for modality, names in catalogue().items() for name in names]


def names_of(matcher):
    return {path_of(matcher, format).name for format in range(1, FORMAT + 1)}


def ranked(found):
    """The candidates' scores. Those at zero are tied, so any of them may fill the list."""
    return {name: score for name, score in found["scores"].items() if score or len(found["scores"]) < TOP}


@pytest.mark.parametrize("name", DECISIONS)
def test_a_released_gallery_decides_as_it_did(name, request, tmp_path):
    path = shutil.copy(FOLDER / name, tmp_path)
    revised = False
    if "encrypted" not in name:
        assert Gallery(path).check() == []
        [matcher] = [matcher for matcher in MATCHERS if name in names_of(matcher)]
        revised = matcher.revision != 1
        if matcher.models:
            request.getfixturevalue("data")
    found = (search_vectors if "encrypted" in name else search_probes)(path)
    for now, then in zip(found, DECISIONS[name], strict=True):
        assert now["subject"] == then["subject"]
        # Processors differ in their last bits, and so does the precision at which they run a network.
        assert revised or ranked(now) == pytest.approx(ranked(then), rel=0.1, abs=0.3)
    assert (tmp_path / name).read_bytes() == (FOLDER / name).read_bytes()


@pytest.mark.parametrize("name", [name for name in DECISIONS if "encrypted" not in name])
def test_a_person_is_erased_from_a_released_gallery_without_any_model(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    gallery = Gallery(shutil.copy(FOLDER / name, tmp_path))
    gallery.remove("person-2")
    assert b"person-2" not in gallery.path.read_bytes()
    assert gallery.check() == []
    assert "person-1" in gallery


FIRST_FORMAT = [name for name in DECISIONS if name.startswith("format-1")]


def opened(name, folder):
    return Gallery(shutil.copy(FOLDER / name, folder), PASSPHRASE if "encrypted" in name else None)


@pytest.mark.parametrize("name", FIRST_FORMAT)
def test_format_1_is_read_unchanged_and_migrates_whole_on_the_first_write(name, tmp_path):
    gallery = opened(name, tmp_path)
    before = [gallery.show(subject) for subject in gallery.people()]
    assert (gallery.audit(), gallery.purge(), gallery.people("site=north")) == ([], [], {})
    assert gallery.path.read_bytes() == (FOLDER / name).read_bytes()
    gallery.set("person-1", site="north")
    assert [gallery.show(subject).samples for subject in gallery.people()] == [one.samples for one in before]
    assert (list(gallery.people("site=north")), gallery.check()) == (["person-1"], [])
    assert gallery.index.database.settings().last_sample == max(s.id for one in before for s in one.samples)


KILLED = """
import os, sys
from multibio.pipeline import Gallery
from multibio.pipeline.records.audit import Audit
from multibio.pipeline.store.sqlite import file
file._SETTINGS = (*file._SETTINGS, "cache_size = 1", "cache_spill = 1")  # so that the file itself is half written
Audit.record = lambda *_, **__: os.kill(os.getpid(), 9)
Gallery(*sys.argv[1:]).rename("person-0", "ann")
"""


def test_a_migration_that_is_killed_leaves_format_1(tmp_path):
    gallery = opened(name := "format-1.encrypted.gallery", tmp_path)
    assert (
        subprocess.run([sys.executable, "-c", KILLED, gallery.path, PASSPHRASE]).returncode == -signal.SIGKILL
    )
    assert search_vectors(gallery.path)[0]["subject"] == "person-0"
    assert gallery.path.read_bytes() == (FOLDER / name).read_bytes()
    gallery.rename("person-0", "ann")
    assert (gallery.info().format, search_vectors(gallery.path)[0]["subject"]) == (FORMAT, "ann")


def test_format_2_keeps_its_attributes_and_its_log(tmp_path):
    gallery = opened("format-2.encrypted.gallery", tmp_path)
    assert (list(gallery.people("site=north")), list(gallery.people("suspended=true"))) == (
        ["person-0"],
        ["person-1"],
    )
    assert [event["action"] for event in gallery.audit()][-2:] == ["rename", "remove"]


def test_every_template_version_has_a_gallery():
    assert all(names_of(matcher) & DECISIONS.keys() for matcher in MATCHERS)
