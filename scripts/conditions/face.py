"""Families of conditions for faces: what a camera, the light, a file format or a thing worn does to a head shot.

A head shot is RGB, ``SIDE`` px square, with the eyes 42 px apart as in lfw. The ranges run from barely visible to
barely recognisable.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from multibio.matchers.face.alignment import Frame
from scripts.conditions.families import Condition, Family, mixed
from scripts.synthetic.scenes import blobs, clutter

SIDE = 192  # px
HEAD_SHOT = Frame(-24, -26, 1.2, (SIDE, SIDE))
LEFT_EYE, RIGHT_EYE, NOSE, LEFT_LIP, RIGHT_LIP = HEAD_SHOT.landmarks
MIDDLE = SIDE / 2

_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32)

Change = Condition[np.ndarray]


def smeared(pixels: np.ndarray, length: float, angle: float, bend: float = 0) -> np.ndarray:
    """Smeared along a path of ``length`` px that sets out at ``angle`` and turns by ``bend``, both in radians."""
    steps = 200
    path = np.cumsum(np.exp(1j * (angle + np.linspace(0, bend, steps)))) * length / steps
    path -= path.mean()
    edges = np.arange(-np.ceil(length), np.ceil(length) + 2) - 0.5
    kernel = np.histogram2d(path.imag, path.real, [edges, edges])[0] / steps
    return cv2.filter2D(pixels, -1, kernel)


def shake(chance: Generator) -> Change:
    length, angle, bend = chance.uniform(8, 25), chance.uniform(0, np.pi), chance.choice([0, 0, 2, 4])
    return lambda pixels, _: smeared(pixels, length, angle, bend)


def motion(chance: Generator) -> Change:
    """Someone walks past, or nods: a straight smear that runs across or down."""
    length, angle = chance.uniform(12, 25), chance.choice([0, np.pi / 2]) + chance.normal(0, 0.15)
    return lambda pixels, _: smeared(pixels, length, angle)


def defocus(chance: Generator) -> Change:
    radius = chance.uniform(2.5, 8)
    disc = np.hypot(*np.ogrid[-8:9, -8:9]) <= radius
    if chance.random() < 0.5:
        return lambda pixels, _: cv2.GaussianBlur(pixels, (0, 0), radius / 2)
    return lambda pixels, _: cv2.filter2D(pixels, -1, disc / disc.sum())


def distance(chance: Generator) -> Change:
    """Few pixels, left small or enlarged again."""
    side, again = int(chance.uniform(24, 64)), chance.random() < 0.6
    down = int(chance.choice([cv2.INTER_AREA, cv2.INTER_AREA, cv2.INTER_LINEAR]))
    up = int(chance.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))

    def change(pixels: np.ndarray, _: Generator) -> np.ndarray:
        small = cv2.resize(pixels, (side, side), interpolation=down)
        return cv2.resize(small, (SIDE, SIDE), interpolation=up) if again else small

    return change


def compression(chance: Generator) -> Change:
    side = int(chance.uniform(64, SIDE))
    quality = int(chance.uniform(3, 12) * SIDE / side)

    def change(pixels: np.ndarray, _: Generator) -> np.ndarray:
        small = cv2.resize(pixels[..., ::-1], (side, side), interpolation=cv2.INTER_AREA)
        file = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))

    return change


def grain(chance: Generator) -> Change:
    """A sensor's noise in dim light: new in each picture, or a fixed pattern."""
    exposure, ratio = chance.uniform(0.1, 1), chance.uniform(0.05, 0.2)
    shape = (side := int(SIDE / chance.uniform(1, 3)), side, chance.choice([1, 3]))
    fixed = chance.standard_normal(shape, np.float32) if chance.random() < 0.3 else None

    def change(pixels: np.ndarray, chance: Generator) -> np.ndarray:
        noise = chance.standard_normal(shape, np.float32) if fixed is None else fixed
        return _bytes(exposure * (pixels + 255 * ratio * np.atleast_3d(cv2.resize(noise, (SIDE, SIDE)))))

    return change


def tone(chance: Generator) -> Change:
    """Another tone curve: too dark, burnt out, hazy, or in a few steps."""
    gain, gamma = np.exp(chance.uniform([-0.5, -1], [1.2, 1.2]))
    curve = np.minimum(gain * np.linspace(0, 1, 256), 1) ** gamma
    if chance.random() < 0.4:
        steps = chance.integers(1, 6)
        curve = np.rint(curve * steps) / steps
    haze = chance.choice([0, chance.uniform(0.3, 0.85)])
    table, grey = _bytes(255 * (haze * 0.7 + (1 - haze) * curve)), chance.random() < 0.4
    return lambda pixels, _: cv2.LUT(_grey(pixels) if grey else pixels, table)


