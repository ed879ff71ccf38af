"""Synthetic right ears: a relief of the auricle's parts, lit, turned a little and photographed.

Lengths are in hundredths of an average ear's height, from its middle. x runs towards the face and y down.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.datasets.synthetic.photography import jpeg, skin_colour

SUFFIX = ".jpg"

WIDTH, HEIGHT = 200, 280  # of a photo
SIDE = 352  # px: of the square on which the relief is drawn
UNIT = 2  # its pixels in a unit of length

_X, _Y = np.meshgrid(*2 * [(np.arange(SIDE, dtype=np.float32) - SIDE / 2) / UNIT])

# Closed curves round the parts of an average ear.
PARTS = {
    "auricle": [(22, -5), (25, -24), (20, -40), (6, -49), (-10, -45), (-22, -30), (-25, -8), (-20, 17), (-12, 40),
                (0, 51), (12, 45), (19, 29), (22, 10)],
    "inside_helix": [(10, -13), (14, -25), (13, -35), (4, -40), (-7, -37), (-16, -25), (-18, -6), (-15, 14),
                     (-9, 30), (1, 25), (7, 4)],
    "concha": [(11, -19), (3, -16), (-6, -10), (-11, 0), (-9, 10), (-4, 14), (3, 13), (7, 19), (13, 23), (15, 18),
               (13, 10), (15, 1), (13, -5), (10, -9)],
    "fossa": [(0, -28), (6, -33), (13, -33), (12, -25), (6, -24)],
    "crus": [(19, -18), (13, -15), (7, -9), (-3, -3), (7, -3), (15, -8)],
    "canal": [(13, -1), (15, 3), (14, 12), (11, 7)],
}  # fmt: skip

_SKIN = np.array([[0.96, 0.77, 0.67], [0.84, 0.63, 0.48], [0.66, 0.45, 0.31], [0.47, 0.31, 0.22]])
_HAIR = np.array([[0.09, 0.08, 0.07], [0.2, 0.13, 0.09], [0.4, 0.25, 0.13], [0.66, 0.52, 0.3], [0.55] * 3])


@dataclass(frozen=True)
class _Relief:
    """A person's ear and the head round it: heights, the share of light that reaches each point, and RGB."""

    height: np.ndarray
    openness: np.ndarray
    colour: np.ndarray


@dataclass(frozen=True)
class Photo:
    """RGB pixels, and the 2×3 transform to them from the ear's own lengths."""

    pixels: np.ndarray
    pose: np.ndarray


def samples(person: int, count: int) -> list[bytes]:
    """JPEG photos of one synthetic person's ear, which vary in pose, framing and light."""
    return [jpeg(photo.pixels) for photo in photos(person, count)]


def photos(person: int, count: int, variety: float = 1.0) -> list[Photo]:
    """A ``variety`` of 1 gives posed photos; 4 brings heads turned by up to 40° and light from the side."""
    relief = _invent(np.random.default_rng([person, 0xEA2]))
    return [_photograph(relief, np.random.default_rng([person, 0xEA2, n + 1]), variety) for n in range(count)]


def _invent(rng: np.random.Generator) -> _Relief:
    part = _parts(rng)
    auricle, inside, concha = part["auricle"], part["inside_helix"], part["concha"]
    # Where the ear meets the cheek with no edge, and how far round the helix reaches.
    joined = _rise(_X - 0.1 * np.abs(_Y), 4, 18) * _rise(_Y, -42, -18) * _rise(-_Y, -44, -24)
    rolled = _rise(-_Y - 3 * np.maximum(_X + 10, 0) * _rise(_Y, -22, -8), -rng.uniform(20, 36), -4)
    scapha = _blur(inside, 0.5) * (1.25 - _blur(inside, rng.uniform(2.5, 4.5))) * rolled
    overhung = _rise(_X + 0.3 * np.abs(_Y), -8, 10)  # the concha's rim is sharp in front, and rounded behind
    hollow = overhung * _blur(concha, 0.5) + (1 - overhung) * _blur(concha, rng.uniform(1, 2.2))
    hollow *= (0.4 + 0.6 * _blur(concha, 3)) * (1 - 0.9 * _blur(part["crus"], 1.3))
    hollows = (
        rng.uniform(5, 8) * scapha + rng.uniform(7, 11) * hollow + rng.uniform(2, 5) * _blur(part["fossa"], 2)
    )
    dome = 8 * _blur(auricle, 0.5) * _blur(auricle, 2.5)
    height = (
        dome
        + joined * (6 * _rise(-_X, -60, -18) - dome)
        - hollows
        + auricle * (0.35 * _noise(rng, 36) + 0.05 * _noise(rng, 130))
    )
    openness = np.exp(-0.2 * np.maximum(_blur(height, 3.5) - height, 0))
    openness *= 1 - rng.uniform(0.2, 0.9) * _blur(part["canal"], 0.8)
    return _Relief(
        height, openness, _paint(rng, np.maximum(_blur(auricle, 0.5), joined * _rise(_Y, -35, -20)))
    )


