import re
import stat
from contextlib import closing
from http.client import HTTPConnection

import pytest

from multibio.pipeline import Gallery, InputError
from multibio.pipeline.service import Tokens, gate, opaque_id
from multibio.pipeline.service.server import check_exposure

FORM = {"Content-Type": "multipart/form-data; boundary=x"}
PART = b'--x\r\nContent-Disposition: form-data; name="signature"; filename="1"\r\n\r\n'


def begin(service, token, path="/identify", **headers):
    """A request whose headers are sent and whose body is not."""
    connection = HTTPConnection(service.url.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", path)
    for name, value in {"Authorization": f"Bearer {token}", **FORM, **headers}.items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return closing(connection)


def test_all_but_health_and_the_page_needs_the_token(two_traits):
    paths = {*two_traits.full.get("/openapi.json").json()["paths"], "/openapi.json", "/docs", "/page"} - {
        "/health"
    }
    token = two_traits.tokens.full
    for path in paths:
        for header in (
            "",
            "Bearer",
            f"Bearer {token[:-1]}",
            f"Bearer {token}x",
            f"Basic {token}",
            "Bearer é",
        ):
            for method in ("GET", "POST"):
                answer = two_traits.nobody.request(method, path, headers={"Authorization": header.encode()})
                assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert two_traits.nobody.get("/people", params={"token": token}).status_code == 401
    assert [two_traits.nobody.get(path).status_code for path in ("/", "/health", "/page/main.js")] == [
        200
    ] * 3
    assert two_traits.nobody.get("/page/%2e%2e/gate.py").status_code == 404


def test_every_answer_forbids_other_hosts_and_caches(two_traits):
    for path in ("/", "/people", "/page/absent.js"):
        headers = two_traits.nobody.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert not re.search(r"unsafe|\*|http", headers["Content-Security-Policy"])


def test_refusals_come_before_the_body(serve):
    service = serve(max_upload_mb=0.1)
    full, kiosk = service.tokens.full, service.tokens.verify
    for token, size, status in (("wrong", 100, 401), (kiosk, 100, 403), (full, 100_001, 413)):
        with begin(service, token, Content_Length=size) as connection:
            assert connection.getresponse().status == status


def test_a_chunked_body_is_cut_off_at_the_limit(serve):
    service = serve(max_upload_mb=0.1)
    with begin(service, service.tokens.full, Transfer_Encoding="chunked") as connection:
        for chunk in (PART, b"0" * 60_000, b"0" * 60_000):
            connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        answer = connection.getresponse()
        assert (answer.status, b"limit of 0.1 MB" in answer.read()) == (413, True)
    assert service.post("/identify", {"signature": [b"0" * 5_000_000]}).status_code == 413


def test_a_full_queue_gives_429_until_a_place_is_free(serve):
    service = serve(queue=1)
    with begin(service, service.tokens.full, Content_Length=4, Expect="100-continue") as connection:
        assert b"100 Continue" in connection.sock.recv(100)  # so it has its place
        refused = service.full.get("/people")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert service.kiosk.get("/about").status_code == service.nobody.get("/health").status_code == 200
        connection.send(b"junk")
        assert connection.getresponse().status == 400
    assert service.names() == ["ada", "bo"]


def test_a_stalled_upload_loses_its_place(serve, monkeypatch):
    monkeypatch.setattr(gate, "_UPLOAD_SECONDS", 0.05)
    service = serve(queue=1)
    with begin(service, service.tokens.full, Content_Length=4) as connection:
        assert connection.getresponse().status == 408
    assert service.names() == ["ada", "bo"]


def test_it_is_healthy_only_when_warm(serve):
    service = serve(warm=False)
    starting, refused = service.nobody.get("/health"), service.full.get("/people")
    assert (starting.status_code, starting.json()) == (503, {"status": "starting"})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    service.server.warm_up()
    assert service.nobody.get("/health").json() == {"status": "ready"}


def test_the_audit_log_has_decisions_but_no_names(serve, signed, tmp_path):
    service, name, probe = serve(), "Quentin Xu", {"signature": signed(3)[3:]}
    service.full.post(
        "/enroll", data={"subject": name}, files=[("signature", (name, s)) for s in signed(3)[:3]]
    )
    listed = {one["subject"]: one["id"] for one in service.full.get("/people").json()}
    service.post("/verify", probe, service.kiosk, claim=name)
    service.post("/identify", probe)
    service.post("/remove", {}, subject=name)
    service.post("/verify", probe, claim=name)
    service.nobody.get(f"/people/{name}", headers={"X-Forwarded-For": name})
    own = [opaque_id(service.gallery, name)]
    assert own == [listed[name]]
    assert [
        tuple(map(one.get, ("token", "action", "people", "decision", "status"))) for one in service.audit()
    ] == [
        ("full", "enroll", own, None, 200),
        ("full", "people", None, None, 200),
        ("verify", "verify", own, "match", 200),
        ("full", "identify", own, "match", 200),
        ("full", "remove", own, None, 200),
        ("full", "verify", own, None, 404),
        (None, None, None, None, 401),
    ]
    log = service.server.audit.path
    assert not re.search(f"Quentin|{service.tokens.full}|{service.tokens.verify}", log.read_text())
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    (other := Gallery(tmp_path / "other.gallery")).enroll({name: signed(3)}, "signature")
    assert [opaque_id(other, name)] != own


def test_no_decision_leaves_without_its_line_in_the_log(serve, signed):
    service = serve()
    service.server.audit.path.mkdir()
    answer = service.post("/verify", {"signature": signed(1)[3:]}, claim="ada")
    assert (answer.status_code, "match" in answer.text) == (500, False)


def test_tokens_that_cannot_serve():
    for full, verify in (("same", "same"), ("two words", None), ("", None), ("fine", "é")):
        with pytest.raises(InputError):
            Tokens(full, verify)
    check_exposure("127.0.0.1", Tokens("short"), secure=False)
    with pytest.raises(InputError, match="at least 16"):
        check_exposure("0.0.0.0", Tokens("long-enough-to-be-safe", "short"), secure=True)
    assert "short" not in repr(Tokens("short"))
