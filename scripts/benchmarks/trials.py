"""A list of trials of the size of VoxCeleb1-E, on synthetic vectors: everything but the extraction itself.

Each file holds its own template. Each step runs in a new process, for its processor time and peak memory.
Usage: python -m scripts.benchmarks.trials
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from multibio.datasets.traits import Trait, declare
from multibio.pipeline import Gallery, compare, evaluate
from scripts.synthetic import vectors

PEOPLE, FILES_EACH, TRIALS = 1250, 80, 500_000
NOISE = 1.6  # for an EER of a few percent


def write(folder: Path) -> None:
    """The files, a list in VoxCeleb's format, Kaldi's scores for it, and a table of attributes."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(PEOPLE), FILES_EACH)
    samples = vectors.captures(vectors.identities(PEOPLE)[person], 0, NOISE)
    names = [f"id{who:05d}/video{at % 4}/{at:06d}" for at, who in enumerate(person)]
    for name, vector in zip(names, samples, strict=True):
        (path := folder / "files" / f"{name}.vec").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(vector.tobytes())
    first, anyone = random.integers(len(names), size=(2, TRIALS))
    mate = person[first] * FILES_EACH + (first + random.integers(1, FILES_EACH, TRIALS)) % FILES_EACH
    pairs = np.stack([first, np.where(np.arange(TRIALS) % 2, anyone, mate)], axis=1).tolist()
    ids = [name.replace("/", "-") for name in names]
    lines = {
        "trials": (f"{person[a] == person[b]:d} {names[a]}.vec {names[b]}.vec" for a, b in pairs),
        "scores": (f"{ids[a]} {ids[b]} {samples[a] @ samples[b]:.6f}" for a, b in reversed(pairs)),
        "people.csv": ["subject,half", *(f"id{who:05d},{who % 2}" for who in range(PEOPLE))],
    }
    for name, rows in lines.items():
        (folder / name).write_text("\n".join(rows))

    enrolled = {
        f"other{n}": list(vectors.captures(np.tile(one, (4, 1)), n + 1, NOISE))
        for n, one in enumerate(vectors.identities(60, 1))
    }
    Gallery(folder / "calibration").enroll(enrolled, "vector", force=True)


def run(step: str, folder: Path) -> None:
    declare(Trait("vector", suffixes=["vec"]))
    vectors.install()
    start, found = time.process_time(), ""
    if step == "write":
        write(folder)
    elif step == "compare":
        pairs = compare(folder / "files", pairs=folder / "trials", gallery=folder / "calibration")
        read = time.process_time()
        found = (
            f"{sum(map(bool, pairs)):,} matches; scoring and deciding took {time.process_time() - read:.1f} s"
        )
    else:
        source = folder / ("files" if step == "evaluate" else "scores")
        [system] = evaluate(source, pairs=folder / "trials", groups=folder / "people.csv").systems
        found = (
            f"EER {system.verification.eer.value:.3%}, minDCF {system.verification.min_dcf[0].dcf.value:.4f}"
        )
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{step:10}{time.process_time() - start:6.1f} s{memory:6.0f} MiB  {found}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run(sys.argv[1], Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for name in ("write", "compare", "evaluate", "kaldi"):
                subprocess.run([sys.executable, "-m", __spec__.name, name, scratch], check=True)
