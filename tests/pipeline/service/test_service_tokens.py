import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from multibio.pipeline import Gallery, InputError
from multibio.pipeline.service import throttle
from multibio.pipeline.service.routes import ROUTES

NO_MATCH = {"decision": "no-match", "reason": ""}
NOBODY = NO_MATCH | {"probe": "upload", "subject": None, "box": None}


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def test_the_commands(cli, tmp_path):
    path = tmp_path / "new.gallery"
    added = cli(
        "token", "add", path, "door", "--can", "verify,identify", "--require", "finger", "--where", "site=N"
    )
    [secret] = added.stdout.splitlines()
    assert "an empty one was created" in added.stderr
    assert secret.encode() not in path.read_bytes()
    [listed] = json.loads(cli("token", "list", path, "--json").stdout)
    assert (listed["require"], listed["where"]) == (["fingerprint"], {"site": ["n"]})
    assert cli("token", "list", path, "door").stdout.splitlines()[1].split()[:2] == [
        "door",
        "verify,identify",
    ]
    assert Gallery(path).token_of(secret).name == "door"
    assert [cli("token", "revoke", path, "door").exit_code for _ in range(2)] == [0, 2]
    assert cli("token", "add", path, "door", "--can", "verify").exit_code == 0
    assert Gallery(path).token_of(secret) is None
    assert [event["token"] for event in Gallery(path).audit()] == ["door"] * 3
    assert "admits nobody" in cli("token", "add", path, "typo", "--can", "verify", "--where", "site=M").stderr


@pytest.mark.parametrize(
    ("name", "can", "options"),
    [
        ("two words", "verify", {}),
        ("full", "verify", {}),
        ("door", "erase", {}),
        ("door", "", {}),
        ("door", "verify", {"fmr": 2}),
        ("door", "verify", {"require": "smell"}),
        ("door", "admin", {"where": "site=north"}),
    ],
)
def test_a_wrong_token_is_refused_and_creates_nothing(tmp_path, name, can, options):
    with pytest.raises(InputError):
        Gallery(tmp_path / "new.gallery").add_token(name, can, **options)
    assert not list(tmp_path.iterdir())


def test_neither_a_restore_nor_a_merge_brings_in_a_token(store, signed, tmp_path):
    (gallery := Gallery(store.place("g"))).enroll({"ada": signed(1)[:1]}, "signature")
    kept, revoked = (gallery.add_token(name, "verify") for name in ("kept", "revoked"))
    gallery.backup(copy := tmp_path / "copy")
    gallery.revoke_token("revoked")
    later = gallery.add_token("later", "verify")
    gallery.restore(copy)
    assert [bool(gallery.token_of(secret)) for secret in (kept, revoked, later)] == [True, False, True]
    (merged := Gallery(tmp_path / "merged")).merge(gallery)
    assert merged.tokens(revoked=True) == []
    (lost := Gallery(store.place("lost"))).restore(copy)
    assert (lost.tokens(), lost.token_of(revoked), len(lost)) == ([], None, 1)


def test_each_right_opens_only_its_own_requests(serve):
    service = serve()
    opens = {
        "verify": {"/verify", "/verify-pair"},
        "identify": {"/identify", "/identify-faces", "/identify-speakers"},
        "enroll": {"/enroll", "/enroll-check", "/inspect"},
        "metrics": {"/metrics"},
    }
    for right, paths in opens.items():
        client = service.token(f"can-{right}", right)
        statuses = {r.path: client.request("POST" if r.form else "GET", r.path).status_code for r in ROUTES}
        assert {path for path, status in statuses.items() if status != 403} == {
            *paths,
            "/about",
            "/challenge",
        }
        assert client.get("/about").json()["gallery"] is None


def test_an_admin_manages_tokens_and_a_revocation_holds_on_every_server(serve):
    first, second = serve(), serve()
    boss = first.token("boss", "admin")
    secret = first.post("/add-token", {}, boss, name="door", can="verify", fmr=1e-4).json()["token"]
    headers = {"Authorization": f"Bearer {secret}"}
    assert second.nobody.get("/about", headers=headers).json()["token"]["fmr"] == 1e-4
    assert [token["name"] for token in boss.get("/tokens").json()] == ["boss", "door"]
    assert refusal(first.post("/add-token", {}, boss, name="door", can="admin")) == (409, "name-taken")
    assert first.post("/revoke-token", {}, boss, name="door").json() == {"revoked": "door"}
    assert second.nobody.get("/about", headers=headers).status_code == 401
    assert [line["token"] for line in first.audit()][:2] == ["boss", "door"]
    assert (first.gallery.audit()[-1]["by"], secret in json.dumps(first.audit())) == ("token boss", False)


