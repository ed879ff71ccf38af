"""The YuNet face detector (Wu, Peng and Yu, 2023): boxes and five landmarks from one small network."""

import cv2
import numpy as np

from multibio.matchers.face.alignment import Face, Frame, apply, mirror
from multibio.matchers.face.exposure import brighten
from multibio.matchers.networks.runtime import Network

NETWORK = Network("yunet", (1, 3, -1, -1), exact=True)  # it is quick anyway, and its landmarks steer all else

STRIDES = (8, 16, 32)  # px between the cells of its three output grids
CANDIDATE = 0.5  # confidence that earns a second look
CONFIRMED = 0.8  # confidence needed on either look
OVERLAP = 0.3  # intersection over union at which two boxes are one face
LONGEST_SIDE = 2048  # px, which bounds the work on a panorama

CLOSE_UP = Frame(-17, -13, 96 / 146, (96, 96))  # the head with a little room
CENTRED = 0.2  # of the close-up's side: a face further from its middle is a neighbour
# A copy for a close-up beside its mirror image: to change an input's shape costs half as much as to run it.
CLOSE_UP_NETWORK = Network("yunet", (1, 3, CLOSE_UP.size[1], 2 * CLOSE_UP.size[0]), exact=True)


def find_faces(rgb: np.ndarray, side: int, turns: int = 0) -> list[Face]:
    """Every face, in the picture's own pixels.

    They are sought in a copy whose shorter side is at most ``side`` px, after so many quarter turns to the left.
    """
    scale = min(1, side / min(rgb.shape[:2]), LONGEST_SIDE / max(rgb.shape[:2]))
    size = np.ceil(np.array(rgb.shape[1::-1]) * scale).astype(int)
    copy = np.rot90(brighten(cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)), turns)
    confidences, points = _run(NETWORK, copy)
    from_centre = (points - (np.array(copy.shape[1::-1]) - 1) / 2) @ [1, 1j] * 1j**turns
    points = (np.stack([from_centre.real, from_centre.imag], axis=2) / size + 0.5) * rgb.shape[1::-1] - 0.5
    boxes = np.hstack([points[:, :2].min(axis=1), np.abs(points[:, 1] - points[:, 0])])
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), confidences.tolist(), 0, OVERLAP)
    faces = (Face(boxes[n], points[n, 2:], float(confidences[n])) for n in kept)
    return [f for f in faces if f.confidence >= CONFIRMED or look_again(rgb, f).confidence >= CONFIRMED]


def look_again(rgb: np.ndarray, face: Face) -> Face:
    """Steady the landmarks: detect the face anew in an upright close-up and its mirror image, and average.

    Where that fails, as it may in a tight crop, the first look stands.
    """
    close_up = brighten(CLOSE_UP.cut(rgb, face, cv2.BORDER_CONSTANT))
    side = len(close_up)
    confidences, points = _run(CLOSE_UP_NETWORK, cv2.hconcat([close_up, cv2.flip(close_up, 1)]))
    centres, landmarks = points[:, :2].mean(axis=1) / side, points[:, 2:]
    plain, mirrored = (np.abs(centres - [x, 0.5]).max(axis=1) < CENTRED for x in (0.5, 1.5))
    confidence = float(min(confidences[view].max(initial=0) for view in (plain, mirrored)))
    if confidence < min(face.confidence, CONFIRMED):
        return face
    landmarks[mirrored] = mirror(landmarks[mirrored], 2 * side)
    steady = np.average(landmarks, axis=0, weights=(confidences - CANDIDATE) * (plain | mirrored))
    return Face(face.box, apply(CLOSE_UP.to_picture(face), steady), confidence)


def _run(network: Network, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells that see a face: their confidences, and their points (cells, 7, 2), two corners first."""
    height, width = -(-np.array(rgb.shape[:2]) // STRIDES[-1]) * STRIDES[-1]
    bgr_planes = np.zeros((1, 3, height, width), np.float32)
    bgr_planes[0, :, : rgb.shape[0], : rgb.shape[1]] = rgb.transpose(2, 0, 1)[::-1]
    outputs = network(bgr_planes)
    confidences, points = [], []
    for level, stride in enumerate(STRIDES):
        is_face, is_object, boxes, landmarks = (output[0] for output in outputs[level :: len(STRIDES)])
        confidence = np.sqrt(is_face * is_object)[:, 0]
        cells = np.flatnonzero(confidence > CANDIDATE)
        centres, halves = boxes[cells, :2], np.exp(boxes[cells, 2:]) / 2
        offsets = np.hstack([centres - halves, centres + halves, landmarks[cells]]).reshape(-1, 7, 2)
        origins = np.column_stack(np.divmod(cells, width // stride)[::-1])
        confidences.append(confidence[cells])
        points.append((origins[:, None] + offsets) * stride)
    return np.concatenate(confidences), np.concatenate(points)
