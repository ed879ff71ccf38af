"""The figures of docs/matchers/ear.md: python -m scripts.benchmarks.ear [PART]...

``speed`` needs ``uv``, which installs the peer apart.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import cv2
import numpy as np
import skimage.data

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers import Matcher, get_matcher
from multibio.matchers.ear.detection import locate
from multibio.matchers.maths.dual_tree import transform
from scripts.conditions.ear_crops import CROPS
from scripts.harness.decisions import Labelled, decide
from scripts.harness.ear_sets import heads, junk, unseen_half
from scripts.harness.parts import run_parts
from scripts.harness.peers import peer_seconds
from scripts.harness.picture_trials import spread
from scripts.harness.protocols import (
    Extracted,
    cpu_seconds,
    extract_set,
    gallery,
    load_set,
    pair_scores,
    pairs,
)

VIEWS = 6  # of each ear in AMI
NEAR = 0.06  # of a head's picture: an ear that is found this near to its label is the right one
ROOM = (1080, 1920)  # px of a camera's frame


@cache
def extracted(matcher: Matcher, name: str) -> Extracted:
    return extract_set(matcher, load_set("ear", name))


def accuracy() -> None:
    for matcher in (get_matcher("ear", name) for name in ("dtcwt", "ear-texture")):
        for name in ("awe", "ami"):
            print(f"{matcher.name}, {name}, gallery: {gallery(matcher, extracted(matcher, name))}")
    for name in ("awe", "ami"):
        print(f"{matcher.name}, {name}, pairs: {pairs(matcher, extracted(matcher, name))}")
    unseen = unseen_half(extracted(matcher, "ami"))
    print(f"  its unseen half, gallery: {gallery(matcher, unseen)}; pairs: {pairs(matcher, unseen)}")
    figures = []
    for enrolled in combinations(range(VIEWS), VIEWS // 2):
        order = sorted(range(VIEWS), key=lambda view: view not in enrolled)
        figures.append(
            gallery(matcher, {k: [own[n] for n in order] for k, own in extracted(matcher, "ami").items()})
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
        print(f"{name}\n  gallery: {gallery(matcher, templates)}\n  pairs: {pairs(matcher, templates)}")


def is_found(head: Sample, middle: tuple[float, float], share: float = 1.0) -> bool:
    """Whether the ear is found where it is. A ``share`` under 1 is the head's height in a camera's frame."""
    pixels = read_image(head, "L").pixels
    corner, size = np.zeros(2), np.array(pixels.shape[::-1])
    if share < 1:
        size = np.int32(size * share * ROOM[0] / len(pixels))
        left, top = corner = (ROOM[::-1] - size) // 2
        room = cv2.resize(skimage.data.brick(), ROOM[::-1])
        room[top : top + size[1], left : left + size[0]] = cv2.resize(pixels, size.tolist())
        pixels = room
    try:
        ear = locate(Sample(pixels, "ear"))
    except SampleError:
        return False
    place = ear.pose[:, 2] * len(pixels) / len(ear.grey)
    return bool(np.abs((place - corner) / size - middle).max() < NEAR)


def in_heads() -> None:
    for share in (1, 0.7, 0.45):
        found = [is_found(head, middle, share) for head, middle in heads()]
        print(f"heads that fill {share:.0%} of the height: {sum(found)} of {len(found)} ears found")


def refusals() -> None:
    """All pictures of one kind are compared with each other, and those of one person too."""
    for name, samples in junk(100).items():
        found = decide([Labelled(sample.source, str(n)) for n, sample in enumerate(samples)], "ear")
        print(
            f"{name}: takes {found.samples - found.refused} of {found.samples}; {found.false_matches} pairs match"
        )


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
    run_parts(accuracy, crops, in_heads, refusals, speed)
