import io
import json
import mimetypes
import tempfile
import zipfile

import pytest

from multibio.pipeline import Gallery


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def test_a_person_is_looked_after_in_the_tokens_name(serve, signed):
    service = serve()
    ada = service.post("/set", {}, subject="ada", attribute=["site=north", "badge=007"]).json()
    assert (ada["attributes"], len(ada["samples"])) == ({"site": "north", "badge": "007"}, 3)
    assert service.post("/show", {}, subject="ada").json() == ada
    assert service.post("/rename", {}, old="ada", new="Ada King").json()["samples"] == ada["samples"]
    erased = service.post("/remove", {}, subject="Ada King", sample=ada["samples"][0]["id"]).json()
    assert erased == {"removed": [], "samples": 1}
    service.post("/enroll", {"signature": signed(1)[3:]}, subject="A. King")
    assert len(service.post("/join", {}, kept="Ada King", other="A. King").json()["samples"]) == 3
    with zipfile.ZipFile(io.BytesIO(service.post("/export", {}, subject="Ada King").content)) as archive:
        held = json.loads(archive.read("person.json"))
    assert {"set", "rename", "join"} <= {request["action"] for request in held["requests"]}
    service.post("/set", {}, subject="bo", attribute="expires=2020-01-01")
    assert service.post("/purge", {}, dry_run=True).json() == {"removed": ["bo"]}
    assert service.names() == ["Ada King", "bo"]
    assert service.full.post("/purge").json() == {"removed": ["bo"]}
    assert service.post("/fusion", {}, method="llr").json()["people"] == 1
    first, *changes = service.full.get("/audit").json()
    assert first["by"].startswith("user")
    assert {event["by"] for event in changes} == {"token full"}
    assert {"rename", "join", "remove samples", "enroll", "export", "purge", "fusion"} <= {
        event["action"] for event in changes
    }


def test_units_are_relabelled_and_removed_and_a_new_trait_is_announced(serve, prints):
    service = serve(modalities=["signature", "fingerprint"])
    added = service.post("/enroll", {"fingerprint": prints(1)[:1]}, subject="ada").json()
    assert added["new_traits"] == ["fingerprint"]
    ada = service.post("/relabel", {}, subject="ada", modality="fingerprint", to="Left Index").json()
    assert [sample["unit"] for sample in ada["samples"]] == ["", "", "", "left-index"]
    assert service.post("/remove", {}, subject="ada", unit="left-index").json()["samples"] == 1
    assert service.post("/remove", {}, subject="ada", unit="").json()["samples"] == 3
    assert service.names() == ["ada", "bo"]


def test_each_wrong_change_has_its_code(serve):
    service = serve()
    before = service.gallery.audit()
    for path, options, expected in [
        ("/show", {"subject": "cy"}, (404, "unknown-subject")),
        ("/rename", {"old": "ada", "new": "bo"}, (409, "name-taken")),
        ("/rename", {"old": "ada", "new": " "}, (422, "bad-option")),
        ("/join", {"kept": "ada", "other": "bo"}, (422, "different-people")),
        ("/set", {"subject": "ada", "attribute": "expires=soon"}, (422, "bad-date")),
        ("/set", {"subject": "ada", "attribute": "north"}, (422, "bad-option")),
        ("/remove", {"subject": "ada", "sample": 99}, (404, "unknown-sample")),
        ("/remove", {"subject": "ada", "modality": ""}, (404, "unknown-sample")),
        ("/relabel", {"subject": "ada", "to": "left"}, (422, "bad-input")),
        ("/fusion", {"method": "magic"}, (422, "bad-input")),
        ("/restore", {"copy": str(service.gallery.path)}, (422, "bad-option")),
        ("/upgrade", {"source": str(service.gallery.path.parent)}, (422, "bad-option")),
    ]:
        answer = service.post(path, {}, **options)
        assert refusal(answer) == expected, (path, options)
        assert "value error" not in answer.text
    assert service.gallery.audit() == before


