"""Minivision's two MiniFASNets, which tell a live face from a print or a screen by it and its surroundings."""

import cv2
import numpy as np

from multibio.matchers.face import yunet
from multibio.matchers.face.alignment import Face
from multibio.matchers.networks.runtime import Network

SIDE = 80  # px of a network's input
# Each network, by how many times as wide as the face's box it sees. A call takes a crop and its mirror image.
# They run in float32, so that a camera's threshold means the same on every processor.
NETWORKS = {
    2.7: Network("minifasnet-v2", (2, 3, SIDE, SIDE), exact=True),
    4.0: Network("minifasnet-v1se", (2, 3, SIDE, SIDE), exact=True),
}
LIVE = 1  # of their three classes; the others are kinds of attack

# With less of the surroundings than this, the networks refuse many live faces and pass prints.
LARGEST_SHARE = 0.4  # of the picture, that the face's box covers
LEAST_ROOM = 1.3  # times the box's width and height, that the picture measures
LEAST_COLOUR = 1.0  # levels of chroma that do not follow from the brightness; a colour webcam gives 4 or more
COLOUR_SIDE = 32  # px at which the face's colour is measured

SEARCHED_SPANS = 2.5  # the side of the square about a face in which its box is sought
SEARCHED_SIDE = 160  # px
SAME_FACE = 0.2  # of a face's span, by which two detectors' landmarks may differ


class Unjudgeable(Exception):
    """The networks' answer would mean nothing. The message says why, and what to change."""


def load() -> None:
    for network in (yunet.NETWORK, *NETWORKS.values()):
        network.load()


def live_odds(rgb: np.ndarray, face: Face) -> float:
    """The log odds that this face is live and not the likelier kind of attack, or else ``Unjudgeable``."""
    rgb, face = _upright(rgb, face)
    box = _trained_box(rgb, face)
    if _colour(_surroundings(rgb, box, 1)) < LEAST_COLOUR:
        raise Unjudgeable("the picture is grey; use a colour camera")
    if box[2:].prod() > LARGEST_SHARE * rgb[..., 0].size or _room(rgb, box) < LEAST_ROOM:
        raise Unjudgeable("the face fills the picture; move back, and do not crop it")
    logits = []
    for zoom, network in NETWORKS.items():
        crop = cv2.resize(_surroundings(rgb, box, zoom), (SIDE, SIDE))  # not averaged down, as in training
        bgr_planes = crop.transpose(2, 0, 1)[::-1]
        logits.append(network(np.array([bgr_planes, bgr_planes[..., ::-1]]))[0])
    mean = np.mean(logits, axis=(0, 1))
    return float(mean[LIVE] - np.delete(mean, LIVE).max())


def _upright(rgb: np.ndarray, face: Face) -> tuple[np.ndarray, Face]:
    """The picture after the quarter turns that bring the eyes above the mouth, and the landmarks in it."""
    points = face.landmarks @ [1, 1j]
    downwards = points[3:].mean() - points[:2].mean()
    if not (turns := round(np.angle(downwards / 1j) / (np.pi / 2))):
        return rgb, face
    turned = np.ascontiguousarray(np.rot90(rgb, turns))
    points = (points - complex(*rgb.shape[1::-1]) / 2) / 1j**turns + complex(*turned.shape[1::-1]) / 2
    return turned, Face(face.box, np.column_stack([points.real, points.imag]), face.confidence)


def _trained_box(rgb: np.ndarray, face: Face) -> np.ndarray:
    """YuNet's box of this very face. The networks expect its framing, and a matcher may have another."""
    centre, reach = face.landmarks.mean(axis=0), SEARCHED_SPANS * face.span / 2
    left, top = corner = np.maximum(centre - reach, 0).astype(int)
    right, bottom = np.maximum(centre + reach, corner + 1).astype(int)
    found = yunet.find_faces(rgb[top:bottom, left:right], SEARCHED_SIDE)
    for one in found or yunet.find_doubtful_faces(rgb[top:bottom, left:right], SEARCHED_SIDE):
        if np.linalg.norm(one.landmarks.mean(axis=0) + corner - centre) < SAME_FACE * face.span:
            return one.box + np.append(corner, [0, 0])
    raise Unjudgeable("the face is not clear enough; face the camera in even light")


def _room(rgb: np.ndarray, box: np.ndarray) -> float:
    """How many times the box could grow before it is as wide or as high as the picture."""
    return float((rgb.shape[1::-1] / box[2:]).min())


def _surroundings(rgb: np.ndarray, box: np.ndarray, zoom: float) -> np.ndarray:
    """The box, enlarged about its centre as far as there is room, and slid into the picture."""
    size = box[2:] * min(zoom, _room(rgb, box))
    corner = np.clip(box[:2] + (box[2:] - size) / 2, 0, rgb.shape[1::-1] - size)
    (left, top), (right, bottom) = corner.astype(int), np.ceil(corner + size).astype(int)
    return rgb[top:bottom, left:right]


def _colour(rgb: np.ndarray) -> float:
    """How much chroma a curve over the brightness leaves unexplained: none in a grey or evenly tinted one."""
    small = cv2.resize(rgb, (COLOUR_SIDE, COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    pixels = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).reshape(-1, 3).astype(float)
    powers, chroma = np.vander(pixels[:, 0] / 255, 4), pixels[:, 1:]
    rest = chroma - powers @ np.linalg.lstsq(powers, chroma, rcond=None)[0]
    return float(np.sqrt(rest.var(axis=0).sum()))
