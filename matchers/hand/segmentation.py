"""A hand from a plain background of any colour. Skin colour plays no part."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.image_quality import require_content

SIDE = 300  # px: the shorter side at which a picture is worked on
SMALLEST = 100  # px a side
SMALL_PALM = 42  # px of radius: a hand under this is cut out of a larger picture and looked at again
USUAL_PALM = 60  # px of radius, at which it is then seen
COLOUR_WEIGHT = 0.8  # of each of the two colour differences, whose sum stands in for their length
FAINTEST = 6  # grey levels between hand and background
RING = 0.35  # palm radii: the longest gap in a finger that is closed
COARSE = 3  # px between the samples by which the palm is found
PATCHES = 24  # a side, on which the background is fitted
STIFFNESS = (1e-6, 0.01, 0.01, 1, 1, 1)  # against each term of that surface: the rim says little of its bulge

NO_HAND = "four fingers were not found; spread your fingers, and show the whole hand on a plain background"


class Cut(NamedTuple):
    """One way to part a hand from its background.

    Attributes:
        shadow: What being darker than the background counts, beside having another colour.
        level: Of the edge, as a share of the palm's contrast. Nails and lit edges are paler than the palm.
        neck: In palm radii: what joins the hand by less than this is left off.
    """

    shadow: float
    level: float
    neck: float


CUTS = (
    Cut(shadow=0.2, level=0.4, neck=0.04),
    Cut(shadow=0.05, level=0.65, neck=0.14),  # for deep shadows, and clutter that touches
    Cut(shadow=0.5, level=0.25, neck=0.04),  # for nails and rings that are like the background
)


@dataclass(frozen=True)
class Figure:
    """The largest thing in front of the background. Points are complex: x + iy.

    Attributes:
        pixels: RGB, at the working size.
        cover: From 0 on the background to 255 on the hand, and halfway at its edge.
        solid: The same without anything else, and without holes such as pale nails and rings make.
        outline: Points in order around it.
        centre: Of the largest circle inside it, which is the palm's.
        radius: Of that circle. Other lengths are given in palm radii.
    """

    pixels: np.ndarray
    cover: np.ndarray
    solid: np.ndarray
    outline: np.ndarray
    centre: complex
    radius: float


def find_figures(sample: Sample) -> Iterator[Figure]:
    """The figure by each of ``CUTS`` that finds one."""
    picture = read_image(sample, "RGB", SIDE)
    pixels = _shrunk(picture.pixels, SIDE / min(picture.pixels.shape[:2]))
    require_content(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), SMALLEST)
    figures = _figures(pixels)
    if not (first := next(figures, None)):
        return
    if first.radius < SMALL_PALM and len(pixels) < len(picture.pixels) / picture.scale:
        yield from _figures(_closer(sample, first))
    else:
        yield first
        yield from figures


def values_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A ``uint8`` image at points of any shape, as ``float32`` from 0 to 1, with 0 beyond its frame."""
    pairs = points.astype(np.complex64, copy=False).reshape(-1, points.shape[-1], 1).view(np.float32)
    return cv2.remap(image, pairs, None, cv2.INTER_LINEAR).reshape(points.shape) * np.float32(1 / 255)


def run_length(cover: np.ndarray) -> np.ndarray:
    """For how many steps along the last axis the cover lasts, to a fraction of a step."""
    return np.minimum.accumulate(cover, axis=-1).sum(axis=-1) - 0.5


def _shrunk(pixels: np.ndarray, scale: float) -> np.ndarray:
    scale = min(scale, 4 * SIDE / max(pixels.shape))
    if scale >= 1:
        return pixels
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _closer(sample: Sample, figure: Figure) -> np.ndarray:
    """The part of the picture round a small figure, in more detail."""
    zoom = USUAL_PALM / figure.radius
    full = read_image(sample, "RGB", int(SIDE * zoom)).pixels
    finer = len(full) / len(figure.pixels)
    points = np.column_stack([figure.outline.real, figure.outline.imag])
    corners = np.array([points.min(axis=0) - 2 * figure.radius, points.max(axis=0) + 2 * figure.radius])
    (left, top), (right, bottom) = (corners.clip(0) * finer).astype(int)
    return _shrunk(full[top : bottom + 1, left : right + 1], zoom / finer)


def _figures(pixels: np.ndarray) -> Iterator[Figure]:
    colour, darker, lighter = _differences(pixels)
    for cut in CUTS:
        shadow = (
            cut.shadow if colour.max() >= FAINTEST else 1
        )  # in a grey picture, brightness is all there is
        tinted = cv2.addWeighted(colour, 1, darker, shadow / 2, 0)
        contrast = cv2.max(cv2.max(tinted, lighter), cv2.convertScaleAbs(darker, alpha=shadow))
        with suppress(SampleError):
            yield _figure(pixels, cv2.GaussianBlur(contrast, (3, 3), 0), cut)


