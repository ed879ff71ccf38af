"""Synthetic portraits: a relief of a head, painted, lit, turned a little and photographed.

Lengths are in half-widths of an average head. x runs right from the nose and y down from the eyes.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.datasets.synthetic.photography import jpeg, skin_colour

SUFFIX = ".jpg"

WIDTH, HEIGHT = 224, 280
UNIT = 66  # pixels in a half-width
EYE_ROW = 122

_X = ((np.arange(WIDTH, dtype=np.float32) - WIDTH / 2) / UNIT)[None, :]
_Y = ((np.arange(HEIGHT, dtype=np.float32) - EYE_ROW) / UNIT)[:, None]
_SIDE = np.abs(_X)  # distance from the midline, which draws both halves at once

_SKIN = np.array([[0.96, 0.79, 0.69], [0.84, 0.63, 0.48], [0.66, 0.45, 0.31], [0.47, 0.31, 0.22]])
_HAIR = np.array([[0.07, 0.06, 0.06], [0.2, 0.13, 0.09], [0.4, 0.25, 0.13], [0.66, 0.52, 0.3], [0.55] * 3])
_IRIS = np.array([[0.2, 0.11, 0.06], [0.33, 0.2, 0.1], [0.25, 0.38, 0.5], [0.28, 0.35, 0.22]])

# The range over which each proportion varies between people.
_PROPORTIONS = {
    "width": (0.86, 1.06), "chin": (1.42, 1.68), "jaw": (1.8, 2.9), "cheeks": (0.02, 0.12),
    "eye_x": (0.38, 0.47), "eye_width": (0.16, 0.21), "eye_height": (0.04, 0.08), "eye_slant": (-0.1, 0.17),
    "brow_y": (-0.31, -0.16), "brow_arch": (0.2, 1.3), "brow_slant": (-0.12, 0.2), "brow": (0.025, 0.06),
    "nose_y": (0.46, 0.64), "nose_width": (0.15, 0.27), "nose_height": (0.17, 0.3), "folds": (0.0, 0.04),
    "mouth_y": (0.3, 0.44), "mouth_width": (0.3, 0.42), "lips": (0.045, 0.115), "bags": (0.0, 0.02),
    "hairline": (-1.2, -0.65), "parting": (-0.25, 0.25), "hair_top": (0.02, 0.22), "hair_end": (-1.5, 2.2),
    "beard": (-1.6, 0.8), "glasses": (-3.0, 1.0),
}  # fmt: skip


@dataclass(frozen=True)
class _Person:
    """What stays the same in all of a person's portraits. Colours are RGB from 0 to 1."""

    shape: dict[str, float]
    skin: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    bumps: np.ndarray
    mottle: np.ndarray
    strands: np.ndarray


@dataclass(frozen=True)
class Portrait:
    """RGB pixels, and (5, 2) landmarks as x and y: the eyes, the nose tip and the corners of the mouth."""

    pixels: np.ndarray
    landmarks: np.ndarray


def samples(person: int, count: int) -> list[bytes]:
    """JPEG portraits of one synthetic person, which vary in pose, expression, light and setting."""
    return [jpeg(p.pixels) for p in portraits(person, count)]


def portraits(person: int, count: int, variety: float = 1.0) -> list[Portrait]:
    """A ``variety`` of 1 gives passport photos; 4 brings turned heads, grins and light from the side."""
    who = _invent(np.random.default_rng([person, 0xFACE]))
    return [_portrait(who, np.random.default_rng([person, 0xFACE, n + 1]), variety) for n in range(count)]


def _invent(rng: np.random.Generator) -> _Person:
    tone = rng.uniform(0, len(_SKIN) - 1)
    return _Person(
        shape={name: float(rng.uniform(*span)) for name, span in _PROPORTIONS.items()},
        skin=skin_colour(_SKIN, tone, len(_SKIN) - 1),
        hair=_HAIR[rng.integers(len(_HAIR) if tone < 1.5 else 2)],
        iris=_IRIS[rng.integers(len(_IRIS) if tone < 1.5 else 2)],
        bumps=_noise(rng, 9, 9),
        mottle=0.03 * _noise(rng, 3, 3) + 0.015 * _noise(rng, 0.8, 0.8),
        strands=_noise(rng, 0.6, 7),
    )


def _portrait(who: _Person, rng: np.random.Generator, variety: float) -> Portrait:
    smile = rng.uniform(-0.1, 0.4) * variety
    head, relief = _outline(who), _relief(who, smile)
    colour = _skin(who)
    _paint_eyes(
        colour, who, openness=rng.uniform(1 - 0.12 * variety, 1.1), gaze=rng.normal(0, 0.01 * variety)
    )
    _paint_mouth(colour, who, smile)
    _paint_glasses(colour, who)
    colour *= _shading(relief, rng, variety)[..., None]
    scene = _setting(who, rng)
    _paint(scene, colour, head)
    _paint_hair(scene, who, head)
    return _photograph(scene, relief * head, _landmarks(who, smile), rng, variety)


