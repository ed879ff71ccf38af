"""What is particular to a database: addresses, passwords, round trips, and a server that dies or hangs."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

from multibio.pipeline import Gallery, GalleryError, InputError, verify
from multibio.pipeline.store import opening
from multibio.pipeline.store.address import Address
from multibio.pipeline.store.errors import CommitInDoubt
from multibio.pipeline.store.postgres import buffer, connections
from multibio.pipeline.store.postgres.connections import Connection
from scripts.synthetic.vectors import identities

PEOPLE = {f"p{n}": one for n, one in enumerate(identities(20))}
PASSWORD = "kestrel@/?&=%:owl"


@pytest.fixture
def filled(vectors, database):
    gallery = Gallery(database.place("g"))
    gallery.enroll(PEOPLE, "vector")
    return gallery


@pytest.fixture(scope="module")
def door(postgres):
    """The address of a role with a password, which owns one schema and may create no other."""
    with postgres.connect() as admin:
        admin.execute(f"CREATE ROLE door LOGIN PASSWORD '{PASSWORD}'")
        admin.execute("CREATE SCHEMA multibio_door AUTHORIZATION door")
    return lambda user="door": postgres.address("door", user)


def test_a_password_works_in_either_place_and_is_never_shown(door, vectors, cli, tmp_path):
    encoded = quote(PASSWORD, safe="")
    (probe := tmp_path / "p3.bin").write_bytes(PEOPLE["p3"].tobytes())
    for address in (
        door(f"door:{encoded}"),
        f"{door()}&password={encoded}",
        f"{door()}&%70assword={encoded}",
    ):
        (gallery := Gallery(address)).enroll(PEOPLE, "vector")
        assert (repr(gallery), str(gallery.path)) == (f"Gallery({door()!r})", door())
        assert verify(probe, probe, gallery=address)
        assert cli("gallery", "info", address).stdout.startswith(f"{door()}: 20 people")
        assert cli("verify", probe, f"--gallery={address}", "--claim", "p3").exit_code == 0
    with pytest.raises(GalleryError, match="password authentication failed"):
        len(Gallery(door("door:wrong")))


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://door:kestrelowl@/postgres?host={folder}",
        "postgres://door:kestrel%40owl@/postgres?host={folder}/gone",
        "postgresql://door:kestrel@owl@/postgres?host={folder}",
        "postgresql://door:kestrel/owl@/postgres?host={folder}",
        "postgresql://door:kestrel?owl@/postgres?host={folder}",
        "postgresql://door:kestrel%owl@/postgres?host={folder}",
        "postgresql://door:kestrel owl%ff@/postgres?host={folder}",
        "postgresql://door%3Akestrelowl@/postgres?host={folder}",
        "postgresql://door:kestrelowl/postgres?host={folder}",
        "postgresql://?host={folder}&password=kestrel@owl",
        "postgresql://door@/postgres?host={folder}&password=kestrel&owl",
        "postgresql://door@/postgres?host={folder}&password=kestrel&owl=1",
        "postgresql://door@/postgres?host={folder}&PASSWORD=kestrelowl",
        "postgresql://door@/postgres?host={folder}&sslpassword=kestrelowl",
        "postgresql://door@/postgres?host={folder};password=kestrelowl",
        "postgresql://door@/postgres&password=kestrelowl?host={folder}",
        "POSTGRESQL://door:kestrelowl@/postgres?host={folder}",
        "postgresql+psycopg://door:kestrelowl@/postgres?host={folder}",
        "postgresql:/door:kestrelowl@/postgres?host={folder}",
        "host={folder} password=kestrelowl",
    ],
)
def test_no_failure_repeats_a_password(form, door, postgres, filled, cli, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address, said = form.format(folder=postgres.folder), []
    for action in (
        lambda a: Gallery(a).enroll(PEOPLE, "vector"),
        filled.merge,
        filled.backup,
        filled.restore,
    ):
        for place in (address, Path(address)):
            with pytest.raises(InputError) as caught:
                action(place)
            said += traceback.format_exception(caught.value)
    for words in (
        ["gallery", "info"],
        ["gallery", "info", "g"],
        ["enroll", "g"],
        ["gallery", "merge", "g"],
        [],
    ):
        run = cli(*words, address)
        assert run.exit_code == 2
        said.append(run.output)
    assert not any(part in text for text in [*said, caplog.text] for part in ("kestrel", "owl"))
    assert not any(tmp_path.iterdir())


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_encoded_password_reaches_libpq_and_nothing_else(password):
    encoded = quote(password, safe="")
    for text in (f"postgres://u:{encoded}@h/d?gallery=g", f"postgres://u@h/d?gallery=g&password={encoded}"):
        assert conninfo_to_dict((address := Address(text)).secret)["password"] == password
        assert (str(address), address.schema) == ("postgres://u@h/d?gallery=g", "multibio_g")


@pytest.mark.parametrize("name", ["", "Staff", "a;b", "a&gallery=b"])
def test_a_gallery_has_one_plain_name(postgres, name):
    with pytest.raises(GalleryError, match="takes one name"):
        Gallery(f"{postgres.address()}&gallery={name}")


def test_the_missing_extra_is_named(postgres, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    with pytest.raises(GalleryError, match=r'pip install "\.\[postgres\]"'):
        Gallery(postgres.address())


def test_galleries_in_one_database_are_apart_and_move_either_way(filled, database, cli, tmp_path):
    with pytest.raises(GalleryError, match="no such gallery"):
        len(other := Gallery(database.place("other")))
    assert cli("gallery", "merge", tmp_path / "file", filled.path).exit_code == 0
    assert cli("gallery", "merge", other.path, tmp_path / "file").exit_code == 0
    filled.remove("p3")
    assert (other.identify(PEOPLE["p3"]).subject, len(filled), other.check()) == ("p3", 19, [])
    with pytest.raises(InputError, match="into itself"):
        filled.merge(f"{filled.path}&application_name=another")


def test_a_dropped_table_is_damage_which_a_restore_mends(filled, database, tmp_path):
    filled.backup(tmp_path / "copy")
    for table in ("people", "header"):
        database.edit(filled, f"DROP TABLE {table}")
        with pytest.raises(GalleryError, match="is damaged"):
            filled.check()
        filled.restore(tmp_path / "copy")
        assert (len(filled.people()), filled.check()) == (20, [])
    database.edit(filled, "UPDATE header SET format = 99")
    with pytest.raises(GalleryError, match="newer release"):
        len(filled)


def test_bulk_writes_pay_no_round_trip_for_each_row(filled, database, monkeypatch, tmp_path):
    for n, vector in enumerate(identities(1000, 1)):
        (tmp_path / f"{n}.bin").write_bytes(vector.tobytes())
    rows = (f"new {n},vector,{n}.bin,north\n" for n in range(1000))
    (tmp_path / "hr.csv").write_text("".join(["subject,modality,path,site\n", *rows]))
    trips, wait = [], Connection.wait
    monkeypatch.setattr(Connection, "wait", lambda *a, **k: trips.append(1) or wait(*a, **k))
    monkeypatch.setattr(buffer, "_MOST_HELD", 3000)
    other = Gallery(database.place("other"))
    for bulk in [lambda: filled.enroll(tmp_path / "hr.csv")] * 2 + [lambda: other.merge(filled)]:
        trips.clear()
        bulk()
        assert len(trips) < 700  # most are of the search for duplicates, in batches
    assert other.people() == filled.people()


def test_a_writer_holds_up_other_writers_however_long_but_no_reader(filled, monkeypatch):
    monkeypatch.setattr(connections, "SILENCE", 0.5)
    with ThreadPoolExecutor() as thread:
        with filled.index.database.writing() as session:
            session.remove_person(session.people.require("p1"))
            assert len(session.people.names()) == 19
            removal = thread.submit(filled.remove, "p2")
            assert (Gallery(filled.path).identify(PEOPLE["p1"]).subject, filled.check()) == ("p1", [])
            time.sleep(1.2)
            assert not removal.done()
        removal.result()
    assert (len(filled), filled.check()) == (18, [])


def test_a_crash_loses_nothing_and_a_restart_needs_no_help(filled, postgres):
    postgres.kill()
    try:
        with pytest.raises(GalleryError, match="nothing was erased"):
            filled.remove("p1")
    finally:
        postgres.start()
    filled.remove("p2")
    postgres.kill()
    postgres.start()
    assert (filled.people().keys(), filled.check()) == (PEOPLE.keys() - {"p2"}, [])


def test_a_commit_that_is_not_answered_is_not_reported_as_undone(filled, monkeypatch):
    def unanswered(connection):
        psycopg.Connection.commit(connection)
        connection.close()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    with monkeypatch.context() as patch, pytest.raises(CommitInDoubt, match="may or may not") as caught:
        patch.setattr(Connection, "commit", unanswered)
        filled.remove("p1")
    assert ("nothing was erased" in str(caught.value), "p1" in filled) == (False, False)
