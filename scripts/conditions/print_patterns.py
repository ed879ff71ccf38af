"""Patterns that the pictures of strangers' fingers share, because they come from one sensor or one form.

A family draws one random pattern from a generator. ``shared`` then lays that same pattern on any print.
"""

import string
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.synthetic import fingerprint as fingers
from scripts.conditions.fingerprint import paper_of

Shape = tuple[int, int]


class Pattern(NamedTuple):
    """Marks on a sensor or on a form.

    Attributes:
        ink: The whole picture, from 1 where it blackens a pixel to -1 where it whitens one.
        corner: Where the print lies in it, as top and left.
        scanned: It is paper, which may lie askew on the scanner, and whose scan has no dpi tag.
    """

    ink: np.ndarray
    corner: Shape = (0, 0)
    scanned: bool = False

    def placed(self, pixels: np.ndarray, paper: float) -> np.ndarray:
        """A print in its place on blank paper."""
        (top, left), page = self.corner, np.full(self.ink.shape, paper, np.float32)
        page[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        return page

    def marked(self, pixels: np.ndarray) -> np.ndarray:
        """A print in its place, under the marks."""
        page = self.placed(pixels, paper_of(pixels))
        page -= self.ink * np.where(self.ink > 0, page, 255 - page)
        return page


def text(shape: Shape, chance: np.random.Generator) -> Pattern:
    """A block of small text, mostly above the print."""
    return _beside(shape, lambda block: _lettering(block, chance), chance)


def scratches(shape: Shape, chance: np.random.Generator) -> Pattern:
    """Twelve lines and some specks of dust on the sensor's glass."""
    ink = np.zeros(shape, np.uint8)
    for _ in range(12):
        start, end = (chance.random((2, 2)) * shape[::-1]).astype(int).tolist()
        cv2.line(ink, start, end, (int(chance.integers(150, 256)),), int(chance.integers(1, 4)), cv2.LINE_AA)
    for place in (chance.random((chance.integers(12, 120), 2)) * shape[::-1]).astype(int).tolist():
        cv2.circle(ink, place, int(chance.integers(1, 6)), (255,), cv2.FILLED, cv2.LINE_AA)
    return Pattern(ink / chance.choice([255, 255, 255, -255]))


def rules(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The lines of a table, with captions, which run through the print."""
    ink = np.zeros(shape)
    for top in range(chance.integers(40), shape[0] - 30, chance.integers(40, 130)):
        ink[top : top + chance.integers(1, 4)] = 1
        ink[top + 5 : top + 30, : shape[1] // 2] = _lettering((25, shape[1] // 2), chance)
    for left in range(chance.integers(40), shape[1], chance.integers(60, 200)):
        ink[:, left : left + chance.integers(1, 4)] = 1
    return Pattern(ink * chance.uniform(0.5, 1), scanned=True)


def grid(shape: Shape, chance: np.random.Generator) -> Pattern:
    """Squared, lined or hatched paper."""
    place, pitch = _turned(shape, chance.choice([0, chance.uniform(0, np.pi)])), chance.uniform(8, 36)
    axes = (place.real, place.imag)[: chance.integers(1, 3)]
    lines = np.max([np.clip(1.5 - np.abs(axis % pitch - 2), 0, 1) for axis in axes], axis=0)
    return Pattern(lines * chance.uniform(0.2, 0.7), scanned=True)


def residue(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The latent mark that an earlier, synthetic finger left on the sensor."""
    mark = 1 - fingers.impression(_earlier_finger(int(chance.integers(8))), chance) / 245
    centre = np.array([fingers.WIDTH, fingers.HEIGHT]) / 2
    motion = cv2.getRotationMatrix2D(centre.tolist(), chance.uniform(-40, 40), 1)
    motion[:, 2] += np.array(shape[::-1]) * chance.uniform(0.25, 0.75, 2) - centre
    return Pattern(cv2.warpAffine(mark.clip(0), motion, shape[::-1]) * chance.uniform(0.15, 0.45))


def noise(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The fixed noise of a sensor: uneven pixels and columns, and dead rows."""
    ink = chance.uniform(0.04, 0.14) * fingers.clouds(shape, int(chance.integers(1, 6)), chance)
    ink += chance.uniform(0, 0.1) * chance.standard_normal(shape[1])
    ink[chance.integers(shape[0], size=chance.integers(6))] = chance.choice([-1, 1])
    return Pattern(ink.clip(-1, 1))


def border(shape: Shape, chance: np.random.Generator) -> Pattern:
    """A frame of several lines, with the ticks of a ruler."""
    width, pitch = int(chance.integers(20, 60)), chance.uniform(7, 14)
    y, x = np.indices((shape[0] + 2 * width, shape[1] + 2 * width))
    rows, columns = np.minimum(y, y[::-1]), np.minimum(x, x[:, ::-1])
    depth, along = np.minimum(rows, columns), np.where(rows < columns, x, y)
    lines = chance.uniform(0.2, 0.7) * width
    ticks = (along % pitch < 3) & (depth < width * np.where(along // pitch % 5, 0.85, 1))
    return Pattern(np.where(depth < lines, depth % pitch < 3, ticks) * 0.9, (width, width), scanned=True)


def stamp(shape: Shape, chance: np.random.Generator) -> Pattern:
    """An office's round stamp, partly over the print."""
    radius = int(chance.integers(70, 140))
    ring = np.zeros((radius, round(5 * radius)))
    ring[-45:-12] = _lettering((33, ring.shape[1]), chance)
    ring[[-3, -4, -5, -9, -10, -48, -49]] = 1
    centre = (chance.uniform(0.1, 0.9, 2) * shape[::-1]).tolist()
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    ink = cv2.warpPolar(ring.T[::-1].copy(), shape[::-1], centre, radius, flags)
    inner = np.abs(_turned(shape, 0) - complex(*centre)) < radius - 55
    return Pattern(np.where(inner, _lettering(shape, chance), ink) * chance.uniform(0.5, 0.9), scanned=True)


def barcode(shape: Shape, chance: np.random.Generator) -> Pattern:
    """Bars, stacked bars or a matrix code beside the print."""

    def code(block: Shape) -> np.ndarray:
        module = chance.integers(3, 7)
        rows = max(block[0] // (module * chance.choice([1, 4, 100])), 1)
        bits = chance.integers(2, size=(rows, block[1] // module)).astype(float)
        return cv2.resize(bits, block[::-1], interpolation=cv2.INTER_NEAREST)

    return _beside(shape, code, chance)


def handwriting(shape: Shape, chance: np.random.Generator) -> Pattern:
    """Lines of loops across the print, as of a signature that was printed on the form."""
    ink, time = np.zeros(shape, np.uint8), np.linspace(0, 1, 1500)
    for _ in range(chance.integers(1, 5)):
        turns, sizes = chance.uniform(4, 22, (2, 5, 1)), chance.uniform(3, 14, (2, 5, 1))
        pen = (sizes * np.sin(2 * np.pi * (turns * time + chance.random((2, 5, 1))))).sum(axis=1)
        pen += [time * shape[1], shape[0] * (chance.random() + chance.normal(0, 0.15) * time)]
        cv2.polylines(ink, [pen.T.astype(np.int32)], False, (255,), int(chance.integers(2, 4)), cv2.LINE_AA)
    return Pattern(ink / 255 * chance.uniform(0.6, 1), scanned=True)


def guilloche(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The wavy lines of security paper, all over the picture."""
    ink = np.zeros(shape)
    for _ in range(chance.integers(1, 3)):
        place = _turned(shape, chance.uniform(0, np.pi))
        wave = place.imag + chance.uniform(5, 25) * np.sin(place.real / chance.uniform(15, 50))
        ink = np.maximum(ink, np.clip(1.7 - np.abs(wave % chance.uniform(8, 20) - 2), 0, 1))
    return Pattern(ink * chance.uniform(0.2, 0.5), scanned=True)


def halftone(shape: Shape, chance: np.random.Generator) -> Pattern:
    """A watermark, printed as a screen of dots."""
    place = _turned(shape, chance.uniform(0, np.pi)) * 2 * np.pi / chance.uniform(5, 12)
    screen = np.cos(place.real) + np.cos(place.imag) + 0.6 * fingers.clouds(shape, 50, chance)
    return Pattern(np.clip(2 * screen - 1.5, 0, 1) * chance.uniform(0.25, 0.6), scanned=True)


def cracks(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The sensor's glass is cracked in a web, from one blow."""
    ink, rays, rings = np.zeros(shape, np.uint8), chance.integers(8, 24), chance.integers(6, 16)
    angles = np.sort(chance.uniform(0, 2 * np.pi, rays)) + chance.normal(0, 0.04, (rings, rays))
    radii = np.cumsum(chance.uniform(6, 34, (rings, rays)), axis=0)
    web = np.dstack([radii * np.cos(angles), radii * np.sin(angles)]) + chance.random(2) * shape[::-1]
    lines = [line.astype(np.int32) for line in (*web, *web.transpose(1, 0, 2))]
    cv2.polylines(ink, lines, False, (255,), int(chance.integers(1, 3)), cv2.LINE_AA)
    return Pattern(ink / 255 * chance.uniform(0.5, 0.9))


def droplets(shape: Shape, chance: np.random.Generator) -> Pattern:
    """The rims that drops of cleaning fluid left as they dried on the sensor."""
    ink = np.zeros(shape, np.uint8)
    for place in (chance.random((chance.integers(20, 120), 2)) * shape[::-1]).tolist():
        rim = (place, (chance.uniform(8, 50) * chance.uniform(0.8, 1.2, 2)).tolist(), chance.uniform(0, 180))
        cv2.ellipse(ink, rim, (int(chance.integers(100, 256)),), int(chance.integers(1, 4)), cv2.LINE_AA)
    return Pattern(ink / 255 * chance.uniform(0.4, 0.9))


def emblem(shape: Shape, chance: np.random.Generator) -> Pattern:
    """An engraved emblem beside the print: symmetric shapes, each hatched its own way."""

    def engraving(block: Shape) -> np.ndarray:
        relief, pitch = fingers.clouds(block, int(chance.integers(30, 90)), chance), chance.uniform(6, 12)
        levels = np.floor(relief + relief[:, ::-1])
        ink = (cv2.Laplacian(levels, -1, ksize=3) != 0).astype(float)
        for level in np.unique(levels[levels >= -1]):
            ink[(levels == level) & (_turned(block, chance.uniform(0, np.pi)).real % pitch < pitch / 3)] = 1
        return ink * chance.uniform(0.6, 1)

    return _beside(shape, engraving, chance)


def fibres(shape: Shape, chance: np.random.Generator) -> Pattern:
    """Curved hairs and lint on the scanner's glass."""
    ink = np.zeros(shape, np.uint8)
    for start in chance.random((chance.integers(15, 90), 2)) * shape[::-1]:
        heading = chance.uniform(0, 2 * np.pi) + np.cumsum(chance.normal(chance.normal(0, 0.06), 0.08, 40))
        path = start + chance.uniform(1, 5) * np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T
        cv2.polylines(ink, [path.astype(np.int32)], False, (255,), int(chance.integers(1, 3)), cv2.LINE_AA)
    return Pattern(ink / 255 * chance.uniform(0.4, 0.9))


_ON_SENSORS = (scratches, residue, noise)
_ON_PAPER = (text, rules, grid, border, stamp, barcode, handwriting, guilloche, halftone)
TUNING_FAMILIES = {family.__name__: family for family in _ON_SENSORS + _ON_PAPER}
UNSEEN_FAMILIES = {family.__name__: family for family in (cracks, droplets, fibres)}
"""Nothing may be fitted on these, so that they show how the matcher meets a new kind of pattern."""
FAMILIES = TUNING_FAMILIES | {"emblem": emblem} | UNSEEN_FAMILIES
"""The survey is not fitted on emblems, but the extractor's limits for drawings were set on them."""


def shared(family: str, seed: int) -> Callable[[Sample], Sample]:
    """One random pattern of a family, as a change to samples. Those of one size all get the same marks.

    With an odd seed, each sheet of paper lies a little differently on the scanner.
    """
    patterns: dict[Shape, Pattern] = {}
    placing = np.random.default_rng([seed, 1])

    def change(sample: Sample) -> Sample:
        picture = read_image(sample, "L")
        height, width = picture.pixels.shape
        if (height, width) not in patterns:
            patterns[height, width] = FAMILIES[family]((height, width), np.random.default_rng(seed))
        pattern = patterns[height, width]
        grey = pattern.marked(picture.pixels)
        if pattern.scanned and seed % 2:
            motion = cv2.getRotationMatrix2D((width / 2, height / 2), placing.normal(0, 1.5), 1)
            motion[:, 2] += placing.normal(0, 6, 2)
            grey = cv2.warpAffine(grey, motion, grey.shape[::-1], borderValue=(paper_of(picture.pixels),))
        grey += 1.5 * placing.standard_normal(grey.shape, np.float32)
        dpi = None if pattern.scanned else sample.dpi or picture.dpi
        return replace(sample, source=grey.clip(0, 255).astype(np.uint8), dpi=dpi)

    return change


@cache
def _earlier_finger(number: int) -> np.ndarray:
    return fingers.finger(1000 + number)  # beyond the synthetic people of the tests


def _beside(shape: Shape, draw: Callable[[Shape], np.ndarray], chance: np.random.Generator) -> Pattern:
    """A block above the print's picture, or to its left, which may touch it."""
    size, gap = int(chance.integers(100, 420)), int(chance.integers(30))
    if chance.random() < 0.75:
        return Pattern(np.pad(draw((size, shape[1])), [(0, gap + shape[0]), (0, 0)]), (size + gap, 0), True)
    return Pattern(np.pad(draw((shape[0], size)), [(0, 0), (0, gap + shape[1])]), (0, size + gap), True)


def _lettering(shape: Shape, chance: np.random.Generator) -> np.ndarray:
    """Lines of random words, in letters of 9 to 26 pixels."""
    size = round(9 * 2 ** chance.uniform(0, 1.5))
    font, pitch = ImageFont.load_default(size), round(size * chance.uniform(1, 1.5))
    letters = [
        *chance.choice([string.ascii_lowercase] * 2 + [string.ascii_uppercase + string.digits]),
        *" " * 5,
    ]
    page, bold = Image.new("L", shape[::-1]), chance.choice([0, 0, 0.4])
    for top in range(0, max(shape[0] - size, 1), pitch):
        line = "".join(chance.choice(letters, 3 * shape[1] // size))
        ImageDraw.Draw(page).text((2, top), line, 255, font, stroke_width=bold)
    return np.asarray(page) / 255


def _turned(shape: Shape, angle: float) -> np.ndarray:
    """Each pixel's place as x + iy, on axes that are turned by an angle."""
    y, x = np.indices(shape)
    return (x + 1j * y) * np.exp(1j * angle)