def _landmarks(who: _Person, smile: float) -> np.ndarray:
    s = who.shape
    corner_x, corner_y = s["mouth_width"] * (1 + 0.12 * smile), s["nose_y"] + s["mouth_y"] - 0.07 * smile
    eyes, nose = [[-s["eye_x"], 0], [s["eye_x"], 0]], [0, s["nose_y"] - 0.06]
    return np.array([*eyes, nose, [-corner_x, corner_y], [corner_x, corner_y]]) * UNIT + [WIDTH / 2, EYE_ROW]


def _outline(who: _Person) -> np.ndarray:
    return _inside(_radius(who) - 1, 0.02)


def _radius(who: _Person) -> np.ndarray:
    """0 between the eyes and 1 on the outline of the head."""
    s = who.shape
    below = (_SIDE / s["width"]) ** s["jaw"] + (np.abs(_Y) / s["chin"]) ** 2.3
    return np.sqrt(np.where(_Y > 0, below, (_SIDE / s["width"]) ** s["jaw"] + (_Y / 1.35) ** 2))


def _relief(who: _Person, smile: float) -> np.ndarray:
    """How far each point of the face stands out towards the camera."""
    s = who.shape
    nose, mouth = s["nose_y"], s["nose_y"] + s["mouth_y"]
    fold = _bell(_SIDE - s["nose_width"] - 0.1 - 0.45 * (_Y - nose), 0.05) * _bell(_Y - nose - 0.2, 0.22)
    return (
        0.8 * np.sqrt(np.maximum(1.08 - _radius(who) ** 2, 0.01))
        - 0.1 * _blob(s["eye_x"] - 0.05, -0.03, 0.24, 0.16)
        + 0.05 * _blob(s["eye_x"], 0, 0.16, 0.09)
        + 0.04 * _blob(s["eye_x"], s["brow_y"], 0.35, 0.1)
        + (s["cheeks"] + 0.05 * smile) * _blob(0.52, 0.45, 0.28, 0.25)
        + s["nose_height"] * 0.6 * _blob(0, nose - 0.25, 0.11, 0.3) * _inside(_Y - nose, 0.08)
        + s["nose_height"] * 0.5 * _blob(0, nose - 0.07, 0.12, 0.11)
        + 0.07 * _blob(s["nose_width"] * 0.8, nose - 0.02, 0.07, 0.07)
        + 0.07 * _blob(0, mouth, 0.36, 0.17)
        + 0.03 * _blob(0, mouth + s["lips"] * 0.6, 0.22, 0.06)
        + 0.07 * _blob(0, s["chin"] - 0.25, 0.28, 0.16)
        - (s["folds"] + 0.02 * smile) * fold
        + s["bags"] * _blob(s["eye_x"], 0.14, 0.16, 0.05)
        + 0.008 * who.bumps
    )


def _skin(who: _Person) -> np.ndarray:
    s = who.shape
    nose = s["nose_y"]
    colour = (who.skin * (1 + who.mottle)[..., None]).astype(np.float32)
    _paint(colour, who.skin * [0.95, 0.7, 0.7], 0.35 * _blob(0.55, 0.5, 0.3, 0.25))
    _paint(colour, who.skin * 0.55, 0.6 * _blob(s["eye_x"] - 0.03, -0.02, 0.27, 0.15))
    _paint(colour, who.skin * 0.5, 0.5 * _blob(0, nose + 0.08, s["nose_width"], 0.045))
    _paint(colour, who.skin * 0.15, 0.9 * _blob(s["nose_width"] * 0.55, nose + 0.04, 0.05, 0.028))
    jowls = _inside(nose + 0.16 - 0.35 * _SIDE**3 + 0.5 * _bell(_SIDE - 0.5, 0.2) * _SIDE - _Y, 0.14)
    _paint(colour, who.hair, np.clip(max(s["beard"], 0) * jowls * (1 + 8 * who.mottle), 0, 1))
    along = _SIDE - s["eye_x"] - 0.03
    line = s["brow_y"] + s["brow_arch"] * along**2 - s["brow_slant"] * along
    brows = _bell(_Y - line, s["brow"] * (1 - np.clip(along, -0.4, 0.4))) * _inside(abs(along) - 0.25, 0.08)
    _paint(colour, who.hair * 0.6, np.clip(brows * (1 + 0.15 * who.strands), 0, 0.92))
    return colour


