"""The figures of docs/matchers/ear.md: python -m scripts.benchmarks.ear [accuracy|crops|refusals|speed]...

``speed`` needs ``uv``, which installs the peer apart.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import cv2
import numpy as np

from multibio.matchers import Matcher, get_matcher
from multibio.matchers.ear.detection import locate
from multibio.matchers.maths.dual_tree import transform
from scripts.conditions.ear_crops import CROPS
from scripts.harness.parts import run_parts
from scripts.harness.peers import peer_seconds
from scripts.harness.picture_trials import report_refusals, spread
from scripts.harness.protocols import (
    REJECTED,
    Extracted,
    cpu_seconds,
    extract_set,
    gallery,
    load_set,
    pair_scores,
    pairs,
)

VIEWS = 6  # of each ear in the set


@cache
def extracted(matcher: Matcher) -> Extracted:
    return extract_set(matcher, load_set("ear", "ami"))


def accuracy() -> None:
    for matcher in (get_matcher("ear", name) for name in ("dtcwt", "ear-texture")):
        print(f"{matcher.name}, gallery: {gallery(matcher, extracted(matcher))}")
    print(f"{matcher.name}, pairs: {pairs(matcher, extracted(matcher))}")
    figures = []
    for enrolled in combinations(range(VIEWS), VIEWS // 2):
        order = sorted(range(VIEWS), key=lambda view: view not in enrolled)
        figures.append(
            gallery(matcher, {k: [own[n] for n in order] for k, own in extracted(matcher).items()})
        )
    ranks, eers = np.array([(one.rank1, one.eer) for one in figures]).T
    print(f"  all {len(figures)} choices of views: rank-1 {ranks.mean():.1%}, at least {ranks.min():.1%}")
    print(f"  EER {eers.mean():.2%}, at most {eers.max():.2%}")


def crops() -> None:
    matcher = get_matcher("ear", "ear-texture")
    found = {k: [(sample, locate(sample)) for sample in own] for k, own in load_set("ear", "ami").items()}
    for name, crop in CROPS.items():
        cropped = {k: [replace(sample, source=crop(ear)) for sample, ear in own] for k, own in found.items()}
        templates = extract_set(matcher, cropped)
        impostor = pair_scores(matcher, templates)[1]
        quality = np.median([one.quality for own in templates.values() for one in own if one])
        print(f"{name}\n  gallery: {gallery(matcher, templates)}\n  pairs: {pairs(matcher, templates)}")
        print(f"  1% of strangers reach {np.quantile(impostor[impostor > REJECTED], 0.99):.3f}", end="; ")
        print(f"median quality {quality:.2f}")


def refusals() -> None:
    report_refusals(get_matcher("ear", "ear-texture"))


def speed() -> None:
    cv2.setNumThreads(1)
    picture = np.random.default_rng(0).random((192, 128), np.float32)
    peer = peer_seconds("fixtures/dtcwt_reference.py", ["dtcwt==0.14.0", "numpy<2"], "--time")
    ours = cpu_seconds(lambda: [transform(picture, 4) for _ in range(20)], 5) / 20
    print(f"transform: {ours * 1e3:.2f} ms; the package {peer * 1e3:.2f} ms, {peer / ours:.1f} times as long")
    matcher, photos = get_matcher("ear", "ear-texture"), {"": spread("ear", "ami", 100)}
    print(f"extraction: {cpu_seconds(lambda: extract_set(matcher, photos)) * 10:.1f} ms")
    templates = extract_set(matcher, photos)
    print(f"a pair: {cpu_seconds(lambda: pair_scores(matcher, templates)) * 100:.0f} µs")


if __name__ == "__main__":
    run_parts(accuracy, crops, refusals, speed)
