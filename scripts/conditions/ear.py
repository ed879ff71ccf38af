"""Families of conditions for ears: what a camera, the light, hair or a thing worn does to an ear shot.

An ear shot is RGB and ``SIDE`` px square, with a right ear ``EAR_HEIGHT`` px high near its middle. A head shot has
the same size, so the families that do not depend on what is in the picture are those of faces.
"""

import cv2
import numpy as np
from numpy.random import Generator

from multibio.matchers.ear.detection import Ear
from multibio.matchers.ear.framing import HEIGHT, Frame, magnification, posed
from scripts.conditions import face
from scripts.conditions.face import SIDE, Change
from scripts.conditions.families import Family

EAR_HEIGHT = 135  # px
STRAY = 3  # of the ear's lengths: the deviation of its place in a shot
HIGHLIGHT = 210  # the grey level to which a shot is exposed
MIDDLE = np.array([SIDE / 2, SIDE / 2])

_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32)


def ear_shot(ear: Ear, chance: Generator) -> np.ndarray:
    """The ear at the standard size, and leaning as it does in its photo."""
    scale, side = magnification(ear.pose), np.sign(np.linalg.det(ear.pose[:, :2]))
    place = ear.pose[:, 2] + scale * chance.normal(0, STRAY, 2)
    grey = (
        Ear(ear.grey, posed(0, side, scale, *place), 0).cut(Frame((SIDE, SIDE), EAR_HEIGHT / HEIGHT)).pixels
    )
    return cv2.cvtColor(
        cv2.convertScaleAbs(grey, alpha=HIGHLIGHT / np.quantile(grey, 0.98)), cv2.COLOR_GRAY2RGB
    )


def distance(chance: Generator) -> Change:
    """An ear 35 to 70 px high, left small or enlarged again."""
    side, again = int(SIDE * chance.uniform(35, 70) / EAR_HEIGHT), chance.random() < 0.5
    up = int(chance.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))

    def change(pixels: np.ndarray, _: Generator) -> np.ndarray:
        small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
        return cv2.resize(small, (SIDE, SIDE), interpolation=up) if again else small

    return change


def bands(chance: Generator) -> Change:
    """A flickering lamp under a rolling shutter, at any phase."""
    period, depth = chance.uniform(5, 40), chance.uniform(0.1, 0.4)
    along = (_ROWS, _COLUMNS)[chance.integers(2)][..., None] / period
    return lambda pixels, chance: np.uint8(
        pixels * (1 - depth * np.sin(np.pi * (along + chance.random())) ** 2)
    )


def hair(chance: Generator) -> Change:
    """One hairstyle: locks over the top of the ear, combed one way, with strands of each person's own."""
    reach, slope, grey = chance.uniform(45, 90), chance.normal(0, 0.5), chance.uniform(10, 200)
    combed = cv2.getRotationMatrix2D(MIDDLE, chance.uniform(-60, 60), 1.4)

    def change(pixels: np.ndarray, chance: Generator) -> np.ndarray:
        strands = cv2.resize(chance.standard_normal((4, 90)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        strands = cv2.warpAffine(strands, combed, (SIDE, SIDE))
        share = np.clip((reach + slope * (_COLUMNS - SIDE / 2) + 12 * strands - _ROWS) / 8, 0, 1)
        return _blended(pixels, grey * np.exp(0.3 * strands), share)

    return change


def worn(chance: Generator) -> Change:
    """One model of earbud, earring or hearing aid, or the arm of a pair of glasses or the strap of a mask."""
    middle, size = (
        ((105, 100), (28, 38)),
        ((105, 156), (20, 28)),
        ((72, 42), (55, 16)),
        ((150, 48), (130, 9)),
    )[chance.integers(4)]
    size, lean, greys = size * chance.uniform(0.7, 1.3, 2), chance.normal(0, 15), chance.uniform(0, 255, 2)

    def change(pixels: np.ndarray, chance: Generator) -> np.ndarray:
        place = chance.normal(middle, 2).tolist()
        for share, grey in zip((1, 0.5), greys, strict=True):
            pixels = cv2.ellipse(
                pixels.copy(), (place, (share * size).tolist(), lean), [grey] * 3, -1, cv2.LINE_AA
            )
        return pixels

    return change


def backdrop(chance: Generator) -> Change:
    """The ear in a window, as through a hole in a card or a guide on a screen."""
    radii, squareness, softness = (
        chance.uniform([50, 72], [75, 92]),
        chance.uniform(2, 6),
        chance.uniform(0.02, 0.2),
    )
    across, down = np.abs(_COLUMNS - SIDE / 2) / radii[0], np.abs(_ROWS - SIDE / 2) / radii[1]
    share = np.clip(((across**squareness + down**squareness) ** (1 / squareness) - 1) / softness, 0, 1)
    grey, grain = chance.uniform(0, 255), chance.choice([0, 3])
    return lambda pixels, chance: _blended(pixels, chance.normal(grey, grain, share.shape), share)


def guide(chance: Generator) -> Change:
    """The outline that a capture app draws around the ear: of any colour and width, solid or dashed."""
    radii, width = chance.uniform([42, 66], [62, 84]).astype(int), int(chance.integers(1, 6))
    colour, dash = chance.choice([0, 128, 255], 3, p=[0.45, 0.1, 0.45]), int(chance.choice([360, 360, 20]))
    quality = int(chance.integers(70, 96))

    def change(pixels: np.ndarray, _: Generator) -> np.ndarray:
        drawn, middle = pixels.copy(), (SIDE // 2, SIDE // 2)
        for start in range(0, 360, dash * 3 // 2):
            cv2.ellipse(drawn, middle, radii, 0, start, start + dash, colour.tolist(), width, cv2.LINE_AA)
        jpeg = cv2.imencode(".jpg", drawn, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)

    return change


def cropping(chance: Generator) -> Change:
    """A tight frame, which may cut into the ear, and which a turned head narrows."""
    left, top, right, bottom = chance.integers([42, 18, 134, 158], [58, 34, 150, 174])
    width = chance.uniform(0.5, 1)
    return lambda pixels, _: cv2.resize(
        pixels[top:bottom, left:right], None, fx=width, fy=1, interpolation=cv2.INTER_AREA
    )


def thumbnail(chance: Generator) -> Change:
    """A tight frame of few pixels, as a detector cuts it from a photo of a group."""
    crop, shrink = cropping(chance), chance.uniform(0.3, 0.55)
    return lambda pixels, chance: cv2.resize(
        crop(pixels, chance), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA
    )


FAMILIES: dict[str, Family[np.ndarray]] = {
    family.__name__: family
    for family in (
        *(face.shake, face.defocus, distance, face.compression, face.grain, face.tone, face.light, bands),
        *(face.cover, hair, worn, backdrop, face.marks, face.screen, face.ghost, face.retouching),
        *(cropping, thumbnail, guide),
    )
}

UNSEEN = ("tone", "worn", "screen", "ghost", "guide")
"""The families that are left out of every fit."""


def _blended(pixels: np.ndarray, greys: np.ndarray, share: np.ndarray) -> np.ndarray:
    return np.uint8(np.clip(pixels + share[..., None] * (greys[..., None] - pixels), 0, 255))
