"""Synthetic hands: a palm and five jointed digits with their creases, posed, lit and photographed.

Points are complex, in palm radii from the palm's centre. x runs towards the little finger and y to the wrist.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.datasets.synthetic.photography import jpeg, skin_colour

SUFFIX = ".jpg"

SIDE = 420  # px

# The thumb, index, middle, ring and little finger of an average hand.
_ROOTS = np.array([-0.5 + 0.72j, -0.76 - 0.72j, -0.21 - 0.84j, 0.29 - 0.76j, 0.75 - 0.56j])
_LENGTHS = np.array([1.8, 1.86, 2.0, 1.92, 1.58])
_WIDTHS = np.array([0.5, 0.44, 0.44, 0.415, 0.39])
_BENDS = np.array([[-0.05], [0.09], [0.07], [-0.05], [-0.07]])  # of each tip from its straight line
_CLOSED = np.array([-0.6, 0.06, -0.03, -0.05, -0.08])  # radians from upright
_OPENING = np.array([-0.4, -0.33, -0.04, 0.23, 0.55])  # added when they are spread

_PLACES = np.linspace(0, 1, 7)  # from a root to its tip
_TAPER = np.array([[1.9, 1.65, 1.2, 1, 1, 0.95, 0.8]] + 4 * [[1.16, 1.12, 1.07, 1.01, 0.89, 0.87, 0.76]])
_JOINTS = np.array([0.19, 0.47, 0.72])
_PALM = np.array([
    -1.02 - 0.74j, -0.2 - 1.03j, 0.3 - 0.97j, 1 - 0.64j, 1.08, 1 + 0.7j, 0.72 + 1.35j,
    0.7 + 2j, 0.95 + 6j, -0.85 + 6j, -0.62 + 2j, -0.66 + 1.35j, -0.98 + 0.6j, -1.05 - 0.1j,
])  # fmt: skip
_PALM_LINES = np.array([
    [0.95 - 0.25j, 0.2 - 0.3j, -0.45 - 0.72j],
    [-0.93 - 0.25j, -0.15 - 0.08j, 0.6 + 0.35j],
    [-0.92 - 0.2j, -0.2 + 0.35j, -0.08 + 1.2j],
    [-0.6 + 1.4j, 0.05 + 1.36j, 0.66 + 1.42j],
])  # fmt: skip
_CUFF = np.array([-0.8 + 1.55j, 0.88 + 1.5j, 1.3 + 6j, -1.2 + 6j])
_RING = np.array([0.21 - 0.54j, 0.21 + 0.54j, 0.27 + 0.54j, 0.27 - 0.54j])  # of the finger's length and width

_SKIN = np.array([[0.96, 0.77, 0.68], [0.86, 0.64, 0.5], [0.68, 0.47, 0.34], [0.45, 0.29, 0.21]])
_BACKGROUNDS = [(0.94, 0.95, 0.95), (0.1, 0.11, 0.13), (0.2, 0.36, 0.52), (0.8, 0.87, 0.85)]

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Scene:
    """How a hand is shown. Colours are RGB from 0 to 1.

    Attributes:
        turn: Radians clockwise from upright.
        spread: From 0, where the fingers touch, to 1.
        radius: Of the palm, in pixels.
        tone: Of the skin, from 0, the lightest, to 1; None for the person's own.
    """

    turn: float = 0.0
    spread: float = 0.8
    radius: float = 76.0
    background: Colour = _BACKGROUNDS[0]
    tone: float | None = None
    sleeve: Colour | None = None
    ring: Colour | None = None


@dataclass(frozen=True)
class _Anatomy:
    """One person's hand. Along a digit, a point is its share of the length + i × its offset in palm radii."""

    roots: np.ndarray
    lengths: np.ndarray
    widths: np.ndarray  # (5, places)
    bends: np.ndarray  # (5, places)
    creases: np.ndarray  # (5, creases, 3 points)
    depths: np.ndarray  # (5, creases)
    palm: np.ndarray
    palm_lines: np.ndarray
    tone: float

    def on_digit(self, digit: int, angle: float, points: np.ndarray) -> np.ndarray:
        sideways = points.imag + np.interp(points.real, _PLACES, self.bends[digit])
        return self.roots[digit] + np.exp(1j * angle) * (sideways - 1j * self.lengths[digit] * points.real)