def test_attributes_narrow_claims_searches_and_lists(serve, signed):
    service, probe = serve(), {"signature": signed(3)[3:]}
    service.post("/enroll", {"signature": signed(3)[:3]}, subject="cy", attribute=["site=North", "room="])
    service.gallery.set("ada", site="south")
    here, there = (service.post("/identify", probe, where=f"site={s}").json() for s in ("north", "south"))
    assert (here["subject"], here["attributes"], here["searched"]) == ("cy", {"site": "North"}, 1)
    assert (there["subject"], there["code"]) == (None, "under-threshold")
    assert refusal(service.post("/verify", probe, claim="cy", where="site=south")) == (404, "unknown-subject")
    [listed] = service.post("/people", {}, where="site=north").json()["people"]
    assert listed == service.full.get("/people").json()[2]
    assert (listed["attributes"], listed["samples"]) == ({"site": "North"}, {"signature": 3})
    service.gallery.set("cy", suspended=True)
    assert service.post("/verify", probe, claim="cy").json()["code"] == "suspended"


def test_the_odds_of_a_search_grow_with_its_size(serve, signed):
    found = serve().post("/identify", {"signature": signed(3)[3:]}).json()
    assert found["searched"] == 2
    assert found["fpir"] == pytest.approx(1 - (1 - 10 ** -found["score"]) ** 2)


def test_soft_traits_count_as_in_the_library(serve, signed):
    service, probe = serve(), signed(3)[3]
    for person in range(3, 9):
        soft = [f"height={140 + 7 * person}", f"eyes={'blue' if person % 2 else 'brown'}"]
        service.post("/enroll", {"signature": signed(person)[:1]}, subject=f"p{person}", soft=soft)
    namesake = service.post("/enroll", {"signature": [b"junk"]}, subject="p3", soft="height=200")
    assert namesake.status_code == 422
    expected = service.gallery.verify(probe, "p3", "signature", soft={"height": 161, "eyes": "blue"})
    soft = ["height=161", "eyes=blue"]
    claim = service.post("/verify", {"signature": [probe]}, claim="p3", soft=soft).json()
    search = service.post("/identify", {"signature": [probe]}, soft=soft).json()
    assert claim["soft"] == pytest.approx(expected.soft) == search["soft"]
    assert claim["soft"] > 0


def test_names_are_found_as_people_type_them_and_in_pages(serve, signed):
    service = serve()
    names = ["Łukasz Søren", "Zoë García", "Lopez-Diaz", "O’Brien", "李小龍"]
    service.gallery.enroll({name: signed(n)[:1] for n, name in enumerate(names, 3)}, "signature")

    def found(**options):
        page = service.post("/people", {}, **options).json()
        return page["total"], [person["subject"] for person in page["people"]]

    for search, name in zip(
        ["lukasz soren", "Garcia Zoe", "lopez diaz", "o'brien", "李"], names, strict=True
    ):
        assert found(search=search) == (1, [name])
    assert found(search=service.gallery.audit_ids(["bo"])[0]) == (1, ["bo"])
    assert found(search="?") == found(search="zoe diaz") == (0, [])
    pages = [found(offset=offset, limit=3) for offset in (0, 3, 6, 9)]
    assert [name for _, page in pages for name in page] == service.names() == [*service.gallery.people()]
    assert {total for total, _ in pages} == {7}


def test_a_check_saves_nothing_and_foretells_the_enrolment(serve, signed):
    service = serve()
    before = service.gallery.path.read_bytes()
    samples = {"signature": [signed(1)[3], b"junk", signed(1)[0]]}
    check = service.post("/enroll-check", samples, subject="Ada").json()
    assert service.gallery.path.read_bytes() == before
    assert {one["name"]: one["code"] for one in check["skipped"]} == {
        "signature/2.bin": "unusable-sample",
        "signature/3.bin": "file-taken",
    }
    assert ([one["other"] for one in check["duplicates"]], len(check["namesakes"])) == (["ada"], 1)
    assert service.post("/enroll-check", samples, subject="ada").json()["duplicates"] == []
    real = service.post("/enroll", samples, subject="Ada").json()
    assert real | {"duplicates": []} == check | {"duplicates": []}
    [finding] = service.full.post("/duplicates").json()
    assert {finding["subject"], finding["other"], finding["finding"]} == {"ada", "Ada", "duplicate"}
    refused = service.post("/enroll", {"signature": [b"junk", signed(1)[0]]}, subject="cy").json()
    assert (refused["code"], len(refused["skipped"])) == ("nothing-enrolled", 2)


