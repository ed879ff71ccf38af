"""Synthetic attacks on the turn: a photo on a sheet, tilted before a camera. With a relief, it turns as a head."""

from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np

from multibio.matchers.face.alignment import Face

Kind = Literal["flat", "bent", "glint", "finger"]

FRAME_RATE = 8
FRAMES = 16
SIZE = (448, 336)  # px of a frame
BACKGROUND = (90, 90, 90)

_DEPTH_STEPS = 6  # of Newton's method, to where a ray meets a bent sheet


def tilted(photo: np.ndarray, face: Face, kind: Kind, seed: int) -> Iterator[np.ndarray]:
    """Frames of a sheet that turns by 20 to 50° about its face, with shake, blur, grain and changing light.

    A ``bent`` one is a cylinder. In the others, a ``glint`` or a ``finger`` crosses the nose.
    """
    random, nose = np.random.default_rng(seed), face.landmarks[2]
    zoom, distance = random.uniform(80, 150) / face.span, random.uniform(2.5, 9) * face.span
    pitch, yaw, roll = random.uniform([-25, 20, -12], [25, 50, 12]) * [1, random.choice([-1, 1]), 1]
    curvature = random.uniform(0.4, 1.2) / face.span * (kind == "bent")
    blur, grain, crossing = random.uniform(0.3, 1.5), random.uniform(1, 6), random.choice([-0.3, 0.3])
    for progress in np.linspace(random.uniform(-1, 0), 1, FRAMES):
        rotation = cv2.Rodrigues(np.radians([pitch, yaw, roll]) * progress)[0]
        centre = np.array(SIZE) / 2 + random.normal(0, 3, 2)
        xs, ys = np.indices(SIZE[::-1], np.float32)[::-1] - centre[:, None, None]
        rays = np.dstack([xs, ys, np.full_like(xs, distance * zoom)]) @ rotation
        points = _on_sheet(-distance * rotation[2], rays, curvature) + nose[:, None, None]
        us, vs = np.clip(points, -2, max(photo.shape) + 1).astype(np.float32)
        frame = cv2.remap(photo, us, vs, cv2.INTER_LINEAR, borderValue=BACKGROUND)
        across, down = xs / (zoom * face.span) - crossing * progress, ys / (zoom * face.span)
        frame = cv2.GaussianBlur(_covered(frame, across, down, kind), (0, 0), blur * random.uniform(0.7, 1.3))
        light = 1 + progress * (0.15 + 0.25 * xs / SIZE[0])
        yield np.clip(frame * light[..., None] + random.normal(0, grain, (*xs.shape, 1)), 0, 255).astype(
            np.uint8
        )


def turned(photo: np.ndarray, face: Face, degrees: float) -> np.ndarray:
    """The photo as a relief with a round face and a nose, turned to the person's left."""
    xs, ys = np.indices(photo.shape[:2], np.float32)[::-1]
    from_nose = np.hypot(xs - face.landmarks[2, 0], 0.7 * (ys - face.landmarks[2, 1])) / face.span
    depth = face.span * (0.3 * np.exp(-((from_nose / 0.4) ** 2)) + 0.08 * np.exp(-((from_nose / 0.1) ** 2)))
    sources = xs
    for _ in range(_DEPTH_STEPS):
        sources = xs - np.sin(np.radians(degrees)) * cv2.remap(depth, sources, ys, cv2.INTER_LINEAR)
        sources = sources.astype(np.float32)
    return cv2.remap(photo, sources, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _on_sheet(eye: np.ndarray, rays: np.ndarray, curvature: float) -> np.ndarray:
    """Where rays (height, width, 3) from an eye meet the surface z = curvature * x² / 2, as (2, height, width)."""
    across, down, onwards = rays.transpose(2, 0, 1)
    reach = -eye[2] / onwards
    for _ in range(_DEPTH_STEPS if curvature else 0):
        x = eye[0] + reach * across
        slope = np.maximum(onwards - curvature * x * across, 0.2 * onwards)  # which is small at the outline
        reach = reach - (eye[2] + reach * onwards - curvature * x**2 / 2) / slope
    return np.array([eye[0] + reach * across, eye[1] + reach * down])


def _covered(frame: np.ndarray, across: np.ndarray, down: np.ndarray, kind: Kind) -> np.ndarray:
    """With a glint or a fingertip at the origin of ``across`` and ``down``, which are in spans of the face."""
    if kind == "glint":
        return frame + 140 * np.exp(-(across**2 + down**2 / 4) / 0.01)[..., None]
    if kind == "finger":
        inside = np.hypot(across, np.minimum(down, 0)) < 0.05
        return np.where(inside[..., None], np.array([200, 150, 125]) * np.cos(12 * across)[..., None], frame)
    return frame