def _paint_eyes(colour: np.ndarray, who: _Person, openness: float, gaze: float) -> None:
    s = who.shape
    along = (_SIDE - s["eye_x"]) / s["eye_width"]
    y = _Y + s["eye_slant"] * (_SIDE - s["eye_x"])
    lid = s["eye_height"] * openness * (1 - along**2)
    opening = _inside(np.maximum(-y - lid, y - 0.75 * lid), 0.014)
    from_pupil = np.hypot(np.abs(_X - gaze) - s["eye_x"], _Y + 0.012)
    _paint(colour, np.array([0.8, 0.76, 0.73]), opening)
    _paint(colour, who.iris, opening * _inside(from_pupil - 0.078, 0.014))
    _paint(colour, np.zeros(3), opening * _inside(from_pupil - 0.033, 0.014))
    _paint(
        colour,
        np.ones(3),
        0.7 * _bell(np.abs(_X - gaze - 0.02) - s["eye_x"], 0.014) * _bell(_Y + 0.03, 0.014),
    )
    span = _inside(abs(along) - 1.1, 0.2)
    _paint(colour, np.full(3, 0.05), 0.9 * span * _bell(y + lid, 0.02))
    _paint(
        colour, who.skin * 0.4, 0.5 * span * (_bell(y + lid + 0.055, 0.014) + _bell(y - 0.75 * lid, 0.012))
    )


def _paint_mouth(colour: np.ndarray, who: _Person, smile: float) -> None:
    s = who.shape
    along = _X / (s["mouth_width"] * (1 + 0.12 * smile))
    y = _Y - s["nose_y"] - s["mouth_y"] + 0.07 * smile * np.minimum(along**2, 2)
    gap = 0.07 * max(smile - 0.4, 0) * (1 - along**2)
    lower = s["lips"] * (1 - along**2)
    upper = lower * (0.8 - 0.25 * _bell(along, 0.14))
    past_lips = np.maximum(-y - gap - upper, y - gap - lower)
    _paint(colour, who.skin * [0.8, 0.52, 0.55], 0.85 * _inside(past_lips, 0.025))
    _paint(colour, np.full(3, 0.85), _inside(abs(y) - gap, 0.01) * _bell(along, 0.9) * (gap > 0))
    _paint(
        colour,
        who.skin * 0.2,
        0.85 * _bell(abs(y) - np.maximum(gap, 0), 0.017) * _inside(abs(along) - 1.03, 0.12),
    )


def _paint_glasses(colour: np.ndarray, who: _Person) -> None:
    s = who.shape
    if s["glasses"] > 0:
        rim = np.cbrt(np.abs((_SIDE - s["eye_x"] - 0.02) / 0.34) ** 3 + np.abs((_Y - 0.05) / 0.23) ** 3)
        frame = _bell(rim - 1, 0.04 + 0.06 * s["glasses"]) + _bell(_Y + 0.05, 0.022) * (rim > 1)
        _paint(colour, np.full(3, 0.1), 0.85 * np.minimum(frame, 1))


def _shading(relief: np.ndarray, rng: np.random.Generator, variety: float) -> np.ndarray:
    """Ambient, diffuse and a little glossy light from one lamp. A lamp to the side casts shadows."""
    down, right = np.gradient(relief, 1 / UNIT)
    swing, lift = 0.36 * variety * rng.uniform(-1, 1), 0.36 + 0.16 * variety * rng.uniform(-1, 1)
    lamp = np.array([np.sin(swing) * np.cos(lift), -np.sin(lift), np.cos(swing) * np.cos(lift)], np.float32)
    facing = np.maximum((lamp[2] - right * lamp[0] - down * lamp[1]) / np.sqrt(1 + right**2 + down**2), 0)
    from_lamp = np.s_[:, :: -1 if swing > 0 else 1]
    over_ray = (relief * abs(lamp[0]) - _X * np.sign(lamp[0]) * lamp[2])[from_lamp]
    facing *= _bell(np.maximum.accumulate(over_ray, axis=1) - over_ray, 0.02)[from_lamp]
    ambient = 0.36 * variety ** rng.uniform(-1.8, 0.3)
    return ambient + (0.96 - ambient) * facing + 0.1 * facing**20


