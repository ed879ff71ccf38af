"""Every change, killed before each of many SQL statements, has happened whole or not at all."""

import itertools
import multiprocessing
import os
import signal
import sqlite3

import psycopg
import pytest

from multibio.pipeline import Gallery
from multibio.pipeline.store.postgres.connections import Connection
from scripts.synthetic.vectors import Given, captures, identities

SHOTS = [captures(identities(6), seed) for seed in range(2)]
STRIDE = 7  # statements between kills, besides those before and after each commit

CHANGES = {
    "set": lambda gallery: gallery.set("p1", site="north", suspended=True),
    "rename": lambda gallery: gallery.rename("p1", "ann"),
    "join": lambda gallery: gallery.join("p1", "p2", force=True),
    "relabel": lambda gallery: gallery.relabel("p1", "left", modality="vector"),
    "remove a sample": lambda gallery: gallery.remove("p1", sample=3),
    "purge": lambda gallery: gallery.purge(),
    "restore": lambda gallery: gallery.restore("backup"),
    "upgrade": lambda gallery: gallery.upgrade([shot for own in SHOTS for shot in own]),
}


def state(gallery):
    people = [gallery.show(name) for name in gallery.people()]
    return people, [event["action"] for event in gallery.audit()], gallery.info().matchers[0].version


def killed_at(path, change, point):
    """Run a change in a process that dies at the point of this number, if it has so many."""
    points, statements, connect, last = itertools.count(), itertools.count(), sqlite3.connect, [""]

    def watch(statement):
        if ("COMMIT" in (statement, last[0]) or next(statements) % STRIDE == 0) and next(points) == point:
            os.kill(os.getpid(), signal.SIGKILL)
        last[0] = statement

    def watched(*arguments, **options):
        (connection := connect(*arguments, **options)).set_trace_callback(watch)
        return connection

    def committing(connection):
        watch("COMMIT" if connection.patient else "the end of a read")
        commit(connection)

    sqlite3.connect, commit, execute = watched, Connection.commit, psycopg.Cursor.execute
    Connection.commit = committing
    psycopg.Cursor.execute = lambda *arguments, **options: (
        watch("a statement") or execute(*arguments, **options)
    )
    CHANGES[change](Gallery(path))


@pytest.mark.parametrize("change", CHANGES)
def test_a_killed_change_is_whole_or_absent_and_can_be_run_again(
    change, vectors, tmp_path, monkeypatch, store
):
    start = Gallery(store.place("start"))
    start.enroll({f"p{n}": [own[n] for own in SHOTS] for n in range(6)}, "vector")
    monkeypatch.chdir(tmp_path)
    start.backup("backup")
    start.set("p4", expires="2020-01-01")
    monkeypatch.setattr(Given, "version", 2 if change == "upgrade" else 1)
    CHANGES[change](done := store.copy(start, "done"))
    before, after, outcomes = state(start), state(done), []
    for point in itertools.count():
        gallery = store.copy(start, "g")
        child = multiprocessing.get_context("fork").Process(
            target=killed_at, args=(gallery.path, change, point)
        )
        child.start()
        child.join()
        assert (gallery.check(), child.exitcode in (0, -signal.SIGKILL)) == ([], True)
        outcomes.append([before, after].index(state(gallery)))
        if not outcomes[-1]:
            CHANGES[change](gallery)
            assert state(gallery) == after
        if not child.exitcode:
            break
    assert outcomes == sorted(outcomes)
    assert (outcomes[0], outcomes[-1]) == (0, 1)
