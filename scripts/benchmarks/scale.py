"""A gallery of a million synthetic 128-d templates: python -m scripts.benchmarks.scale FOLDER [PEOPLE]

The galleries are built in FOLDER once. With MULTIBIO_TEST_DATA set, lfw's people are hidden among the synthetic
ones, as sface embeds them. Needs faiss-cpu. Both sides get the threads of MULTIBIO_THREADS.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from multibio.matchers import get_matcher
from multibio.matchers.vectors import unit_rows
from multibio.pipeline import Gallery
from multibio.pipeline.execution import cores
from scripts.harness.protocols import extract_set, load_set, wall_seconds
from scripts.synthetic import vectors as synthetic_vectors

PROBES, AT_ONCE, TOP = 2048, 256, 5


def real_mates() -> tuple[np.ndarray, np.ndarray]:
    """An enrolled and a probe vector for each real person."""
    if "MULTIBIO_TEST_DATA" not in os.environ:
        return np.empty((2, 0, synthetic_vectors.DIMENSIONS), np.float32)
    people = {name: samples[:2] for name, samples in load_set("face", "lfw").items()}
    pairs = [pair for pair in extract_set(get_matcher("face", "sface"), people).values() if all(pair)]
    first, second = zip(
        *([template["vector"] for template in pair if template] for pair in pairs), strict=True
    )
    return unit_rows(np.array(first)), unit_rows(np.array(second))


def build(folder: Path, people: int) -> None:
    vectors = synthetic_vectors.identities(people)
    enrolled, asked = real_mates()
    mates = np.random.default_rng(0).choice(people, PROBES, replace=False)
    probes = synthetic_vectors.captures(vectors[mates], 1)
    vectors[mates[: len(enrolled)]], probes[: len(asked)] = enrolled, asked
    np.savez(folder / "probes", probes=probes, mates=mates, real=len(asked))
    np.save(folder / "vectors", vectors)
    Gallery(folder / "ten.gallery").enroll({str(n): vectors[n] for n in range(10)}, "vector")
    start = time.perf_counter()
    for first in range(0, people, 100_000):
        batch = {str(n): vectors[n] for n in range(first, min(first + 100_000, people))}
        Gallery(folder / "large.gallery").enroll(batch, "vector")
    print(f"Enrolled {people:,} in {time.perf_counter() - start:.0f} s")


def search(folder: Path) -> None:
    stored, gallery = np.load(folder / "probes.npz"), Gallery(folder / "large.gallery")
    probes = list(stored["probes"])
    print(
        f"First search, which loads the gallery: {wall_seconds(lambda: gallery.identify(probes[0]), 1):.2f} s"
    )
    found = gallery.identify(probes, top=TOP)
    ours = [wall_seconds(lambda n=n: gallery.identify(probes[:n], top=TOP)) for n in (1, AT_ONCE)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    vectors = np.load(folder / "vectors.npy")
    print(f"Peak memory {peak / 1e6:.0f} MB: {peak / vectors.nbytes:.2f} times the float32 vectors")

    import faiss

    faiss.omp_set_num_threads(cores())
    faiss.cvar.distance_compute_blas_threshold = 20
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    for count, own in zip((1, AT_ONCE), ours, strict=True):
        peer = wall_seconds(lambda count=count: flat.search(stored["probes"][:count], TOP))
        print(
            f"{count} at once: {own * 1e3:.1f} ms, faiss {peer * 1e3:.1f} ms: {peer / own:.1f} times as fast"
        )
    ranked = np.array([[int(candidate.subject) for candidate in one.candidates] for one in found])
    same = (ranked == flat.search(stored["probes"], TOP)[1]).all(axis=1)
    real = int(stored["real"])
    print(f"The same top {TOP} as faiss for {same.sum()} of {len(same)} probes")
    print(f"Real mates at rank 1: {np.sum(ranked[:real, 0] == stored['mates'][:real])} of {real}")

    newcomers = iter(synthetic_vectors.identities(7, seed=time.time_ns()))
    adding = wall_seconds(lambda: gallery.enroll({f"new {time.time_ns()}": next(newcomers)}, "vector"))
    print(f"Adding one person, with the check for duplicates: {adding * 1e3:.1f} ms")
    gallery.remove(*(name for name in gallery.people() if name.startswith("new")))


def claim(gallery: Path) -> None:
    assert Gallery(gallery).verify(synthetic_vectors.identities(10)[3], "3")


def in_new_process(step: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", __spec__.name, step, *map(str, arguments)], check=True)


def main(first: str, *rest: str) -> None:
    synthetic_vectors.install()
    if first == "--build":
        build(Path(rest[0]), int(rest[1]))
    elif first in ("--search", "--claim"):
        (search if first == "--search" else claim)(Path(rest[0]))
    else:
        folder = Path(first)
        folder.mkdir(exist_ok=True)
        if not (folder / "large.gallery").exists():
            in_new_process("--build", folder, *rest or [10**6])
        large, ten = (
            wall_seconds(lambda n=n: in_new_process("--claim", folder / f"{n}.gallery"))
            for n in ("large", "ten")
        )
        print(f"A claim in a new process: {large:.2f} s, against {ten:.2f} s among ten people")
        in_new_process("--search", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
