"""Conditions that strangers' signatures may share, drawn at random from named families.

A device changes real signatures. A style invents writers, who are synthetic: they all sign with the same kind of
scrawl, each with a length, a pace and irregularities of their own.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from scripts.conditions import families

STEP = 0.01  # s from point to point

Chance = np.random.Generator


class Points(NamedTuple):
    """A signature: positions as x + iy, their times in seconds, and the number of each one's stroke."""

    place: np.ndarray
    time: np.ndarray
    stroke: np.ndarray

    def as_csv(self) -> bytes:
        rows = zip(self.place.tolist(), self.time.tolist(), self.stroke.tolist(), strict=True)
        lines = (f"{z.real:.6g},{z.imag:.6g},{1000 * t:.1f},{n}" for z, t, n in rows)
        return "\n".join(["x,y,t,stroke", *lines]).encode()


Device = families.Condition[Points]
Writer = Callable[[Chance], Points]
"""Signs once."""
Style = Callable[[Chance], Writer]
"""Invents a writer."""


def coarse(maker: Chance) -> Device:
    """A pad of few cells, read a few times a second."""
    rate, cells = maker.uniform(12, 50), maker.uniform(25, 120)
    return lambda points, _: _on_grid(_resampled(points, 1 / rate), cells)


def mouse(maker: Chance) -> Device:
    """Slow and rounded, in whole pixels, and a point only when the pointer has moved."""
    slowness, rounding, pixels = maker.uniform(1.5, 3), maker.uniform(1, 4), maker.uniform(100, 400)

    def change(points: Points, _: Chance) -> Points:
        place = gaussian_filter1d(points.place, rounding)
        slow = _on_grid(_resampled(Points(place, slowness * points.time, points.stroke), 1 / 60), pixels)
        return _kept(slow, np.diff(slow.place, prepend=np.inf) != 0)

    return change


def hum(maker: Chance) -> Device:
    """Interference that shakes the position at one frequency."""
    hertz, swing = maker.uniform(6, 30), maker.uniform(0.02, 0.2) * np.exp(2j * np.pi * maker.random())
    return lambda points, chance: points._replace(
        place=points.place
        + swing * points.place.std() * np.sin(2 * np.pi * (hertz * points.time + chance.random()))
    )


def stray(maker: Chance) -> Device:
    """A touch far from the writing comes with every signature, as on a button that ends it."""
    offset, count = maker.uniform(4, 25) * np.exp(2j * np.pi * maker.random()), int(maker.integers(1, 12))

    def change(points: Points, _: Chance) -> Points:
        place = np.full(count, points.place.mean() + offset * points.place.std())
        touch = Points(
            place, points.time[-1] + 0.1 + STEP * np.arange(count), np.full(count, points.stroke[-1] + 1)
        )
        return Points(*map(np.concatenate, zip(points, touch, strict=True)))

    return change


def beginning(maker: Chance) -> Device:
    """Only the first letter or two."""
    seconds = maker.uniform(0.5, 1.2)
    return lambda points, _: cut_short(points, seconds)


def steady(maker: Chance) -> Device:
    """A drawing program that keeps the path alone, as points at even distances and even times."""
    count = int(maker.integers(100, 400))

    def change(points: Points, _: Chance) -> Points:
        along = np.cumsum(np.append(0, abs(np.diff(points.place)) + 1e-6))
        return _resampled(points._replace(time=along / along[-1] * count * STEP), STEP)

    return change


def bursts(maker: Chance) -> Device:
    """A busy browser, which stamps the points when it gets round to them."""
    period, crowding = maker.uniform(0.04, 0.15), maker.uniform(0.5, 0.95)
    return lambda points, _: points._replace(time=points.time - crowding * (points.time % period))


def loops(fashion: Chance) -> Style:
    return _scrawl(fashion, _repeated([1.4, 1.1 + 1.2j, -0.1 + 1.2j, -0.2], fashion.uniform(0.5, 1.1), 4, 12))


def zigzags(fashion: Chance) -> Style:
    return _scrawl(
        fashion, _repeated([0, fashion.uniform(0.1, 0.9) + 1.5j], fashion.uniform(0.5, 1.2), 4, 14)
    )


def line(fashion: Chance) -> Style:
    """A few wiggles that run out in a long line."""
    wiggles, length = _repeated([0, 0.4 + 1.5j], 0.6, 2, 5), fashion.uniform(4, 12)
    return _scrawl(
        fashion, lambda own: np.append(start := wiggles(own), start[-1].real + length * np.arange(1, 4) / 3)
    )


