"""Groups of faces that share a condition: simulated on public photos, drawn, or as a public set has them.

Every third person of each set is held out. No shipped cohort has seen them, so they serve tests and benchmarks.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.synthetic.face import portraits
from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import dominant
from multibio.matchers.face.search import COARSE_SIDE
from scripts.conditions.face import HEAD_SHOT, smeared
from scripts.conditions.families import Family, draw
from scripts.harness.protocols import load_set
from scripts.synthetic.avatars import Style, avatar

People = dict[str, list[Sample]]
"""Each person's samples, under a name that is unique among all sets."""

GROUP_SIZE = 12  # people in a simulated condition
LFW_FACE = 0.38  # of the width of a photo of lfw, that the subject's face fills
CHILD = 12  # years, up to which a face is a child's


def people_of(name: str) -> People:
    return {f"{name}/{person}": samples for person, samples in load_set("face", name).items()}


def held_out(name: str) -> People:
    """The third of a set's people that the shipped cohorts are fitted without."""
    return dict(list(people_of(name).items())[::3])


def age_of(sample: Sample) -> int:
    """The age in the name of a picture of fgnet."""
    return int(re.findall(r"\d+", sample.name)[-1])


def simulated(
    families: Mapping[str, Family[np.ndarray]], count: int, people: People, each: int
) -> Iterator[tuple[str, People]]:
    """So many conditions of each family, each on ``each`` photos of some of the people."""
    for family, condition, chance in draw(
        families, count, seed=each - 1
    ):  # tests get other conditions than fits
        yield (
            family,
            {
                person: [
                    Sample(condition(_head_shot(Path(str(people[person][n].source))), chance), "face")
                    for n in chance.choice(2, each, replace=False)
                ]
                for person in chance.choice(list(people), GROUP_SIZE, replace=False)
            },
        )


def shaken(people: People, each: int, length: int, degrees: float) -> People:
    """The first ``each`` photos of every person, smeared along one line of ``length`` px."""
    return {
        person: [
            replace(sample, source=smeared(read_image(sample, "RGB").pixels, length, np.radians(degrees)))
            for sample in own[:each]
        ]
        for person, own in people.items()
    }


def party(photos: Sequence[Sample], width: int) -> tuple[Sample, np.ndarray]:
    """A 12-megapixel JPEG with up to twelve lfw photos whose faces are ``width`` px wide, and their centres."""
    canvas, side = np.full((3000, 4000, 3), 128, np.uint8), round(width / LFW_FACE)
    centres = np.array([(450 + 1000 * (n % 4), 450 + 1000 * (n // 4)) for n in range(len(photos))])
    for photo, (left, top) in zip(photos, centres - side // 2, strict=True):
        pixels = cv2.resize(read_image(photo, "RGB").pixels, (side, side), interpolation=cv2.INTER_AREA)
        canvas[top : top + side, left : left + side] = pixels
    return Sample(cv2.imencode(".jpg", canvas[..., ::-1])[1].tobytes(), "face", "party.jpg"), centres


def avatars(style: int) -> People:
    """Synthetic avatars of one style."""
    chance = np.random.default_rng([style, 0xA7])
    drawn = Style.random(chance)
    return {f"avatar/{style}/{n}": [Sample(avatar(drawn, chance), "face")] for n in range(GROUP_SIZE)}


def synthetic(numbers: range, each: int) -> People:
    """Synthetic people like the demo's."""
    return {f"synthetic/{n}": [Sample(one.pixels, "face") for one in portraits(n, each)] for n in numbers}


@cache
def _head_shot(file: Path) -> np.ndarray:
    rgb = read_image(Sample(file, "face"), "RGB").pixels
    return HEAD_SHOT.cut(rgb, yunet.look_again(rgb, dominant(yunet.find_faces(rgb, COARSE_SIDE), rgb.shape)))
