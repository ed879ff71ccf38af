"""Many synthetic views from one aligned ear: turned, lit from the side, partly covered, small and cropped.

They teach the ear's finder what web photos do to an ear. Lengths are the ear's own, as in ``framing``.
"""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets.synthetic.ear import PARTS
from multibio.matchers.ear.framing import HEIGHT, RADII, Frame, compose, posed

CANVAS = Frame((170, 230), 1.3)
WIDTHS = (0.42, 1.25)  # of the ear's own: from nearly the front to a little behind
HEIGHTS = (42, 140)  # px

# The share of views with each.
SIDE_LIGHT = 0.6
BACKDROP = 0.3  # from the side; the more the head is turned, the more often the ear stands against the room
HAIR = 0.35
EARRING = 0.15
SHADOWS = 0.12
TIGHT = 0.6

_ON_CANVAS = posed(0, 1, CANVAS.scale, *(np.array(CANVAS.size) - 1) / 2)
_ROWS, _COLUMNS = np.indices(CANVAS.size[::-1], np.float32)
_X, _Y = (np.float32((pixels - pixels.mean()) / CANVAS.scale) for pixels in (_COLUMNS, _ROWS))


class View(NamedTuple):
    """A grey picture of a right ear, its pose, and whether the picture is a tight crop."""

    grey: np.ndarray
    pose: np.ndarray
    tight: bool


def view(upright: np.ndarray, rng: np.random.Generator) -> View:
    """A random view of an ear that was cut to ``CANVAS``."""
    width = _log_uniform(WIDTHS, rng)
    turn = max(0.0, 1 - width)
    light = _lit(np.log(upright + 10), rng)
    if rng.random() < BACKDROP + 1.3 * turn:
        light = _with_backdrop(light, rng)
    if rng.random() < HAIR:
        light = _with_hair(light, rng)
    if rng.random() < EARRING:
        lobe = np.hypot(_X - rng.normal(3, 4), _Y - rng.normal(41, 5)) < rng.uniform(2, 8)
        light = np.where(lobe, light.mean() + rng.normal(0.3, 0.8), light)
    if rng.random() < SHADOWS:
        light = _with_shadows(light, rng)
    light = _turned(light + rng.uniform(0, 0.25) * _noise(rng, rng.integers(3, 8)), turn, rng)
    highlight = np.quantile(light[_AURICLE > 0.9][::16], 0.9)
    return _photographed(np.exp(light - highlight) * rng.uniform(70, 260), width, rng)


def _lit(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Log brightness under another lamp, which embosses the folds and darkens the concha."""
    if rng.random() < SIDE_LIGHT:
        down, across = np.gradient(_blur(light, rng.uniform(1, 2.5)))
        light = light + rng.normal(0, 2.5) * across + rng.normal(0, 2.5) * down
    light = light - rng.uniform(-0.3, 0.9) * rng.random() * _CONCHA
    return light.mean() + (light - light.mean()) * rng.uniform(0.6, 1.6)


def _with_backdrop(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    outside = np.clip(5 * (0.4 + 0.1 * _noise(rng, 6) - _AURICLE), 0, 1)
    behind_the_cheek = np.clip((rng.uniform(0, 25) - _X + rng.normal(0, 0.15) * _Y) / 2, 0, 1)
    room = light.mean() + rng.normal(-0.2, 0.9) + rng.uniform(0, 0.3) * _noise(rng, rng.integers(2, 12))
    return light + outside * behind_the_cheek * (room - light)


def _with_hair(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    combed = cv2.getRotationMatrix2D(_ON_CANVAS[:, 2].tolist(), rng.uniform(-60, 60), 1.2)
    strands = cv2.warpAffine(_noise(rng, 70, 6), combed, CANVAS.size, borderMode=cv2.BORDER_REFLECT)
    cover = np.clip((rng.normal(0, 0.5) * _X - _Y - rng.uniform(20, 55) + 5 * strands) / 6, 0, 1)
    return light + cover * (light.mean() + rng.normal(-0.7, 0.6) + 0.2 * strands - light)


def _with_shadows(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stripes of shade, as from blinds or a flickering lamp."""
    angle = rng.choice([0, np.pi / 2]) + rng.normal(0, 0.3)
    along = (_X * np.cos(angle) + _Y * np.sin(angle)) / _log_uniform((5, 60), rng)
    return light + rng.uniform(0.04, 0.25) * np.sin(2 * np.pi * (along + rng.random()))


def _turned(light: np.ndarray, turn: float, rng: np.random.Generator) -> np.ndarray:
    """What lies deep slides behind the tragus as the head turns, and the whole ear is bent a little."""
    parallax = CANVAS.scale * (rng.uniform(-0.3, 0.5) + turn * rng.uniform(0, 2.5))
    across, down = (2 * _noise(rng, 5, 6) for _ in "xy")
    columns, rows = _COLUMNS + parallax * _RELIEF + across, _ROWS + down
    return cv2.remap(np.float32(light), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _photographed(pixels: np.ndarray, width: float, rng: np.random.Generator) -> View:
    pose = compose(posed(rng.normal(-4, 11), width, CANVAS.scale), posed(rng.normal(-8, 10), 1))
    tight = rng.random() < TIGHT
    margins = rng.normal(0.03, 0.05, (2, 2)) if tight else rng.uniform(0.1, 0.7, (2, 2))
    before, after = np.linalg.norm(pose[:, :2] * RADII, axis=1) * (1 + margins * [1.6, 1])
    pose[:, 2] = before
    to_picture, size = compose(pose, cv2.invertAffineTransform(_ON_CANVAS)), np.int32(before + after).tolist()
    pixels = cv2.warpAffine(np.float32(pixels), to_picture, size, borderMode=cv2.BORDER_REPLICATE)
    zoom = _log_uniform(HEIGHTS, rng) / HEIGHT / CANVAS.scale
    pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return View(spoilt(pixels, rng), compose(posed(0, 1, zoom, (zoom - 1) / 2, (zoom - 1) / 2), pose), tight)


def spoilt(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The picture with some blur, grain and compression, as ``uint8``."""
    grainy = _blur(pixels, rng.uniform(0.2, 1)) + rng.uniform(0, 4) * rng.standard_normal(pixels.shape)
    settings = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
    return cv2.imdecode(
        cv2.imencode(".jpg", np.uint8(grainy.clip(0, 255)), settings)[1], cv2.IMREAD_GRAYSCALE
    )


def _log_uniform(limits: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(limits))))


def _noise(rng: np.random.Generator, across: int, down: int | None = None) -> np.ndarray:
    """Smooth noise of about unit size, with so many bumps over the canvas."""
    bumps = rng.standard_normal((down or across, across), np.float32)
    return cv2.resize(bumps, CANVAS.size, interpolation=cv2.INTER_CUBIC)


def _blur(pixels: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), deviation)


def _mask(part: str, softness: float) -> np.ndarray:
    """1 on a part of an average ear, with an edge blurred over ``softness`` px."""
    corners = np.array(PARTS[part])
    curve = 10 * np.fft.irfft(np.fft.rfft(corners, axis=0), 10 * len(corners), axis=0)
    outline = np.int32(curve * CANVAS.scale + _ON_CANVAS[:, 2])
    return _blur(cv2.fillPoly(np.zeros_like(_X), [outline], (1,)), softness)


_AURICLE, _CONCHA = _mask("auricle", 3), _mask("concha", 4.5)
_RELIEF = (
    3 - 9 * _CONCHA - 4 * np.clip((_X - 5) / 20, 0, 1)
)  # the helix stands out; the concha and cheek lie deep
