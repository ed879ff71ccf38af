"""Synthetic avatars: faces drawn from a few flat shapes, in random styles."""

from dataclasses import dataclass

import cv2
import numpy as np

SIDE = 192  # px
_FINE = 2  # times as large as it is drawn, for smooth edges

_SKINS = np.array([[255, 219, 180], [237, 185, 138], [208, 139, 91], [174, 93, 41], [97, 67, 53]])
_HAIRS = np.array([[30, 25, 25], [74, 49, 44], [165, 87, 40], [214, 179, 112], [200, 200, 200]])
_INK, _WHITE = np.full(3, 25), np.full(3, 250)

# Each proportion's range among styles, in half-widths of the head. y runs down from between the eyes.
_PROPORTIONS = {
    "chin": (1.0, 1.55), "crown": (1.0, 1.4), "eye_x": (0.33, 0.52), "eye_width": (0.08, 0.25),
    "eye_height": (0.06, 0.18), "pupil": (0.05, 0.11), "brow_y": (0.2, 0.38), "brow": (0.02, 0.09),
    "nose_y": (0.25, 0.55), "nose": (0.07, 0.2), "mouth_y": (0.62, 0.9), "mouth": (0.18, 0.42),
    "smile": (0.04, 0.2), "fringe": (0.25, 0.6),
}  # fmt: skip


@dataclass(frozen=True)
class Style:
    """What the avatars of one maker have in common.

    Attributes:
        variety: The deviation of the log of each proportion among them.
        outline: The width of lines, in half-widths of the head; 0 for none.
        shading: How much darker the head's rim is than its middle.
        grain: The deviation of the paper's texture, in grey levels.
    """

    proportions: dict[str, float]
    variety: float
    outline: float
    shading: float
    grain: float
    coloured: bool
    eye_whites: bool
    open_mouth: bool

    @classmethod
    def random(cls, chance: np.random.Generator) -> "Style":
        return cls(
            {name: chance.uniform(*span) for name, span in _PROPORTIONS.items()},
            variety=chance.uniform(0.02, 0.15),
            outline=chance.choice([0, chance.uniform(0.02, 0.06)]),
            shading=chance.choice([0, chance.uniform(0.1, 0.4)]),
            grain=chance.choice([0, chance.uniform(3, 12)], p=[0.3, 0.7]),
            coloured=chance.random() < 0.85,
            eye_whites=chance.random() < 0.7,
            open_mouth=chance.random() < 0.5,
        )


def avatar(style: Style, chance: np.random.Generator) -> np.ndarray:
    """A new person in this style: RGB, ``SIDE`` px square."""
    shape = {name: usual * chance.lognormal(0, style.variety) for name, usual in style.proportions.items()}
    skin, hair = chance.choice(_SKINS) if style.coloured else _WHITE, chance.choice(_HAIRS)
    side = SIDE * _FINE
    canvas, unit = np.full((side, side, 3), chance.uniform(170, 255, 3), np.uint8), side / 4

    def oval(
        x: float,
        y: float,
        size: tuple[float, float],
        ink: np.ndarray,
        arc: tuple[int, int] = (0, 360),
        line: float = 0,
    ) -> None:
        """An oval, or an arc of it in degrees, and its mirror image. It is filled unless ``line`` is a width."""
        for middle in {side / 2 - x * unit, side / 2 + x * unit}:
            place = (
                (round(middle), round(side / 2 + y * unit)),
                [round(half * unit) for half in size],
                0,
                *arc,
            )
            cv2.ellipse(canvas, *place, ink.tolist(), max(round(line * unit), 1) if line else -1)
            if style.outline and not line:
                cv2.ellipse(canvas, *place, _INK.tolist(), round(style.outline * unit))

    oval(0, 2.4, (1.6, 0.8), chance.uniform(0, 255, 3))
    oval(0, 1.3, (0.4, 0.6), 0.85 * skin)
    oval(0, -0.3, (1.15, chance.uniform(1.1, 1.5)), hair)
    oval(1, 0.15, (0.15, 0.25), skin)
    oval(0, 0, (1, shape["chin"]), skin, (0, 180))
    oval(0, 0, (1, shape["crown"]), skin, (180, 360))
    oval(0, shape["fringe"] - shape["crown"], (0.95, shape["fringe"] + 0.1), hair, (180, 360))
    if style.eye_whites:
        oval(shape["eye_x"], 0, (shape["eye_width"], shape["eye_height"]), _WHITE)
    oval(shape["eye_x"], 0, (shape["pupil"], shape["pupil"]), _INK)
    oval(shape["eye_x"], 0.08 - shape["brow_y"], (0.22, 0.08), 0.7 * hair, (200, 340), shape["brow"])
    oval(0, shape["nose_y"], (shape["nose"], 0.08), 0.65 * skin, (0, 180), 0.04)
    lips = np.array([150, 50, 50]) if style.coloured else _INK
    oval(
        0, shape["mouth_y"], (shape["mouth"], shape["smile"]), lips, (0, 180), 0 if style.open_mouth else 0.05
    )
    from_middle = np.hypot(*np.ogrid[-2 : 2 : SIDE * 1j, -2 : 2 : SIDE * 1j])
    small = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    shaded = small * (1 - style.shading * np.minimum(from_middle, 1) ** 2)[..., None]
    return np.clip(shaded + chance.normal(0, style.grain, (SIDE, SIDE, 1)), 0, 255).astype(np.uint8)