def colour(chance: Generator) -> Change:
    """Coloured light, mixed channels or a negative."""
    mixing = np.eye(3)[chance.permutation(3)] * chance.uniform(0.1, 1.4, 3) + chance.normal(0, 0.25, (3, 3))
    negative = chance.random() < 0.15
    return lambda pixels, _: cv2.transform(255 - pixels if negative else pixels, mixing)


def light(chance: Generator) -> Change:
    """Shadows or glare: in patches, from blinds, or from one side."""
    field = [cv2.resize(blobs(chance), (SIDE, SIDE)) / 255, _waves(chance, 12, 60), _waves(chance, 150, 400)]
    hardness, depth = chance.uniform(1, 10), chance.uniform(0.4, 0.9)
    share = depth * np.clip(0.5 + hardness * (field[chance.integers(3)] - 0.5), 0, 1)
    return _laid_over(np.full(3, chance.choice([0, 0, 255])), share)


def cover(chance: Generator) -> Change:
    """Things before the face: a hand, a microphone, a sticker."""
    share = np.zeros((SIDE, SIDE), np.uint8)
    for _ in range(chance.integers(1, 4)):
        centre, size = chance.uniform([60, 65], [132, 150]), chance.uniform([25, 12], [90, 45])
        shape = (centre.tolist(), size.tolist(), chance.choice([0, 90, chance.uniform(0, 180)]))
        if chance.random() < 0.5:
            cv2.ellipse(share, shape, 255, -1)
        else:
            cv2.fillConvexPoly(share, cv2.boxPoints(shape).astype(np.int32), 255)
    return _laid_over(_cloth(chance), share / 255)


def mask(chance: Generator) -> Change:
    """A mask, a scarf or a beard over the lower face, or a cap, a fringe or a hood over the upper."""
    across = ((_COLUMNS - MIDDLE) / 45) ** 2
    lower = (NOSE[1] + chance.uniform(-16, 14) + chance.uniform(-8, 12) * across < _ROWS) & (across < 1.2)
    upper = LEFT_EYE[1] - chance.uniform(0, 16) + chance.uniform(0, 25) * across**2 > _ROWS
    return _laid_over(_cloth(chance), [lower, lower, upper, lower | upper][chance.integers(4)])


def glasses(chance: Generator) -> Change:
    width, height, squareness = chance.uniform([15, 9, 2], [23, 19, 5])
    beside = np.abs(np.abs(_COLUMNS - MIDDLE) - (MIDDLE - LEFT_EYE[0]) - 2)
    radius = (beside / width) ** squareness + np.abs((_ROWS - LEFT_EYE[1] - 1) / height) ** squareness
    radius **= 1 / squareness
    bridge = (np.abs(_ROWS - LEFT_EYE[1] + 3) < 2) & (radius > 1) & (beside < 26)
    frame = (np.abs(radius - 1) < chance.uniform(0.05, 0.22)) | bridge
    share = np.maximum(frame, (radius < 1) * chance.choice([0, 0.6, 0.9, 1]))
    return _laid_over(chance.uniform(0, 255, 3) * chance.choice([0.15, 0.15, 1]), share)


def marks(chance: Generator) -> Change:
    """A watermark, a stamp, scratches or paint."""
    share, thickness = np.zeros((SIDE, SIDE), np.uint8), int(chance.integers(1, 4))
    if chance.random() < 0.5:
        size = chance.uniform(0.4, 1.3)
        for row in range(int(chance.integers(20, 90)), SIDE, int(size * chance.uniform(30, 70))):
            text = "".join(map(chr, chance.integers(ord("0"), ord("z"), 24)))
            cv2.putText(share, text, (0, row), cv2.FONT_HERSHEY_SIMPLEX, size, 255, thickness)
        turn = cv2.getRotationMatrix2D((MIDDLE, MIDDLE), chance.choice([0, chance.uniform(-50, 50)]), 1)
        share = cv2.warpAffine(share, turn, (SIDE, SIDE))
    else:
        for _ in range(chance.integers(4, 16)):
            arc = (chance.uniform(0, SIDE, 2).tolist(), chance.uniform(5, 300, 2).tolist(), 45)
            cv2.ellipse(share, arc, 255, thickness, cv2.LINE_AA)
    ink = [np.zeros(3), np.full(3, 255), chance.uniform(0, 255, 3)][chance.integers(3)]
    return _laid_over(ink, share / 255 * chance.uniform(0.4, 1))


def screen(chance: Generator) -> Change:
    """A fine regular pattern: scan lines, moiré, a mesh, or the dots of a newspaper."""
    pattern = _waves(chance, 2.5, 12)
    if chance.random() < 0.5:
        pattern = (pattern + np.rot90(pattern)) / 2
    if chance.random() < 0.35:
        softness = chance.uniform(0.3, 1.2)
        return lambda pixels, _: cv2.GaussianBlur(
            _bytes(255 * (_grey(pixels) > 255 * pattern[..., None])), (0, 0), softness
        )
    return _laid_over(np.full(3, chance.uniform(0, 255)), chance.uniform(0.25, 0.7) * pattern)


