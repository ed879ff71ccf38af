"""Every matcher and verb through the library, the command line and the service, on real samples.

    python -m scripts.benchmarks.verbs [MODALITY[.NAME]]...

Times are wall-clock milliseconds, after a first run has compiled. A small input is one sample, and a large one
is up to 200. Then come the start-up times, beside those of importing the libraries that a command uses.
Enrolment is forced: its checks run, but hold nobody up.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline import Gallery, compare, verify
from scripts.benchmarks.service import Request, by_clients, serving
from scripts.harness.calibration_sets import SETS
from scripts.harness.protocols import extract_set, load_set, wall_seconds

PEOPLE, SAMPLES = 50, 4  # at most: half of each person's samples are enrolled, and half are probes
VERBS = ("pair", "claim", "identify 1", "enroll all", "identify all", "compare all")

Work = Callable[[], object]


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


def through_library(job: Job) -> list[Work | None]:
    trait, name, gallery, fresh = job.matcher.modality, job.matcher.name, Gallery(job.gallery), count()
    first, second, *_ = job.probes
    lent = gallery if job.matcher.needs_training else None
    return [
        lambda: verify(first, second, trait, matcher=name, gallery=lent),
        lambda: gallery.verify(first, first.parent.name),
        lambda: gallery.identify(first),
        lambda: Gallery(job.folder / f"library-{next(fresh)}").enroll(
            job.folder / "people", trait, matcher=name, force=True
        ),
        lambda: gallery.identify(job.folder / "probes"),
        lambda: list(compare(job.folder / "probes", None, trait, matcher=name, gallery=lent)),
    ]


def through_commands(job: Job) -> list[Work | None]:
    first, second, *_ = job.probes
    chosen, fresh = ["--modality", job.matcher.modality, "--matcher", job.matcher.name], count()
    lent = ["--gallery", job.gallery] * job.matcher.needs_training
    return [
        partial(multibio, "verify", first, second, *chosen, *lent),
        partial(multibio, "verify", first, "--gallery", job.gallery, "--claim", first.parent.name),
        partial(multibio, "identify", job.gallery, first),
        lambda: multibio(
            "enroll", job.folder / f"command-{next(fresh)}", job.folder / "people", "--force", *chosen
        ),
        partial(multibio, "identify", job.gallery, job.folder / "probes", "--out", "-"),
        partial(multibio, "compare", job.folder / "probes", *chosen, *lent, "--out", "-"),
    ]


def through_service(job: Job, address: str, empty: str) -> list[Work | None]:
    trait, probes, person = (
        job.matcher.modality,
        [p.read_bytes() for p in job.probes],
        job.probes[0].parent.name,
    )

    def send(requests: list[Request], address: str = address) -> None:
        waiting = iter(requests)
        statuses = by_clients(address, lambda _, connection: [one.send(connection) for one in waiting])
        assert set(statuses) == {200}, statuses

    enrolments = [
        Request.of(
            "/enroll",
            {trait: [f.read_bytes() for f in home.iterdir()]},
            subject=home.name,
            force="true",
            matcher=job.matcher.name,
        )
        for home in (job.folder / "people").iterdir()
    ]
    return [
        partial(send, [Request.of("/verify-pair", {f"a.{trait}": probes[:1], f"b.{trait}": probes[1:2]})]),
        partial(send, [Request.of("/verify", {trait: probes[:1]}, claim=person, fmr="0.5")]),
        partial(send, [Request.of("/identify", {trait: probes[:1]})]),
        partial(send, enrolments, empty),
        partial(send, [Request.of("/identify", {trait: [probe]}) for probe in probes]),
        None,
    ]


def python(*words: object) -> str:
    run = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stderr
    return run.stderr


multibio = partial(python, "-m", "multibio.pipeline")


def start_up(job: Job) -> str:
    """A pair through the command line, over importing every module of other packages that it loads."""
    command = through_commands(job)[0]
    assert isinstance(command, partial)
    loaded = [
        line.rpartition("|")[2].strip() for line in python("-X", "importtime", *command.args).splitlines()
    ]
    packages = {
        "av",
        "cv2",
        "numba",
        "numpy",
        "openvino",
        "PIL",
        "pydantic",
        "scipy",
        "skimage",
        "sklearn",
        "soxr",
        "typer",
    }
    libraries = [name for name in loaded if name.partition(".")[0] in packages and name.count(".") < 2]
    # As in the product, OpenVINO is kept from loading the module that reports usage.
    script = (
        "import contextlib, sys; sys.modules['openvino_telemetry'] = None\n"
        f"for name in {libraries}:\n with contextlib.suppress(ImportError): __import__(name)"
    )
    ours, imports = (wall_seconds(work, 5) for work in (command, partial(python, "-c", script)))
    return f"{ours * 1e3:.0f} ms, against {imports * 1e3:.0f} ms for its libraries: {ours / imports:.2f}"


def rows(job: Job) -> Iterator[tuple[str, list[Work | None]]]:
    yield "library", through_library(job)
    yield "command", through_commands(job)
    traits = [job.matcher.modality]
    with serving(job.gallery, traits) as (address, _), serving(job.folder / "served", traits) as (empty, _):
        yield "service", through_service(job, address, empty)


def main(wanted: list[str]) -> None:
    print(f"{'':32}", *(f"{verb:>12}" for verb in VERBS))
    for modality, names in catalogue().items():
        for name in (n for n in names if not wanted or {modality, f"{modality}.{n}"} & set(wanted)):
            with tempfile.TemporaryDirectory() as folder:
                (job := Job(get_matcher(modality, name), Path(folder))).write()
                print(f"{modality}.{name}, {len(job.probes)} probes; a pair takes {start_up(job)}")
                for way, works in rows(job):
                    runs = [
                        (work, 1 if "all" in verb else 3)
                        for verb, work in zip(VERBS, works, strict=True)
                        if work
                    ]
                    times = (f"{wall_seconds(*run) * 1e3:12.0f}" for run in runs)
                    print(f"{way:>32}", *times, flush=True)
    helping, numpy = (
        wall_seconds(w) for w in (partial(multibio, "--help"), partial(python, "-c", "import numpy"))
    )
    print(f"--help takes {helping * 1e3:.0f} ms, and importing NumPy {numpy * 1e3:.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1:])
