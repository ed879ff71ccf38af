"""The file on real disks: little room, no hard links, kills, and other users meanwhile."""

import errno
import os
import random
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from multibio.pipeline import Gallery, GalleryError, InputError
from multibio.pipeline.records import database, fitting
from multibio.pipeline.store.sqlite import publishing
from multibio.pipeline.store.sqlite.connections import open_directly, uri_of
from multibio.pipeline.store.sqlite.file import SqliteStore


@pytest.fixture
def people(vectors):
    return {f"<person {n}>": vector for n, vector in enumerate(vectors.identities(600))}


@pytest.fixture
def filled(people, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(people, "vector")
    return gallery


@pytest.fixture
def exfat(monkeypatch):
    """A file system with neither hard links nor unnamed files."""

    def link(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)


def holders(folder, name):
    return sorted(p.name for p in folder.rglob("*") if p.is_file() and name.encode() in p.read_bytes())


def test_a_stray_copy_in_a_page_is_erased_in_place(filled, monkeypatch):
    with closing(sqlite3.connect(filled.path, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")  # it then leaves what moving a row may leave
        connection.execute("INSERT INTO people VALUES (9999, 'tag', '<person 7> and more')")
        connection.execute("DELETE FROM people WHERE id = 9999")
    before = filled.path.stat()
    with monkeypatch.context() as cut_short, pytest.raises(KeyboardInterrupt):
        cut_short.setattr(SqliteStore, "scrub", lambda _: signal.default_int_handler(signal.SIGINT, None))
        filled.remove("<person 7>")
    assert holders(filled.path.parent, "<person 7>") == ["g"]
    with pytest.raises(InputError, match="nobody is enrolled"):
        filled.remove("<person 7>")
    assert holders(filled.path.parent, "<person 7>") == []
    assert (filled.path.stat().st_ino, filled.check()) == (before.st_ino, [])


@pytest.mark.parametrize("seed", range(3))
def test_random_removals_leave_no_name_and_harm_nobody(vectors, tmp_path, seed):
    chance = random.Random(seed)
    names = [f"<{n}{'x' * chance.randrange(80)}>" for n in range(600)]
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(dict(zip(names, vectors.identities(600), strict=True)), "vector")
    chance.shuffle(names)
    for gone in range(135, 600, 135):
        gallery.remove(*names[gone - 135 : gone])
        content = gallery.path.read_bytes()
        assert not any(name.encode() in content for name in names[:gone])
        assert (gallery.people().keys(), gallery.check()) == ({*names[gone:]}, [])


def test_erasing_needs_no_room_for_a_second_copy(vectors, tmp_path, monkeypatch):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({f"<person {n}>": one for n, one in enumerate(vectors.identities(3000))}, "vector")
    journals, connect = [], sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: journals.append((statement, journal_bytes())))
        return connection

    def journal_bytes():
        return sum(path.stat().st_size for path in tmp_path.glob("g-journal"))

    monkeypatch.setattr(sqlite3, "connect", watched)
    gallery.remove("<person 7>")
    assert not any("VACUUM" in statement for statement, _ in journals)
    assert 0 < max(size for _, size in journals) < gallery.path.stat().st_size / 5


def test_a_change_that_is_stored_is_not_reported_as_failed(filled, people, vectors, monkeypatch, caplog):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "store_scorer", full)
        patch.setattr(os, "fsync", full)
        filled.remove("<person 1>")
        filled.remove("<person 2>")
        newcomers = {f"new {n}": one for n, one in enumerate(vectors.identities(200, seed=1))}
        assert len(filled.enroll(newcomers, "vector").added) == 200
        assert caplog.text.count("The change is stored") == 3
        with pytest.raises(GalleryError, match="disk is full"):
            filled.enroll({}, method="min")
    filled.enroll({})
    settings = filled.index.database.settings()
    assert (settings.people, settings.swept) == (798, settings.deletions)


KILLED_BACKUP = """
import os, shutil, sys
from multibio.pipeline import Gallery
def copy(source, file, copy=shutil.copyfileobj):
    copy(source, file), file.flush(), os.kill(os.getpid(), 9)
shutil.copyfileobj = copy
if sys.argv[1] == "draft":
    vars(os).pop("O_TMPFILE", None)
Gallery("g").backup("copy")
"""


@pytest.mark.parametrize("way", ["unnamed", "draft"])
def test_a_killed_backup_leaves_nothing_hidden_and_nothing_that_erasure_misses(filled, tmp_path, way):
    assert (
        subprocess.run([sys.executable, "-c", KILLED_BACKUP, way], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    left = [name.partition("-")[0] for name in holders(tmp_path, "<person 7>")]
    assert left == (["g"] if way == "unnamed" and sys.platform == "linux" else ["copy.unfinished", "g"])
    (released := tmp_path / ".multibio-1234").mkdir()
    filled.backup(released / "draft")
    (tmp_path / "notes.unfinished-00000000").write_text("someone else's file")
    filled.remove("<person 7>")
    assert holders(tmp_path, "<person 7>") == []
    assert holders(tmp_path, "someone else") == ["notes.unfinished-00000000"]


def test_galleries_and_backups_need_no_hard_links(exfat, filled, tmp_path):
    filled.backup(tmp_path / "copy")
    assert Gallery(tmp_path / "copy").people() == filled.people()
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {
        "g": 0o600,
        "copy": 0o600,
    }


@pytest.mark.parametrize("links", [True, False])
def test_a_file_that_appears_meanwhile_is_not_overwritten(filled, tmp_path, monkeypatch, request, links):
    if not links:
        request.getfixturevalue("exfat")
    monkeypatch.setattr(publishing, "_fill", lambda *_: (tmp_path / "copy").write_text("precious"))
    with pytest.raises(GalleryError, match="exists already"):
        filled.backup(tmp_path / "copy")
    assert holders(tmp_path, "precious") == ["copy"]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_new_file_is_synced_and_then_its_folder(filled, tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    filled.backup(tmp_path / "copy")
    assert synced == [(tmp_path / "copy").stat().st_ino, tmp_path.stat().st_ino]


def test_windows_paths_and_odd_names_open(people, tmp_path):
    assert (
        uri_of(PureWindowsPath(r"\\server\share\a b.gallery"))
        == "file:////server/share/a%20b.gallery?mode=rw"
    )
    assert uri_of(PureWindowsPath(r"C:\data\g")) == "file:///C:/data/g?mode=rw"
    gallery = Gallery(f"/{tmp_path}/50% é?#.gallery")  # it begins with two slashes, as a UNC path does
    gallery.enroll({"alice": people["<person 0>"]}, "vector")
    assert len(Gallery(tmp_path / "50% é?#.gallery")) == 1


def can_read(path):
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            return bool(connection.execute("SELECT count(*) FROM people").fetchone())
        except sqlite3.OperationalError:
            return False


def test_a_large_write_holds_up_no_reader_until_it_commits(filled):
    with filled.index.database.writing() as session:
        session.save_document("large", bytes(20 << 20))
        assert can_read(filled.path)


def test_a_writer_behind_a_long_scan_holds_up_no_reader(filled, monkeypatch):
    monkeypatch.setattr(database, "_FEW_PEOPLE", 10)
    with ThreadPoolExecutor() as thread:
        with filled.index.database.scanning():
            removal = thread.submit(filled.remove, "<person 7>")
            time.sleep(0.4)
            assert can_read(filled.path)
        removal.result()
    assert "<person 7>" not in filled


def test_reading_the_file_directly_drops_no_lock(filled):
    other = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN EXCLUSIVE')"
    with filled.index.database.reading():
        filled.index.database.store.scrub()
        file = open_directly(filled.path, "rb")
        assert (
            b"locked"
            in subprocess.run([sys.executable, "-c", other, filled.path], capture_output=True).stderr
        )
    assert file.closed


def test_an_enrolment_opens_one_connection(filled, vectors, monkeypatch):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: opened.append(a) or connect(*a, **k))
    filled.enroll({"new": vectors.identities(1, seed=1)[0]}, "vector")
    assert len(opened) == 1
