"""Synthetic signatures: a made-up name in joined-up letters, written with a writer's own habits."""

from dataclasses import dataclass

import numpy as np

SUFFIX = ".csv"

RATE = 100  # points a second

# The pen's targets, as x and y in heights of a small letter. It slows at each, and rounds it off.
_SMALL = {
    "a": [(0.9, 1), (0.1, 0.9), (-0.1, -0.1), (0.7, 0.2), (0.9, 1.1), (0.9, -0.1)],
    "d": [(0.9, 1), (0, 0.8), (0, -0.1), (0.8, 0.4), (1, 2.5), (0.9, -0.1)],
    "e": [(1, 0.7), (0.5, 1.3), (0, 0.5), (0.5, -0.2)],
    "g": [(0.9, 1), (0, 0.8), (0.1, -0.1), (0.9, 1), (0.9, -1.6), (-0.1, -1.4), (1, 0.1)],
    "h": [(0.8, 1.8), (0.2, 2.7), (0.1, -0.2), (0.7, 1.3), (1.1, -0.1)],
    "i": [(0.3, 1.2), (0.3, -0.2)],
    "l": [(1, 1.8), (0.4, 2.8), (0, 1), (0.5, -0.2)],
    "m": [(0.1, 1.2), (0.1, -0.1), (0.7, 1.2), (0.8, -0.1), (1.4, 1.2), (1.6, -0.1)],
    "n": [(0.1, 1.2), (0.1, -0.1), (0.8, 1.3), (1, -0.1)],
    "o": [(0.6, 1.1), (-0.1, 0.5), (0.4, -0.3), (1.1, 0.6), (0.4, 1.1), (1.1, 0.8)],
    "r": [(0.2, 1.3), (0.3, 0.8), (0.9, 1), (0.8, -0.1)],
    "s": [(0.4, 1.3), (0.9, 0.1), (0, -0.1), (0.9, 0)],
    "y": [(0.1, 1.1), (0.2, -0.2), (0.9, 1.1), (0.8, -1.7), (-0.2, -1.3), (1, 0.1)],
}
_CAPITALS = {
    "A": [(0, 0), (1.2, 3.3), (1.8, -0.2), (0.3, 1.2), (2, 1.1)],
    "B": [(0.2, 3), (0.1, -0.2), (0.3, 3.2), (2, 2.6), (0.4, 1.5), (2.2, 0.9), (1.2, -0.3), (0.3, 0.2)],
    "C": [(1.8, 2.5), (1.1, 3.3), (-0.3, 1.6), (0.3, -0.4), (1.7, 0.3)],
    "D": [(0.6, 2.8), (0.4, -0.2), (2, 0.3), (2.2, 2.6), (-0.5, 3.2)],
    "J": [(0.3, 2), (1.3, 3.4), (1.2, -1.6), (-0.2, -1.2), (1.6, 0.6)],
    "L": [(0.2, 1.8), (1.8, 2.6), (1.1, 3.4), (0.7, -0.2), (-0.3, 0.3), (1.9, -0.2)],
    "M": [(0, 0), (0.6, 3.3), (1.1, 0.4), (2, 3.3), (2.2, -0.2)],
    "R": [(0.3, 2.8), (0.1, -0.2), (0.3, 3.2), (2.1, 2.6), (0.2, 1.3), (1.8, -0.1)],
    "S": [(1.8, 2.7), (0.8, 3.3), (-0.1, 2.1), (2, 0.8), (0.8, -0.4), (-0.2, 0.4)],
    "W": [(0, 3), (0.4, -0.3), (1.2, 2.2), (1.7, -0.3), (2.5, 3.1)],
}


@dataclass(frozen=True)
class _Stroke:
    """Targets (count, 2), and the seconds to and pressure at each."""

    targets: np.ndarray
    seconds: np.ndarray
    pressure: np.ndarray


def samples(person: int, count: int) -> list[bytes]:
    strokes = _name(np.random.default_rng([person, 6]))
    return [_write(strokes, np.random.default_rng([person, 6, number + 1])) for number in range(count)]


def _name(rng: np.random.Generator) -> list[_Stroke]:
    """Two words, each of a capital and some small letters, and sometimes a line beneath."""
    slant, width, pace = rng.uniform(-0.1, 0.5), rng.uniform(0.85, 1.3), rng.uniform(0.055, 0.08)
    paths, left = [], 0.0
    for length in (rng.integers(2, 5), rng.integers(3, 6)):
        letters = [
            _CAPITALS[rng.choice(list(_CAPITALS))],
            *(_SMALL[c] for c in rng.choice(list(_SMALL), length)),
        ]
        placed = []
        for letter in letters:
            placed.append(np.add(letter, (left, 0)) + rng.normal(0, 0.09, (len(letter), 2)))
            left = placed[-1][:, 0].max() + 0.3
        paths += [placed[0], np.concatenate(placed[1:])]
        left += 0.8
    if rng.random() < 0.5:
        paths.append(np.array([(0.1 * left, -1.2), (0.5 * left, -0.7), (left, -0.8)]))
    strokes = []
    for path in paths:
        reach = np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1)
        seconds = pace * (0.6 + 0.5 * np.sqrt(reach)) * rng.lognormal(0, 0.15, len(path))
        strokes.append(_Stroke(path @ [[width, 0], [slant, 1]], seconds, rng.uniform(0.35, 0.9, len(path))))
    return strokes


def _write(strokes: list[_Stroke], rng: np.random.Generator) -> bytes:
    """One signing, as a table of points in pixels and milliseconds."""
    placing = rng.uniform(22, 28) * np.exp(1j * rng.normal(0.03, 0.03))
    pace, start, lines = rng.lognormal(0, 0.06), 0.0, ["x,y,t,pressure,stroke"]
    for number, stroke in enumerate(strokes):
        targets = stroke.targets + rng.normal(0, 0.07, stroke.targets.shape)
        seconds = pace * stroke.seconds * rng.lognormal(0, 0.08, len(targets))
        arrivals = np.cumsum(seconds)
        time = np.arange(seconds[0] / 2, arrivals[-1] + seconds[-1] / 2, 1 / RATE)
        # Each move has a bell-shaped speed, and starts before the last has ended.
        progress = (1 + np.tanh(2.2 * (time[:, None] - (arrivals - seconds / 2)[1:]) / seconds[1:])) / 2
        points = (targets[0] + progress @ np.diff(targets, axis=0)) @ [1, 1j] * placing
        pressure = np.interp(time, arrivals, stroke.pressure + rng.normal(0, 0.05, len(targets)))
        for point, t, p in zip(points, start + time, pressure, strict=True):
            lines.append(f"{40 + point.real:.1f},{150 - point.imag:.1f},{1000 * t:.0f},{p:.2f},{number}")
        start += time[-1] + rng.uniform(0.08, 0.14)
    return "\n".join([*lines, ""]).encode()
