"""What the matchers that run a network share: finding the face in a photo or a clip, or everyone's."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.containers import is_clip
from multibio.matchers.contract import Box, Found, State
from multibio.matchers.face import sighting, yunet
from multibio.matchers.face.alignment import NO_FACE, Face
from multibio.matchers.face.clips import merge, people_among, subject_among
from multibio.matchers.face.glimpses import EVERYONE, SUBJECTS
from multibio.matchers.face.pictures import detection_panel, track_panels
from multibio.matchers.face.search import find_everyone, find_subject, read_photo
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.face.tracking import Track, follow, pixels_of
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Template, Templates
from multibio.matchers.vectors import VectorMatcher


class NetworkFaceMatcher(VectorMatcher):
    """YuNet finds a face, and SFace judges it and follows it through a clip. A subclass makes the template."""

    modality = "face"

    @abstractmethod
    def template(self, seen: Sighting) -> Template:
        """Of one face in one picture, with a unit ``vector``. A clip's is the weighted mean of a few of these."""

    def load(self) -> None:
        yunet.NETWORK.load()
        sighting.NETWORK.load()

    def extract(self, sample: Sample) -> Template:
        if is_clip(sample):
            return merge(subject_among(follow(sample, SUBJECTS, self.template)))
        return self._placed(find_subject(sample))

    def extract_all(self, sample: Sample) -> list[Found]:
        """From left to right, or in a clip by first appearance.

        A face that is too small or too poor has a cause in place of a template.
        """
        if is_clip(sample):
            return [*map(_found_in_clip, people_among(follow(sample, EVERYONE, self.template)))]
        rgb = read_photo(sample).pixels
        if not (faces := find_everyone(rgb)):
            raise SampleError(NO_FACE)
        return [self._found(rgb, face) for face in faces]

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("vector")

    def explain(self, sample: Sample) -> list[Panel]:
        if is_clip(sample):
            return track_panels(sample, follow_subject(sample))
        seen = find_subject(sample)
        return [detection_panel(seen.rgb, seen.face), Panel("Aligned", seen.aligned)]

    def _placed(self, seen: Sighting) -> Template:
        return replace(self.template(seen), place=seen.face.scaled(1 / seen.rgb.shape[1]))

    def _found(self, rgb: np.ndarray, face: Face) -> Found:
        try:
            return Found(self._placed(Sighting.glance(rgb, face).studied()), box=_box(face, rgb.shape))
        except SampleError as error:
            return Found(None, str(error), _box(face, rgb.shape))


def follow_subject(sample: Sample) -> Track:
    """The track of a clip's subject."""
    merge(track := subject_among(follow(sample, SUBJECTS, Sighting.template)))
    return track


def portrait(sample: Sample) -> tuple[np.ndarray, Face]:
    """The RGB pixels of a photo or of a clip's best frame, and the subject's face in them."""
    if is_clip(sample):
        best = follow_subject(sample).best[0]
        return pixels_of(sample, best), best.face
    seen = find_subject(sample)
    return seen.rgb, seen.face


def _found_in_clip(track: Track) -> Found:
    """The box is that in the person's best frame."""
    box = _box((track.best or track.looks)[0].face, track.shape)
    try:
        return Found(merge(track), box=box, times=track.times)
    except SampleError as error:
        return Found(None, str(error), box, track.times)


def _box(face: Face, shape: tuple[int, ...]) -> Box:
    corners = np.clip([face.box[:2], face.box[:2] + face.box[2:]], 0, shape[1::-1])
    left, top, right, bottom = np.rint(corners).astype(int).ravel().tolist()
    return left, top, right - left, bottom - top