def _figure(pixels: np.ndarray, contrast: np.ndarray, cut: Cut) -> Figure:
    level, radius = _palm(contrast[::COARSE, ::COARSE])
    cover = cv2.LUT(
        contrast, (255 * np.clip(np.arange(256) / (cut.level * level) - 0.5, 0, 1)).astype(np.uint8)
    )
    mask = cv2.morphologyEx(
        cv2.threshold(cover, 127, 255, cv2.THRESH_BINARY)[1], cv2.MORPH_OPEN, _square(cut.neck * radius)
    )
    outlines = _outlines(mask)
    for piece in outlines[1:4]:
        if (gap := _ring_gap(mask, piece, radius)) is not None:
            cover, mask = cover | gap, mask | gap
            outlines = _outlines(mask)
    blob = cv2.fillPoly(np.zeros_like(mask), outlines[:1], (255,))
    solid = cv2.max(cv2.min(cover, cv2.dilate(blob, _square(3))), cv2.erode(blob, _square(3)))
    _, deepest, _, centre = cv2.minMaxLoc(_depth(blob[::COARSE, ::COARSE]))
    return Figure(
        pixels, cover, solid, outlines[0][:, 0] @ [1, 1j], COARSE * complex(*centre), COARSE * max(deepest, 1)
    )


def _ring_gap(mask: np.ndarray, piece: np.ndarray, radius: float) -> np.ndarray | None:
    """If a loose piece is shaped like a finger, the gap at its end: a ring may look like the background."""
    corners = cv2.boxPoints(cv2.minAreaRect(piece)) @ [1, 1j]
    width, length = sorted(np.diff(corners[:3]) / radius, key=abs)
    if not (0.2 < abs(width) < 0.6 and abs(length) > 0.7):
        return None
    side = int(RING * radius) | 1
    along = np.rint(side // 2 * (1 + 1j + np.linspace(-1, 1, 2 * side) * length / abs(length)))
    line = np.zeros((side, side), np.uint8)
    line[along.imag.astype(int), along.real.astype(int)] = 1
    swept = cv2.dilate(cv2.fillPoly(np.zeros_like(mask), [piece], (255,)), line, iterations=2)
    return (
        swept & cv2.morphologyEx(mask, cv2.MORPH_CLOSE, line, borderValue=(0,)) & ~cv2.erode(mask, _square(3))
    )


def _square(side: float) -> np.ndarray:
    return np.ones((max(int(side) | 1, 3),) * 2, np.uint8)


def _outlines(mask: np.ndarray) -> list[np.ndarray]:
    """Of the parts of a mask, largest first."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        raise SampleError(NO_HAND)
    return sorted(outlines, key=cv2.contourArea, reverse=True)


def _palm(contrast: np.ndarray) -> tuple[float, float]:
    """The palm's contrast and its rough radius, from a coarse picture."""
    # A black sleeve may stand out far more than a pale hand, and the root keeps the two in one class.
    roots = (np.sqrt(contrast, dtype=np.float32) * 8).astype(np.uint8)
    depth = _depth(cv2.threshold(roots, 0, 1, cv2.THRESH_OTSU)[1])
    if depth.max() < 2 or (level := np.median(contrast[depth > 0.1 * depth.max()])) < FAINTEST:
        raise SampleError(NO_HAND)
    return float(level), COARSE * float(depth.max())


def _depth(mask: np.ndarray) -> np.ndarray:
    """How far each pixel is from the background or the frame."""
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]


def _differences(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By how many grey levels each pixel has another colour than the background, is darker, and is lighter."""
    background = _background(pixels)
    grey = background.mean(axis=(0, 1)) + 30  # black has no colour, so it counts as grey
    axes = np.linalg.qr(np.column_stack([grey, [1, 0, 0], [0, 0, 1]]))[0].T
    axes[0] = abs(axes[0]) / np.sqrt(3)
    opponent = np.column_stack([axes, [0, 128, 128]])
    seen = cv2.transform(pixels, opponent)
    behind = cv2.resize(cv2.transform(background, opponent), pixels.shape[1::-1])
    light, first, second = cv2.split(cv2.absdiff(seen, behind))
    lighter = cv2.extractChannel(cv2.subtract(seen, behind), 0)
    colour = cv2.addWeighted(first, COLOUR_WEIGHT, second, COLOUR_WEIGHT, 0)
    return colour, light - lighter, lighter


def _background(pixels: np.ndarray) -> np.ndarray:
    """A small picture of the background: a smooth surface through what is like most of the frame's edge."""
    small = cv2.resize(pixels, (PATCHES, PATCHES), interpolation=cv2.INTER_NEAREST_EXACT)
    colours = small.reshape(-1, 3).astype(float)
    y, x = (np.indices((PATCHES, PATCHES)).reshape(2, -1) + 0.5) * 2 / PATCHES - 1
    terms = np.column_stack([np.ones_like(x), x, y, x * y, x * x, y * y])
    rim = np.maximum(abs(x), abs(y)) > 0.9
    surface = np.median(colours[rim], axis=0)
    # The rim comes first: under uneven light, pale skin may be nearer to its median than its own far side is.
    for trusted in (rim, rim, True, True):
        misfit = np.linalg.norm(colours - surface, axis=1)
        plain = terms.T * (trusted & (misfit <= 2.5 * np.sort(misfit[rim])[rim.sum() // 2] + 4))
        surface = terms @ np.linalg.solve(plain @ terms + np.diag(STIFFNESS), plain @ colours)
    return surface.reshape(small.shape).clip(0, 255).round().astype(np.uint8)
