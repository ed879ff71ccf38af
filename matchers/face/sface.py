"""The default face matcher: YuNet, five-point alignment and the SFace embedding (Zhong et al., 2021)."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.contract import Box, Found, State
from multibio.matchers.face import sighting, yunet
from multibio.matchers.face.alignment import NO_FACE, Face
from multibio.matchers.face.pictures import detection_panel
from multibio.matchers.face.search import find_everyone, find_subject, read_photo
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Template, Templates
from multibio.matchers.vectors import VectorMatcher


class SFace(VectorMatcher):
    """The score is the cosine between embeddings of 128 numbers, corrected by a cohort of strangers."""

    name = "sface"
    modality = "face"
    reveals = "an embedding, from which a likeness of the face can be generated"
    revision = 3
    models = ("yunet", "sface")

    def load(self) -> None:
        yunet.NETWORK.load()
        sighting.NETWORK.load()

    def extract(self, sample: Sample) -> Template:
        return find_subject(sample).template()

    def extract_all(self, sample: Sample) -> list[Found]:
        """From left to right. A face that is too small or too poor has a cause in place of a template."""
        rgb = read_photo(sample).pixels
        if not (faces := find_everyone(rgb)):
            raise SampleError(NO_FACE)
        return [_found(rgb, face) for face in faces]

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("vector")

    def explain(self, sample: Sample) -> list[Panel]:
        seen = find_subject(sample)
        return [detection_panel(seen.rgb, seen.face), Panel("Aligned", seen.aligned)]


def _found(rgb: np.ndarray, face: Face) -> Found:
    try:
        return Found(Sighting.glance(rgb, face).studied().template(), box=_box(face, rgb))
    except SampleError as error:
        return Found(None, str(error), _box(face, rgb))


def _box(face: Face, rgb: np.ndarray) -> Box:
    corners = np.clip([face.box[:2], face.box[:2] + face.box[2:]], 0, rgb.shape[1::-1])
    left, top, right, bottom = np.rint(corners).astype(int).ravel().tolist()
    return left, top, right - left, bottom - top
