"""Every verb through the library, the command line and the service, on real samples.

    python -m scripts.benchmarks.verbs [MODALITY[.NAME]]...

A modality alone means its default matcher. Times are wall-clock milliseconds, the lesser of two runs. A batch is
up to 100 samples. Enrolment is forced: its checks run, but hold nobody up.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.matchers.networks.models import model_path
from multibio.matchers.registry import default_matcher
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline import Gallery, calibrate, compare, embed, evaluate, group, inspect, liveness, verify
from multibio.pipeline.pages import group_report
from scripts.benchmarks.service import Person, Request, by_clients, serving
from scripts.harness.calibration_sets import SETS
from scripts.harness.protocols import extract_set, load_set, wall_seconds

PEOPLE, SAMPLES = 50, 4  # at most: half of each person's samples are enrolled, and half are probes
LIBRARIES = {"av", "cv2", "numba", "numpy", "openvino", "PIL", "scipy", "skimage", "sklearn", "soxr", "typer"}

Work = Callable[[], object]


class Verb(NamedTuple):
    """One job, by each way that offers it."""

    name: str
    library: Work
    command: Work
    service: Work | None = None
    runs: int = 2

    def times(self) -> str:
        ways = filter(None, (self.library, self.command, self.service))
        return " / ".join(f"{wall_seconds(work, self.runs) * 1e3:,.0f}" for work in ways)


@dataclass(frozen=True)
class Job:
    """One matcher's files: ``people/``, ``probes/`` and a gallery of the people."""

    matcher: Matcher
    folder: Path

    @property
    def gallery(self) -> Path:
        return self.folder / "gallery"

    @property
    def probes(self) -> list[Path]:
        return sorted((self.folder / "probes").glob("*/*"))

    @property
    def lent(self) -> Gallery | None:
        """The gallery, for a matcher that cannot compare a pair without one."""
        return Gallery(self.gallery) if self.matcher.needs_training else None

    @property
    def options(self) -> list[object]:
        """The trait and the matcher, and then any ``lent`` gallery."""
        chosen = ["--modality", self.matcher.modality, "--matcher", self.matcher.name]
        return [*chosen, *["--gallery", self.gallery] * self.matcher.needs_training]

    def write(self) -> None:
        people = {
            f"{name}-{subject}": samples[:SAMPLES]
            for name in SETS[self.matcher.modality]
            for subject, samples in load_set(self.matcher.modality, name).items()
        }
        people = dict(list(people.items())[:PEOPLE])
        for subject, templates in extract_set(self.matcher, people).items():
            usable = [sample for sample, template in zip(people[subject], templates, strict=True) if template]
            for number, sample in enumerate(usable if len(usable) > 1 else []):
                (home := self.folder / ("people", "probes")[number % 2] / subject).mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copy(str(sample.source), home)
        Gallery(self.gallery).enroll(
            self.folder / "people", self.matcher.modality, matcher=self.matcher.name, force=True
        )


def python(*words: object) -> str:
    run = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    assert run.returncode in (0, 1, 3), run.stderr
    return run.stderr


def command(*words: object) -> Work:
    return partial(python, "-m", "multibio.pipeline", *words)


def sent(address: str, requests: list[Request]) -> None:
    waiting = iter(requests)
    statuses = by_clients(address, lambda _, connection: [one.send(connection) for one in waiting])
    assert set(statuses) == {200}, statuses


def request(address: str, path: str, samples: Person, **options: str) -> Work:
    return partial(sent, address, [Request.of(path, samples, **options)])


def single_verbs(job: Job, address: str) -> Iterator[Verb]:
    trait, name, gallery = job.matcher.modality, job.matcher.name, Gallery(job.gallery)
    first, second, *_ = job.probes
    person, one, other = first.parent.name, [first.read_bytes()], [second.read_bytes()]
    yield Verb(
        "a pair",
        partial(verify, first, second, trait, matcher=name, gallery=job.lent),
        command("verify", first, second, *job.options),
        request(address, "/verify-pair", {f"a.{trait}": one, f"b.{trait}": other}),
    )
    yield Verb(
        "a claim",
        partial(gallery.verify, first, person),
        command("verify", first, "--gallery", job.gallery, "--claim", person),
        request(address, "/verify", {trait: one}, claim=person, fmr="0.5"),
    )
    yield Verb(
        "one search",
        partial(gallery.identify, first),
        command("identify", job.gallery, first),
        request(address, "/identify", {trait: one}),
    )
    yield Verb(
        "inspect",
        partial(inspect, first, None, trait, matcher=name, gallery=job.lent),
        command("inspect", first, *job.options, "--out", job.folder / "out.png"),
        request(address, "/inspect", {trait: one}),
    )


def gallery_verbs(job: Job, address: str, empty: str) -> Iterator[Verb]:
    trait, name, gallery, fresh = job.matcher.modality, job.matcher.name, Gallery(job.gallery), count()
    people, probes = job.folder / "people", job.folder / "probes"
    files = {home.name: [file.read_bytes() for file in home.iterdir()] for home in people.iterdir()}
    enrolments = [
        Request.of("/enroll", {trait: files[who]}, subject=who, force="true", matcher=name) for who in files
    ]
    yield Verb(
        "enrol a batch",
        lambda: Gallery(job.folder / f"new-{next(fresh)}").enroll(people, trait, matcher=name, force=True),
        lambda: command("enroll", job.folder / f"new-{next(fresh)}", people, "--force", *job.options[:4])(),
        partial(sent, empty, enrolments),
        runs=1,  # the service has everyone after that
    )
    yield Verb(
        "identify a batch",
        partial(gallery.identify, probes),
        command("identify", job.gallery, probes, "--out", "-"),
        partial(sent, address, [Request.of("/identify", {trait: [one.read_bytes()]}) for one in job.probes]),
    )
    yield Verb(
        "duplicates",
        gallery.duplicates,
        command("gallery", "duplicates", job.gallery),
        request(address, "/duplicates", {}, false_pairs="1"),
    )