def samples(person: int, count: int) -> list[bytes]:
    """JPEG photos of one synthetic person's palm, which vary in pose, distance, light and background."""
    pictures = (photo(person, _scene(np.random.default_rng([person, 0x4A2D, n, 1])), n) for n in range(count))
    return [jpeg(picture) for picture in pictures]


def photo(person: int, scene: Scene, number: int = 0) -> np.ndarray:
    """RGB pixels. ``number`` picks the small changes of pose and light between one photo and the next."""
    hand = _invent(np.random.default_rng([person, 0x4A2D]))
    rng = np.random.default_rng([person, 0x4A2D, number, 2])
    angles = _CLOSED + scene.spread * (_OPENING + rng.normal(0, 0.025, 5))
    camera = _Camera(scene.radius * np.exp(1j * scene.turn), complex(*rng.normal(SIDE / 2, 3, 2)))
    digits = [camera.fill(hand.on_digit(n, angle, _outline(hand, n))) for n, angle in enumerate(angles)]
    palm = camera.fill(hand.palm)
    mask = np.clip(6 * _blur(np.maximum.reduce([palm, *digits]), 1.2) - 2.5, 0, 1)
    light = _light(palm, digits, scene.radius, rng) * (1 - _creases(hand, angles, camera))
    skin = _skin(hand.tone if scene.tone is None else scene.tone, light)
    shadow = 1 - 0.15 * _blur(np.pad(mask, ((6, 0), (5, 0)), "edge")[:SIDE, :SIDE], 3)
    pixels = _over(_shaded(scene.background, shadow), skin, mask)
    if scene.ring:
        band = _RING.real + 1j * _RING.imag * hand.widths[3, 1]
        pixels = _over(
            pixels, _shaded(scene.ring, shadow**0.2), camera.fill(hand.on_digit(3, angles[3], band))
        )
    if scene.sleeve:
        cuff = camera.fill(_CUFF)
        pixels = _over(pixels, _shaded(scene.sleeve, np.sqrt(_blur(cuff, 6))), cuff)
    exposed = 255 * rng.uniform(0.92, 1.03) * pixels + 1.5 * rng.standard_normal((SIDE, SIDE, 1), np.float32)
    return exposed.clip(0, 255).astype(np.uint8)


@dataclass(frozen=True)
class _Camera:
    zoom: complex
    centre: complex

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """x and y in sixteenths of a pixel, as OpenCV draws."""
        seen = 16 * (self.centre + self.zoom * (points + 0.15 + 0.5j))
        return np.rint(np.stack([seen.real, seen.imag], axis=-1)).astype(np.int32)

    def fill(self, outline: np.ndarray) -> np.ndarray:
        blank = np.zeros((SIDE, SIDE), np.uint8)
        return cv2.fillPoly(blank, [self.pixels(outline)], (255,), cv2.LINE_AA, shift=4) / np.float32(255)


def _scene(rng: np.random.Generator) -> Scene:
    background = _BACKGROUNDS[rng.integers(len(_BACKGROUNDS))]
    sleeve = (0.25, rng.uniform(0.2, 0.5), rng.uniform(0.2, 0.6)) if rng.random() < 0.4 else None
    return Scene(rng.normal(0, 0.15), rng.uniform(0.65, 1), rng.uniform(72, 80), background, sleeve=sleeve)


