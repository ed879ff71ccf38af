"""Synthetic grey pictures of nothing in particular, from which the detectors learn what to refuse."""

import cv2
import numpy as np

SIDE = 96  # px


def clutter(rng: np.random.Generator) -> np.ndarray:
    """Overlapping shapes and strokes of all sizes, which have the statistics of natural scenes."""
    canvas = np.full((SIDE, SIDE), rng.integers(256), np.uint8)
    lean, spread = rng.choice([0, 90, rng.uniform(0, 180)]), rng.choice([3, 20, 180])
    for size in np.sort(2 / rng.uniform(0.03, 1, int(2 ** rng.uniform(3, 8))))[::-1]:
        centre, axes = rng.uniform(0, SIDE, 2).tolist(), (size * rng.uniform([1, 0.2], [5, 2])).tolist()
        shape = (centre, axes, rng.normal(lean, spread))
        cv2.ellipse(canvas, shape, int(rng.integers(256)), int(rng.choice([-1, -1, 1, 2])), cv2.LINE_AA)
    if rng.random() < 0.25:  # ridges, as of a fingerprint or cloth
        hills = cv2.GaussianBlur(rng.standard_normal((SIDE, SIDE)), (0, 0), 20)
        ridges = np.sin(hills / hills.std() * rng.uniform(5, 40))
        return (canvas * (0.6 + 0.4 * ridges)).astype(np.uint8)
    return canvas


def degrade(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The picture through a worse camera: another tone curve, blur and grain, and sometimes a tight crop."""
    toned = (picture / max(picture.max(), 1)).astype(np.float32) ** rng.uniform(0.6, 1.5)
    blurred = cv2.GaussianBlur(toned, (0, 0), rng.uniform(0.3, 1.2)) * rng.uniform(80, 255)
    grain = rng.standard_normal(picture.shape, np.float32) * rng.uniform(0, 3)
    pixels = np.clip(blurred + grain + rng.uniform(0, 6), 0, 255).astype(np.uint8)
    if rng.random() < 0.6:
        return pixels
    left, right, top, bottom = rng.integers([28, 28, 25, 20], [33, 33, 31, 27])
    return np.pad(pixels[top:-bottom, left:-right], [(top, bottom), (left, right)], "edge")


def rings(rng: np.random.Generator) -> np.ndarray:
    """Nested ovals, as of a cup, a wheel or an eye."""
    canvas = cv2.GaussianBlur(clutter(rng), (0, 0), rng.uniform(0.5, 10))
    centre, axes, lean = rng.uniform(30, 66, 2), rng.uniform([35, 60], [75, 100]), rng.normal(0, 25)
    for _ in range(rng.integers(1, 6)):
        oval = (centre.tolist(), axes.tolist(), lean)
        cv2.ellipse(canvas, oval, int(rng.integers(256)), int(rng.choice([-1, 2, 4])))
        centre, axes = centre + rng.normal(0, 2, 2), axes * rng.uniform(0.6, 0.9)
    return canvas


def blobs(rng: np.random.Generator) -> np.ndarray:
    """Noise, blurred into anything from grain to clouds."""
    smooth = cv2.GaussianBlur(rng.standard_normal((SIDE, SIDE)), (0, 0), rng.uniform(1, 8))
    return np.uint8(255 * (smooth - smooth.min()) / np.ptp(smooth))
