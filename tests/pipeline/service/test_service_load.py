import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from multibio.pipeline.service.batching import Batcher

CLIENTS = 16


def test_items_that_wait_together_are_one_batch():
    batches, busy = [], threading.Event()

    def work(key, items):
        batches.append((key, items))
        return [key * item for item in items]

    with ThreadPoolExecutor(1) as thread:
        batcher = Batcher(work, thread)
        thread.submit(busy.wait)
        tickets = [batcher.submit(*one) for one in [("a", 1), ("b", 2), ("a", 3)]]
        busy.set()
        assert [batch.result()[position] for batch, position in tickets] == ["a", "bb", "aaa"]
        batcher.submit("a", 4)
    assert batches == [("a", [1, 3]), ("b", [2]), ("a", [4])]


def test_searches_sent_together_get_their_own_results(two_traits, faces, prints):
    probes = [({"face": faces(p)[3:]}, 1 + p % 2) for p in range(1, 8)]
    probes += [({"fingerprint": prints(p)[3:]}, 2) for p in range(1, 8)]
    probes += [({"face": [b"junk"]}, 2), ({"signature": [b"junk"]}, 2)]

    def search(probe):
        answer = two_traits.post("/identify", probe[0], top=probe[1])
        people = answer.json().get("candidates", [])
        return answer.status_code, {one["subject"]: one["score"] for one in people}

    with ThreadPoolExecutor(CLIENTS) as clients:
        together = list(clients.map(search, probes))
    assert [status for status, _ in together] == [200] * 14 + [422] * 2
    for probe, (_, scores) in zip(probes, together, strict=True):
        assert search(probe)[1] == pytest.approx(scores, abs=1e-3)


def test_enrolments_that_wait_together_get_their_own_answers(serve, signed, monkeypatch):
    service, waiting, busy = serve(), threading.Semaphore(0), threading.Event()
    requests = [
        ("cy", signed(3)[:2], {"attribute": "site=north"}),
        ("di", [signed(4)[0], b"junk"], {}),
        ("ed", [b"junk"], {}),
        ("ada", signed(1)[2:], {}),
        ("flo", signed(3)[:1], {}),
        ("gus", signed(5)[:1], {"attribute": "expires=soon"}),
        ("cy", signed(3)[2:3], {}),
    ]
    submit, enroll, sizes = Batcher.submit, service.gallery.enroll, []
    monkeypatch.setattr(Batcher, "submit", lambda *words: (submit(*words), waiting.release())[0])

    def held(people, **options):
        sizes.append(len(people))
        waiting.release()
        busy.wait(60)
        return enroll(people, **options)

    def send(name, signatures, options):
        return service.post("/enroll", {"signature": signatures}, subject=name, **options)

    monkeypatch.setattr(service.gallery, "enroll", held)
    with ThreadPoolExecutor(CLIENTS) as clients:
        clients.submit(send, "first", signed(6)[:1], {})
        assert all(waiting.acquire(timeout=60) for _ in ("it waits", "it is served"))
        sent = []
        for request in requests:
            sent.append(clients.submit(send, *request))
            assert sent[-1].result() if request[0] == "gus" else waiting.acquire(timeout=60)
        busy.set()
    assert sizes == [1, 5, 1]
    assert [one.result().status_code for one in sent] == [200, 200, 422, 200, 422, 422, 200]
    cy, di, ed, ada, flo, _, again = (one.result().json() for one in sent)
    told = [(a["added"], a["unchanged"], a["created"], len(a["skipped"])) for a in (cy, di, ada, again)]
    assert told == [(2, 0, True, 0), (1, 0, True, 1), (1, 1, False, 0), (1, 0, False, 0)]
    assert [[one["code"] for one in a["skipped"]] for a in (ed, flo)] == [["unusable-sample"], ["file-taken"]]
    assert list(service.gallery.people(where="site=north")) == ["cy"]


def test_sixteen_clients_lose_nothing(serve, signed):
    service, people = serve(queue=8), {f"person {number}": signed(number) for number in range(3, 3 + CLIENTS)}

    def patiently(path, signatures, **options):
        while (answer := service.post(path, {"signature": signatures}, **options)).status_code == 429:
            time.sleep(0.1)
        return answer.raise_for_status().json()

    def client(name):
        for signature in people[name][:3]:
            assert patiently("/enroll", [signature], subject=name)["added"] == 1
            assert patiently("/identify", [signature])["candidates"][0]["subject"] == name

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(client, people))
    assert service.gallery.people() == {name: {"signature": 3} for name in ["ada", "bo", *people]}
    assert service.gallery.check() == []
    assert sum(line["status"] == 200 for line in service.audit()) == 6 * CLIENTS
