"""Thin the ridges to lines one pixel wide, by the rule of Guo and Hall (1989).

A pixel's neighbourhood is a byte, with a bit for each neighbour, clockwise from the one above.
"""

from functools import cache

import numpy as np
from numpy import uintp

from multibio.matchers.maths.compiled import inner, kernel

PASSES = 12  # each peels one side, so this thins ridges of up to 12 pixels


def thin(binary: np.ndarray) -> np.ndarray:
    """The skeleton of an image of 0 and 1 that has an empty border."""
    skeleton, alive = binary.copy(), np.flatnonzero(binary.view(bool))
    _peel(skeleton.ravel(), skeleton.shape[1], alive, np.empty(len(alive) + 1, np.int64), _removable())
    return skeleton


def neighbour_bits() -> np.ndarray:
    """Whether each of the 8 neighbours is set in each of the 256 neighbourhoods."""
    return (np.arange(256) >> np.arange(8)[:, None]) & 1 == 1


@inner
def neighbourhood(pixels: np.ndarray, at: int, width: int) -> int:
    above, below = at - width, at + width
    return (
        pixels[uintp(above)]
        | pixels[uintp(above + 1)] << 1
        | pixels[uintp(at + 1)] << 2
        | pixels[uintp(below + 1)] << 3
        | pixels[uintp(below)] << 4
        | pixels[uintp(below - 1)] << 5
        | pixels[uintp(at - 1)] << 6
        | pixels[uintp(above - 1)] << 7
    )


@cache
def _removable() -> np.ndarray:
    """Which neighbourhoods lose their pixel, in even and in odd passes."""
    bits = neighbour_bits()
    sides, corners = bits[0::2], bits[1::2]
    next_sides = np.roll(sides, -1, axis=0)
    one_piece = (~sides & (corners | next_sides)).sum(axis=0) == 1
    thickness = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    n, ne, e, se, s, sw, w, nw = bits
    sheltered = np.stack([(s | sw | ~nw) & w, (n | ne | ~se) & e])
    return (one_piece & (thickness >= 2) & (thickness <= 3) & ~sheltered).astype(np.uint8)


@kernel
def _peel(
    pixels: np.ndarray, width: int, alive: np.ndarray, doomed: np.ndarray, removable: np.ndarray
) -> None:
    count = len(alive)
    for turn in range(PASSES):
        kept = removed = 0
        for index in range(count):
            # Writing to both lists and advancing one avoids a branch that cannot be predicted.
            at = alive[index]
            goes = removable[turn % 2, uintp(neighbourhood(pixels, at, width))]
            doomed[uintp(removed)] = alive[uintp(kept)] = at
            removed, kept = removed + goes, kept + 1 - goes
        for index in range(removed):
            pixels[doomed[index]] = 0
        if turn and not removed:
            return
        count = kept
