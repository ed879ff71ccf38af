"""Search real prints hidden among others: python -m scripts.benchmarks.fingerprint_search FOLDER [PART]...

The parts are speed and accuracy. Templates and galleries are made in FOLDER once, which takes about three minutes.
The first impression of each public finger is enrolled, and the other seven are probes. Every search goes through
``Gallery.identify``, with the extraction left out.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.synthetic.fingerprint import DPI, finger, impression
from multibio.matchers import Groups, Template, Templates
from multibio.pipeline import Gallery
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.records.encoding import decode_entries, encode_entries
from scripts.benchmarks.fingerprint import HELD_OUT, MATCHER, SETS, as_samples
from scripts.conditions.fingerprint import degraded, mirrored
from scripts.harness.protocols import cpu_seconds, load_set

SYNTHETIC, IMPRESSIONS = 2_400, 4  # prints that are drawn, and how many of them are of one finger
LARGE = 100_000  # prints; the strangers repeat up to this many
PER_FINGER, PER_SET = 8, 80  # impressions in the public sets
FOLDER = Path(sys.argv[1])


def stored(name: str, make: Callable[[], Iterable[Sample | Template]]) -> Entries:
    """The usable templates, each under the number of its sample. They are extracted once."""
    if not (file := FOLDER / f"{name}.templates").exists():
        rows = []
        for number, one in enumerate(make()):
            with suppress(SampleError):
                rows.append((number, "", number, one if isinstance(one, Template) else MATCHER.extract(one)))
        file.write_bytes(encode_entries(Entries.of(rows)))
    return decode_entries(file.read_bytes())


def samples_of(*names: str) -> list[Sample]:
    return [sample for name in names for own in load_set("fingerprint", name).values() for sample in own]


def drawn() -> Iterator[Sample]:
    for person in range(SYNTHETIC // IMPRESSIONS):
        skin, chance = finger(person), np.random.default_rng(person)
        for _ in range(IMPRESSIONS):
            yield Sample(impression(skin, chance), "fingerprint", dpi=DPI)


@cache
def public(form: str) -> Entries:
    """The prints of all seven sets: "clean", made "poorer", or as exported "records"."""
    if form == "records":
        exported = map(MATCHER.export, public("clean").templates)
        return stored(form, lambda: (Sample(record, "fingerprint") for record in exported))
    spoil = partial(degraded, chance=np.random.default_rng(3))
    return stored(form, lambda: map(spoil, samples_of(*SETS)) if form == "poorer" else samples_of(*SETS))


@cache
def strangers(which: str) -> list[Template]:
    """The "real" ones are socofing's, and "all" adds the synthetic ones. Each print is there mirrored too."""
    if which == "records":
        exported = map(MATCHER.export, strangers("real"))
        return [*stored("real-records", lambda: (Sample(one, "fingerprint") for one in exported)).templates]
    prints = list(stored("socofing", lambda: samples_of("socofing")).templates)
    if which == "all":
        prints += stored("synthetic", drawn).templates
    return [*prints, *map(mirrored, prints)]


def enrolled(which: str) -> list[Template]:
    """The distinct prints of a gallery. The public fingers come first, so each one's place is its number."""
    prints = public("records" if which == "records" else "clean")
    return [*prints.take(prints.person % PER_FINGER == 0).templates, *strangers(which)]


def gallery_of(which: str) -> Gallery:
    if not (file := FOLDER / f"{which}.gallery").exists():
        prints = enrolled(which)
        if which == "all":
            prints = (prints + strangers(which) * (LARGE // SYNTHETIC))[:LARGE]
        with as_samples(prints) as samples:
            order = np.random.default_rng(0).permutation(len(samples))
            Gallery(file).enroll({str(number): samples[number] for number in order}, "fingerprint")
    return Gallery(file)


def accuracy() -> None:
    """Rank 1 through the index, and in brackets if every print is compared in full."""
    for which, form in [("all", "clean"), ("all", "poorer"), ("real", "clean"), ("records", "clean")]:
        gallery, everything = gallery_of(which), public(form)
        numbers = np.flatnonzero(np.arange(len(SETS) * PER_SET) % PER_FINGER)
        probes = everything.take(np.isin(everything.person, numbers))
        with as_samples(list(probes.templates)) as samples:
            found = [int(result.candidates[0].subject) for result in gallery.identify(samples)]
        references = MATCHER.reference(Groups.singles(Templates.of(enrolled(which))), {})
        in_full = [MATCHER.compare(Templates.of([one]), references, {}).argmax() for one in probes.templates]
        print(f"{form} probes among {gallery.info().people:,} prints ({which}):", end="")
        for title, names in {"held out": HELD_OUT, "tuning": set(SETS) - set(HELD_OUT)}.items():
            sets = [SETS.index(name) for name in names]
            right = (np.array([found, in_full]) == probes.person // PER_FINGER) & np.isin(
                probes.person // PER_SET, sets
            )
            shares = right.sum(axis=1) / np.isin(numbers // PER_SET, sets).sum()  # a refused probe is a miss
            print(" {} {:.1%} ({:.1%})".format(title, *shares), end="", flush=True)
        print(flush=True)


def speed() -> None:
    """Each step has a process of its own, as a child starts from its parent's peak of memory."""
    for step in ("build", "search"):
        subprocess.run([sys.executable, "-m", __spec__.name, FOLDER, step], check=True)


def build() -> None:
    for which in ("real", "all"):
        gallery_of(which)


def search() -> None:
    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    with as_samples(list(public("clean").templates)[5::47]) as probes:
        Gallery(FOLDER / "real.gallery").identify(probes[0])  # the kernels are loaded from here on
        gallery, before, start = Gallery(FOLDER / "all.gallery"), peak(), time.process_time()
        gallery.identify(probes[0])
        first = time.process_time() - start
        singly = cpu_seconds(lambda: [gallery.identify(probe) for probe in probes], 2) / len(probes)
        together = cpu_seconds(lambda: gallery.identify(probes), 2) / len(probes)
    prints = gallery.info().people
    print(f"{prints:,} prints: the first search, which loads them, takes {first:.1f} s")
    print(
        f"  {singly / prints * 1e6:.2f} µs a print for one probe, and {together / prints * 1e6:.2f} in a batch"
    )
    print(
        f"  {(peak() - before) / prints:,.0f} bytes a print; the process peaks at {peak() / 1e6:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    FOLDER.mkdir(exist_ok=True)
    for name in sys.argv[2:] or ["speed", "accuracy"]:
        {"speed": speed, "accuracy": accuracy, "build": build, "search": search}[name]()
