"""How long each change to a person takes in a large gallery: python -m scripts.benchmarks.edits FOLDER [PEOPLE]

The people are synthetic 128-d templates, a million by default. The gallery is kept in FOLDER for the next run.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from multibio.pipeline import Gallery
from scripts.synthetic import vectors

AT_ONCE = 100_000
REPEATS = 15


def filled(path: Path, people: int) -> Gallery:
    gallery = Gallery(path)
    for first in range(len(gallery) if gallery.exists() else 0, people, AT_ONCE):
        batch = vectors.identities(min(AT_ONCE, people - first), first)
        gallery.enroll({f"person {first + n}": one for n, one in enumerate(batch)}, "vector", matcher="given")
    return gallery


def main(folder: Path, people: int) -> None:
    vectors.install()
    gallery = filled(folder / "edits.gallery", people)
    names = [f"person {n * people // REPEATS}" for n in range(REPEATS)]
    doubles = {
        f"{name} again": one
        for name, one in zip(names, vectors.identities(REPEATS, time.time_ns()), strict=True)
    }
    gallery.enroll(doubles, "vector")
    steps: dict[str, Callable[[str], object]] = {
        "show": gallery.show,
        "set": lambda name: gallery.set(name, site=time.time_ns(), expires="2999-01-01"),
        "relabel": lambda name: gallery.relabel(name, "left", modality="vector"),
        "rename": lambda name: gallery.rename(f"{name} again", f"{name} too"),
        "join": lambda name: gallery.join(name, f"{name} too", force=True),
    }
    print(f"Among {len(gallery):,} people:")
    for title, step in steps.items():
        times = []
        for name in names:
            start = time.perf_counter()
            step(name)
            times.append(1000 * (time.perf_counter() - start))
        print(f"{title}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
