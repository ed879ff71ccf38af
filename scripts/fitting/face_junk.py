"""Find where ears and drawings point among SFace's embeddings: python -m scripts.fitting.face_junk

The ears are those of awe in which the detector sees a face, and the drawings are synthetic. Each direction is a
mean, less the part of it that real faces have too.
"""

from collections.abc import Iterable

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers.face import yunet
from multibio.matchers.face.junk import FILE
from multibio.matchers.face.search import TIGHT_SIDE
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.vectors import unit_rows
from scripts.harness.face_groups import avatars
from scripts.harness.picture_trials import spread

STYLES = range(1000, 1150)  # none of them appears in the cohort or the tests
PICTURES = 300  # of a set, at most


def mean_direction(samples: Iterable[Sample]) -> np.ndarray:
    """Of the likeliest face in each picture that has one."""
    embeddings = [
        Sighting.glance(rgb, face).embedding
        for rgb in (read_image(sample, "RGB").pixels for sample in samples)
        for face in yunet.find_doubtful_faces(rgb, TIGHT_SIDE)[:1]
    ]
    return unit_rows(unit_rows(np.array(embeddings)).mean(axis=0, keepdims=True))[0]


def main() -> None:
    real = mean_direction(spread("face", "lfw", PICTURES // 2))
    means = {
        "ear": mean_direction(spread("ear", "awe", PICTURES)),
        "drawing": mean_direction(next(iter(avatars(style).values()))[0] for style in STYLES),
    }
    own = unit_rows(np.array([mean - mean @ real * real for mean in means.values()]))
    np.savez_compressed(FILE, **dict(zip(means, own.astype(np.float16), strict=True)))


if __name__ == "__main__":
    main()
