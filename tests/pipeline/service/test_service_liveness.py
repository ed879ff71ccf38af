"""What a token demands of faces, and the challenge."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from multibio.datasets import InputError
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.face.liveness import minifasnet
from multibio.pipeline import Camera, Gallery
from multibio.pipeline.service import challenges, redaction


@pytest.fixture(scope="module")
def service(running, webcam, turner, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("live") / "door.gallery")
    gallery.enroll({"ada": webcam.enrolled, "bo": turner.photo}, "face")
    with running(gallery, modalities=["face"]) as started:
        yield started


@pytest.fixture(autouse=True)
def unheld(monkeypatch):
    monkeypatch.setattr(redaction, "_HELD_READINGS", 0)


def face(file):
    return {"face": [file.read_bytes()]}


def outcome(answer):
    return answer.status_code, answer.json()["decision"], answer.json().get("code")


def challenge_to(turns, client):
    asked = (client.post("/challenge").json() for _ in range(600))
    return next(one["challenge"] for one in asked if one["turns"] == turns)


def test_new_tokens_that_verify_or_identify_demand_it_and_earlier_ones_do_not(cli, tmp_path):
    gallery, profile = Gallery(tmp_path / "new.gallery"), tmp_path / "camera.json"
    profile.write_text(Camera(1.5, 20).to_json())
    made = {
        "door": ["verify"],
        "gate": ["identify"],
        "open": ["verify", "--no-live"],
        "desk": ["enroll"],
        "boss": ["admin"],
        "booth": ["enroll", "--camera", profile],
    }
    for name, words in made.items():
        assert cli("token", "add", gallery.path, name, "--can", *words).exit_code == 0
    assert [token.name for token in gallery.tokens() if token.live] == ["door", "gate", "booth"]
    assert gallery.tokens()[-1].camera == Camera(1.5, 20)
    with pytest.raises(InputError, match="no camera and no challenge"):
        gallery.add_token("odd", "verify", live=False, challenge=True)

    earlier = json.dumps({"digest": {"name": "door", "can": ["verify"]}}).encode()
    with gallery.index.database.writing() as session:
        session.tokens._rows.put_document("tokens", session.tokens._seal.close(earlier, "tokens"))
    assert not gallery.tokens()[0].live


def test_a_door_is_told_of_an_attack_but_no_score_and_no_name(service, webcam):
    door = service.token("door", "verify,identify", live=None)
    assert outcome(service.post("/verify", face(webcam.live), door, claim="ada")) == (200, "match", None)
    known, unknown = (service.post("/verify", face(webcam.print), door, claim=name) for name in ("ada", "cy"))
    assert outcome(known) == (200, "no-match", "suspected-attack")
    assert known.json() == unknown.json()
    assert service.audit()[-2]["liveness"] == ["attack"]
    pair = {"a.face": [webcam.live.read_bytes()], "b.face": [webcam.print.read_bytes()]}
    answers = [
        known.json(),
        service.post("/identify", face(webcam.print), door).json(),
        *service.post("/identify-faces", face(webcam.print), door).json(),
        service.post("/verify-pair", pair, door).json(),
    ]
    for answer in answers:
        assert (answer["code"], answer.get("subject")) == ("suspected-attack", None)
        assert not any(one["score"] or one["frames"] for one in answer["liveness"])
    assert (
        service.post("/verify", face(webcam.print), service.kiosk, claim="ada").json()["decision"] == "match"
    )


def test_no_field_switches_off_what_a_token_demands(service, webcam):
    boss = service.token("boss", "admin", live=True)
    for client in (boss, service.token("kiosk", "verify", live=True)):
        assert service.post("/verify", face(webcam.print), client, claim="ada", live=False).status_code == 403
    for path in ("/enroll-check", "/enroll"):
        answer = service.post(path, face(webcam.print), boss, subject="ada", force=True, replace=True)
        assert [one["code"] for one in answer.json()["skipped"]] == ["suspected-attack"]
    assert service.post("/identify", face(webcam.print), live=True).json()["liveness"][0]["score"] < 0


def test_a_token_carries_its_camera(service, webcam):
    made = service.post("/add-token", {}, name="strict", can="verify", camera=Camera(30, 20).to_json())
    strict = service.client_of(made.json()["token"])
    assert (
        service.post("/verify", face(webcam.live), strict, claim="ada").json()["code"] == "suspected-attack"
    )
    assert service.post("/add-token", {}, name="lax", can="verify", camera="{}").status_code == 422


def test_a_missing_model_is_out_of_service(service, webcam, monkeypatch):
    def load():
        raise ModelUnavailable("it is missing")

    monkeypatch.setattr(minifasnet, "load", load)
    door = service.token("unready", "verify,identify", live=True)
    assert service.post("/verify", face(webcam.live), door, claim="ada").status_code == 503
    assert service.post("/identify", face(webcam.live), door).status_code == 503


def test_a_challenge_takes_one_clip_of_the_turns_that_it_asked_for(service, turner, webcam):
    door, made = service.token("turning", "identify", live=True, challenge=True), ["left", *["right"] * 3]
    clip = {"face": [turner.turns(made)]}
    near, fitting, another = (challenge_to(turns, door) for turns in (["right"] * 4, made, made))

    def sent(samples, **fields):
        return outcome(service.post("/identify", samples, door, **fields))

    assert sent(clip) == (422, "error", "needs-challenge")
    for foreign in (near.replace("right", "left", 1), fitting[5:], challenge_to(made, service.full)):
        assert sent(clip, challenge=foreign) == (422, "error", "bad-challenge")
    assert sent(clip, challenge=near) == (200, "no-match", "liveness-unsure")
    assert sent(face(webcam.live), challenge=another) == (200, "no-match", "liveness-unsure")
    assert sent(clip, challenge=fitting) == (200, "match", None)
    assert sent(clip, challenge=fitting) == (422, "error", "bad-challenge")


def test_servers_share_a_challenge_once_and_for_a_short_time(running, store, monkeypatch):
    """The face is junk, which is found out only after the challenge is taken."""
    place = store.place("shared")
    secret = Gallery(place).add_token("desk", "enroll")
    serving = {"modalities": ["face"], "matcher": ["gabor"]}
    monkeypatch.setattr(minifasnet, "load", lambda: None)
    with running(Gallery(place), **serving) as one, running(Gallery(place), **serving) as other:
        servers = [one, other] if one.gallery.ledger else [one, one]

        def answer(server, challenge, path="/enroll"):
            fields = {"subject": "cy", "challenge": challenge}
            return (
                server.post(path, {"face": [b"junk"]}, server.client_of(secret), **fields).json().get("code")
            )

        challenge = one.client_of(secret).post("/challenge").json()["challenge"]
        assert answer(servers[1], challenge, "/enroll-check") is None
        with ThreadPoolExecutor(4) as clients:
            codes = sorted(clients.map(answer, servers[::-1] * 2, [challenge] * 4))
        assert codes == ["bad-challenge"] * 3 + ["nothing-enrolled"]
        monkeypatch.setattr(challenges, "LIFETIME", 0)
        assert (
            answer(servers[1], one.client_of(secret).post("/challenge").json()["challenge"])
            == "bad-challenge"
        )
