"""Measure the fingerprint matcher: python -m scripts.benchmarks.fingerprint [PART]...

The parts are accuracy, robustness, quality, records, strangers and speed, which needs the ``nbis-py`` package.
Searches are measured by ``fingerprint_search.py``.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, compress
from math import comb
from unittest.mock import patch

import cv2
import numpy as np
from scipy import ndimage

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.datasets.synthetic import fingerprint as fingers
from multibio.fusion.rates import eer, fnmr_at
from multibio.matchers import Template, get_matcher
from multibio.pipeline import compare
from scripts.conditions.fingerprint import FLAWS, as_record, degraded
from scripts.fitting.fingerprint_weights import TUNING_SETS
from scripts.harness import calibration_sets
from scripts.harness.parts import run_parts
from scripts.harness.protocols import (
    FMR,
    Extracted,
    cpu_seconds,
    data_folder,
    extract_set,
    load_set,
    pair_scores,
    pairs,
    score_matrix,
)
from scripts.peers.fingerprint import nbis_extractor

MATCHER = get_matcher("fingerprint", "minutiae")
SETS = calibration_sets.SETS["fingerprint"]
HELD_OUT = [name for name in SETS if name not in TUNING_SETS]


@cache
def extracted(name: str) -> Extracted:
    return extract_set(MATCHER, load_set("fingerprint", name))


def flat(people: Extracted) -> list[Template | None]:
    return [template for own in people.values() for template in own]


def changed(name: str, change: Callable[[Sample], Sample]) -> Extracted:
    """A set's templates, from samples that were changed first."""

    def attempt(sample: Sample) -> Template | None:
        try:
            return MATCHER.extract(change(sample))
        except SampleError:
            return None

    return {finger: [*map(attempt, own)] for finger, own in load_set("fingerprint", name).items()}


def across(probes: Extracted, references: Extracted, kept: np.ndarray | None = None) -> np.ndarray:
    """The EER and FNMR of each probe against every other impression, among the ``kept`` ones if given."""
    scores = score_matrix(MATCHER, flat(probes), [[template] for template in flat(references)], fit=False)
    fingers = np.repeat(np.arange(len(probes)), [len(own) for own in probes.values()])
    used = ~np.eye(len(fingers), dtype=bool) & (True if kept is None else kept[:, None] & kept)
    same = fingers[:, None] == fingers
    genuine, impostor = scores[used & same], scores[used & ~same]
    return np.array([eer(genuine, impostor), fnmr_at(genuine, impostor, FMR)])


def show(title: str, *rates: np.ndarray) -> None:
    print("{:32} EER {:.2%}, FNMR {:.2%}".format(title, *np.mean(rates, axis=0)), flush=True)


def accuracy() -> None:
    rates = {}
    for name in SETS:
        figures = pairs(MATCHER, extracted(name))
        rates[name] = np.array([figures.eer, figures.fnmr])
        print(f"{name:32} {figures}")
    for title, names in {"tuning": TUNING_SETS, "held out": HELD_OUT, "all": SETS}.items():
        show(f"mean, {title}", *(rates[name] for name in names))


def robustness() -> None:
    """Changed probes against unchanged prints, on the sets that nothing was tuned on."""
    chance = np.random.default_rng(2)

    def turned(sample: Sample) -> Sample:
        picture = read_image(sample, "L")
        pixels = ndimage.rotate(
            picture.pixels, chance.uniform(0, 360), order=1, cval=np.percentile(picture.pixels, 90)
        )
        return replace(sample, source=pixels, dpi=picture.dpi)

    def untagged(sample: Sample) -> Sample:
        zoom = 2 ** chance.uniform(-0.7, 1.3)
        pixels = cv2.resize(
            read_image(sample, "L").pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC
        )
        return replace(sample, source=pixels)

    flaws = {flaw: partial(degraded, chance=chance, flaw=flaw) for flaw in FLAWS}
    for title, change in {"any rotation": turned, "300 to 1,200 dpi, untagged": untagged, **flaws}.items():
        show(title, *(across(changed(name, change), extracted(name)) for name in HELD_OUT))


