"""PostgreSQL against SQLite: python -m scripts.benchmarks.stores [PEOPLE]

Both hold the same synthetic 128-d templates, 100,000 by default. These need no extraction, so the store's share
of the time is as large as it can be. The stores take turns call by call, and so meet the same noise.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from multibio.pipeline import Gallery
from scripts.harness.postgres import Postgres
from scripts.synthetic import vectors

CALLS = 500
WARMING = 20  # calls that are not timed


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    assert work(*arguments)
    return time.perf_counter() - start


def compare(
    title: str,
    galleries: Sequence[Gallery],
    server: Postgres,
    call: Callable[[Gallery, int], object],
    turns: int,
) -> None:
    """By the clock, and by processor time with that of the database's own processes."""
    for turn, gallery in product(range(WARMING), galleries):
        call(gallery, turn)
    clock, processor, before = np.zeros((turns, 2)), np.zeros(2), server.processor_seconds()
    for turn in range(turns):
        for which in (turn % 2, 1 - turn % 2):
            start = time.process_time()
            clock[turn, which] = seconds(call, galleries[which], WARMING + turn)
            processor[which] += time.process_time() - start
    processor[1] += server.processor_seconds() - before
    measures = {
        "median": np.median(clock, axis=0),
        "fastest twentieth": np.quantile(clock, 0.05, axis=0),
        "processor time": processor / turns,
    }
    for measure, (file, database) in measures.items():
        times = f"SQLite {1000 * file:.2f} ms, PostgreSQL {1000 * database:.2f} ms"
        print(f"{title}, {measure}: {times}, {database / file:.2f} times")


def main(count: int) -> None:
    vectors.install()
    people = vectors.identities(count)
    probes, newcomers = vectors.captures(people, 0, 0.3), vectors.identities(CALLS, 1)
    spread = [turn * count // (WARMING + CALLS) for turn in range(WARMING + CALLS)]
    with tempfile.TemporaryDirectory() as folder, Postgres(durable=True) as server:
        galleries = Gallery(Path(folder, "g")), Gallery(server.address())
        everyone = {f"person {n}": one for n, one in enumerate(people)}
        took = [seconds(gallery.enroll, everyone, "vector") for gallery in galleries]
        print(f"Enrolling {count:,} people: SQLite {took[0]:.1f} s, PostgreSQL {took[1]:.1f} s")
        compare("A warm search", galleries, server, lambda g, turn: g.identify(probes[spread[turn]]), CALLS)
        compare(
            "A claim",
            galleries,
            server,
            lambda g, t: g.verify(probes[spread[t]], f"person {spread[t]}"),
            CALLS,
        )
        compare(
            "Adding one person",
            galleries,
            server,
            lambda g, t: g.enroll({f"new {t}": newcomers[t]}, "vector"),
            30,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
