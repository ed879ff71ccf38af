"""What the SFace network (Zhong et al., 2021) makes of one found face, at a glance or from several views."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import STANDARD_SIDE, Face, Frame
from multibio.matchers.face.exposure import brighten
from multibio.matchers.face.junk import clearness, is_drawing
from multibio.matchers.face.quality import assess
from multibio.matchers.networks.runtime import Network
from multibio.matchers.quality import ramp
from multibio.matchers.templates import Template

NETWORK = Network("sface", (1, 3, STANDARD_SIDE, STANDARD_SIDE), quantisable=True)
CROP = Frame(0, 0, 1, (STANDARD_SIDE, STANDARD_SIDE))
WIDER_CROP = Frame(-4.2, -5.4, 0.93, CROP.size)  # zoomed out about the nose

SMALLEST_SPAN = 16  # px, with the eyes 5 apart

# The embedding shortens as the network recognises less. Lengths here are its ``clearness``.
CLARITY = (7.5, 12.5)  # at a quality of 0, and of 1 as in an ordinary photo
EASY = 10.5  # from this length, more views gain nothing
BOX_SHARES = (0.5, 0.75)  # of a close-up, that the face fills in two further looks
VIEW_POWER = 6  # a view weighs as this power of its length, so that a misaligned one counts for little

# The detector often takes an ear for a face, but a close look then doubts it.
CONFIRMATION = (0.78, 0.85)  # confidences of the best close look, in doubt and sure
RECOGNISABLE = (6.3, 4.5)  # clearness that a face needs at each


class View(NamedTuple):
    """One crop of a face that a network sees, and how much its embedding weighs among the others."""

    face: Face
    frame: Frame = CROP
    mirrored: bool = False
    weight: float = 1.0

    def cut(self, rgb: np.ndarray) -> np.ndarray:
        crop = brighten(self.frame.cut(rgb, self.face, cv2.BORDER_CONSTANT))
        return crop[:, ::-1] if self.mirrored else crop


@dataclass(frozen=True)
class Sighting:
    """A face in a picture.

    Attributes:
        aligned: The crop that the network saw first.
        embedding: (128,), as long as the face is clear.
        views: Those that the embedding is the weighted mean of.
        confirmation: The detector's confidence on the best of the further looks, if there were any.
    """

    rgb: np.ndarray
    face: Face
    aligned: np.ndarray
    embedding: np.ndarray
    views: tuple[View, ...]
    confirmation: float = 0.0

    @classmethod
    def glance(cls, rgb: np.ndarray, face: Face) -> "Sighting":
        """From one view."""
        face = yunet.look_again(rgb, face)
        aligned = View(face).cut(rgb)
        return cls(rgb, face, aligned, _embed(aligned), (View(face),))

    @property
    def length(self) -> float:
        return clearness(self.embedding)

    @property
    def recognisable(self) -> bool:
        return bool(self.length >= np.interp(self.confirmation, CONFIRMATION, RECOGNISABLE))

    def studied(self) -> "Sighting":
        """A hard face from three more views, each with landmarks of its own, as these are what limits it."""
        if self.length >= EASY:
            return self
        upright = yunet.look_closely(self.rgb, self.face, yunet.CLOSE_UP.to_picture(self.face))
        far, near = (yunet.look_at_box(self.rgb, self.face, share) for share in BOX_SHARES)
        views = [View(self.face), View(near), *(View(f, WIDER_CROP, mirrored=True) for f in (upright, far))]
        embeddings = np.array([self.embedding, *(_embed(view.cut(self.rgb)) for view in views[1:])])
        weights = np.maximum([clearness(one) for one in embeddings], 1, dtype=np.float32) ** VIEW_POWER
        return replace(
            self,
            embedding=np.average(embeddings, axis=0, weights=weights),
            views=tuple(view._replace(weight=weight) for view, weight in zip(views, weights, strict=True)),
            confirmation=max(face.confidence for face in (upright, far, near)),
        )

    def template(self) -> Template:
        """SFace's own, or a ``SampleError`` if the face cannot be recognised."""
        return self._template

    @cached_property
    def _template(self) -> Template:
        if self.face.span < SMALLEST_SPAN:
            raise SampleError("the face is too small to recognise; move closer or use a larger image")
        if not self.recognisable:
            raise SampleError("no recognisable face; use a photo in which it is lit, sharp and uncovered")
        if is_drawing(self.rgb, self.face, self.embedding):
            raise SampleError(
                "no recognisable face: it is drawn, or has lost its shades; use an ordinary photo"
            )
        clarity = ramp(self.length, *CLARITY)
        quality, advice = assess(self.rgb, self.face, clarity, CROP.coverage(self.face, self.rgb.shape))
        arrays = {"vector": self.embedding / np.linalg.norm(self.embedding)}
        return Template(arrays, quality, advice=advice)


def _embed(aligned: np.ndarray) -> np.ndarray:
    return NETWORK(aligned.transpose(2, 0, 1)[None])[0][0]
