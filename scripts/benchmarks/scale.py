"""A gallery of a million synthetic 128-d templates:

    python -m scripts.harness.avx2 scripts.benchmarks.scale FOLDER [PEOPLE]

The galleries are built in FOLDER once. Needs faiss-cpu. Searches are timed by the processor, on one thread.
"""

import os
import resource
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import numpy as np

from multibio.matchers import Templates
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline import Gallery
from multibio.pipeline.results import Identifications
from multibio.pipeline.search import candidates
from scripts.synthetic import vectors as synthetic_vectors

PROBES, AT_ONCE, TOP, KEEP = 1024, 256, 5, 16
ROUNDS = {1: 40, AT_ONCE: 3}  # for so many probes; the quickest counts
NOISES = (0.6, 1.4)  # of the probes, which gives mates' cosines from 0.86 down to 0.58
TRAINED_ON = 20_000  # vectors, by faiss's indexes
INDEXES = ("SQ8", "PQ128x4fs", "PQ64x4fs")  # 8, 4 and 2 bits a number
REFINED = (2, 4, 8, 16, 100, 200, 400, 800)  # times the results asked for, that faiss scores in full


def cpu_once(work: Callable[[], object]) -> float:
    return timeit.timeit(work, timer=time.process_time, number=1)


def build(folder: Path, people: int) -> None:
    vectors = synthetic_vectors.lifelike(people)
    chance = np.random.default_rng(0)
    mates = chance.choice(people, PROBES // 2, replace=False)
    # Every second probe is a stranger's.
    truths = np.stack([vectors[mates], synthetic_vectors.lifelike(len(mates), 1)], axis=1).reshape(PROBES, -1)
    probes = synthetic_vectors.captures(truths, 1, chance.uniform(*NOISES, (PROBES, 1)))
    np.savez(folder / "probes", probes=probes, third=vectors[3])
    np.save(folder / "vectors", vectors)
    Gallery(folder / "ten.gallery").enroll({str(n): vectors[n] for n in range(10)}, "vector")
    start = time.process_time()
    for first in range(0, people, 100_000):
        batch = {str(n): vectors[n] for n in range(first, min(first + 100_000, people))}
        Gallery(folder / "large.gallery").enroll(batch, "vector")
    print(f"Enrolled {people:,} in {time.process_time() - start:.0f} s")


def search(folder: Path) -> None:
    stored, gallery = np.load(folder / "probes.npz"), Gallery(folder / "large.gallery")
    probes = stored["probes"]

    def ours(count: int) -> Identifications:
        return gallery.identify(list(probes[:count]), top=TOP)

    first, second = (cpu_once(partial(ours, 1)) for _ in range(2))
    print(
        f"The first search, which loads the gallery: {first:.2f} s; the second, which sketches it: {second:.2f} s"
    )
    found = ours(PROBES)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    vectors = np.load(folder / "vectors.npy")
    print(f"Peak memory {peak / 1e6:.0f} MB: {peak / vectors.nbytes:.2f} times the float32 vectors")

    import faiss

    faiss.omp_set_num_threads(1)
    faiss.cvar.distance_compute_blas_threshold = 20
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    exact = flat.search(probes, TOP)[1]
    ranked = np.array([[int(candidate.subject) for candidate in one.candidates] for one in found])
    same, deciding = ((ranked == exact)[:, :ranks].all(axis=1).sum() for ranks in (TOP, 2))
    print(f"Of {PROBES} probes, the exact top {TOP} for {same}, and the top 2, which decide, for {deciding}")
    print(
        f"Matches: {sum(map(bool, found[::2]))} of the enrolled, {sum(map(bool, found[1::2]))} of the strangers"
    )

    view = gallery.index.view(["vector"])
    (scorer,) = view.scorers

    def scan(count: int) -> None:
        """Our part that an index would replace."""
        asked, shards = (
            Templates.from_stacks(vector=probes[:count]),
            [s[scorer.key].groups for s in view.shards],
        )
        cast(VectorMatcher, scorer.matcher).nearest(asked, shards, scorer.state, KEEP)

    def compare(name: str, index: Any) -> None:
        for count, rounds in ROUNDS.items():
            works = partial(ours, count), partial(scan, count), partial(index.search, probes[:count], TOP)
            own, alone, peer = (
                np.min([[cpu_once(work) for work in works] for _ in range(rounds)], axis=0) * 1e3
            )
            print(
                f"  {count} at once: {name} {peer:.1f} ms; identify {own:.1f} ms, {peer / own:.2f} times as fast; "
                f"its scan {alone:.1f} ms, {peer / alone:.2f} times"
            )

    compare("flat", flat)
    with patch.object(candidates, "is_one_scan", return_value=False):
        for count, rounds in ROUNDS.items():
            seconds = min(cpu_once(partial(ours, count)) for _ in range(rounds))
            print(f"  {count} at once, shard by shard, as on a cluster: {seconds * 1e3:.1f} ms")
    for name in INDEXES:
        coarse = faiss.index_factory(vectors.shape[1], name, faiss.METRIC_INNER_PRODUCT)
        building = cpu_once(partial(coarse.train, vectors[:TRAINED_ON])) + cpu_once(
            partial(coarse.add, vectors)
        )
        refined = faiss.IndexRefine(coarse, flat)
        for refined.k_factor in REFINED:
            if (refined.search(probes[:AT_ONCE], TOP)[1] == exact[:AT_ONCE]).all(
                axis=1
            ).mean() >= same / PROBES:
                break
        print(
            f"{name}, built in {building:.1f} s, with the best {TOP * refined.k_factor:.0f} scored in full:"
        )
        compare(name, refined)

    newcomers = synthetic_vectors.lifelike(7, seed=time.time_ns())
    adding = min(
        cpu_once(partial(gallery.enroll, {f"new {n}": one}, "vector")) for n, one in enumerate(newcomers)
    )
    print(f"Adding one person, with the check for duplicates: {adding * 1e3:.1f} ms")
    gallery.remove(*(name for name in gallery.people() if name.startswith("new")))


def claim(gallery: Path) -> None:
    probe = np.load(gallery.with_name("probes.npz"))["third"]
    seconds = cpu_once(lambda: Gallery(gallery).verify(probe, "3"))
    print(f"The first claim of a process, in {gallery.name}: {seconds * 1e3:.0f} ms")


def in_new_process(step: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", __spec__.name, step, *map(str, arguments)], check=True)


def main(first: str, *rest: str) -> None:
    synthetic_vectors.install()
    os.environ["MULTIBIO_THREADS"] = "1"  # for the steps' processes
    if first == "--build":
        build(Path(rest[0]), int(rest[1]))
    elif first in ("--search", "--claim"):
        (search if first == "--search" else claim)(Path(rest[0]))
    else:
        folder = Path(first)
        folder.mkdir(exist_ok=True)
        if not (folder / "large.gallery").exists():
            in_new_process("--build", folder, *rest or [10**6])
        for name in ("large", "ten"):
            in_new_process("--claim", folder / f"{name}.gallery")
        in_new_process("--search", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
