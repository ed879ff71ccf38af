"""Groups of faces that share a condition: simulated on public photos, drawn, or as a public set has them.

Every third person of each set is held out. No shipped cohort has seen them, so they serve tests and benchmarks.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.synthetic.face import portraits
from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import dominant
from multibio.matchers.face.search import COARSE_SIDE
from scripts.conditions.face import HEAD_SHOT
from scripts.conditions.families import Family, draw
from scripts.harness.protocols import load_set
from scripts.synthetic.avatars import Style, avatar

People = dict[str, list[Sample]]
"""Each person's samples, under a name that is unique among all sets."""

THIRDS = 3
GROUP_SIZE = 12  # people in a simulated condition
CHILD = 12  # years, up to which a face is a child's


def people_of(name: str) -> People:
    return {f"{name}/{person}": samples for person, samples in load_set("face", name).items()}


def held_out(name: str, third: int = 0) -> People:
    """A third of a set's people. The shipped cohorts are fitted without third 0."""
    return dict(list(people_of(name).items())[third::THIRDS])


def age_of(sample: Sample) -> int:
    """The age in the name of a picture of fgnet."""
    return int(re.findall(r"\d+", sample.name)[-1])


def simulated(
    families: Mapping[str, Family[np.ndarray]], count: int, people: People, each: int
) -> Iterator[tuple[str, People]]:
    """So many conditions of each family, each on ``each`` photos of some of the people. It seeds the draw too."""
    for family, condition, chance in draw(families, count, seed=each - 1):
        yield (
            family,
            {
                person: [
                    Sample(condition(_head_shot(people[person][n].source), chance), "face")
                    for n in chance.choice(2, each, replace=False)
                ]
                for person in chance.choice(list(people), GROUP_SIZE, replace=False)
            },
        )


def avatars(style: int) -> People:
    """Synthetic avatars of one style."""
    chance = np.random.default_rng([style, 0xA7])
    drawn = Style.random(chance)
    return {f"avatar/{style}/{n}": [Sample(avatar(drawn, chance), "face")] for n in range(GROUP_SIZE)}


def synthetic(numbers: range, each: int) -> People:
    """Synthetic people like the demo's."""
    return {f"synthetic/{n}": [Sample(one.pixels, "face") for one in portraits(n, each)] for n in numbers}


@cache
def _head_shot(file: object) -> np.ndarray:
    rgb = read_image(Sample(file, "face"), "RGB").pixels  # type: ignore[arg-type]
    return HEAD_SHOT.cut(rgb, yunet.look_again(rgb, dominant(yunet.find_faces(rgb, COARSE_SIDE), rgb.shape)))
