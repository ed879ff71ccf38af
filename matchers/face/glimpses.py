"""How YuNet and SFace look at the frames of a clip."""

from pathlib import Path

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.face.search import find_everyone, find_subject
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.face.tracking import Glimpse, Observer, likeness_of
from multibio.matchers.quality import ramp

COHORT = Path(__file__).with_name("sface.cohort.npz")

# Likenesses are SFace's raw scores: one stranger in 1,000 reaches 0.30, and one in 10,000 reaches 0.37.
SAME = 0.37
IN_PLACE = (-0.1, 0.3)
CLARITY = (
    6.0,
    10.0,
)  # lengths of an embedding that says nothing of whose face it is, and of one that is sure


def _subjects(rgb: np.ndarray) -> list[Glimpse]:
    return [_glimpse(find_subject(Sample(rgb, "face")))]


def _everyone(rgb: np.ndarray) -> list[Glimpse]:
    return [_glimpse(Sighting.glance(rgb, face).studied()) for face in find_everyone(rgb)]


def _glimpse(seen: Sighting) -> Glimpse:
    try:
        quality, cause = seen.template().quality, ""
    except SampleError as error:
        quality, cause = 0.0, str(error)
    likeness, clarity = (
        likeness_of(seen.embedding, quality, COHORT),
        0.0 if cause else ramp(seen.length, *CLARITY),
    )
    return Glimpse(seen.face, likeness, max(seen.length, 1) * (1 + quality), clarity, cause, seen)


SUBJECTS = Observer(_subjects, SAME, IN_PLACE)
EVERYONE = Observer(_everyone, SAME, IN_PLACE)
