"""Finding the subject's face in a photo, or everyone's, with no more work than the photo needs."""

from contextlib import suppress

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import Picture, read_image
from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import STANDARD_SIDE, Face, dominant
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.imaging.quality import require_content

SMALLEST_PICTURE = 24  # px
DECODED_SIDE = 720  # px of the shorter side that a large photo is first decoded at
COARSE_SIDE, FINE_SIDE = 160, 640  # px of the shorter side that faces are sought at
TIGHT_SIDE = 96  # px, the same for a face that may fill the picture
CLEARLY_SEEN = 32  # px of span in the coarse search, under which it may have missed a rival of like size

SURELY_UPRIGHT = 10.0  # length of an embedding: a face that is upside down stays under this
BETTER_TURNED = 1.5  # or is longer by this much once turned...
LEAST_TURNED = 8.5  # ...and reaches this, which a side view that is wrongly turned seldom does


def read_photo(sample: Sample, enough: int | None = None) -> Picture:
    """A sample in RGB, perhaps reduced to a shorter side of ``enough`` px."""
    picture = read_image(sample, "RGB", enough)
    require_content(picture.pixels[..., 1], SMALLEST_PICTURE)
    return picture


def find_subject(sample: Sample) -> Sighting:
    """The subject's face. If none is convincing, the picture may be a scan that lies on its side or its head."""
    picture = read_photo(sample, DECODED_SIDE)
    faces = _likely_subjects(picture.pixels)
    best = _close_in(sample, picture, faces) if faces else None
    for turns in (2, 1, 3):
        if best and best.length >= SURELY_UPRIGHT:
            break
        with suppress(SampleError):
            turned = _close_in(sample, picture, yunet.find_faces(picture.pixels, COARSE_SIDE, turns))
            enough = best.length + BETTER_TURNED if best else SURELY_UPRIGHT
            if turned.length >= np.clip(enough, LEAST_TURNED, SURELY_UPRIGHT):
                best = turned
    if best and (best := best.studied()).recognisable:
        return best
    try:
        return _last_resort(sample, picture).studied()
    except SampleError:
        if best:
            return best
        raise


def find_everyone(rgb: np.ndarray) -> list[Face]:
    """The faces of every size, from left to right. Each is taken from the finest search that sees it."""
    faces = yunet.find_faces(rgb, FINE_SIDE)
    if min(rgb.shape[:2]) > FINE_SIDE or max(rgb.shape[:2]) > yunet.LONGEST_SIDE:
        faces = _merged(yunet.find_small_faces(rgb), faces)
    return sorted(_merged(faces, yunet.find_faces(rgb, COARSE_SIDE)), key=lambda face: face.box[0])


def _likely_subjects(rgb: np.ndarray) -> list[Face]:
    """Most photos need only a coarse look."""
    faces = yunet.find_faces(rgb, COARSE_SIDE)
    reduction = min(rgb.shape[:2]) / COARSE_SIDE
    if reduction > 1 and all(face.span < CLEARLY_SEEN * reduction for face in faces):
        return yunet.find_faces(rgb, FINE_SIDE) or faces
    return faces


def _last_resort(sample: Sample, picture: Picture) -> Sighting:
    """A tiny face in a large photo, or else one that the detector doubts."""
    if min(picture.pixels.shape[:2]) > FINE_SIDE:
        whole = read_photo(sample)
        if faces := yunet.find_small_faces(whole.pixels):
            return _close_in(sample, whole, faces)
    return _close_in(sample, picture, yunet.find_doubtful_faces(picture.pixels, TIGHT_SIDE))


def _close_in(sample: Sample, picture: Picture, faces: list[Face]) -> Sighting:
    """The dominant face, from a finer decoding if the first one shrank it under the network's size."""
    face = dominant(faces, picture.pixels.shape)
    if picture.scale == 1 or face.span >= STANDARD_SIDE:
        return Sighting.glance(picture.pixels, face)
    finer = read_image(sample, "RGB", int(min(picture.pixels.shape[:2]) * STANDARD_SIDE / face.span) + 1)
    return Sighting.glance(finer.pixels, face.scaled(finer.scale / picture.scale))


def _merged(faces: list[Face], more: list[Face]) -> list[Face]:
    """Some faces, and those of another search that are not among them."""

    def same(one: Face, other: Face) -> bool:
        apart = np.abs(one.landmarks.mean(axis=0) - other.landmarks.mean(axis=0))
        return bool((apart < np.minimum(one.box[2:], other.box[2:]) / 2).all())

    return faces + [new for new in more if not any(same(new, face) for face in faces)]
