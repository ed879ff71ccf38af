"""Groups of writers who share a condition."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from multibio.datasets.formats.pen import read_trace
from scripts.conditions.families import draw
from scripts.conditions.signature import DEVICES, STYLES, Points, cut_short
from scripts.harness.decisions import Labelled
from scripts.harness.protocols import load_set

SVC = ("svc2004-task1", "svc2004-task2")
WRITERS = 40  # of a style
EACH = 3  # signatures of every writer


def sharing(family: str, count: int, seed: int, each: int = EACH) -> Iterator[list[Labelled]]:
    """The writers under so many conditions of a family: synthetic ones for a style, and SVC2004's for a device."""
    chosen: Any = (DEVICES | STYLES)[family]  # a style is drawn as a condition is, but takes no signal
    condition: Any
    for _, condition, chance in draw({family: chosen}, count, seed):
        if family in STYLES:
            writers = [condition(chance) for _ in range(WRITERS)]
            signed = [[sign(chance) for _ in range(each)] for sign in writers]
        else:
            signed = [[condition(points, chance) for points in own] for own in _real(each)]
        yield [Labelled(points.as_csv(), str(writer)) for writer, own in enumerate(signed) for points in own]


def same_initials(seconds: float) -> Iterator[list[Labelled]]:
    """Real strangers who write one letter: how each signature of SVC2004 begins, and how its forgeries do.

    They are harder than strangers, as they try to copy. The set does not say who forged what, so the forgeries of
    a signature count as one person's, each of a unit of its own.
    """
    for own, forged in zip(_real(EACH), _real(EACH, "-forgeries"), strict=True):
        genuine = [Labelled(cut_short(points, seconds).as_csv(), "writer") for points in own]
        length = seconds / own[0].time[-1]
        yield genuine + [
            Labelled(cut_short(points, length * points.time[-1]).as_csv(), "forgers", str(number))
            for number, points in enumerate(forged)
        ]


@cache
def _real(each: int, suffix: str = "") -> list[list[Points]]:
    writers = (
        map(read_trace, own[:each]) for name in SVC for own in load_set("signature", name + suffix).values()
    )
    return [
        [Points(trace.xy @ np.array([1, 1j]), trace.time, trace.stroke) for trace in own] for own in writers
    ]
