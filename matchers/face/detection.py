"""Finding the face with no pretrained model: the cascade proposes, and the landmark finder checks and refines."""

from dataclasses import replace

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.face.alignment import Face, apply, dominant, warp
from multibio.matchers.face.cascade import find_windows
from multibio.matchers.face.jets import FACE, resemblance
from multibio.matchers.face.landmarks import refine
from multibio.matchers.imaging.quality import require_content, sharpness
from multibio.matchers.quality import ramp

SMALLEST_PICTURE = 24  # px, the cascade's window
WORKING_SIDE = 400  # px of the shorter side, at which the smallest face sought still fills the landmark patch
LONGEST_SIDE = 1600  # px, which bounds the work on a panorama

# Where the landmarks lie, as shares of a window of the cascade and of a crop from the brows to the chin.
IN_WINDOW = np.array([[0.31, 0.386], [0.69, 0.386], [0.5, 0.605], [0.34, 0.77], [0.66, 0.77]])
IN_TIGHT_CROP = np.array([[0.19, 0.25], [0.81, 0.25], [0.5, 0.54], [0.23, 0.79], [0.77, 0.79]])

TILTS = (20, -20)  # degrees by which a picture is turned if it seems to have no face; the cascade allows 15
MOST_CANDIDATES = 8
WINDOW_WEIGHT = 2.0  # log odds for each e-fold of windows that saw a face
WINDOW_PRIOR = -5.0  # log odds: clutter seldom overcomes it
RESEMBLANCE_WEIGHT = 30.0  # log odds for each unit of resemblance to an average face...
EVEN_RESEMBLANCE = 0.45  # ...above this, which the folds of an ear may reach and few faces fall under
HEAD_SHOT = 2.5  # log odds for a window so large that there are few like it...
HEAD_SHOT_SHARE = 0.6  # ...with this share of the picture's longer side

CROP_PRIOR = 0.5  # log odds: a whole picture has one chance to look like a face, not thousands
CROP_RESEMBLANCE = 0.22  # the even one for a tight crop, which may be in grazing light
LEAST_CROP_ODDS = -1.0  # of the finder's own check, which no resemblance makes up for
CROP_SHAPES = (0.7, 1.1)  # width over height
CROP_DRIFT = (0.06, 0.12)  # of the crop's size: less is the finder's own error, and more is no tight crop
HEAD_SHARES = (0.7, 1.55)  # a face's span over the picture's width; a tight crop has 1.9
RIDGED = 0.26  # sharpness at 96 px that faces stay under and fingerprints exceed


def locate(sample: Sample) -> tuple[np.ndarray, Face]:
    """A sample's grey pixels, perhaps reduced, and the subject's face in them."""
    grey = read_image(sample, "L", WORKING_SIDE).pixels
    require_content(grey, SMALLEST_PICTURE)
    scale = min(WORKING_SIDE / min(grey.shape), LONGEST_SIDE / max(grey.shape))
    if scale * min(grey.shape) < SMALLEST_PICTURE:
        raise SampleError("the image is a thin strip; crop it to the face")
    if scale < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    faces = _search(grey)
    # A picture that looks like a tight crop is one, unless the cascade sees a whole head that fills most of it.
    heads = [face for face in faces if HEAD_SHARES[0] < face.span / grey.shape[1] < HEAD_SHARES[1]]
    if not heads:
        faces = _tight_crop(grey) or faces
    for tilt in TILTS:
        faces = faces or _search(grey, tilt)
    return grey, dominant(faces, grey.shape)


def _tight_crop(grey: np.ndarray) -> list[Face]:
    """The face that fills the picture, if one does. The cascade needs to see a face's outline."""
    height, width = grey.shape
    if not CROP_SHAPES[0] <= width / height <= CROP_SHAPES[1]:
        return []
    expected = IN_TIGHT_CROP * [width, height]
    found, odds = refine(grey, expected)
    drift = ramp(np.linalg.norm((found - expected) / [width, height], axis=1).mean(), *CROP_DRIFT)
    ridged = sharpness(cv2.resize(grey, (96, 96), interpolation=cv2.INTER_AREA)) > RIDGED
    if odds < LEAST_CROP_ODDS or drift == 1 or ridged:
        return []
    face = Face(np.array([0, 0, width, height]), expected + drift * (found - expected), 0)
    odds += CROP_PRIOR + RESEMBLANCE_WEIGHT * (resemblance(FACE.cut(grey, face)) - CROP_RESEMBLANCE)
    return [replace(face, confidence=_probability(odds))] if odds > 0 else []


def _search(grey: np.ndarray, tilt: float = 0) -> list[Face]:
    """The faces that the cascade sees once the picture is turned by ``tilt`` degrees, in the unturned picture."""
    height, width = grey.shape
    back = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
    boxes, windows = find_windows(warp(grey, back, (width, height), cv2.BORDER_REPLICATE) if tilt else grey)
    faces = []
    for box, count in zip(boxes[:MOST_CANDIDATES], windows, strict=False):
        corner, size = box[:2], box[2:]
        landmarks, odds = refine(grey, apply(back, corner + size * IN_WINDOW))
        face = Face(np.append(apply(back, corner + size / 2) - size / 2, size), landmarks, 0)
        odds += WINDOW_PRIOR + WINDOW_WEIGHT * np.log(count)
        odds += RESEMBLANCE_WEIGHT * (resemblance(FACE.cut(grey, face)) - EVEN_RESEMBLANCE)
        odds += HEAD_SHOT * (size[0] > HEAD_SHOT_SHARE * max(grey.shape))
        if odds > 0:
            faces.append(replace(face, confidence=_probability(odds)))
    return faces


def _probability(odds: float) -> float:
    """Halved log odds, since the check is too sure of itself on real pictures."""
    return float(1 / (1 + np.exp(-odds / 2)))
