"""Conditions that strangers' pictures of hands may share, drawn at random from named families.

A family draws one place: its lamp, its glass, its camera. The result then spoils any number of pictures alike.
Lengths are in pixels of a picture of ``SIZE``, which all the public sets have.
"""

import string

import cv2
import numpy as np

from scripts.conditions import families

SIZE = (800, 600)

Chance = np.random.Generator
Condition = families.Condition[np.ndarray]  # of RGB pixels, as ``uint8``

_Y, _X = np.indices(SIZE[::-1], np.float32)


def bands(period: float = 20, depth: float = 0.12, angle: float = 0) -> Condition:
    """A flickering lamp under a rolling shutter: the light swings by ``depth`` each way, at any phase."""
    phase = 2 * np.pi * _along(angle) / period
    return lambda pixels, chance: _lit(pixels, 1 + depth * np.sin(phase + chance.uniform(0, 2 * np.pi)))


def flicker(place: Chance) -> Condition:
    return bands(_between(place, 8, 50), place.uniform(0.04, 0.2), place.choice([0, 0, np.pi / 2]))


def blinds(place: Chance) -> Condition:
    """The shadows of slats, which stay where they are, hang unevenly and may sag."""
    period, angle = _between(place, 14, 70), place.normal(0, 0.4)
    slats = np.cumsum(place.lognormal(0, place.uniform(0, 0.4), 400)) * period / 2 - sum(SIZE)
    depth, softness, sag = place.uniform(0.1, 0.35), place.uniform(0.7, 3), max(place.normal(0, 30), 0)
    shade = np.searchsorted(slats, _along(angle) + sag * (2 * _X / SIZE[0] - 1) ** 2) % 2
    light = 1 - depth * _blurred(shade, softness)
    return lambda pixels, _: _lit(pixels, light)


def backlit(place: Chance) -> Condition:
    """Flicker or blinds over a light box, or paper so overexposed that only the hand shows them."""
    light = (flicker if place.random() < 0.5 else blinds)(place)
    return lambda pixels, chance: np.where(
        pixels.min(axis=2, keepdims=True) > 235, 255, light(pixels, chance)
    )


def moire(place: Chance) -> Condition:
    """A photographed screen: curved fringes, out of step in the three colours."""
    bend = place.uniform(0, 25) * _clouds(place, 250)
    phase = 2 * np.pi * (_along(place.normal(0, 0.6)) + bend) / _between(place, 7, 30)
    shifts, depth = place.uniform(0, 2) * np.arange(3), place.uniform(0.04, 0.15)
    light = cv2.merge([1 + depth * np.sin(phase + shift) for shift in shifts.tolist()])
    return lambda pixels, _: _lit(pixels, light)


def watermark(place: Chance) -> Condition:
    """Lines of see-through text."""
    ink = _text(place, _between(place, 0.6, 2.5), place.choice([0, 0, 30, -45]))
    opacity, colour = place.uniform(0.1, 0.35) * ink, place.choice([0, 128, 255])
    return lambda pixels, _: _covered(pixels, opacity, colour)


def dirt(place: Chance) -> Condition:
    """Specks, scratches and smudges on a scanner's glass."""
    marks = np.zeros(SIZE[::-1], np.uint8)
    for point in place.integers(0, SIZE, (int(_between(place, 100, 1500)), 2)).tolist():
        cv2.circle(marks, point, int(place.integers(1, 4)), (int(place.integers(80, 256)),), -1)
    for start, end in place.integers(-100, SIZE[0], (place.integers(3, 30), 2, 2)).tolist():
        cv2.line(marks, start, end, (int(place.integers(80, 256)),), int(place.integers(1, 3)), cv2.LINE_AA)
    opacity = place.uniform(0.2, 0.6) * _blurred(marks / 255 + 0.2 * (_clouds(place, 30) > 1.2), 0.8)
    colour = place.choice([40, 200])
    return lambda pixels, _: _covered(pixels, opacity, colour)


def jpeg(place: Chance) -> Condition:
    """A small picture, compressed until its blocks show."""
    scale, quality = place.uniform(0.4, 1), int(place.integers(6, 30))

    def spoil(pixels: np.ndarray, _: Chance) -> np.ndarray:
        small = cv2.resize(pixels[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        coded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB))

    return spoil


def sensor(place: Chance) -> Condition:
    """A cheap sensor, whose rows, columns and pixels each have a gain of their own."""
    rows, columns, cells = place.uniform(0.01, 0.06), *place.uniform(0, 0.05, 2)
    light = 1 + rows * place.normal(size=(SIZE[1], 1)) + columns * place.normal(size=SIZE[0])
    light = light + cells * _clouds(place, place.uniform(1, 3))
    return lambda pixels, _: _lit(pixels, light)


def blur(place: Chance) -> Condition:
    """A lens out of focus, or a camera that always shakes the same way."""
    reach = place.uniform(0, 6) * np.exp(1j * place.uniform(0, np.pi))
    start, stop = [(round(10 + end.real), round(10 + end.imag)) for end in (reach, -reach)]
    kernel = _blurred(cv2.line(np.zeros((21, 21)), start, stop, (1,)), place.uniform(0.5, 3))
    return lambda pixels, _: cv2.filter2D(pixels, -1, kernel / kernel.sum())


