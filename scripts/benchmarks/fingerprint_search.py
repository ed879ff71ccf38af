"""Search real prints hidden among synthetic ones: python -m scripts.benchmarks.fingerprint_search FOLDER

The synthetic templates and a gallery are built in FOLDER once, which takes a few minutes. Needs ``nbis-py``.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.synthetic.fingerprint import DPI, finger, impression
from multibio.matchers import Groups, Templates
from multibio.matchers.fingerprint.prints import view, view_all
from multibio.matchers.fingerprint.search import sieve
from multibio.pipeline import Gallery
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.records.encoding import decode_entries, encode_entries
from scripts.benchmarks.fingerprint import MATCHER, SETS, extracted, time_nbis
from scripts.harness.protocols import cpu_seconds, load_set

SYNTHETIC, IMPRESSIONS = 10_000, 4  # prints, and how many of them are of one finger
LARGE = 100_000  # prints in the gallery whose memory is measured; the synthetic ones repeat
KEEP = 16  # what `identify` asks for by default


def synthetic_prints(folder: Path) -> Templates:
    """Every other finger is the mirror image of the one before, which halves the time to grow them."""
    if not (file := folder / "synthetic.templates").exists():
        rows = []
        for person in range(SYNTHETIC // IMPRESSIONS // 2):
            grown, chance = finger(person), np.random.default_rng(person)
            for skin in [grown] * IMPRESSIONS + [np.fliplr(grown).copy()] * IMPRESSIONS:
                template = MATCHER.extract(Sample(impression(skin, chance), "fingerprint", dpi=DPI))
                rows.append((len(rows), "", len(rows), template))
        file.write_bytes(encode_entries(Entries.of(rows)))
    return decode_entries(file.read_bytes()).templates


def search(synthetic: Templates, enrolled: int, peer_seconds: float) -> None:
    """Each real finger enrols its first impressions, and its last four are probes."""
    real = [[*filter(None, own)] for name in SETS for own in extracted(name).values()]
    rows = Templates.join([Templates.of(t for own in real for t in own[:enrolled]), synthetic])
    gallery = Groups(rows, np.arange(0, len(rows) + 1, enrolled))
    probes, mates = Templates.of(t for own in real for t in own[-4:]), np.repeat(range(len(real)), 4)

    prints, shares, found = view_all(rows), [], 0
    for probe, mate in zip(probes, mates, strict=True):
        *early, (best, scores) = sieve(view(probe), prints, gallery.starts, KEEP)
        found += best[scores.argmax()] == mate
        shares.append(
            [(mate in p, np.sum((p < len(real)) & (p != mate)), np.sum(p >= len(real))) for p, _ in early]
        )
    in_full = np.sum(MATCHER.compare(probes, gallery, {}).argmax(axis=1) == mates)
    some = probes.take(range(0, len(probes), 4))
    seconds = cpu_seconds(lambda: MATCHER.search(some, gallery, {}, KEEP)) / len(some) / len(rows)

    print(f"{len(rows):,} prints, {enrolled} a finger: {seconds * 1e6:.2f} µs each")
    print(f"  {peer_seconds / seconds:.0f} times as fast as nbis-py's {peer_seconds * 1e6:.0f} µs")
    print(f"  rank-1 {found / len(mates):.2%}, and {in_full / len(mates):.2%} if all are compared in full")
    for stage, share in enumerate(np.mean(shares, axis=0) / (1, len(real) - 1, len(gallery) - len(real)), 1):
        line = "  stage {} passes {:.1%} of mates, {:.1%} of real, {:.1%} of synthetic strangers"
        print(line.format(stage, *share))


def real_fingers() -> dict[str, list[Sample]]:
    return {
        f"{name} {own}": samples for name in SETS for own, samples in load_set("fingerprint", name).items()
    }


def build(folder: Path) -> None:
    synthetic = synthetic_prints(folder)

    real = {name: samples[0].source for name, samples in real_fingers().items()}
    numbers = {str(number): number.to_bytes(4) for number in range(LARGE - len(real))}
    gallery = Gallery(folder / "large.gallery")
    gallery.enroll(real, "fingerprint")
    # To spare 90,000 extractions, each further sample is just the number of a template.
    with patch.object(
        MATCHER, "extract", lambda sample: synthetic[int.from_bytes(sample.source) % SYNTHETIC]
    ):
        gallery.enroll(numbers, "fingerprint")


def identify(folder: Path) -> None:
    gallery = Gallery(folder / "large.gallery")
    probes = {name: samples[-1].source for name, samples in real_fingers().items()}
    gallery.identify(next(iter(probes.values())))
    start = time.process_time()
    results = gallery.identify(list(probes.values()))
    seconds = (time.process_time() - start) / len(probes)
    right = sum(result.candidates[0].subject == name for name, result in zip(probes, results, strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"A gallery of {LARGE:,}: {seconds:.2f} s a probe, {right} of {len(probes)} right, {peak / 1e9:.2f} GB"
    )


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    # Each has a process of its own, so that the peak of memory is that of searching.
    for step in ["identify"] if (folder / "large.gallery").exists() else ["build", "identify"]:
        subprocess.run([sys.executable, "-m", __spec__.name, folder, step], check=True)
    sets = ([s.open().read() for own in load_set("fingerprint", name).values() for s in own] for name in SETS)
    peer_seconds = float(np.mean([time_nbis(files)[1] for files in sets]))
    for enrolled in (1, IMPRESSIONS):
        search(synthetic_prints(folder), enrolled, peer_seconds)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    {"main": main, "build": build, "identify": identify}[[*sys.argv, "main"][2]](Path(sys.argv[1]))
