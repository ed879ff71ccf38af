import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from multibio.pipeline.service.routes import ROUTES

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture
def described(serve):
    service = serve()
    return service, schemathesis.openapi.from_dict(service.full.get("/openapi.json").json())


@pytest.mark.parametrize("mode", GenerationMode)
def test_schemathesis_finds_no_5xx(described, mode):
    service, schema = described
    operations = [found.ok() for found in schema.get_all_operations()]
    headers, seen = {"Authorization": f"Bearer {service.tokens.full}"}, set()
    for operation in (one for one in operations if one.method.upper() == "POST"):

        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def fuzz(case):
            answer = case.call(base_url=service.url, headers=headers)
            case.validate_response(answer, checks=CHECKS)
            seen.add((case.path, answer.status_code))

        fuzz()
    assert {path for path, status in seen if status != 401} == {route.path for route in ROUTES if route.form}


@given(
    path=st.sampled_from(["/identify", "/verify", "/verify-pair"]),
    rate=st.floats(0, 1),
    dpi=st.floats(min_value=0),
    word=st.sampled_from(["fingerprint", "any", "", ",", "face", "\0"]),
)
def test_a_usable_sample_with_odd_options_gives_no_5xx(two_traits, prints, path, rate, dpi, word):
    """Fuzzed files are never usable, so they do not take the options far."""
    fields = ["a.fingerprint", "b.fingerprint"] if path == "/verify-pair" else ["fingerprint"]
    options = {"fpir": rate, "shortlist": word} if path == "/identify" else {"fmr": rate, "require": word}
    options |= {"claim": "p6"} if path == "/verify" else {}
    assert two_traits.post(path, dict.fromkeys(fields, prints(6)[3:]), dpi=dpi, **options).status_code < 500


def test_real_answers_fit_the_description(described, signed):
    service, schema = described
    probe = signed(1)[3:]
    answers = [
        service.post("/enroll", {"signature": [*signed(1)[:3], b"junk"]}, subject="twin", force=True),
        service.post("/remove", {}, subject="twin"),
        service.post("/verify", {"signature": probe}, claim="ada"),
        service.post("/verify", {"signature": probe}, service.kiosk, claim="ada"),
        service.post("/verify-pair", {"a.signature": probe, "b.signature": probe}),
        service.post("/identify", {"signature": probe}),
        service.post("/inspect", {"signature": probe}),
        service.post("/identify", {"signature": probe}, service.token("door", "identify")),
        service.post("/enroll-check", {"signature": probe}, subject="twin"),
        service.post("/set", {}, subject="ada", attribute="site=north"),
        service.post("/people", {}, search="a"),
        service.post("/upgrade", {"source": probe}, matcher="biohash"),
        service.post("/add-token", {}, name="desk", can="enroll", where="site=north"),
        *map(service.full.get, ["/people", "/about", "/health", "/info", "/audit", "/tokens"]),
    ]
    for answer in answers:
        answer.raise_for_status().request.read()
        schema[answer.request.url.path][answer.request.method].validate_response(answer)