def test_a_token_that_is_revoked_during_its_upload_changes_nothing(serve):
    service = serve()
    request = service.token("boss", "admin").build_request("POST", "/remove", files={"subject": (None, "bo")})
    with closing(HTTPConnection(service.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/remove", headers={**request.headers, "Expect": "100-continue"})
        assert b"100 Continue" in connection.sock.recv(100)
        service.gallery.revoke_token("boss")
        connection.send(request.read())
        assert connection.getresponse().status == 401
    assert service.names() == ["ada", "bo"]


def test_a_door_admits_only_its_own_people_and_learns_only_a_name(serve, signed):
    service = serve()
    ada, bo, stranger = ({"signature": signed(person)[3:]} for person in (1, 2, 3))
    door = service.token("door", "verify,identify", where="site=north")
    assert service.post("/identify", ada, door).json() == NOBODY
    service.gallery.set("ada", site="north", badge="7")
    assert service.post("/identify", ada, door).json() == NOBODY | {"decision": "match", "subject": "ada"}
    assert service.post("/verify", ada, door, claim="ada").json() == {"decision": "match", "reason": ""}
    assert service.post("/verify", bo, door, claim="bo").json() == NO_MATCH
    service.gallery.set("ada", suspended=True)
    assert [service.post("/identify", probe, door).json() for probe in (ada, bo, stranger)] == [NOBODY] * 3
    assert refusal(service.post("/identify", {"signature": [b"junk"]}, door)) == (422, "unusable-sample")
    for name, value in {
        "where": "site=south",
        "top": 2,
        "fpir": 0.9,
        "require": "any",
        "soft": "a=1",
    }.items():
        assert refusal(service.post("/identify", bo, door, **{name: value})) == (403, "not-allowed")


def test_a_search_that_is_too_close_names_nobody_to_a_door(serve, signed):
    service, probe = serve(), {"signature": signed(1)[3:]}
    service.gallery.enroll({"twin": signed(1)[:3]}, "signature", force=True)
    assert service.post("/identify", probe).json()["code"] == "too-close"
    assert service.post("/identify", probe, service.token("door", "identify")).json() == NOBODY


def test_a_token_fixes_the_rate(serve, signed):
    service, probe = serve(), {"signature": signed(1)[3:]}
    vault, boss = (
        service.token("vault", "verify,identify", fmr=1e-99),
        service.token("boss", "admin", fmr=1e-99),
    )
    assert service.post("/verify", probe, vault, claim="ada").json() == NO_MATCH
    assert service.post("/identify", probe, vault).json() == NOBODY
    assert service.post("/verify", probe, boss, claim="ada", fmr=0.1).status_code == 403


def test_required_traits_bind_claims_and_searches(running, gallery, faces, prints):
    gallery.remove("p3", modality="fingerprint")
    with running(gallery, modalities=["face", "fingerprint"]) as service:
        both = service.token("both", "verify,identify", require="face,fingerprint")
        face = service.token("face", "verify", require="face")

        def found(face, finger):
            samples = {"face": faces(face)[3:], "fingerprint": prints(finger)[3:]}
            return service.post("/identify", samples, both).json()

        assert both.get("/about").json()["require"] == ["face", "fingerprint"]
        assert found(1, 1)["subject"] == "p1"
        assert found(1, 7) == found(7, 1) == found(3, 3) == NOBODY
        photo = {"face": faces(1)[3:]}
        assert refusal(service.post("/identify", photo, both)) == (422, "missing-trait")
        assert refusal(service.post("/identify-faces", photo, both)) == (422, "missing-trait")
        assert refusal(service.post("/verify", photo, both, claim="p1")) == (422, "missing-trait")
        assert refusal(service.post("/identify", photo | {"fingerprint": [b"junk"]}, both)) == (
            422,
            "unusable-sample",
        )
        assert service.post("/verify", photo, face, claim="p1").json()["decision"] == "match"


def test_a_kiosk_takes_a_name_in_any_case_if_one_fits(serve, signed):
    service, probe = serve(), {"signature": signed(2)[3:]}
    told = service.post("/verify", probe, service.kiosk, claim="BO").json()
    assert told == {"decision": "match", "reason": "", "subject": "bo"}
    assert service.audit()[-1]["people"] == service.gallery.audit_ids(["bo"])
    assert service.post("/verify", probe, service.kiosk, claim="ADA").json() == NO_MATCH
    service.gallery.enroll({"Bo": signed(3)[:1]}, "signature")
    assert service.post("/verify", probe, service.kiosk, claim="BO").json() == NO_MATCH
    assert service.post("/verify", probe, service.kiosk, claim="bo").json()["decision"] == "match"


def test_spellings_share_one_count_of_failures(serve, signed, monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_WAIT", 200)
    service, probe = serve(), {"signature": signed(3)[3:]}
    spellings = ["ada", "Ada", "aDa", "adA", "ADA", "AdA"]
    answers = [service.post("/verify", probe, service.kiosk, claim=name) for name in spellings]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429]
    assert answers[-1].json()["code"] == "locked-out"


def test_an_enroll_token_changes_nobody_who_is_there(serve, signed):
    service = serve()
    service.gallery.set("ada", suspended=True)
    desk, before = service.token("desk", "enroll"), service.gallery.audit()
    for samples, options, expected in [
        (signed(3)[:1], {"subject": "bo"}, (409, "name-taken")),
        (signed(3)[:1], {"subject": "BO"}, (409, "name-taken")),
        (signed(1)[:1], {"subject": "ada", "attribute": "suspended=false"}, (409, "name-taken")),
        (signed(1)[3:], {"subject": "new"}, (409, "already-enrolled")),
        (signed(1)[:1], {"subject": "new"}, (409, "already-enrolled")),
        (signed(3)[:1], {"subject": "new", "force": True}, (403, "not-allowed")),
        (signed(3)[:1], {"subject": "new", "replace": True}, (403, "not-allowed")),
    ]:
        for path in ("/enroll-check", "/enroll"):
            answer = service.post(path, {"signature": samples}, desk, **options)
            assert refusal(answer) == expected
            assert options["subject"] == "ada" or " ada" not in answer.text
    assert service.gallery.audit() == before
    assert service.post("/enroll", {"signature": signed(3)[:3]}, desk, subject="cy").json()["added"] == 3
    assert service.gallery.audit()[-1]["by"] == "token desk"


def test_files_of_one_name_hide_no_refusal_from_an_enroll_token(serve, signed):
    files = [("signature", ("x", one)) for one in (signed(1)[0], *signed(3), signed(4)[0])]
    service = serve()
    answer = service.token("desk", "enroll").post("/enroll", data={"subject": "cy"}, files=files)
    assert refusal(answer) == (409, "already-enrolled")
    skipped = service.full.post(
        "/enroll-check", data={"subject": "cy"}, files=[files[0], ("signature", ("x", b""))]
    )
    assert sorted(one["code"] for one in skipped.json()["skipped"]) == ["file-taken", "unusable-sample"]


def test_an_enroll_token_enrols_into_its_own_site_with_its_traits(serve, signed):
    service, samples = serve(), {"signature": signed(3)[:1]}
    desk = service.token("desk", "enroll", where="site=north")
    for attribute in ("site=south", "site=", "vault=yes"):
        assert service.post("/enroll", samples, desk, subject="cy", attribute=attribute).status_code == 403
    strict = service.token("strict", "enroll", require="signature,face")
    assert refusal(service.post("/enroll", samples, strict, subject="cy")) == (422, "missing-trait")
    service.post("/enroll", samples, desk, subject="cy", attribute="expires=2099-01-01")
    assert service.gallery.show("cy").attributes == {"site": "north", "expires": "2099-01-01"}


def test_a_named_token_of_a_broken_gallery_is_out_of_service(serve):
    service = serve()
    door = service.token("door", "verify")
    service.gallery.path.write_bytes(b"junk" * 1000)
    assert (door.get("/about").status_code, door.get("/about").json()["reason"]) == (503, "out of service")