def _parts(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A mask of each part. One smooth warp bends them all, and each of their points strays a little besides."""
    waves, phases = rng.normal(0, 0.06, (2, 10)), rng.uniform(0, 2 * np.pi, 10)
    bends, width = rng.normal(0, 0.9, (10, 2)), rng.uniform(0.9, 1.12)
    masks = {}
    for name, outline in PARTS.items():
        points = outline + np.sin(outline @ waves + phases) @ bends + rng.normal(0, 1.1, (len(outline), 2))
        curve = np.fft.irfft(np.fft.rfft(points, axis=0), 10 * len(points), axis=0) * 10 * [width, 1]
        corners = np.rint(16 * (curve * UNIT + SIDE / 2)).astype(np.int32)
        mask = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [corners], (255,), cv2.LINE_AA, shift=4)
        masks[name] = mask / np.float32(255)
    return masks


def _paint(rng: np.random.Generator, bare: np.ndarray) -> np.ndarray:
    """Mottled skin, with hair above and behind what is ``bare``."""
    tone = rng.uniform(0, len(_SKIN) - 1)
    skin = skin_colour(_SKIN, tone, len(_SKIN) - 1).astype(np.float32)
    skin = skin * (1 + 0.012 * _noise(rng, 30) + 0.02 * _noise(rng, 240))[..., None]
    combed = cv2.resize(
        rng.normal(0, 1, (14, 260)).astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
    )
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(-60, 10), 1.3)
    strands = cv2.warpAffine(combed, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    hair = _HAIR[rng.integers(len(_HAIR))].astype(np.float32) * np.exp(0.25 * strands)[..., None]
    hairline = -0.8 * _Y - rng.uniform(0.2, 0.9) * _X - rng.uniform(0, 32) + 4 * strands
    covered = (_rise(hairline, -5, 5) * (1 - bare))[..., None]
    return skin + covered * (hair - skin)


def _photograph(relief: _Relief, rng: np.random.Generator, variety: float) -> Photo:
    # Tangents, towards the face and down.
    yaw, pitch = (variety * rng.uniform(-1, 1, 2) * [0.2, 0.08]).tolist()
    lit = _light(relief, yaw + variety * rng.normal(0, 0.1), pitch + variety * rng.normal(-0.05, 0.1), rng)
    near = _blur(relief.height, 1.2) - 5  # seen from the side, what stands out slides over what lies deep
    turned = cv2.remap(lit, (_X + yaw * near) * UNIT + SIDE / 2, (_Y + pitch * near) * UNIT + SIDE / 2, 1)

    lean, zoom = np.radians(rng.normal(-10, 5)), rng.uniform(1.85, 2.25)
    turn = zoom * np.array([[np.cos(lean), -np.sin(lean)], [np.sin(lean), np.cos(lean)]])
    turn[:, 0] *= 1 + 0.3 * yaw
    pose = np.column_stack([turn, rng.normal([WIDTH / 2, HEIGHT / 2], 6)])
    from_relief = pose @ [[1 / UNIT, 0, -SIDE / 2 / UNIT], [0, 1 / UNIT, -SIDE / 2 / UNIT], [0, 0, 1]]
    seen = cv2.warpAffine(turned, from_relief, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    exposed = 255 * rng.uniform(0.85, 1.05) * seen + rng.normal(0, 1.5, (HEIGHT, WIDTH, 1))
    return Photo(exposed.clip(0, 255).astype(np.uint8), pose)


def _light(relief: _Relief, lamp_x: float, lamp_y: float, rng: np.random.Generator) -> np.ndarray:
    """RGB under a mix of daylight, which hollows miss, and a lamp from this direction."""
    slope_y, slope_x = np.gradient(relief.height, 1 / UNIT)
    facing = (1 - lamp_x * slope_x - lamp_y * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    facing = np.maximum(facing, 0) / (1 + lamp_x**2 + lamp_y**2) ** 0.5
    daylight = rng.uniform(0.35, 0.9)
    light = relief.openness**daylight * (0.45 + 0.55 * facing)
    glow = np.array([0.8, 1, 1.05], np.float32)  # skin is redder in shadow
    return relief.colour * light[..., None] ** glow


def _blur(field: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(field, (0, 0), sigma * UNIT)


def _rise(field: np.ndarray, start: float, end: float) -> np.ndarray:
    """A smooth step from 0 at ``start`` to 1 at ``end``."""
    share = np.clip((field - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def _noise(rng: np.random.Generator, bumps: int) -> np.ndarray:
    """Smooth noise of about unit size, with so many bumps across the relief."""
    coarse = rng.normal(0, 1, (bumps, bumps)).astype(np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