def _setting(who: _Person, rng: np.random.Generator) -> np.ndarray:
    """All that is behind the face: the wall, long hair, the neck, a shirt and the ears."""
    s = who.shape
    wall = rng.uniform(0.5, 0.8) + rng.uniform(-0.07, 0.07, 3)
    scene = (wall * (1 + rng.normal(0, 0.04) * _X - 0.04 * _Y)[..., None]).astype(np.float32)
    mane = np.hypot(_X / (s["width"] + s["hair_top"]), np.minimum(_Y, 0) / (1.38 + s["hair_top"]))
    locks = _inside(mane - 1 + 0.008 * who.strands, 0.04) * _inside(
        _Y - s["hair_end"] + 0.08 * who.strands, 0.2
    )
    _paint(scene, 0.8 * _hair_colour(who), locks)
    neck = who.skin * (np.clip(0.42 + 0.6 * (_Y - s["chin"]), 0.42, 0.75) * _bell(_X, 1.1))[..., None]
    _paint(scene, neck, _inside(_SIDE - 0.6 * s["width"], 0.03) * (_Y > 0))
    collar = np.maximum(1.68 + 0.16 * _X**2, 2.2 - 1.2 * _X**2)
    _paint(scene, rng.uniform(0.1, 0.55, 3) * _bell(_X, 2.5)[..., None], _inside(collar - _Y, 0.03))
    if s["hair_end"] < 0.6:
        ear = np.hypot((_SIDE - s["width"] - 0.01 + 0.15 * (_Y - 0.2)) / 0.12, (_Y - 0.2) / 0.29)
        _paint(scene, who.skin * (0.45 + 0.25 * np.minimum(ear, 1) ** 2)[..., None], _inside(ear - 1, 0.15))
    return scene


def _paint_hair(scene: np.ndarray, who: _Person, head: np.ndarray) -> None:
    s = who.shape
    hairline = s["hairline"] + 0.75 * (_X / s["width"]) ** 4 + s["parting"] * _X * _bell(_X, 0.9)
    scalp = _inside(_radius(who) - 1.05, 0.04)
    _paint(scene, np.zeros(3), 0.35 * head * _inside(_Y - hairline - 0.05, 0.2))
    _paint(scene, _hair_colour(who), scalp * _inside(_Y - hairline + 0.025 * who.strands, 0.07))


def _hair_colour(who: _Person) -> np.ndarray:
    sheen = (1 + 0.16 * who.strands) * (0.8 + 0.45 * _blob(0.3, -1.15, 0.6, 0.25))
    return (who.hair + 0.02) * sheen[..., None]


def _photograph(
    scene: np.ndarray, relief: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator, variety: float
) -> Portrait:
    """Turn the head by shifting near points more than far ones, then frame, expose and add grain."""
    depth = cv2.GaussianBlur(relief.astype(np.float32), (0, 0), 2) * UNIT
    yaw, pitch = (rng.uniform(-1, 1, 2) * [0.1, 0.05] * variety).tolist()
    roll, zoom, left, top = rng.uniform([-0.07, 0.93, -6, -6], [0.07, 1.07, 6, 6]).tolist()
    x, y = _X * UNIT / zoom, _Y * UNIT / zoom
    columns, rows = x + roll * y + WIDTH / 2 + left, y - roll * x + EYE_ROW + top
    depth = cv2.remap(depth, columns, rows, cv2.INTER_LINEAR)
    columns, rows = columns + yaw * depth, rows + pitch * depth
    seen = cv2.remap(scene, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    exposed = 255 * seen * rng.uniform(0.92, 1.1) * rng.uniform(0.97, 1.03, 3)
    pixels = np.clip(exposed + rng.normal(0, 2, (HEIGHT, WIDTH, 1)), 0, 255).astype(np.uint8)
    moved = [divmod(((columns - u) ** 2 + (rows - v) ** 2).argmin(), WIDTH)[::-1] for u, v in landmarks]
    return Portrait(pixels, np.array(moved, float))


def _paint(canvas: np.ndarray, colour: np.ndarray, opacity: np.ndarray) -> None:
    canvas += (colour.astype(np.float32) - canvas) * opacity.astype(np.float32)[..., None]


def _inside(distance: np.ndarray, softness: float) -> np.ndarray:
    """1 where a signed distance is negative and 0 where it is positive, with a soft edge."""
    return 0.5 - 0.5 * np.tanh(2 * distance / softness)


def _bell(distance: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum((distance / width) ** 2, 30))


def _blob(x: float, y: float, width: float, height: float) -> np.ndarray:
    """A smooth spot on each side of the midline."""
    return _bell(_SIDE - x, width) * _bell(_Y - y, height)


def _noise(rng: np.random.Generator, across: float, down: float) -> np.ndarray:
    """Smooth noise of unit variance, with these grain sizes in pixels."""
    field = cv2.GaussianBlur(rng.standard_normal((HEIGHT, WIDTH), np.float32), (0, 0), across, sigmaY=down)
    return field / field.std()
