"""Three servers on one PostgreSQL gallery, while things break: python -m scripts.benchmarks.outages [ROUNDS]

Clients enrol, claim, search for and erase synthetic people, each request on any server. In each round a server
is killed, the database is killed, and the database is frozen. Then every write is accounted for.
"""

import itertools
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from multibio.datasets.synthetic import synthetic_trait
from multibio.pipeline import Gallery
from multibio.pipeline.service.access import new_token
from scripts.harness.postgres import Postgres

SERVERS, CLIENTS = 3, 4
CALM, DOWN, FROZEN = 3, 2, 8  # seconds
PAUSE = 0.2  # seconds after a request that failed
NO_ANSWER = 0  # in place of a status
TOKEN = new_token()


def until_healthy(url: str) -> None:
    while httpx.get(f"{url}/health", timeout=60, trust_env=False).status_code != 200:
        time.sleep(0.1)


class Served:
    """One ``multibio serve`` on a free port of loopback. It has a ``url`` for clients once it is healthy."""

    def __init__(self, address: str) -> None:
        self._words = ["serve", address, "--port", "0", "--modality", "signature"]
        self.url = ""

    def start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-m", "multibio.pipeline", *self._words],
            env=os.environ | {"MULTIBIO_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self._process.stdout
        url = re.findall(r"http://[\d.:]+", self._process.stdout.readline())[0]
        until_healthy(url)
        self.url = url

    def kill(self) -> None:
        self.url = ""  # its port is no longer ours
        self._process.kill()
        self._process.wait()


@dataclass
class Load:
    """The clients' work. Each name is enrolled once, and erased at most once.

    Attributes:
        enrolments, erasures: The status of each name's request.
        answers: The path, status and seconds of every request.
        stale: Names whose claim did not see a write that had been acknowledged.
    """

    servers: list[Served]
    enrolments: dict[str, int] = field(default_factory=dict)
    erasures: dict[str, int] = field(default_factory=dict)
    answers: list[tuple[str, int, float]] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    stop: threading.Event = field(default_factory=threading.Event)

    def run(self, client: int) -> None:
        with httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False) as http:
            for number in itertools.takewhile(
                lambda _: not self.stop.is_set(), itertools.count(client, CLIENTS)
            ):
                self._life_of(http, f"person {number}", synthetic_trait("signature").samples(number, 3))

    def _life_of(self, http: httpx.Client, name: str, samples: list[bytes]) -> None:
        *enrolled, probe = [("signature", ("file", sample)) for sample in samples]
        self.enrolments[name] = self._post(http, "enroll", enrolled, subject=name)
        if self.enrolments[name] != 200:
            return
        if self._post(http, "verify", [probe], claim=name) == 404:
            self.stale.append(name)
        self._post(http, "identify", [probe])
        if random.random() < 1 / 3:
            self.erasures[name] = self._post(http, "remove", [], subject=name)
            if self.erasures[name] == 200 and self._post(http, "verify", [probe], claim=name) == 200:
                self.stale.append(name)

    def _post(self, http: httpx.Client, path: str, files: list[Any], **fields: str) -> int:
        url = random.choice([url for server in self.servers if (url := server.url)])
        parts = [*files, *((name, (None, value)) for name, value in fields.items())]
        start, status = time.monotonic(), NO_ANSWER
        with suppress(httpx.TransportError):
            status = http.post(f"{url}/{path}", files=parts).status_code
        self.answers.append((path, status, time.monotonic() - start))
        time.sleep(0 if status in (200, 404) else PAUSE)
        return status


def disturb(database: Postgres, servers: list[Served], victim: Served) -> list[float]:
    """One round. Gives the seconds from each return of the database until every server was healthy."""

    def recovery() -> float:
        start = time.monotonic()
        for server in servers:
            until_healthy(server.url)
        took = time.monotonic() - start
        time.sleep(CALM)
        return took

    victim.kill()
    victim.start()
    database.kill()
    time.sleep(DOWN)
    database.start()
    after_crash = recovery()
    with database.frozen():
        time.sleep(FROZEN)
    return [after_crash, recovery()]


def account(gallery: Gallery, load: Load) -> list[str]:
    """Print what became of the writes, and give whatever is wrong."""
    people, faults = gallery.people(), [*gallery.check(), *(f"a stale claim on {n}" for n in load.stale)]
    ids = dict(zip(load.enrolments, gallery.audit_ids(load.enrolments), strict=True))
    changes = {(event["action"], id_) for event in gallery.audit() for id_ in event["people"]}
    logged = {
        (r["action"], id_) for r in gallery.requests() if r["status"] == 200 for id_ in r.get("people", ())
    }
    for action, statuses in (("enroll", load.enrolments), ("remove", load.erasures)):
        happened = {name for name in statuses if (action, ids[name]) in changes}
        acknowledged = {name for name, status in statuses.items() if status == 200}
        faults += [f"the {action} of {name} is lost" for name in acknowledged - happened]
        faults += [
            f"the {action} of {n} is not logged" for n in acknowledged if (action, ids[n]) not in logged
        ]
        print(
            f"{action}: {len(acknowledged)} acknowledged, of which {len(acknowledged & happened)} happened; "
            f"{len(statuses) - len(acknowledged)} failed, of which {len(happened - acknowledged)} happened"
        )
    for name, id_ in ids.items():
        there = ("enroll", id_) in changes and ("remove", id_) not in changes
        if people.get(name) != ({"signature": 2} if there else None):
            faults.append(f"{name} is not as the audit log says")
    return faults


def main(rounds: int) -> None:
    with Postgres(durable=True) as database, ExitStack() as stack:
        servers = [Served(database.address()) for _ in range(SERVERS)]
        for server in servers:
            stack.callback(server.kill)
            server.start()
        load, recoveries = Load(servers), []
        with ThreadPoolExecutor(CLIENTS) as threads:
            clients = threads.map(load.run, range(CLIENTS))
            try:
                time.sleep(CALM)
                for turn in range(rounds):
                    recoveries += disturb(database, servers, servers[turn % SERVERS])
            finally:
                load.stop.set()
        list(clients)
        print("Answers by status:", dict(Counter(status for _, status, _ in load.answers)))
        print(f"The slowest 503: {max(took for _, status, took in load.answers if status == 503):.1f} s")
        print(f"The slowest recovery: {max(recoveries):.1f} s")
        faults = account(Gallery(database.address()), load)
    print("\n".join(faults) or "Every write is accounted for.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
