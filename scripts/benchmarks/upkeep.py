"""How long a merge, a backup and an erasure hold up claims: python -m scripts.benchmarks.upkeep [PEOPLE]

The people are synthetic 128-d templates. Another process makes claims meanwhile.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from multibio.pipeline import Gallery
from scripts.synthetic import vectors as synthetic_vectors

SERVED = 100  # people in the gallery before the merge
REST = 0.02  # seconds between claims


def claim(path: Path, pipe: Connection) -> None:
    """Answer each message with the seconds that the slowest claim since the last one took."""
    synthetic_vectors.install()
    gallery, probe, slowest = Gallery(path), synthetic_vectors.identities(SERVED)[3], 0.0
    while True:
        start = time.perf_counter()
        assert gallery.verify(probe, "served 3")
        slowest = max(slowest, time.perf_counter() - start)
        if pipe.poll(REST):
            pipe.recv()
            pipe.send(slowest)
            slowest = 0.0


def main(people: int) -> None:
    synthetic_vectors.install()
    with tempfile.TemporaryDirectory() as folder:
        served, other = Gallery(Path(folder, "served")), Gallery(Path(folder, "other"))
        served.enroll(
            {f"served {n}": v for n, v in enumerate(synthetic_vectors.identities(SERVED))}, "vector"
        )
        other.enroll({str(n): v for n, v in enumerate(synthetic_vectors.identities(people, 1))}, "vector")
        ours, theirs = multiprocessing.Pipe()
        claimant = multiprocessing.get_context("spawn").Process(
            target=claim, args=(served.path, theirs), daemon=True
        )
        claimant.start()
        steps: dict[str, Callable[[], object]] = {
            "Start-up": lambda: None,
            f"Merging {people:,} people": lambda: served.merge(other),
            "A backup": lambda: served.backup(Path(folder, "copy")),
            "Erasing one person": lambda: served.remove("7"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            seconds = time.perf_counter() - start
            ours.send(None)
            print(f"{name}: {seconds:.2f} s; the slowest claim took {ours.recv():.2f} s")
        claimant.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