def exposure(place: Chance) -> Condition:
    """Dim or harsh light of some colour, with the grain that comes with it."""
    gains = place.uniform(0.3, 1.2) * place.uniform(0.75, 1.1, 3)
    curve = 255 * np.linspace(0, 1, 256)[:, None] ** _between(place, 0.6, 2) * gains
    table, grain = curve.clip(0, 255).astype(np.uint8)[:, None], place.uniform(1, 5)
    return lambda pixels, chance: _as_bytes(
        cv2.LUT(pixels, table) + grain * chance.standard_normal((*SIZE[::-1], 1), np.float32)
    )


def lens(place: Chance) -> Condition:
    """A tilted camera with a wide lens and pixels that are not square."""
    x, y = (_X - SIZE[0] / 2) / SIZE[0], (_Y - SIZE[1] / 2) / SIZE[0]
    zoom = 1.05 + place.uniform(-0.1, 0.5) * (x * x + y * y) + place.uniform(-0.3, 0.3) * y
    columns, rows = SIZE[0] * (0.5 + place.uniform(0.9, 1.15) * zoom * x), SIZE[1] / 2 + SIZE[0] * zoom * y
    return lambda pixels, _: cv2.remap(pixels, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def mesh(place: Chance) -> Condition:
    """Wired glass, or a net, in front of the hand."""
    period, angle, width = _between(place, 10, 45), place.uniform(0, np.pi / 2), place.uniform(1, 3)
    wires = (_along(angle) % period < width) | (_along(angle + np.pi / 2) % period < width)
    opacity, colour = place.uniform(0.15, 0.5) * _blurred(wires, 0.7), place.choice([30, 220])
    return lambda pixels, _: _covered(pixels, opacity, colour)


def leaves(place: Chance) -> Condition:
    """Sunlight through a tree or a lace curtain."""
    shade = _blurred(_clouds(place, _between(place, 6, 30)) > 0, place.uniform(1, 3))
    light = 1 - place.uniform(0.1, 0.3) * shade
    return lambda pixels, _: _lit(pixels, light)


def pixelation(place: Chance) -> Condition:
    """A small picture, enlarged without smoothing and then sharpened."""
    scale, sharpening = 1 / place.uniform(2.5, 6), place.uniform(0, 1.5)

    def spoil(pixels: np.ndarray, _: Chance) -> np.ndarray:
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        large = cv2.resize(small, SIZE, interpolation=cv2.INTER_NEAREST)
        return cv2.addWeighted(large, 1 + sharpening, cv2.GaussianBlur(large, (0, 0), 2), -sharpening, 0)

    return spoil


def ripples(place: Chance) -> Condition:
    """Rings of light, as from a lamp's ribbed glass, that widen away from their centre."""
    x, y = place.uniform((-200, -400), (1000, 200)).tolist()
    rings = (np.hypot(_X - x, _Y - y) / 400) ** place.uniform(0.6, 1) * 400 / _between(place, 10, 35)
    light = 1 - place.uniform(0.05, 0.25) * np.sin(np.pi * rings) ** 4
    return lambda pixels, _: _lit(pixels, light)


FAMILIES: dict[str, families.Family[np.ndarray]] = {
    family.__name__: family
    for family in (flicker, blinds, backlit, moire, watermark, dirt, jpeg, sensor, blur, exposure, lens)
}
"""Those with which the matcher was developed."""

UNSEEN: dict[str, families.Family[np.ndarray]] = {
    family.__name__: family for family in (mesh, leaves, pixelation, ripples)
}
"""Those that are only measured: nothing is fitted or tuned on them."""


def _between(place: Chance, low: float, high: float) -> float:
    """As likely to be in one octave as in the next."""
    return float(np.exp(place.uniform(np.log(low), np.log(high))))


def _along(angle: float) -> np.ndarray:
    """Each pixel's distance down the picture, after a turn in radians."""
    return _Y * float(np.cos(angle)) + _X * float(np.sin(angle))


def _clouds(place: Chance, size: float) -> np.ndarray:
    """Smooth noise of unit variance, in patches of about that size."""
    coarse = place.standard_normal((int(SIZE[1] / size) + 2, int(SIZE[0] / size) + 2), np.float32)
    return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)


def _text(place: Chance, scale: float, degrees: float) -> np.ndarray:
    """From 0 to 1: where one word, written over and over, covers the picture."""
    side, word = sum(SIZE), "".join(place.choice(list(string.ascii_uppercase), place.integers(5, 12)))
    page = np.zeros((side, side), np.uint8)
    for y in range(0, side, int(scale * place.uniform(30, 80))):
        start, thickness = (-int(place.integers(100)), y), round(1.5 * scale)
        cv2.putText(page, f"{word}  " * 30, start, cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), thickness)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), float(degrees), 1)
    turn[:, 2] -= (side - np.array(SIZE)) / 2
    return cv2.warpAffine(page, turn, SIZE) / 255


def _blurred(field: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(field.astype(np.float32), (0, 0), sigma)


def _lit(pixels: np.ndarray, light: np.ndarray) -> np.ndarray:
    light = light.astype(np.float32, copy=False)
    return cv2.multiply(pixels, light if light.ndim == 3 else cv2.merge([light] * 3), dtype=cv2.CV_8U)


def _covered(pixels: np.ndarray, opacity: np.ndarray, grey: int) -> np.ndarray:
    opacity = opacity.astype(np.float32, copy=False)
    return cv2.blendLinear(pixels, np.full_like(pixels, grey), 1 - opacity, opacity)


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    return pixels.clip(0, 255).astype(np.uint8)