def batch_verbs(job: Job) -> Iterator[Verb]:
    probes, page = job.folder / "probes", job.folder / "out.html"
    chosen = {"modality": job.matcher.modality, "matcher": job.matcher.name, "gallery": job.lent}
    yield Verb(
        "compare a batch",
        lambda: list(compare(probes, **chosen)),
        command("compare", probes, *job.options, "--out", "-"),
    )
    yield Verb(
        "group a batch",
        partial(group, probes, **chosen),
        command("group", probes, *job.options, "--out", "-"),
    )
    yield Verb(
        "group a batch, with a report",
        lambda: group_report(group(probes, **chosen)).save(page),
        command("group", probes, *job.options, "--out", "-", "--report", page),
    )
    yield Verb(
        "evaluate a batch",
        partial(evaluate, probes, job.matcher.modality, matcher=job.matcher.name),
        command("evaluate", probes, *job.options[:4]),
    )
    if isinstance(job.matcher, VectorMatcher):
        out = job.folder / "out.npz"
        yield Verb(
            "embed a batch",
            partial(embed, probes, **chosen),
            command("embed", probes, *job.options, "--out", out),
        )


def face_verbs(job: Job, address: str) -> Iterator[Verb]:
    """Liveness, clips and a user's own network, for which SFace's file stands."""
    gallery, probes, (first, second, *_) = Gallery(job.gallery), job.folder / "probes", job.probes
    clip = Path(str(next(iter(load_set("video", "voxceleb").values()))[0].source))
    for name, file, live in [
        ("a photo, live", first, True),
        ("a clip", clip, False),
        ("a clip, live", clip, True),
    ]:
        yield Verb(
            f"search for {name}",
            partial(gallery.identify, file, "face", live=live),
            command("identify", job.gallery, file, "--modality", "face", *["--live"] * live),
            request(address, "/identify", {"face": [file.read_bytes()]}, live=str(live).lower()),
        )
    yield Verb(
        "liveness of a batch", lambda: list(liveness(probes)), command("liveness", probes, "--out", "-")
    )
    model = shutil.copyfile(model_path("sface"), job.folder / "own.onnx")
    yield Verb(
        "calibrate on a batch",
        partial(calibrate, probes, model),
        command("calibrate", probes, "--matcher", model),
    )
    yield Verb(
        "a pair, by one's own model",
        partial(verify, first, second, "face", matcher=model),
        command("verify", first, second, "--modality", "face", "--matcher", model),
    )


def start_up(job: Job) -> str:
    """A pair through the command line, over importing every module of other packages that it loads."""
    words = ["-m", "multibio.pipeline", "verify", *job.probes[:2], *job.options]
    loaded = [line.rpartition("|")[2].strip() for line in python("-X", "importtime", *words).splitlines()]
    libraries = [name for name in loaded if name.partition(".")[0] in LIBRARIES and name.count(".") < 2]
    # As in the product, OpenVINO is kept from loading the module that reports usage.
    script = (
        "import contextlib, sys; sys.modules['openvino_telemetry'] = None\n"
        f"for name in {libraries}:\n with contextlib.suppress(ImportError): __import__(name)"
    )
    ours, imports = (wall_seconds(partial(python, *own), 3) for own in (words, ["-c", script]))
    return f"{ours * 1e3:.0f} ms, against {imports * 1e3:.0f} ms for its libraries: {ours / imports:.2f}"


def first_run(job: Job) -> float:
    """The seconds that the same command takes with an empty cache."""
    with patch.dict(os.environ, MULTIBIO_CACHE=str(job.folder / "cache")):
        return wall_seconds(command("verify", *job.probes[:2], *job.options), 1)


def report(job: Job) -> None:
    job.write()
    traits = [job.matcher.modality]
    print(f"{job.matcher.name}, {len(job.probes)} probes; a pair takes {start_up(job)}")
    print(f"The first run takes {first_run(job):.1f} s")
    with serving(job.gallery, traits) as (address, _), serving(job.folder / "served", traits) as (empty, _):
        verbs = [*single_verbs(job, address), *gallery_verbs(job, address, empty), *batch_verbs(job)]
        for verb in [*verbs, *(face_verbs(job, address) if job.matcher.name == "sface" else [])]:
            print(f"{verb.name:>32}: {verb.times()}", flush=True)


def main(wanted: list[str]) -> None:
    for modality, _, name in (one.partition(".") for one in wanted or catalogue()):
        with tempfile.TemporaryDirectory() as folder:
            report(Job(get_matcher(modality, name) if name else default_matcher(modality), Path(folder)))
    helping, numpy = map(wall_seconds, (command("--help"), partial(python, "-c", "import numpy")))
    print(f"--help takes {helping * 1e3:.0f} ms, and importing NumPy {numpy * 1e3:.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1:])