def initial(fashion: Chance) -> Style:
    """Everyone writes the same letter."""
    letter = _letter(fashion)
    return _scrawl(fashion, lambda _: letter, least_irregularity=0.15)


def ovals(fashion: Chance) -> Style:
    """Round and round on one spot, drifting a little."""
    width = fashion.uniform(2, 5)
    return _scrawl(fashion, _repeated([0, width, width + 2j, 2j], fashion.uniform(0.1, 0.5), 2, 7))


def flourish(fashion: Chance) -> Style:
    """The same letter, and then arches."""
    letter, arches = _letter(fashion), _repeated([3, 3.1 + 1j, 3.7 + 1j], 0.8, 3, 9)
    return _scrawl(fashion, lambda own: np.append(letter, arches(own)))


def eights(fashion: Chance) -> Style:
    return _scrawl(fashion, _repeated([0, 1 + 2j, 2j, 1], fashion.uniform(0.3, 1.2), 2, 7))


DEVICES: dict[str, Callable[[Chance], Device]] = {
    family.__name__: family for family in (coarse, mouse, hum, stray, beginning, steady, bursts)
}
STYLES: dict[str, Callable[[Chance], Style]] = {
    family.__name__: family for family in (loops, zigzags, line, initial, ovals, flourish, eights)
}
UNSEEN = ("steady", "bursts", "ovals", "flourish", "eights")
"""The families that are only measured: nothing is fitted or tuned on them."""


def cut_short(points: Points, seconds: float) -> Points:
    return _kept(points, points.time < seconds)


def _letter(fashion: Chance) -> np.ndarray:
    """The targets of a made-up capital, which go up and down."""
    count = int(fashion.integers(6, 11))
    return fashion.uniform(0, 2.5, count) + 1j * (
        2 * (np.arange(count) % 2) + fashion.uniform(-0.7, 0.7, count)
    )


def _repeated(figure: list[complex], advance: float, least: int, most: int) -> Callable[[Chance], np.ndarray]:
    """The targets of a figure, written from ``least`` to ``most`` times along a line."""
    return lambda own: np.add.outer(advance * np.arange(own.integers(least, most + 1)), figure).ravel()


def _scrawl(
    fashion: Chance, targets_of: Callable[[Chance], np.ndarray], least_irregularity: float = 0.04
) -> Style:
    """Writers who aim at such targets. Signings differ by a share of what sets their writer apart."""
    irregularity, wander = fashion.uniform(least_irregularity, 0.3), fashion.uniform(0.2, 0.4)
    slowness = fashion.choice([1, 1, 1.5, 2.5])  # as with a pen, a finger or a mouse

    def style(own: Chance) -> Writer:
        plain = targets_of(own)
        places, paces = _strays(own, len(plain), irregularity)
        slant, pace = own.normal(0.2, 0.2), slowness * own.uniform(0.06, 0.11)

        def sign(today: Chance) -> Points:
            slips, delays = _strays(today, len(plain), wander * irregularity)
            targets = plain + places + slips
            return _written(targets + slant * targets.imag, pace * np.exp(paces + delays))

        return sign

    return style


def _strays(chance: Chance, count: int, deviation: float) -> tuple[np.ndarray, np.ndarray]:
    """Of each target's place, and of the log of the time to reach it."""
    x, y, time = chance.normal(0, deviation, (3, count))
    return x + 1j * y, time


def _written(targets: np.ndarray, seconds: np.ndarray) -> Points:
    """Each move has a bell-shaped speed, and starts before the last has ended."""
    middles = np.cumsum(seconds[1:]) - seconds[1:] / 2
    time = np.arange(0, seconds[1:].sum(), STEP)
    progress = (1 + np.tanh(2.2 * (time[:, None] - middles) / seconds[1:])) / 2
    return Points(100 * progress @ np.diff(targets), time, np.zeros(len(time), int))


def _resampled(points: Points, step: float) -> Points:
    strokes = []
    for start, end in pairwise([0, *np.flatnonzero(np.diff(points.stroke)) + 1, len(points.time)]):
        place, time, stroke = (values[start:end] for values in points)
        if len(time) > 1:
            path = PchipInterpolator(time, np.column_stack([place.real, place.imag]))
            time = np.arange(time[0], time[-1], step)
            place = path(time) @ [1, 1j]
        strokes.append((place, time, np.full(len(time), stroke[0])))
    return Points(*map(np.concatenate, zip(*strokes, strict=True)))


def _on_grid(points: Points, cells: float) -> Points:
    return points._replace(place=np.round(points.place * cells / np.ptp(points.place.real)))


def _kept(points: Points, rows: np.ndarray) -> Points:
    return Points(*(values[rows] for values in points))