def _invent(rng: np.random.Generator) -> _Anatomy:
    def strays(deviation: float, *shape: int) -> np.ndarray:
        return rng.normal(0, deviation, shape) + 1j * rng.normal(0, deviation, shape)

    widths = _TAPER * _WIDTHS[:, None] * rng.normal(rng.normal(1, 0.045), 0.03, (5, 1))
    widths *= rng.normal(1, 0.03, widths.shape)
    # Each joint has a bunch of deep creases that cross the digit, and short faint ones lie anywhere.
    joints = np.repeat(_JOINTS + rng.normal(0, 0.035, (5, 3)), 3, axis=1) + rng.normal(0, 0.03, (5, 9))
    middles = np.hstack([joints + 0j, rng.uniform(0.1, 0.92, (5, 26)) + 1j * rng.normal(0, 0.05, (5, 26))])
    halves = np.hstack([rng.uniform(0.15, 0.2, (5, 9)), rng.uniform(0.05, 0.16, (5, 26))])
    return _Anatomy(
        roots=_ROOTS + strays(0.02, 5) + 1j * rng.normal(0, 0.03, 5),
        lengths=_LENGTHS * rng.normal(rng.normal(1, 0.03), 0.02, 5),
        widths=widths,
        bends=rng.normal(_BENDS, 0.035) * _PLACES**2 + rng.normal(0, 0.007, widths.shape),
        creases=middles[..., None] + halves[..., None] * [-1j, 0, 1j] + strays(0.008, 5, 35, 3),
        depths=np.hstack([rng.uniform(0.1, 0.28, (5, 9)), rng.uniform(0.05, 0.16, (5, 26))]),
        palm=_rounded(_PALM.real * rng.normal(1, 0.025) + 1j * _PALM.imag),
        palm_lines=_PALM_LINES + strays(0.05, 4, 3),
        tone=rng.uniform(),
    )


def _rounded(corners: np.ndarray) -> np.ndarray:
    """A closed curve with its corners cut, three times over."""
    for _ in range(3):
        corners = (corners[:, None] + (np.roll(corners, -1) - corners)[:, None] * [0.25, 0.75]).ravel()
    return corners


def _outline(hand: _Anatomy, digit: int) -> np.ndarray:
    along = np.sin(np.linspace(0, np.pi / 2, 40))  # closer together towards the tip
    half = np.interp(along, _PLACES, hand.widths[digit]) / 2
    beyond = np.maximum(1 - (1 - along) * hand.lengths[digit] / (1.25 * half[-1]), 0)
    side = np.append(-0.12 + 0.6j * half[0], along + 1j * half * np.sqrt(1 - beyond**2))
    return np.append(side, side[::-1].conj())


def _creases(hand: _Anatomy, angles: np.ndarray, camera: _Camera) -> np.ndarray:
    """The share of the light that the lines of the skin take away."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    # From three points to a dozen on the parabola through them.
    bow = np.vander(np.linspace(-1, 1, 12), 3) @ np.linalg.inv(np.vander([-1, 0, 1]))
    for digit, angle in enumerate(angles):
        lines = camera.pixels(hand.on_digit(digit, angle, hand.creases[digit] @ bow.T))
        for line, depth in zip(lines[::-1], hand.depths[digit, ::-1], strict=True):
            cv2.polylines(canvas, [line], False, (255 * depth,), 1, cv2.LINE_AA, shift=4)
    cv2.polylines(canvas, list(camera.pixels(hand.palm_lines @ bow.T)), False, (60,), 1, cv2.LINE_AA, shift=4)
    fine = canvas / np.float32(255)
    return 0.8 * _blur(fine, 0.6) + 0.7 * _blur(fine, 2.5)


def _light(palm: np.ndarray, digits: list[np.ndarray], radius: float, rng: np.random.Generator) -> np.ndarray:
    """The brightness of rounded parts under a lamp: darker at their edges, and so where two of them touch."""

    def dome(part: np.ndarray, reach: float) -> np.ndarray:
        depth = cv2.distanceTransform((part > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
        return np.sqrt(1 - np.square(1 - np.minimum(depth / (reach * radius), 1)))

    height = _blur(np.maximum.reduce([dome(palm, 0.3), *(dome(digit, 0.2) for digit in digits)]), 0.8)
    slope_y, slope_x = np.gradient(_blur(height, 3))
    lamp_x, lamp_y = rng.normal(0.5, 0.4, 2).tolist()
    mottle = cv2.resize(
        rng.standard_normal((24, 24), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
    )
    return np.maximum(0.45 + 0.53 * height + lamp_x * slope_x + lamp_y * slope_y + 0.012 * mottle, 0)


def _skin(tone: float, light: np.ndarray) -> np.ndarray:
    glow = np.array([0.75, 1, 1.05], np.float32)  # skin is redder in shadow
    return skin_colour(_SKIN, tone, 1).astype(np.float32) * light[..., None] ** glow


def _shaded(colour: Colour, light: np.ndarray) -> np.ndarray:
    return np.array(colour, np.float32) * light[..., None]


def _over(under: np.ndarray, colour: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return under + mask[..., None] * (colour - under)


def _blur(field: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(field, (0, 0), sigma)
