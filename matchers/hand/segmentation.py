"""A hand from a plain background of any colour. No colour is assumed for skin."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.hand.background import differences
from multibio.matchers.hand.stripes import PLAIN_RIM, find_stripes, rim_roughness, without_stripes
from multibio.matchers.imaging.quality import require_content

SIDE = 300  # px: the shorter side at which a picture is worked on
SMALLEST = 100  # px a side
SMALL_PALM = 42  # px of radius: a hand under this is cut out of a larger picture and looked at again
USUAL_PALM = 60  # px of radius, at which it is then seen
FAINTEST = 6  # grey levels between hand and background
RING = 0.35  # palm radii: the longest gap in a finger that is closed
LOOSE_WIDTHS, LOOSE_LENGTH = (0.2, 0.6), 0.7  # palm radii: of a finger beyond such a gap
PALM_LEVEL = 160  # the contrast that the palm's own colour is given, with room above it in a byte
COLOUR_GAIN = 8  # of a difference in colour over one in brightness, which a shadow makes too
COARSE = 3  # px between the samples by which the palm is found

NO_HAND = "four fingers were not found; spread your fingers, and show the whole hand on a plain background"


class Cut(NamedTuple):
    """One way to part a hand from its background.

    Attributes:
        shadow: What being darker than the background counts, beside having another colour.
        level: Of the edge, as a share of the palm's contrast. Nails and lit edges are paler than the palm.
        neck: In palm radii: what joins the hand by less than this is left off.
        own_colour: After a first look, only differences towards the colour of this palm count. A shadow is
            often as far from the paper's colour as dark skin is, but in another direction.
    """

    shadow: float
    level: float
    neck: float
    own_colour: bool = False


CUTS = (
    Cut(shadow=1, level=0.5, neck=0.04, own_colour=True),
    Cut(shadow=0.2, level=0.4, neck=0.04),  # for hands of several colours, as with painted nails
    Cut(shadow=0.05, level=0.65, neck=0.14),  # for deep shadows, and clutter that touches
    Cut(shadow=0.5, level=0.25, neck=0.04),  # for nails and rings that are like the background
)


@dataclass(frozen=True)
class Figure:
    """The largest thing in front of the background. Points are complex: x + iy.

    Attributes:
        pixels: RGB, at the working size, without any stripes.
        stripes: The log brightness that was taken out of each pixel for them; None if there were none.
        cover: From 0 on the background to 255 on the hand, and halfway at its edge.
        solid: The same without anything else, and without holes such as pale nails and rings make.
        outline: Points in order around it.
        centre: Of the largest circle inside it, which is the palm's.
        radius: Of that circle. Other lengths are given in palm radii.
    """

    pixels: np.ndarray
    stripes: np.ndarray | None
    cover: np.ndarray
    solid: np.ndarray
    outline: np.ndarray
    centre: complex
    radius: float


def find_figures(sample: Sample, striped: bool = False) -> Iterator[Figure]:
    """The figure by each of ``CUTS`` that finds one.

    Stripes are looked for if the background is not plain, or if the hand is known to be ``striped``.
    """
    picture = read_image(sample, "RGB", SIDE)
    pixels = _shrunk(picture.pixels, SIDE / min(picture.pixels.shape[:2]))
    require_content(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), SMALLEST)
    figures = _figures(pixels, striped)
    if not (first := next(figures, None)):
        return
    if first.radius < SMALL_PALM and len(pixels) < len(picture.pixels) / picture.scale:
        yield from _figures(_closer(sample, first), striped)
    else:
        yield first
        yield from figures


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


def _figures(pixels: np.ndarray, striped: bool) -> Iterator[Figure]:
    stripes = find_stripes(pixels) if striped or rim_roughness(pixels) > PLAIN_RIM else None
    if stripes is not None:
        pixels = without_stripes(pixels, stripes)
    difference = differences(pixels)
    for cut in CUTS:
        with suppress(SampleError):
            contrast = (_towards_palm if cut.own_colour else _contrast)(difference, cut.shadow)
            yield _figure(pixels, stripes, cv2.GaussianBlur(contrast, (3, 3), 0), cut)


def _contrast(difference: np.ndarray, shadow: float) -> np.ndarray:
    """By how many grey levels each pixel stands out from the background, in any direction."""
    light, first, second = cv2.split(difference)
    colour = cv2.add(cv2.convertScaleAbs(first), cv2.convertScaleAbs(second))
    darker, lighter = (cv2.convertScaleAbs(np.maximum(side, 0)) for side in (-light, light))
    if colour.max() < FAINTEST:  # then brightness is all there is
        shadow = 1
    tinted = cv2.addWeighted(colour, 1, darker, shadow / 2, 0)
    return cv2.max(cv2.max(tinted, lighter), cv2.convertScaleAbs(darker, alpha=shadow))


def _towards_palm(difference: np.ndarray, shadow: float) -> np.ndarray:
    """How far each pixel has gone from the background's colour to this palm's, which gives ``PALM_LEVEL``."""
    coarse = difference[::COARSE, ::COARSE].copy()
    depth = _rough_depth(_contrast(coarse, shadow))
    palm = np.median(coarse[depth >= depth.max() / 2], axis=0)
    axis = palm * [1, COLOUR_GAIN, COLOUR_GAIN]
    share = cv2.transform(difference, axis[None] * PALM_LEVEL / max(axis @ palm, 1))
    return cv2.convertScaleAbs(np.maximum(share, 0))


def _figure(pixels: np.ndarray, stripes: np.ndarray | None, contrast: np.ndarray, cut: Cut) -> Figure:
    level, radius = _palm(contrast[::COARSE, ::COARSE])
    slope = np.clip(np.arange(256) / (cut.level * level) - 0.5, 0, 1)
    cover = cv2.LUT(contrast, (255 * slope).astype(np.uint8))
    mask = cv2.threshold(cover, 127, 255, cv2.THRESH_BINARY)[1]
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _square(cut.neck * radius))
    outlines = _outlines(mask)
    for piece in outlines[1:4]:
        if (gap := _ring_gap(mask, piece, radius)) is not None:
            cover, mask = cv2.max(cover, gap), cv2.max(mask, gap)
            outlines = _outlines(mask)
    blob = cv2.fillPoly(np.zeros_like(mask), outlines[:1], (255,))
    solid = cv2.max(cv2.min(cover, cv2.dilate(blob, _square(3))), cv2.erode(blob, _square(3)))
    _, deepest, _, centre = cv2.minMaxLoc(_depth(blob[::COARSE, ::COARSE]))
    outline = outlines[0][:, 0] @ [1, 1j]
    return Figure(pixels, stripes, cover, solid, outline, COARSE * complex(*centre), COARSE * max(deepest, 1))


def _ring_gap(mask: np.ndarray, piece: np.ndarray, radius: float) -> np.ndarray | None:
    """If a loose piece is shaped like a finger, the gap at its end: a ring may look like the background."""
    corners = cv2.boxPoints(cv2.minAreaRect(piece)) @ [1, 1j]
    width, length = sorted(np.diff(corners[:3]) / radius, key=abs)
    if not (LOOSE_WIDTHS[0] < abs(width) < LOOSE_WIDTHS[1] and abs(length) > LOOSE_LENGTH):
        return None
    side = int(RING * radius) | 1
    along = np.rint(side // 2 * (1 + 1j + np.linspace(-1, 1, 2 * side) * length / abs(length)))
    line = np.zeros((side, side), np.uint8)
    line[along.imag.astype(int), along.real.astype(int)] = 1
    swept = cv2.dilate(cv2.fillPoly(np.zeros_like(mask), [piece], (255,)), line, iterations=2)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, line, borderValue=(0,))
    return cv2.min(swept, cv2.dilate(cv2.subtract(closed, mask), _square(3)))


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
    depth = _rough_depth(contrast)
    if depth.max() < 2 or (level := np.median(contrast[depth > 0.1 * depth.max()])) < FAINTEST:
        raise SampleError(NO_HAND)
    return float(level), COARSE * float(depth.max())


def _rough_depth(contrast: np.ndarray) -> np.ndarray:
    """How far each pixel lies inside what stands out."""
    # A black sleeve may stand out far more than a pale hand, and the root keeps the two in one class.
    roots = (np.sqrt(contrast, dtype=np.float32) * 8).astype(np.uint8)
    return _depth(cv2.threshold(roots, 0, 1, cv2.THRESH_OTSU)[1])


def _depth(mask: np.ndarray) -> np.ndarray:
    """How far each pixel is from the background or the frame."""
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]
