"""Galleries of synthetic people, as earlier releases wrote them. None of these files may ever change."""

import json
import shutil

import pytest

from multibio.matchers import catalogue, get_matcher
from multibio.pipeline import Gallery
from scripts.fixtures.gallery_fixtures import FOLDER, path_of, search_probes, search_vectors

DECISIONS = json.loads((FOLDER / "decisions.json").read_text())
MATCHERS = [get_matcher(modality, name) for modality, names in catalogue().items() for name in names]


@pytest.mark.parametrize("name", DECISIONS)
def test_a_released_gallery_decides_as_it_did(name, request, tmp_path):
    path = shutil.copy(FOLDER / name, tmp_path)
    revised = False
    if "encrypted" not in name:
        assert Gallery(path).check() == []
        [matcher] = [matcher for matcher in MATCHERS if path_of(matcher).name == name]
        revised = matcher.revision != 1
        if matcher.models:
            request.getfixturevalue("data")
    found = (search_vectors if "encrypted" in name else search_probes)(path)
    for now, then in zip(found, DECISIONS[name], strict=True):
        assert now["subject"] == then["subject"]
        # Processors differ in their last bits, and so does the precision at which they run a network.
        assert revised or now["scores"] == pytest.approx(then["scores"], rel=0.1, abs=0.3)
    assert (tmp_path / name).read_bytes() == (FOLDER / name).read_bytes()


@pytest.mark.parametrize("name", [name for name in DECISIONS if "encrypted" not in name])
def test_a_person_is_erased_from_a_released_gallery_without_any_model(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    gallery = Gallery(shutil.copy(FOLDER / name, tmp_path))
    gallery.remove("person-2")
    assert b"person-2" not in gallery.path.read_bytes()
    assert gallery.check() == []
    assert "person-1" in gallery


def test_every_template_version_has_a_gallery():
    assert {path_of(matcher).name for matcher in MATCHERS} <= set(DECISIONS)
