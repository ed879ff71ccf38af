import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from multibio.pipeline.service import throttle
from multibio.pipeline.service.schemas import Refusal


def test_the_verify_token_gets_decisions_only(two_traits, faces, prints):
    kiosk = two_traits.kiosk
    claim = two_traits.post(
        "/verify", {"face": faces(1)[3:], "fingerprint": prints(1)[3:]}, kiosk, claim="p1"
    )
    pair = two_traits.post("/verify-pair", {"a.face": faces(1)[:1], "b.face": faces(2)[:1]}, kiosk)
    assert claim.json() == {"decision": "match", "reason": ""}
    assert pair.json() == {"decision": "no-match", "reason": ""}
    assert kiosk.get("/about").json()["gallery"] is None


def test_the_verify_token_can_do_nothing_else(two_traits, faces):
    kiosk, face = two_traits.kiosk, faces(1)[3:]
    for path in ("/enroll", "/identify", "/identify-faces", "/inspect", "/remove"):
        assert two_traits.post(path, {"face": face}, kiosk, subject="p1").status_code == 403
    assert kiosk.get("/people").status_code == 403
    options = {"fmr": 0.5, "require": "any", "serial": True, "matcher": "gabor", "dpi": 300, "gallery": False}
    for name, value in options.items():
        claim = two_traits.post("/verify", {"face": face}, kiosk, claim="p1", **{name: value})
        pair = two_traits.post("/verify-pair", {"a.face": face, "b.face": face}, kiosk, **{name: value})
        assert (claim.status_code, pair.status_code) == (403, 403)
        assert claim.json()["reason"] == f"this token cannot set {name}"


def test_the_verify_token_cannot_tell_who_is_enrolled(two_traits, faces, prints, signed):
    def told(samples, claim):
        answer = two_traits.post("/verify", samples, two_traits.kiosk, claim=claim)
        return answer.status_code, answer.json(), list(answer.headers)

    face, finger = faces(7)[:1], prints(7)[:1]
    for enrolled, samples, decision in [
        ("p2", {"face": face, "fingerprint": finger}, "no-match"),
        ("p2", {"face": faces(2)[3:]}, "no-match"),
        ("p2", {"face": faces(2)[3:], "fingerprint": finger}, "no-match"),
        ("p3", {"signature": signed(1)[:1]}, "no-match"),
        ("p3", {"face": [b"junk"], "fingerprint": finger}, "error"),
        ("p3", {"face": face, "fingerprint": finger, "signature": [b"junk"]}, "error"),
    ]:
        answer = told(samples, enrolled)
        assert answer == told(samples, f"not {enrolled}")
        assert (answer[1]["decision"], bool(answer[1]["reason"])) == (decision, decision == "error")


def test_the_operator_sets_the_rate(serve, signed):
    service, probe = serve(fmr=1e-99), {"signature": signed(1)[3:]}
    assert service.post("/verify", probe, service.kiosk, claim="ada").json()["decision"] == "no-match"
    assert service.post("/verify", probe, claim="ada").json()["threshold"] == pytest.approx(99)
    assert service.post("/verify", probe, claim="ada", fmr=1e-3).json()["decision"] == "match"


@pytest.mark.parametrize(("token", "name"), [("full", "ada"), ("kiosk", "ada"), ("kiosk", "nobody")])
def test_failed_claims_sent_together_are_slowed(serve, signed, monkeypatch, token, name):
    monkeypatch.setattr(throttle, "FIRST_WAIT", 200)
    service = serve()

    def claim(name, person):
        return service.post("/verify", {"signature": signed(person)[3:]}, getattr(service, token), claim=name)

    with ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda spaces: claim(name + " " * spaces, 3), range(12)))
        assert Counter(answer.status_code for answer in answers) == {200: 5, 429: 7}
        assert 0 < int(claim(name, 1).headers["Retry-After"]) <= 200
        assert {answer.json()["decision"] for answer in clients.map(claim, ["bo"] * 12, [2] * 12)} == {
            "match"
        }


def test_an_unusable_capture_is_no_failed_claim(serve, signed):
    service = serve()
    for _ in range(throttle.FREE_FAILURES + 1):
        assert (
            service.post("/verify", {"signature": [b"junk"]}, service.kiosk, claim="ada").status_code == 422
        )


def test_waits_double_up_to_a_limit_and_end_with_a_match_or_with_time():
    now = 0.0
    limiter = throttle.LocalThrottle(lambda: now)

    def wait_after(decision):
        async def attempt():
            async with limiter.turn("ada"):
                return 0

        limiter.record("ada", decision)
        try:
            return asyncio.run(attempt())
        except Refusal as refusal:
            return refusal.retry_after

    waits = [wait_after("no-match") for _ in range(14)]
    assert waits == [0, 0, 0, 0, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
    assert [wait_after(decision) for decision in ("error", "match", "no-match")] == [300, 0, 0]
    assert [wait_after("no-match") for _ in range(4)] == [0, 0, 0, 2]
    now += throttle.MEMORY + 1
    assert [wait_after(decision) for decision in ("error", "no-match")] == [0, 0]