def ghost(chance: Generator) -> Change:
    """A double image, or a scene reflected in glass."""
    share, shift = chance.uniform(0.3, 0.5), np.rint(chance.normal(0, 8, 2)).astype(int)
    if chance.random() < 0.6:
        return lambda pixels, _: cv2.addWeighted(pixels, 1 - share, np.roll(pixels, shift, (0, 1)), share, 0)
    scene = cv2.resize(np.dstack([clutter(chance)] * 3), (SIDE, SIDE))
    return _laid_over(scene, np.full((SIDE, SIDE), share))


def distortion(chance: Generator) -> Change:
    """A wrong aspect ratio, a wide lens held close, or rippled glass."""
    x, y = _COLUMNS - NOSE[0], _ROWS - NOSE[1]
    stretch, bulge, ripple = np.eye(3)[chance.integers(3)] * chance.uniform([-0.5, -0.35, 2], [0.5, 0.5, 7])
    zoom = 1 - bulge * np.exp(-(x**2 + y**2) / 50**2)
    columns = NOSE[0] + x * zoom * np.exp(stretch) + ripple * (_waves(chance, 12, 60) - 0.5)
    rows = NOSE[1] + y * zoom + ripple * (_waves(chance, 12, 60) - 0.5)
    places = np.dstack([columns, rows]).astype(np.float32)
    return lambda pixels, _: cv2.remap(pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def retouching(chance: Generator) -> Change:
    """An app's filter: smoothed, sharpened, thickened or sketched."""
    size, strength = int(chance.choice([3, 5, 7])), chance.uniform(2, 6)

    def blurred(pixels: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(pixels, (0, 0), size / 2)

    filters: list[Callable[[np.ndarray], np.ndarray]] = [
        lambda pixels: cv2.medianBlur(pixels, size + 4),
        lambda pixels: cv2.addWeighted(pixels, 1 + strength, blurred(pixels), -strength, 0),
        lambda pixels: cv2.erode(pixels, np.ones((size // 2 + 2,) * 2)),
        lambda pixels: cv2.dilate(pixels, np.ones((size // 2 + 2,) * 2)),
        lambda pixels: _bytes(
            255 * np.minimum(_grey(pixels) / (blurred(_grey(pixels)) + 1.0), 1) ** strength
        ),
    ]
    chosen = filters[chance.integers(len(filters))]
    return lambda pixels, _: chosen(pixels)


def cropping(chance: Generator) -> Change:
    """A frame that cuts into the head."""
    left, top, right, bottom = chance.integers([35, 40, 125, 125], [68, 80, 158, 175])
    return lambda pixels, _: pixels[top:bottom, left:right].copy()


FAMILIES: dict[str, Family[np.ndarray]] = {
    family.__name__: family
    for family in (
        *(shake, defocus, distance, motion, compression, grain, tone, colour, light),
        *(cover, mask, glasses, marks, screen, ghost, distortion, retouching, cropping),
    )
}


def _enlarging(family: Family[np.ndarray]) -> Family[np.ndarray]:
    """The same family, for a picture that an earlier condition may have left smaller than a head shot."""

    def drawn(chance: Generator) -> Change:
        change = family(chance)
        return lambda pixels, chance: change(cv2.resize(pixels, (SIDE, SIDE)), chance)

    return drawn


MIXED = mixed({name: _enlarging(family) for name, family in FAMILIES.items() if family is not motion})
"""Two conditions at once. Shake stands for motion too."""


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.clip(values, 0, 255).astype(np.uint8)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _waves(chance: Generator, shortest: float, longest: float) -> np.ndarray:
    """Parallel waves from 0 to 1, of a period in px between these."""
    angle = chance.choice([0, np.pi / 2, chance.uniform(0, np.pi)])
    along = (_COLUMNS * np.cos(angle) + _ROWS * np.sin(angle)) / chance.uniform(shortest, longest)
    return 0.5 + 0.5 * np.sin(2 * np.pi * (along + chance.random()))


def _cloth(chance: Generator) -> np.ndarray:
    """A plain or patterned surface: (``SIDE``, ``SIDE``, 3)."""
    ground, figure = (chance.uniform(0, 255) + chance.normal(0, 35, 3) for _ in range(2))
    pattern = cv2.resize(clutter(chance), (SIDE, SIDE))[..., None] / 255 * (chance.random() < 0.5)
    return ground + pattern * (figure - ground)


def _laid_over(layer: np.ndarray, share: np.ndarray) -> Change:
    """Blends a layer in, by a share from 0 to 1 for each pixel."""
    share = np.float32(share)[..., None]
    added, kept = np.float32(layer * share), 1 - share
    return lambda pixels, _: _bytes(pixels * kept + added)
