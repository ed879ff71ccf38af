"""Two servers on one gallery in PostgreSQL."""

import asyncio
import io
import json
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from multibio.pipeline import Gallery
from multibio.pipeline.service import throttle
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.store.postgres import connections


@pytest.fixture
def pair(running, database, signed):
    address = f"{database.place('g')}&password=kestrel"
    with running(Gallery(address)) as one, running(Gallery(address)) as other:
        assert one.post("/enroll", {"signature": signed(1)[:3]}, subject="ada").status_code == 200
        yield one, other


@pytest.fixture
def claim(signed):
    return lambda server, person=1: server.post("/verify", {"signature": signed(person)[3:]}, claim="ada")


def test_each_sees_the_others_changes_and_both_write_one_log(pair, claim, signed, cli):
    one, other = pair
    assert other.post("/identify", {"signature": signed(1)[3:]}).json()["subject"] == "ada"
    with zipfile.ZipFile(io.BytesIO(one.gallery.export("ada"))) as archive:
        assert [r["action"] for r in json.loads(archive.read("person.json"))["requests"]] == [
            "enroll",
            "identify",
        ]
    assert other.post("/remove", {}, subject="ada").status_code == 200
    assert claim(one).status_code == 404
    printed = cli("gallery", "audit", one.gallery.path, "--requests").stdout
    assert [json.loads(line)["status"] for line in printed.splitlines()] == [200, 200, 200, 404]
    assert '"ada"' not in printed
    assert "kestrel" not in one.full.get("/about").text


def test_claims_spread_over_servers_gain_no_tries(pair, claim, monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_WAIT", 200)
    with ThreadPoolExecutor(12) as clients:
        assert {answer.json()["decision"] for answer in clients.map(claim, pair * 3)} == {"match"}
        assert Counter(a.status_code for a in clients.map(claim, pair * 6, [3] * 12)) == {200: 5, 429: 7}
    monkeypatch.setattr(throttle, "MEMORY", 0)
    assert claim(pair[0]).json()["decision"] == "match"


def test_two_desks_cannot_bring_in_one_person_at_once(pair, signed):
    desks = [server.token(f"desk-{n}", "enroll") for n, server in enumerate(pair)]

    def enrol(n):
        return pair[n].post("/enroll", {"signature": signed(3)[2 * n :][:2]}, desks[n], subject=f"cy{n}")

    with ThreadPoolExecutor(2) as clients:
        assert sorted(answer.status_code for answer in clients.map(enrol, range(2))) == [200, 409]


def test_a_lost_gallery_is_unhealthy_until_it_is_restored(pair, claim, postgres, tmp_path):
    gallery = pair[0].gallery
    gallery.backup(tmp_path / "copy")
    with postgres.connect() as connection:
        connection.execute(f"DROP SCHEMA {gallery.path.schema} CASCADE")
    assert pair[1].nobody.get("/health").status_code == 503
    gallery.restore(tmp_path / "copy")
    assert (pair[1].nobody.get("/health").status_code, claim(pair[1]).json()["decision"]) == (200, "match")


def test_a_turn_that_is_held_too_long_passes_on_and_its_decision_is_withheld(database, monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_TURN", 0.1)
    stuck, other = (throttle.throttle_for(Gallery(database.place("g"))) for _ in range(2))

    async def overtaken():
        async with stuck.turn("ada"), other.turn("ada"):
            stuck.record("ada", "match")

    with pytest.raises(Refusal, match="overtook"):
        asyncio.run(overtaken())


def test_a_database_that_dies_or_hangs_gives_503_until_it_is_back(pair, claim, postgres, monkeypatch):
    def statuses():
        return [claim(pair[0]).status_code, pair[1].nobody.get("/health").status_code]

    postgres.kill()
    try:
        assert statuses() == [503, 503]
        assert "kestrel" not in claim(pair[0]).text
    finally:
        postgres.start()
    assert statuses() == [200, 200]
    with monkeypatch.context() as patch, postgres.frozen():
        patch.setattr(connections, "SILENCE", 0.3)
        assert statuses() == [503, 503]
    time.sleep(connections.REST)
    assert statuses() == [200, 200]
    assert [line["status"] for line in pair[0].gallery.requests()] == [200, 503, 503, 200, 503, 200]
