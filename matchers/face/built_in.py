"""How the matchers that need no pretrained model take a photo or a clip."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.formats.containers import is_clip
from multibio.matchers.face.alignment import Face, Frame
from multibio.matchers.face.clips import merge, subject_among
from multibio.matchers.face.detection import locate
from multibio.matchers.face.jets import FACE, generic_whitening, jets
from multibio.matchers.face.quality import assess
from multibio.matchers.face.tracking import Glimpse, Observer, Track, follow, likeness_of, pixels_of
from multibio.matchers.templates import Template

COHORT = Path(__file__).with_name("gabor.cohort.npz")

# Likenesses are gabor's raw scores: one stranger in 1,000 reaches 0.14, and one in 10,000 reaches 0.18.
SAME = 0.18
IN_PLACE = (0.0, 0.14)

Describe = Callable[[np.ndarray, Face], Template]
"""Makes a template of a face in grey pixels."""


def extract_subject(sample: Sample, describe: Describe, most: int | None = None) -> Template:
    """The template of a photo's subject, or the mean of those of a clip's ``most`` best frames."""
    if is_clip(sample):
        return merge(_follow_subject(sample, describe), most)
    grey, face = locate(sample)
    return replace(describe(grey, face), place=face.scaled(1 / grey.shape[1]))


def extract_head(sample: Sample, head: Frame) -> Template:
    """The subject's aligned ``picture``. A clip gives its best frame alone: a mean is smooth, and like anyone."""

    def describe(grey: np.ndarray, face: Face) -> Template:
        quality, advice = assess(grey, face)
        return Template({"picture": head.cut(grey, face)}, quality, advice=advice)

    return extract_subject(sample, describe, most=1)


def portrait(sample: Sample) -> tuple[np.ndarray, Face]:
    """The grey pixels of a photo or of a clip's best frame, perhaps reduced, and the subject's face in them."""
    if not is_clip(sample):
        return locate(sample)
    merge(track := _follow_subject(sample, lambda *_: Template({})), most=1)
    return locate(Sample(pixels_of(sample, track.best[0]), "face"))


def jet_template(grey: np.ndarray, face: Face) -> Template:
    """The template of ``gabor``, by which every built-in matcher follows faces."""
    vector = generic_whitening()(jets(FACE.cut(grey, face)))
    # The square root keeps one strong edge, such as a shadow's, from drowning the rest.
    roots = np.sign(vector) * np.sqrt(np.abs(vector) / np.abs(vector).max())
    quality, advice = assess(grey, face)
    arrays = {
        "jets": np.rint(127 * roots).astype(np.int8),
        "coverage": np.array([FACE.coverage(face, grey.shape)], np.float32),
    }
    return Template(arrays, quality, advice=advice)


def _follow_subject(sample: Sample, describe: Describe) -> Track:
    return subject_among(follow(sample, SUBJECTS, lambda seen: describe(*seen)))


def _subjects(rgb: np.ndarray) -> list[Glimpse]:
    grey, face = locate(Sample(rgb, "face"))
    template = jet_template(grey, face)
    likeness, quality = likeness_of(template["jets"], template.quality, COHORT), template.quality
    in_frame = face.scaled(rgb.shape[1] / grey.shape[1])
    return [Glimpse(in_frame, likeness, face.confidence + quality, quality, "", (grey, face))]


SUBJECTS = Observer(_subjects, SAME, IN_PLACE)
