"""Elastic comparison of texture maps: blocks of cells may slide, at a cost for moving against their neighbours.

The blocks are linked as a fishbone, each row to its middle and the middles to each other. On a tree, dynamic
programming finds the best shifts exactly. Each map makes half of a shift, so the order of two does not matter.
"""

import numpy as np

from multibio.matchers.maths.compiled import inner, kernel

BLOCK_ROWS, BLOCK_COLUMNS = 3, 4  # cells; a map is three blocks wide
REACH = 2  # cells that a block may slide each way
STRAIN = 0.002  # what a step between neighbouring blocks takes off the correlation

_SHIFTS = 2 * REACH + 1
_MARGIN = (REACH + 1) // 2


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The best inner product of each of (count, rows, columns, channels) maps with each of some others."""
    scores = np.empty((len(first), len(second)), np.float32)
    one, other = (np.require(m.reshape(*m.shape[:2], -1), np.float32, ["C", "W"]) for m in (first, second))
    _correlate(one, other, first.shape[3], scores)
    return scores


@kernel
def _correlate(first: np.ndarray, second: np.ndarray, channels: int, scores: np.ndarray) -> None:
    """Maps are (count, rows, columns × channels)."""
    rows, length = first.shape[1:]
    padded = np.zeros((2, rows + 2 * _MARGIN, length + 2 * _MARGIN * channels), np.float32)
    tables = np.empty((3, _SHIFTS, _SHIFTS), np.float32)
    one, other, spine, above, rib = padded[0], padded[1], tables[0], tables[1], tables[2]
    for j in range(len(second)):
        _pad(second[j], other, channels)
        for i in range(len(first)):
            _pad(first[i], one, channels)
            for top in range(0, rows, BLOCK_ROWS):
                spine, above = above, spine
                _slide(one, other, top, BLOCK_COLUMNS, channels, spine)
                for left in range(0, 3 * BLOCK_COLUMNS, 2 * BLOCK_COLUMNS):
                    _slide(one, other, top, left, channels, rib)
                    _attach(rib, spine)
                if top:
                    _attach(above, spine)
            scores[i, j] = spine.max()


@inner
def _pad(cells: np.ndarray, padded: np.ndarray, channels: int) -> None:
    for row in range(len(cells)):
        source, target = cells[row], padded[row + _MARGIN, _MARGIN * channels :]
        for k in range(len(source)):
            target[k] = source[k]


@inner
def _slide(one: np.ndarray, other: np.ndarray, top: int, left: int, channels: int, table: np.ndarray) -> None:
    """Fill the table with one block's inner product at every shift."""
    for down in range(_SHIFTS):
        for across in range(_SHIFTS):
            total = np.float32(0)
            for row in range(top, top + BLOCK_ROWS):
                a = one[row + _half(down), (left + _half(across)) * channels :]
                b = other[row + _half(2 * REACH - down), (left + _half(2 * REACH - across)) * channels :]
                for k in range(BLOCK_COLUMNS * channels):
                    total += a[k] * b[k]
            table[down, across] = total


@inner
def _half(shift: int) -> int:
    """Where in a padded map its half of a shift, counted from the most negative, puts the first cell."""
    return _MARGIN + (shift - REACH + 1) // 2


@inner
def _attach(child: np.ndarray, parent: np.ndarray) -> None:
    """Add to each shift of a block the best that a neighbour gives within one step of it."""
    for down in range(_SHIFTS):
        for across in range(_SHIFTS):
            best = child[down, across]
            for y in range(max(down - 1, 0), min(down + 2, _SHIFTS)):
                for x in range(max(across - 1, 0), min(across + 2, _SHIFTS)):
                    best = max(best, child[y, x] - np.float32(STRAIN * (abs(y - down) + abs(x - across))))
            parent[down, across] += best