def test_a_check_creates_no_gallery(running, signed, tmp_path):
    with running(Gallery(tmp_path / "new.gallery")) as service:
        check = service.post("/enroll-check", {"signature": [*signed(1), b"junk"]}, subject="ada").json()
        assert (check["added"], check["created"], len(check["skipped"])) == (4, True, 1)
        assert refusal(service.full.get("/info")) == (409, "no-gallery")
        assert service.post("/people", {}, search="ada").json() == {"total": 0, "people": []}
    assert not service.gallery.exists()


def test_a_backup_goes_down_and_up_again(serve, signed, tmp_path, monkeypatch):
    service = serve()
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    copy = service.full.get("/backup").content
    service.post("/remove", {}, subject="bo")
    (other := Gallery(tmp_path / "other.gallery")).enroll({"cy": signed(3)[:1]}, "signature")
    for content, code in [
        (b"junk", "bad-backup"),
        (b"", "bad-backup"),
        (copy[: len(copy) // 2], "bad-backup"),
        (other.path.read_bytes(), "foreign-backup"),
    ]:
        answer = service.post("/restore", {"copy": [content]})
        assert (refusal(answer), "scratch" in answer.text, service.names()) == ((422, code), False, ["ada"])
    assert service.post("/restore", {"copy": [copy]}).json() == {"back": ["bo"]}
    assert service.post("/identify", {"signature": signed(2)[3:]}).json()["subject"] == "bo"
    assert service.gallery.audit()[-1]["by"] == "token full"
    assert not list(scratch.iterdir())
    too_large = serve(max_upload_mb=0.001).post("/restore", {"copy": [copy]})
    assert (refusal(too_large), "multibio gallery restore" in too_large.text) == ((413, "too-large"), True)


def test_an_upgrade_takes_as_many_requests_as_it_needs(running, signed, tmp_path):
    gallery = Gallery(tmp_path / "old.gallery")
    gallery.enroll({"ada": signed(1)[:3], "bo": signed(2)[:3]}, "signature", matcher="biohash")
    with running(gallery) as service:
        first = service.post("/upgrade", {"source": signed(1)}, matcher="dtw").json()
        assert (first["extracted"], first["switched"], [*first["missing"]]) == (3, False, ["bo"])
        assert "unfinished" in service.full.get("/info").json()["advice"][0]
        probe = {"signature": signed(1)[3:]}
        assert service.post("/identify", probe).json()["traits"]["signature"]["matcher"] == "biohash"
        assert not service.post("/upgrade", {"source": signed(2)[:2]}).json()["switched"]
        assert service.post("/upgrade", {}, missing="drop").json()["switched"]
        found = service.post("/identify", probe).json()
    assert (found["subject"], found["traits"]["signature"]["matcher"]) == ("ada", "dtw")
    assert gallery.people() == {"ada": {"signature": 3}, "bo": {"signature": 2}}


def test_a_pair_has_pictures_and_a_quick_inspection_none(two_traits, prints):
    a, b = prints(1)[:1], prints(1)[1:2]
    assert two_traits.post("/inspect-pair", {"a.fingerprint": a, "b.fingerprint": b}).json()[0]["png"]
    assert two_traits.post("/inspect-pair", {"a.fingerprint": a, "b.face": b}).status_code == 422
    [quick] = two_traits.post("/inspect", {"fingerprint": a}, pictures=False).json()
    assert (quick["pictures"], quick["quality"] > 0.5) == ([], True)


def test_scripts_have_their_type_whatever_the_system_says(two_traits, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    assert two_traits.nobody.get("/page/main.js").headers["Content-Type"].startswith("text/javascript")
