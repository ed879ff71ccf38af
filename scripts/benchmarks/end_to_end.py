"""The main job on real data: the 40 orl people, each given a finger, enrolled from one folder and identified."""

import shutil
import tempfile
from pathlib import Path

from PIL import Image

from multibio.datasets import Sample
from multibio.pipeline import Gallery
from scripts.harness.protocols import load_set

FINGER_SETS = ("fvc2000-db2", "fvc2000-db3", "fvc2002-db1", "fvc2004-db1")
SAMPLES = 8  # of each trait: half are enrolled, and each of the rest is one probe


def write_people(folder: Path, half_prints: bool = False) -> None:
    """``people/<name>/<trait>/`` and ``probes/<name>-<n>/<trait>/``; prints may be cut to their upper half."""
    fingers = [samples for name in FINGER_SETS for samples in load_set("fingerprint", name).values()]
    for (name, faces), prints in zip(load_set("face", "orl").items(), fingers, strict=True):
        for number, samples in enumerate(zip(faces[:SAMPLES], prints, strict=True)):
            home = f"people/{name}" if number < SAMPLES // 2 else f"probes/{name}-{number}"
            for sample in samples:
                _write(sample, folder / home / sample.modality / f"{number}.png", half_prints)


def _write(sample: Sample, path: Path, half_prints: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with sample.open() as source:
        if half_prints and sample.modality == "fingerprint":
            image = Image.open(source)
            image.crop((0, 0, image.width, image.height // 2)).save(path, dpi=image.info["dpi"])
        else:
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)


def rank1_errors(gallery: Gallery, probes: Path, modality: str | None = None) -> int:
    """How many of the 160 probes fail, or have someone else at rank 1."""
    found = gallery.identify(probes, modality, top=1)
    return sum(
        not one.candidates or one.candidates[0].subject != one.probe.partition("-")[0] for one in found
    )


def run(folder: Path, matcher: str | None, half_prints: bool) -> dict[str, int]:
    write_people(folder, half_prints)
    gallery = Gallery(folder / "people.gallery")
    gallery.enroll(folder / "people", matcher=matcher)
    return {m or "fused": rank1_errors(gallery, folder / "probes", m) for m in ("face", "fingerprint", None)}


if __name__ == "__main__":
    for title, matcher, half in (("Defaults", None, False), ("eigenface, half prints", "eigenface", True)):
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{title}: rank-1 errors in 160 probes:", run(Path(scratch), matcher, half))
