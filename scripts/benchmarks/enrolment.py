"""Enrolling through the service, against the library:

    python -m scripts.harness.avx2 scripts.benchmarks.enrolment [TRAIT]...

Up to 50 real people with two samples each go into a new gallery, in alternating rounds. Sixteen clients, who
send one person a request, are held against one call for everyone. One client is held against a call for each.
"""

import sys
import tempfile
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import psutil

from multibio.matchers import catalogue
from multibio.pipeline import Gallery
from scripts.benchmarks.service import Person, Request, by_clients, cost, serving
from scripts.harness.calibration_sets import SETS
from scripts.harness.protocols import load_set

PEOPLE, SAMPLES, ROUNDS = 50, 2, 3


def real_people(trait: str) -> dict[str, Person]:
    people = [own[:SAMPLES] for name in SETS[trait] for own in load_set(trait, name).values()][:PEOPLE]
    return {
        f"person {n}": {trait: [Path(str(s.source)).read_bytes() for s in own]}
        for n, own in enumerate(people)
    }


def compare(trait: str, folder: Path) -> None:
    people, own, served = real_people(trait), folder / "library.gallery", folder / "served.gallery"
    requests = [Request.of("/enroll", one, subject=name, force="true") for name, one in people.items()]

    def through_library(together: bool) -> None:
        gallery = Gallery(own)
        for some in [people] if together else ({name: one} for name, one in people.items()):
            gallery.enroll(some, force=True)

    def through_service(address: str, together: bool) -> None:
        waiting = iter(requests)

        def work(client: int, connection: HTTPConnection) -> list[int]:
            return [one.send(connection) for one in waiting] if together or not client else []

        assert set(by_clients(address, work)) <= {200, 422}

    with serving(served, [trait]) as (address, server):
        for clients, together, count in (("16 clients", True, 1 + ROUNDS), ("1 client", False, ROUNDS)):
            rounds = []
            for _ in range(count):
                library = cost(psutil.Process(), partial(through_library, together))
                rounds.append((library, cost(server, partial(through_service, address, together))))
                assert Gallery(own).people() == Gallery(served).people()
                own.unlink()
                served.unlink()
            clock, processor = (
                median(service[n] / library[n] for library, service in rounds[-ROUNDS:]) for n in (0, 1)
            )
            print(
                f"{trait}, {clients}: {processor:.2f} times the library's {rounds[-1][0][1]:.2f} s of "
                f"processor time, and {clock:.2f} times by the clock",
                flush=True,
            )


def main(traits: list[str]) -> None:
    for trait in traits or catalogue():
        with tempfile.TemporaryDirectory() as folder:
            compare(trait, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
