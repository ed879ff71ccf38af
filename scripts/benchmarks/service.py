"""``multibio serve`` under 16 clients on loopback, with synthetic people.

First its searches are timed against the library's own batch, in alternating rounds. Then the clients mix
enrolment and search for a time, and the answers, the gallery and the server's memory are checked.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx
import psutil

from multibio.datasets.synthetic import synthetic_trait
from multibio.pipeline import Gallery
from multibio.pipeline.service.access import new_token

CLIENTS = 16
PEOPLE = 100  # in the gallery, with two samples each
NEWCOMERS = 48  # whom the clients enrol
PROBES = 192  # in a round
ROUNDS = 5
SEARCHES_AN_ENROLMENT = 9

TOKEN = new_token()

Person = dict[str, list[bytes]]
"""Samples by trait."""


class Request(NamedTuple):
    """Encoded beforehand, since the clients share the server's cores."""

    path: str
    body: bytes
    headers: dict[str, str]

    @classmethod
    def of(cls, path: str, samples: Person, **options: str) -> "Request":
        parts = [(trait, ("file", one)) for trait, all_ in samples.items() for one in all_]
        parts += [(name, (None, value)) for name, value in options.items()]
        built = httpx.Request("POST", path, files=parts, headers={"Authorization": f"Bearer {TOKEN}"})
        return cls(path, built.read(), dict(built.headers))

    def send(self, connection: HTTPConnection) -> int:
        connection.request("POST", self.path, self.body, self.headers)
        answer = connection.getresponse()
        answer.read()
        return answer.status


def draw(traits: Sequence[str], number: int) -> Person:
    return {t: synthetic_trait(t).samples(number, 3) for t in traits}


def some(person: Person, which: slice) -> Person:
    return {trait: samples[which] for trait, samples in person.items()}


@contextmanager
def serving(gallery: Path, traits: Sequence[str]) -> Iterator[tuple[str, psutil.Process]]:
    words = ["serve", str(gallery), "--port", "0", "--modality", ",".join(traits)]
    with psutil.Popen(
        [sys.executable, "-m", "multibio.pipeline", *words],
        env=os.environ | {"MULTIBIO_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            printed = "".join(iter(lambda: _before_ready(server.stdout.readline()), ""))
            yield re.findall(r"http://([\d.:]+)", printed)[0], server
        finally:
            server.terminate()


def _before_ready(line: str) -> str:
    return "" if line.startswith("Ready") else line


def by_clients(address: str, work: Callable[[int, HTTPConnection], list[int]]) -> Counter[int]:
    """How often each status came, when every client does its ``work``."""

    def client(number: int) -> list[int]:
        with closing(HTTPConnection(address)) as connection:
            return work(number, connection)

    with ThreadPoolExecutor(CLIENTS) as clients:
        return Counter(status for statuses in clients.map(client, range(CLIENTS)) for status in statuses)


def cost(process: psutil.Process, work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of a process's processor time."""
    start, used = time.perf_counter(), sum(process.cpu_times()[:2])
    work()
    return time.perf_counter() - start, sum(process.cpu_times()[:2]) - used


def compare_rates(gallery: Gallery, address: str, server: psutil.Process, probes: list[Person]) -> None:
    requests = [Request.of("/identify", probe) for probe in probes]

    def over_http() -> None:
        waiting = iter(requests)
        statuses = by_clients(address, lambda _, connection: [one.send(connection) for one in waiting])
        if set(statuses) != {200}:
            sys.exit(f"Some searches failed: {statuses}")

    rounds = [
        (cost(psutil.Process(), lambda: gallery.identify(probes)), cost(server, over_http))
        for _ in range(1 + ROUNDS)
    ][1:]
    for which, unit in enumerate(("second", "second of processor time")):
        library, service = (len(probes) / median(one[side][which] for one in rounds) for side in (0, 1))
        share = median(alone[which] / served[which] for alone, served in rounds)
        print(f"Searches a {unit}: library {library:.0f}, service {service:.0f}; in a round, {share:.0%}")


def mix(gallery: Gallery, address: str, server: psutil.Process, people: list[Person], seconds: float) -> None:
    """Each client enrols its newcomers in turn, over and over with ``replace``, and searches in between."""
    searches = [Request.of("/identify", some(person, slice(2, 3))) for person in people]
    enrolments = {
        f"new {n}": Request.of("/enroll", some(person, slice(2)), subject=f"new {n}", replace="true")
        for n, person in enumerate(people[PEOPLE:])
    }
    end, acknowledged, memory = time.monotonic() + seconds, set(), []

    def work(client: int, connection: HTTPConnection) -> list[int]:
        own, statuses = list(enrolments)[client::CLIENTS], []
        while time.monotonic() < end:
            own.append(name := own.pop(0))
            statuses.append(enrolments[name].send(connection))
            if statuses[-1] == 200:
                acknowledged.add(name)
            for _ in range(SEARCHES_AN_ENROLMENT):
                statuses.append(searches[(client + len(statuses)) % len(searches)].send(connection))
            memory.append(server.memory_info().rss / 1e6)
        return statuses

    statuses = by_clients(address, work)
    whole, enrolled = dict.fromkeys(people[0], 2), gallery.people()
    lost = sum(enrolled.get(name) != whole for name in acknowledged)
    print(f"Mixed for {seconds:g} s: statuses {dict(statuses)}; {lost} of {len(acknowledged)} people lost")
    print(f"Damage: {gallery.check() or 'none'}")
    fifths = (median(memory[n * len(memory) // 5 : (n + 1) * len(memory) // 5]) for n in range(5))
    print("The server's memory in each fifth, MB:", *(f"{size:.0f}" for size in fifths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traits", nargs="*", default=["face", "fingerprint"])
    parser.add_argument("--seconds", type=float, default=60, help="of mixed load; 0 for none")
    arguments = parser.parse_args()
    people = [draw(arguments.traits, number) for number in range(PEOPLE + NEWCOMERS)]
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "people.gallery"))
        gallery.enroll({f"person {n}": some(one, slice(2)) for n, one in enumerate(people[:PEOPLE])})
        print(f"{len(gallery)} people, by {gallery.index.matchers()}")
        with serving(gallery.path, arguments.traits) as (address, server):
            probes = [some(people[n % len(people)], slice(2, 3)) for n in range(PROBES)]
            compare_rates(gallery, address, server, probes)
            if arguments.seconds:
                mix(gallery, address, server, people, arguments.seconds)


if __name__ == "__main__":
    main()
