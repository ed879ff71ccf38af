"""Prints made poorer in the ways that real ones are, for calibrations and for tests of robustness."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.synthetic.fingerprint import clouds
from multibio.matchers import Template, get_matcher
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.prints import Source, pack
from multibio.matchers.fingerprint.ridge_map import ANGLE, PHASE, RidgeMap


def warped(grey: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """The middle of the finger sticks, and the skin around it is dragged and twisted."""
    y, x = np.indices(grey.shape, np.float32)
    place = x + 1j * y
    offset = place - _near_middle(grey, chance)
    slip = 0.5 + 0.5 * np.tanh((np.abs(offset) - chance.uniform(70, 120)) / 55)
    drag = chance.uniform(10, 22) * np.exp(2j * np.pi * chance.random())
    moved = place + slip * (drag + 1j * chance.uniform(-0.12, 0.12) * offset)
    moved += chance.uniform(-0.05, 0.05) * offset.real + 1j * chance.uniform(-0.08, 0.08) * offset.imag
    columns, rows = moved.real.astype(np.float32), moved.imag.astype(np.float32)
    return cv2.remap(grey, columns, rows, cv2.INTER_CUBIC, borderValue=(paper_of(grey),))


def smeared(grey: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """The finger slid, which blurs patches of the print."""
    x, y = chance.uniform(3, 6) * np.array([np.cos(turn := chance.uniform(0, np.pi)), np.sin(turn)])
    streak = cv2.line(np.zeros((13, 13)), (round(6 - x), round(6 - y)), (round(6 + x), round(6 + y)), (1,))
    share = np.clip(0.6 + 0.6 * clouds(grey.shape, 90, chance), 0, 1)
    return grey + share * (cv2.filter2D(grey, -1, streak / streak.sum()) - grey)


def dry(grey: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Faint ridges, broken into dots."""
    touch = 0.4 * clouds(grey.shape, 4, chance) + 0.25 * clouds(grey.shape, 60, chance)
    return grey + np.clip(chance.uniform(0.55, 0.8) + touch, 0, 1) * np.maximum(paper_of(grey) - grey, 0)


def wet(grey: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Swollen ridges that flood the valleys."""
    swollen = cv2.GaussianBlur(cv2.erode(grey, np.ones((5, 5), np.uint8)), (0, 0), 1.2)
    flood = 0.25 * clouds(grey.shape, 5, chance) + 0.3 * clouds(grey.shape, 70, chance)
    return grey + np.clip(chance.uniform(0.6, 0.95) + flood, 0, 1) * (swollen - grey)


def cropped(grey: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """What a small sensor sees: 10 to 13 mm a side at 500 dpi."""
    middle = _near_middle(grey, chance)
    height, width = chance.integers(200, 260, 2)
    top, left = max(int(middle.imag) - height // 2, 0), max(int(middle.real) - width // 2, 0)
    return grey[top : top + height, left : left + width]


FLAWS = {flaw.__name__: flaw for flaw in (warped, smeared, dry, wet, cropped)}


def degraded(sample: Sample, chance: np.random.Generator, flaw: str | None = None) -> Sample:
    """An image with one of ``FLAWS``, by default a random one."""
    picture = read_image(sample, "L")
    grey = FLAWS[flaw or chance.choice(list(FLAWS))](picture.pixels.astype(np.float32), chance)
    grey = grey + 1.5 * chance.standard_normal(grey.shape, np.float32)
    return replace(sample, source=grey.clip(0, 255).astype(np.uint8), dpi=sample.dpi or picture.dpi)


def slap(fingers: Sequence[Sample], chance: np.random.Generator, gap: int = 0) -> np.ndarray:
    """Prints side by side in one picture, at uneven heights. With a negative ``gap`` their pictures overlap."""
    pictures = [read_image(finger, "L").pixels for finger in fingers]
    (height, width), stagger = pictures[0].shape, 100
    page = np.full((height + stagger, len(pictures) * (width + gap) - gap), paper_of(pictures[0]), np.uint8)
    for place, pixels in enumerate(pictures):
        top, left = chance.integers(stagger), place * (width + gap)
        part = page[top : top + height, left : left + width]
        np.minimum(part, pixels, out=part)
    return page


def as_file(sample: Sample) -> bytes:
    """An image as a PNG file, with its resolution as the tag if it has one."""
    picture = read_image(sample, "L")
    dpi = sample.dpi or picture.dpi
    Image.fromarray(picture.pixels).save(file := BytesIO(), "PNG", compress_level=0, dpi=dpi and (dpi, dpi))
    return file.getvalue()


def as_record(sample: Sample) -> Sample:
    """The ISO record that we export of an image. An unusable image raises ``SampleError``."""
    matcher = get_matcher("fingerprint", "minutiae")
    return replace(sample, source=matcher.export(matcher.extract(sample)), dpi=None)


def mirrored(template: Template) -> Template:
    """The template of a print's mirror image, which is as real a finger, but another."""
    x, y, cos, sin, quality, forks = template["minutiae"].T
    step, left, top, columns, *source = template["frame"][0]
    nodes = template["nodes"].reshape(-1, int(columns), 4)[:, ::-1].copy()
    nodes[..., ANGLE], nodes[..., PHASE] = ~nodes[..., ANGLE], -nodes[..., PHASE]
    minutiae = Minutiae(2 * left + (columns - 1) * step - x, y, np.arctan2(sin, -cos), quality, forks > 0)
    return replace(template, arrays=pack(minutiae, RidgeMap(nodes, step, left, top), Source(*source)))


DEGRADATIONS = (*(partial(degraded, flaw=flaw) for flaw in FLAWS), lambda sample, _: as_record(sample))
"""The copies of a set that a calibration needs. The last gives records their own curves."""


def paper_of(grey: np.ndarray) -> float:
    """The grey level where nothing touches the sensor."""
    return float(np.percentile(grey[::4, ::4], 90))


def _near_middle(grey: np.ndarray, chance: np.random.Generator) -> complex:
    """A point, as x + iy, about 1.5 mm from the middle of the ridges."""
    moments = cv2.moments(np.abs(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1.5), -1)) ** 2)
    return complex(moments["m10"], moments["m01"]) / moments["m00"] + complex(*chance.normal(0, 25, 2))
