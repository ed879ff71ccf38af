"""A user's face network. YuNet and SFace find and judge the face, and it embeds the views that they chose."""

from dataclasses import replace

import cv2
import numpy as np

from multibio.matchers.contract import shared_instance
from multibio.matchers.face.alignment import STANDARD, STANDARD_SIDE, Frame, magnification, similarity
from multibio.matchers.face.matcher import NetworkFaceMatcher
from multibio.matchers.face.sface import SFace
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.own.description import FaceDescription
from multibio.matchers.own.matcher import OwnMatcher
from multibio.matchers.templates import Template


class OwnFace(OwnMatcher, NetworkFaceMatcher):
    reveals = SFace.reveals
    models = SFace.models
    description: FaceDescription
    guide: SFace = shared_instance(SFace)

    def template(self, seen: Sighting) -> Template:
        guided, described = self.guide.template(seen), self.description
        views = [view._replace(frame=_within(view.frame, frame_of(described))) for view in seen.views]
        views += [view._replace(mirrored=not view.mirrored) for view in views if described.mirror]
        crops = [network_input(view.cut(seen.rgb), described) for view in views]
        return replace(guided, arrays=self.arrays(guided, crops, [view.weight for view in views]))


def frame_of(described: FaceDescription) -> Frame:
    """The part of the ArcFace crop's plane that a network sees."""
    if described.landmarks:
        scale = magnification(similarity(STANDARD, np.array(described.landmarks)))
        left, top = STANDARD.mean(axis=0) - np.mean(described.landmarks, axis=0) / scale
    else:
        scale = described.size[1] / STANDARD_SIDE / (1 + 2 * described.margin)
        left, top = (STANDARD_SIDE - np.array(described.size) / scale) / 2
    return Frame(left, top, scale, described.size)


def network_input(rgb: np.ndarray, described: FaceDescription) -> np.ndarray:
    """A crop in a network's colours, scaling and layout, without the batch axis."""
    if described.colours == "grey":
        pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
    else:
        pixels = rgb[..., ::-1] if described.colours == "bgr" else rgb
    if described.standardise:
        pixels = (pixels - pixels.mean()) / max(pixels.std(), 1)
    scaled = (pixels - np.array(described.mean, np.float32)) / np.array(described.std, np.float32)
    return scaled.transpose(2, 0, 1) if described.layout == "NCHW" else scaled


def _within(outer: Frame, inner: Frame) -> Frame:
    """The ``inner`` frame, cut from the ``outer`` one as it would be from the ArcFace crop."""
    left, top = outer.left + inner.left / outer.scale, outer.top + inner.top / outer.scale
    return Frame(left, top, outer.scale * inner.scale, inner.size)
