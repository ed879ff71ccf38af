"""How the four fingers of a hand lie to each other, and how far some digits are from that."""

from typing import NamedTuple

import numpy as np

from multibio.matchers.hand.digits import Digits


class Usual(NamedTuple):
    """How the middle, ring and little finger each lie to the one before, in one respect."""

    closed: tuple[float, float, float]
    opening: tuple[float, float, float]  # the change with each radian between index and little finger
    deviation: float


ANGLES = Usual((0, -0.03, 0.03), (0.3, 0.25, 0.45), 0.1)  # radians
SETBACKS = Usual((-0.8, 0.85, 1.9), (0.4, -0.4, -0.8), 0.35)  # of its tip towards the wrist, in finger widths
GAPS = Usual((1.55, 1.45, 1.35), (0.15, 0.15, 0.3), 0.27)  # from root to root, in finger widths
FAN = (0.45, 0.45)  # radians between index and little finger: mean and deviation
WIDTHS = ((0.05, 0.03, -0.03, -0.08), 0.11)  # log of each finger's width over the median: means and deviation
ROOT_DEPTH = 4.0  # finger widths from a tip
REACH = (0.16, 0.07)  # log of the index tip's distance from the palm's centre over the little finger's
THUMB_SETBACK = (2.5, 9)  # finger widths by which a thumb's tip lies behind the index finger's
THUMB_GAP = 0.5  # finger widths by which it lies outside, at least
THUMB_FORWARDS = -0.2  # the least cosine between the two


def run_misfits(runs: Digits, turns: np.ndarray, centre: complex) -> np.ndarray:
    """How unlike an index, middle, ring and little finger each run of four is."""
    width = np.sort(runs.width)[:, 1:3].mean(axis=1, keepdims=True)
    angles = np.angle(runs.inward[:, 1:] / runs.inward[:, :-1])
    between = runs.inward[:, :-1] * np.exp(0.5j * angles)
    tips = np.diff(runs.tip) / between / width
    roots = tips + np.diff(runs.inward) / between * (ROOT_DEPTH - abs(tips.real) / 2)
    fan = -turns * angles.sum(axis=1, keepdims=True)
    deviations = [
        (values - usual.closed - fan * usual.opening) / usual.deviation
        for values, usual in ((-turns * angles, ANGLES), (tips.real, SETBACKS), (turns * roots.imag, GAPS))
    ]
    reach = np.diff(np.log(abs(runs.tip[:, [3, 0]] - centre) + 1))
    deviations += [
        (reach - REACH[0]) / REACH[1],
        (fan - FAN[0]) / FAN[1],
        (np.log(runs.width / width) - WIDTHS[0]) / WIDTHS[1],
    ]
    return np.square(np.hstack(deviations)).sum(axis=1)


def beside_thumb(runs: Digits, turns: np.ndarray, digits: Digits) -> np.ndarray:
    """Whether some digit lies behind each run's index finger and outside it, and is not turned backwards."""
    # The middle finger gives the hand's axis, as a spread index finger points towards the thumb.
    place = (digits.tip - runs.tip[:, :1]) / runs.inward[:, 1:2] / runs.width.mean(axis=1, keepdims=True)
    behind, outside = place.real, -turns * place.imag
    forwards = (digits.inward / runs.inward[:, :1]).real > THUMB_FORWARDS
    return ((behind > THUMB_SETBACK[0]) & (behind < THUMB_SETBACK[1]) & (outside > THUMB_GAP) & forwards).any(
        axis=1
    )
