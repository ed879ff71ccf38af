import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from multibio.pipeline import InputError
from multibio.pipeline.service import Settings, Tokens
from multibio.pipeline.service.server import check_exposure


def test_metrics_count_what_callers_were_told_and_name_nobody(serve, signed):
    service, probe = serve(), {"signature": signed(1)[3:]}
    door, watcher = service.token("quentin", "verify"), service.token("prometheus", "metrics")
    for name in ("ada", "bo", "unheard"):
        service.post("/verify", probe, door, claim=name)
    service.nobody.get("/people/ada")
    text = watcher.get("/metrics").text
    values = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["multibio_decisions_total", "match", "verify"] == 1
    assert values["multibio_decisions_total", "no-match", "verify"] == 2
    assert values["multibio_requests_total", "401", "other"] == values["multibio_requests_in_hand",] == 1
    assert (values["multibio_request_seconds_count", "verify"], values["multibio_people",]) == (3, 2)
    assert not re.search(rf"\bada\b|quentin|unheard|127\.0\.0|{service.gallery.audit_ids(['ada'])[0]}", text)
    assert len(service.audit()) == 4


@pytest.mark.parametrize(
    ("proxies", "forwarded", "logged"),
    [
        ([], "192.0.2.7", "127.0.0.1"),
        (["198.51.100.1"], "192.0.2.7", "127.0.0.1"),
        (["127.0.0.0/8"], "192.0.2.99, 192.0.2.7", "192.0.2.7"),
        (["127.0.0.1"], "Ada King", None),
    ],
)
def test_only_a_trusted_proxy_says_who_the_client_is(serve, proxies, forwarded, logged):
    service = serve(proxies=proxies, warm=False)
    service.nobody.get("/about", headers={"X-Forwarded-For": forwarded})
    assert service.audit()[0]["client"] == logged


def test_a_proxy_is_an_address_and_calls_for_strong_tokens():
    with pytest.raises(InputError, match="an address or a network"):
        Settings(proxies=["*"])
    with pytest.raises(InputError, match="at least 16"):
        check_exposure("127.0.0.1", Tokens("short"), secure=False, proxied=True)
