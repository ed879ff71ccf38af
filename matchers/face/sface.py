"""The default face matcher: YuNet, five-point alignment and the SFace embedding (Zhong et al., 2021)."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import Picture, read_image
from multibio.matchers.artificial import told_apart
from multibio.matchers.contract import Box, Found, State
from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import NO_FACE, STANDARD_SIDE, Face, Frame, dominant
from multibio.matchers.face.discount import DiscountedMatcher
from multibio.matchers.face.exposure import brighten
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.face.quality import assess
from multibio.matchers.imaging.quality import require_content
from multibio.matchers.networks.runtime import Network
from multibio.matchers.panels import Panel
from multibio.matchers.quality import ramp
from multibio.matchers.templates import Template, Templates

NETWORK = Network("sface", (1, 3, STANDARD_SIDE, STANDARD_SIDE))
CROP = Frame(0, 0, 1, (STANDARD_SIDE, STANDARD_SIDE))

SMALLEST_PICTURE = 24  # px
DECODED_SIDE = 720  # px of the shorter side that a large photo is first decoded at
COARSE_SIDE, FINE_SIDE, GROUP_SIDE = 160, 640, 1280  # px of the shorter side that faces are sought at
CLEARLY_SEEN = 32  # px of span in the coarse search, under which it may have missed a rival of like size

# The embedding shortens as the network recognises less, and short ones resemble each other whoever they show.
UNRECOGNISABLE = 8.25  # an ear, which the detector often takes for a face, stays under this
SURELY_UPRIGHT = 10.0  # a face that is upside down stays under this
BETTER_TURNED = 1.0  # or is longer by this much once turned
CLARITY = (7.5, 12.5)  # at a quality of 0, and of 1 as in an ordinary photo
SMALLEST_SPAN = 16  # px, with the eyes 5 apart

# Strangers are more alike in blurred or cut-off pictures. This brings their cosines down to the usual ones.
POOR_DISCOUNT = ((0.35, 0.55), (0.87, 1))  # two qualities, and a template's factor at each

MANY_FAILURES = 0.025  # of a batch


class SFace(DiscountedMatcher):
    """The score is the cosine between embeddings of 128 numbers, discounted if either face is poor."""

    name = "sface"
    modality = "face"
    reveals = "an embedding, from which a likeness of the face can be generated"
    models = ("yunet", "sface")

    def load(self) -> None:
        yunet.NETWORK.load()
        NETWORK.load()

    def extract(self, sample: Sample) -> Template:
        return _subject(sample).template()

    def extract_all(self, sample: Sample) -> list[Found]:
        """From left to right, leaving out faces that are too poor to recognise."""
        rgb = _read(sample, None).pixels
        found, problem = [], SampleError(NO_FACE)
        for face in sorted(_everyone(rgb), key=lambda face: face.box[0]):
            try:
                found.append(Found(_Sighting.of(rgb, face).template(), box=_box(face, rgb)))
            except SampleError as error:
                problem = error
        if not found:
            raise problem
        return found

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return told_apart(templates.stack("vector"), self.name)

    def discount(self, templates: Templates, state: State) -> np.ndarray:
        return np.interp(templates.quality, *POOR_DISCOUNT)

    def advise(self, failed: int, tried: int) -> str:
        if failed < max(2, MANY_FAILURES * tried):
            return ""
        return "If these are dark or tightly cropped faces, try --matcher gabor."

    def explain(self, sample: Sample) -> list[Panel]:
        seen = _subject(sample)
        return [detection_panel(seen.rgb, seen.face), Panel("Aligned", seen.aligned)]


@dataclass(frozen=True)
class _Sighting:
    """A face in a picture, and what the network made of it."""

    rgb: np.ndarray
    face: Face
    aligned: np.ndarray
    embedding: np.ndarray

    @classmethod
    def of(cls, rgb: np.ndarray, face: Face) -> "_Sighting":
        face = yunet.look_again(rgb, face)
        aligned = brighten(CROP.cut(rgb, face, cv2.BORDER_CONSTANT))
        return cls(rgb, face, aligned, NETWORK(aligned.transpose(2, 0, 1)[None])[0][0])

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.embedding))

    def template(self) -> Template:
        if self.face.span < SMALLEST_SPAN:
            raise SampleError("the face is too small to recognise; move closer or use a larger image")
        if self.length < UNRECOGNISABLE:
            raise SampleError("no recognisable face; use a photo in which it is lit, sharp and uncovered")
        clarity = ramp(self.length, *CLARITY)
        quality, advice = assess(self.rgb, self.face, clarity, CROP.coverage(self.face, self.rgb.shape))
        return Template({"vector": self.embedding / self.length}, quality, advice=advice)


def _read(sample: Sample, enough: int | None) -> Picture:
    picture = read_image(sample, "RGB", enough)
    require_content(picture.pixels[..., 1], SMALLEST_PICTURE)
    return picture


def _subject(sample: Sample) -> _Sighting:
    """The subject's face. If none is convincing, the picture may be a scan that lies on its side or its head."""
    picture = _read(sample, DECODED_SIDE)
    faces = _search(picture.pixels)
    best = _close_in(sample, picture, faces) if faces else None
    for turns in (2, 1, 3):
        if best and best.length >= SURELY_UPRIGHT:
            break
        with suppress(SampleError):
            turned = _close_in(sample, picture, yunet.find_faces(picture.pixels, COARSE_SIDE, turns))
            if turned.length >= SURELY_UPRIGHT or (best and turned.length > best.length + BETTER_TURNED):
                best = turned
    if best is None:
        raise SampleError(NO_FACE)
    return best


def _search(rgb: np.ndarray) -> list[Face]:
    """The faces that might be the subject. Most photos need only a coarse look."""
    faces = yunet.find_faces(rgb, COARSE_SIDE)
    reduction = min(rgb.shape[:2]) / COARSE_SIDE
    if reduction > 1 and all(face.span < CLEARLY_SEEN * reduction for face in faces):
        return yunet.find_faces(rgb, FINE_SIDE) or faces
    return faces


def _close_in(sample: Sample, picture: Picture, faces: list[Face]) -> _Sighting:
    """The dominant face, from a finer decoding if the first one shrank it under the network's size."""
    face = dominant(faces, picture.pixels.shape)
    if picture.scale == 1 or face.span >= STANDARD_SIDE:
        return _Sighting.of(picture.pixels, face)
    finer = read_image(sample, "RGB", int(min(picture.pixels.shape[:2]) * STANDARD_SIDE / face.span) + 1)
    return _Sighting.of(finer.pixels, face.scaled(finer.scale / picture.scale))


def _everyone(rgb: np.ndarray) -> list[Face]:
    """The faces of a fine search, and those so large that only a coarse one sees them."""
    faces = yunet.find_faces(rgb, GROUP_SIDE)
    for face in yunet.find_faces(rgb, COARSE_SIDE):
        if all(np.abs(face.landmarks - other.landmarks).mean() > face.span / 8 for other in faces):
            faces.append(face)
    return faces


def _box(face: Face, rgb: np.ndarray) -> Box:
    corners = np.clip([face.box[:2], face.box[:2] + face.box[2:]], 0, rgb.shape[1::-1])
    left, top, right, bottom = np.rint(corners).astype(int).ravel().tolist()
    return left, top, right - left, bottom - top