def quality() -> None:
    for title, names in {"all": SETS, "held out": HELD_OUT}.items():
        show(f"{title}, every print", *(across(extracted(name), extracted(name)) for name in names))
        ratings = {name: [t.quality if t else 0 for t in flat(extracted(name))] for name in names}
        kept = {name: np.array(own) > np.quantile(own, 0.1) for name, own in ratings.items()}
        show(f"{title}, less the worst tenth", *(across(extracted(n), extracted(n), kept[n]) for n in names))


def records() -> None:
    files = sorted((data_folder() / "formats/fingerprint/fvc2002-db1-iso2005").iterdir())
    images = extracted("fvc2002-db1")
    theirs = extract_set(
        MATCHER,
        {finger: [Sample(f, "fingerprint") for f in files if f.name.startswith(finger)] for finger in images},
    )
    show("images against SecuGen's", across(images, theirs))
    show("SecuGen's against SecuGen's", across(theirs, theirs))
    ours = {name: changed(name, as_record) for name in SETS}
    show("our records against SecuGen's", across(ours["fvc2002-db1"], theirs))
    show("images against our records", *(across(extracted(name), ours[name]) for name in SETS))


def strangers() -> None:
    """Strangers should score alike on every sensor, and among synthetic fingers."""
    drawn = {str(n): [Sample(file, "fingerprint") for file in fingers.samples(n, 2)] for n in range(40)}
    for name, people in {**{n: extracted(n) for n in SETS}, "synthetic": extract_set(MATCHER, drawn)}.items():
        levels = np.quantile(pair_scores(MATCHER, people)[1], [0.9, 0.99, 0.999])
        print("{:32} 10%, 1% and 0.1% of strangers reach {:.1f}, {:.1f} and {:.1f}".format(name, *levels))


@contextmanager
def as_samples(templates: Sequence[Template]) -> Iterator[list[bytes]]:
    """Samples that stand for some templates, and take no time to extract."""
    with patch.object(MATCHER, "extract_units", lambda sample: [templates[int.from_bytes(sample.source)]]):
        yield [number.to_bytes(4) for number in range(len(templates))]


def time_ours(files: list[bytes]) -> tuple[float, float]:
    """Seconds for an extraction, and for a pair through ``compare`` with the extraction left out."""
    samples = [Sample(file, "fingerprint") for file in files]
    extraction = cpu_seconds(lambda: [*map(MATCHER.extract, samples)], 2)
    with as_samples([*map(MATCHER.extract, samples)]) as ready:
        comparison = cpu_seconds(lambda: [*compare(ready, modality="fingerprint")])
    return extraction / len(files), comparison / comb(len(files), 2)


def time_nbis(files: list[bytes]) -> tuple[float, float]:
    """The same of ``nbis-py``, with NFIQ 2 off. It is timed on every seventh pair."""
    extractor = nbis_extractor()
    prints = [*map(extractor.extract_minutiae, files)]
    some = list(combinations(prints, 2))[::7]
    extraction = cpu_seconds(lambda: [*map(extractor.extract_minutiae, files[::7])], 2)
    return extraction / len(files[::7]), cpu_seconds(lambda: [a.compare(b) for a, b in some], 1) / len(some)


def speed() -> None:
    """From PNG bytes, and over the pairs protocol, of which 9% are mates."""
    times = []
    for name in SETS:
        samples = [sample for own in load_set("fingerprint", name).values() for sample in own]
        files = [sample.open().read() for sample in compress(samples, flat(extracted(name)))]
        times.append([time_ours(files), time_nbis(files)])
        print(name, "{:.1f} times as fast to extract, {:.0f} to compare".format(*np.divide(*times[-1][::-1])))
    ours, theirs = np.mean(times, axis=0) * (1e3, 1e6)
    for work, own, peer in zip(("ms an extraction", "µs a comparison"), ours, theirs, strict=True):
        print(f"{own:.1f} {work}, nbis-py {peer:.1f}: {peer / own:.1f} times as fast")
    sizes = [sum(a.nbytes for a in t.arrays.values()) for name in SETS for t in flat(extracted(name)) if t]
    print(f"template {np.mean(sizes):,.0f} bytes, at most {max(sizes):,}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    run_parts(accuracy, robustness, quality, records, strangers, speed)
