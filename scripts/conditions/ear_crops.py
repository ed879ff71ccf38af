"""An ear cut out of its photo in the ways that data sets and users do."""

from collections.abc import Callable

import cv2
import numpy as np

from multibio.matchers.ear.detection import Ear
from multibio.matchers.ear.framing import RADII


def tight_crop(grey: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """The least upright rectangle that holds an ear."""
    half = 1.03 * np.linalg.norm(pose[:, :2] * RADII, axis=1)
    (left, top), (right, bottom) = np.maximum([pose[:, 2] - half, pose[:, 2] + half], 0).astype(int)
    return grey[top:bottom, left:right]


def resized(grey: np.ndarray, height: float) -> np.ndarray:
    return cv2.resize(grey, None, fx=height / len(grey), fy=height / len(grey), interpolation=cv2.INTER_AREA)


def ear_alone(ear: Ear) -> np.ndarray:
    """A tight crop, with all that lies outside the ear's oval painted one grey."""
    points = np.indices(ear.grey.shape[::-1]).T - ear.pose[:, 2]
    radius = np.linalg.norm(points @ np.linalg.inv(ear.pose[:, :2]).T / RADII, axis=2)
    kept = np.clip((1.15 - radius) / 0.1, 0, 1)
    return tight_crop(np.uint8(kept * ear.grey + (1 - kept) * np.median(ear.grey[radius < 1]) / 2), ear.pose)


CROPS: dict[str, Callable[[Ear], np.ndarray]] = {
    "loose, the ear about 240 px high": lambda ear: ear.grey,
    "loose, 100 px": lambda ear: resized(ear.grey, 150),
    "loose, 50 px": lambda ear: resized(ear.grey, 75),
    "tight, 240 px": lambda ear: tight_crop(ear.grey, ear.pose),
    "tight, 50 px": lambda ear: resized(tight_crop(ear.grey, ear.pose), 50),
    "tight, the surroundings painted out": ear_alone,
}
