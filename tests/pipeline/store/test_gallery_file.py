"""Nothing is lost from a gallery, and nothing leaks from it."""

import os
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest

from multibio.pipeline import Gallery, GalleryError, InputError
from multibio.pipeline.records.people import Person


@pytest.fixture
def people(vectors):
    return {f"person-{n:03}": vector for n, vector in enumerate(vectors.identities(300))}


@pytest.fixture
def filled(people, store):
    gallery = Gallery(store.place("g"))
    gallery.enroll(people, "vector")
    return gallery


def test_a_closed_gallery_is_one_private_file(people, tmp_path):
    before = os.umask(0)
    try:
        gallery = Gallery(tmp_path / "g")
        gallery.enroll(people, "vector")
        gallery.remove("person-001")
        gallery.backup(tmp_path / "copy")
        with gallery.index.database.writing() as session:
            session.people.add(Person("someone"))
            assert stat.S_IMODE((tmp_path / "g-journal").stat().st_mode) == 0o600
    finally:
        os.umask(before)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {
        "g": 0o600,
        "copy": 0o600,
    }


def test_remove_erases_names_sources_and_templates(people, tmp_path, store):
    for name, vector in people.items():
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / f"source-of-{name[-3:]}.bin").write_bytes(vector.tobytes())
    gallery = Gallery(store.place("g"))
    gallery.enroll(tmp_path / "in", "vector")
    doomed = list(people)[5::7]

    def traces(name):
        content = store.content(gallery)
        halves = np.split(people[name], 2)  # a page's end may cut one of them
        return [
            name.encode() in content,
            f"source-of-{name[-3:]}".encode() in content,
            any(h.tobytes() in content for h in halves),
        ]

    assert traces(doomed[0]) == [True] * 3
    gallery.remove(*doomed)
    assert not any(any(traces(name)) for name in doomed)
    assert gallery.check() == []


def test_remove_trains_again_without_the_person(faces, tmp_path):
    people = {f"p{n}": faces(n) for n in range(12)}
    with_them, without = Gallery(tmp_path / "with"), Gallery(tmp_path / "without")
    with_them.enroll(people, "face", matcher="eigenface")
    with_them.remove("p11")
    without.enroll({name: people[name] for name in list(people)[:11]}, "face", matcher="eigenface")
    [after], [never] = with_them.index.scorers(["face"]), without.index.scorers(["face"])
    assert after.state["mean"] == pytest.approx(never.state["mean"], abs=1e-6)


def test_an_encrypted_gallery_shows_nothing_and_needs_its_key(people, tmp_path, store):
    gallery = Gallery(store.place("g"), key="correct horse")
    gallery.enroll(people, "vector")
    content = store.content(gallery)
    assert not any(
        secret in content
        for secret in (b"person-", b'vector.given"', b"thresholds", people["person-007"][:8].tobytes())
    )
    gallery.backup(tmp_path / "copy")
    assert (
        Gallery(tmp_path / "copy", key="correct horse").identify(people["person-007"]).subject == "person-007"
    )
    with pytest.raises(GalleryError, match="wrong key"):
        len(Gallery(gallery.path, key=b"another"))
    with pytest.raises(GalleryError, match="is encrypted"):
        Gallery(gallery.path).enroll(people, "vector")
    with pytest.raises(InputError, match="must be too"):
        Gallery(tmp_path / "plain").merge(gallery)
    assert store.content(gallery) == content


def test_a_key_is_never_silently_ignored(filled):
    with pytest.raises(GalleryError, match="not encrypted"):
        len(Gallery(filled.path, key="secret"))


def edit(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_bytes(b"subject,path\n" * 99), "not a multibio gallery"),
        (lambda path: path.write_bytes(b""), "not a multibio gallery"),
        (lambda path: (path.unlink(), edit(path, "CREATE TABLE people (name)")), "not a multibio gallery"),
        (lambda path: edit(path, "PRAGMA user_version = 99"), "newer release"),
    ],
)
def test_other_files_are_refused_and_untouched(filled, people, make, message):
    make(filled.path)
    before = filled.path.read_bytes()
    for action in (lambda g: g.enroll(people, "vector"), lambda g: g.remove("person-001"), Gallery.check):
        with pytest.raises(GalleryError, match=message):
            action(Gallery(filled.path))
    assert filled.path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM people WHERE id = 7",
        "DELETE FROM samples WHERE id = 7",
        "DELETE FROM blocks WHERE first = 256",
        "UPDATE blocks SET sealed = (SELECT sealed FROM blocks WHERE first = 0)",
        "UPDATE people SET sealed = (SELECT sealed FROM people WHERE id = 1) WHERE id = 2",
        "DELETE FROM documents WHERE name LIKE 'fitted%'",
    ],
)
def test_check_finds_lost_and_swapped_rows(filled, damage, store):
    assert filled.check() == []
    store.edit(filled, damage)
    assert filled.check()


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_flipped_bit_is_found_and_never_searched(filled, people, cli):
    content = bytearray(filled.path.read_bytes())
    content[content.index(people["person-007"][:4].tobytes())] ^= 1
    filled.path.write_bytes(content)
    assert cli("gallery", "check", filled.path).exit_code == 2
    with pytest.raises(GalleryError, match="damaged"):
        Gallery(filled.path).identify(people["person-007"])


def test_a_backup_never_overwrites(filled, tmp_path):
    (tmp_path / "copy").write_text("precious")
    with pytest.raises(GalleryError, match="exists already"):
        filled.backup(tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == "precious"


def test_templates_of_another_version_are_never_compared(filled, people, vectors, monkeypatch):
    monkeypatch.setattr(vectors.Given, "version", 2)
    with pytest.raises(InputError, match="never compared"):
        Gallery(filled.path).identify(people["person-007"])
