"""Finding the ear: propose rough poses, align each, and keep the one that is most like an ear."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.ear.alignment import aligned, features, polished
from multibio.matchers.ear.drawn_lines import drawn_lines, painted_over
from multibio.matchers.ear.edges import brightness_pyramid
from multibio.matchers.ear.framing import HEIGHT, Cut, Frame, compose, magnification, posed
from multibio.matchers.ear.model import Model, average_texture, shipped
from multibio.matchers.ear.prior import prior
from multibio.matchers.ear.search import proposals
from multibio.matchers.ear.texture import FRAME, describe, inner_cells
from multibio.matchers.imaging.quality import require_content

SMALLEST = 16  # px: the width of a tight crop, 50 px high, of an ear seen from the front
ENOUGH = 240  # px of the shorter side, for the search
LONGEST = 5  # the most that one side may be times the other
DETAILED = 150  # px of an ear's height, under which a large picture is read again more finely
MARGIN = 4  # px round a frame that interpolation draws on

FINALISTS = 2  # of each batch of proposals, which have their texture checked
RIVAL = 2.0  # log odds by which a finalist's edges may trail the best
HOPELESS = -6.0  # log odds by its edges, from which no texture makes an ear
CLEAR = 3.0  # log odds at which the search stops
LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class Ear:
    """A grey picture, the pose of the ear in it, and the log odds that it is an ear."""

    grey: np.ndarray
    pose: np.ndarray
    likeness: float

    def cut(self, frame: Frame) -> Cut:
        """The upright ear in grey levels, as ``float32``, with all the detail that the frame can hold."""
        reach = np.abs(self.pose[:, :2]) @ frame.size / (2 * frame.scale) + MARGIN
        corners = np.clip([self.pose[:, 2] - reach, self.pose[:, 2] + reach], 0, self.grey.shape[::-1])
        (left, top), (right, bottom) = corners.astype(int)
        needed = frame.scale / magnification(self.pose)
        # A small ear is enlarged smoothly first: the kinks of a linear warp would be the same texture in all.
        zoom, way = (needed, cv2.INTER_CUBIC) if needed > 1 else (min(1.0, 1.5 * needed), cv2.INTER_AREA)
        part = self.grey[top:bottom, left:right].astype(np.float32)
        part = cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=way).clip(0)
        return frame.cut([part], _zoomed(compose(posed(0, 1, 1, -left, -top), self.pose), zoom))


def locate(sample: Sample) -> Ear:
    """Read a sample and find its ear, or raise ``SampleError``."""
    picture = read_image(sample, "L", ENOUGH)
    require_content(picture.pixels, SMALLEST)
    if max(picture.pixels.shape) > LONGEST * min(picture.pixels.shape):
        raise SampleError("the image is a narrow strip; crop it to the ear and a little round it")
    shrink = 1 / max(1, min(picture.pixels.shape) // ENOUGH)
    grey = cv2.resize(picture.pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    lines = drawn_lines(grey)
    ear = find(painted_over(grey, lines), shipped())
    if ear.likeness < LEAST_LIKENESS:
        raise SampleError(
            "no ear found; use a side view of one upright, uncovered ear, at least a tenth of the image high"
        )
    wanted = DETAILED / (HEIGHT * magnification(ear.pose))
    if wanted <= 1 or shrink * picture.scale == 1:
        return ear
    finer = read_image(sample, "L", round(wanted * min(grey.shape)))
    pose = _zoomed(ear.pose, finer.scale / (shrink * picture.scale))
    return Ear(painted_over(finer.pixels, lines), pose, ear.likeness)


def find(grey: np.ndarray, model: Model) -> Ear:
    """Whatever in a picture is most like an ear. Its likeness is minus infinity if no pose fits the picture."""
    pyramid = brightness_pyramid(grey)
    best, seen = Ear(grey, posed(0, 1), -np.inf), []
    for batch in proposals(pyramid, model.filters):
        seen += (poses := aligned(pyramid, batch, model))
        best = _likeliest(best, pyramid, poses, model)
        if best.likeness >= CLEAR:
            break
    return replace(best, pose=polished(pyramid, best.pose, seen, model))


def _likeliest(best: Ear, pyramid: list[np.ndarray], poses: list[np.ndarray], model: Model) -> Ear:
    """The ``best`` so far, or an aligned pose that beats it on the mean of what its edges and texture say."""
    priors = np.array([prior(best.grey, pose) for pose in poses])
    by_edges = model.edge_check(features(pyramid, poses))[:, 0] + priors
    for n in np.argsort(-by_edges)[:FINALISTS]:
        if best.likeness >= CLEAR or by_edges[n] < max(best.likeness - RIVAL, HOPELESS):
            break
        by_texture = model.texture_check(inner_texture(best.grey, poses[n]))[0] + priors[n]
        if (likeness := float(by_edges[n] + by_texture) / 2) > best.likeness:
            best = Ear(best.grey, poses[n], likeness)
    return best


def inner_texture(grey: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """What the texture check looks at."""
    return inner_cells(describe(Ear(grey, pose, 0).cut(FRAME), average_texture().mixing).cells[None])[0]


def _zoomed(pose: np.ndarray, zoom: float) -> np.ndarray:
    """The pose in the same picture once it is resized."""
    offset = (zoom - 1) / 2
    return compose(posed(0, 1, zoom, offset, offset), pose)
