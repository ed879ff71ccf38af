"""Two cores against one, and ten times the work: python -m scripts.benchmarks.growth [MODALITY]...

The cores are timed on ``multibio identify``, with a public set's files linked over and over as probes. The
growth is timed on synthetic vectors, in a new process for each size.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from multibio.pipeline import Gallery
from scripts.harness.calibration_sets import SETS
from scripts.harness.protocols import load_set, wall_seconds
from scripts.synthetic import vectors as synthetic_vectors

PROBES = {"face": 1500, "voice": 1500, "ear": 2000}  # or else 4,000: 15 to 25 s on one core


def cores(modality: str, folder: Path) -> None:
    people = load_set(modality, SETS[modality][0])
    Gallery(folder / "gallery").enroll({name: samples[:2] for name, samples in islice(people.items(), 10)})
    files = [Path(str(sample.source)).absolute() for samples in people.values() for sample in samples]
    (folder / "probes").mkdir()
    for number, file in enumerate(islice(cycle(files), PROBES.get(modality, 4000))):
        (folder / "probes" / f"{number}{file.suffix}").symlink_to(file)
    command = [sys.executable, "-m", "multibio.pipeline", "identify", "gallery", "probes", "--out", "-"]

    def seconds(count: int) -> float:
        pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count])), *command]
        return wall_seconds(lambda: subprocess.run(pinned, cwd=folder, capture_output=True), 1)

    one, two = seconds(1), seconds(2)
    print(f"{modality}: {number + 1} probes, {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}")


def grow(folder: Path, people: int, probes: int) -> None:
    synthetic_vectors.install()
    start, gallery = time.perf_counter(), Gallery(folder / "gallery")
    gallery.enroll({str(n): one for n, one in enumerate(synthetic_vectors.identities(people))}, "vector")
    enrolled = time.perf_counter()
    for _ in gallery.identify_each(list(synthetic_vectors.identities(probes, seed=1))):
        pass
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e3
    enrolling, searching = enrolled - start, time.perf_counter() - enrolled
    print(
        f"{people} people, {probes} probes: enrol {enrolling:.1f} s, search {searching:.1f} s, {peak:.0f} MB"
    )


def main(*words: str) -> None:
    if words[:1] == ("--grow",):
        with tempfile.TemporaryDirectory() as folder:
            grow(Path(folder), *map(int, words[1:]))
        return
    for modality in words or SETS:
        with tempfile.TemporaryDirectory() as folder:
            cores(modality, Path(folder))
    for sizes in [] if words else [(20_000, 2_000), (200_000, 2_000), (20_000, 20_000)]:
        subprocess.run([sys.executable, "-m", __spec__.name, "--grow", *map(str, sizes)], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
