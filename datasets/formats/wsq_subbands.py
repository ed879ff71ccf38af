"""WSQ's wavelet tree: where its 64 subbands lie, and how they are put together again."""

from typing import Any

import numpy as np

# Each subband's level in the tree, and its place in Z order among the squares of that level.
_SUBBANDS = [(5, z) for z in range(4)] + [(4, z) for z in range(1, 48)] + [(2, z) for z in range(3, 16)]


def shapes(height: int, width: int) -> list[tuple[int, int]]:
    """The rows and columns of each subband."""
    return [(_side(height, level, z >> 1), _side(width, level, z)) for level, z in _SUBBANDS]


def synthesise(subbands: list[np.ndarray], low_pass: np.ndarray, high_pass: np.ndarray) -> np.ndarray:
    """The image that these analysis filters split into these subbands."""
    leaves = dict(zip(_SUBBANDS, subbands, strict=True))
    # Each synthesis filter is the other analysis filter with every second tap negated.
    low_taps, high_taps = _alternated(high_pass), _alternated(low_pass) * (1 if len(low_pass) % 2 else -1)

    def join(first: np.ndarray, second: np.ndarray, swapped: int) -> np.ndarray:
        low, high = (second, first) if swapped else (first, second)
        rows = np.zeros((len(low) + len(high), low.shape[1]), np.float32)
        _add_band(rows, low, low_taps, is_high=False)
        _add_band(rows, high, high_taps, is_high=True)
        return rows.T

    def square(level: int, z: int) -> np.ndarray:
        if (level, z) in leaves:
            return leaves[level, z]
        quarters = [square(level + 1, 4 * z + quarter) for quarter in range(4)]
        left, right = (join(quarters[side], quarters[side + 2], z & 2) for side in (0, 1))
        return join(left, right, z & 1)

    return square(0, 0)


def _side(side: int, level: int, z: int) -> int:
    """Halve a side once a level. The low-pass half gets the odd pixel, and comes second within a second half."""
    above = 0
    for shift in reversed(range(level)):
        half = z >> 2 * shift & 1
        side, above = (side + (half == above)) // 2, half
    return side


def _alternated(taps: np.ndarray) -> np.ndarray:
    return np.where((np.arange(len(taps)) - len(taps) // 2) % 2, -taps, taps)


def _add_band(rows: np.ndarray, band: np.ndarray, taps: np.ndarray, is_high: bool) -> None:
    """Add a band's share to ``rows``: spread to every second row, mirrored at both ends, and filtered.

    With an odd number of taps, low-pass rows lie on the even rows and high-pass rows on the odd ones. With an even
    number, both lie between two rows, and the high-pass band changes its sign in the mirror.
    """
    between = 1 - len(taps) % 2
    first, reach = between or is_high, (len(taps) - 1) // 2
    spread = np.zeros((len(rows) + between, band.shape[1]), np.float32)
    spread[first::2][: len(band)] = band
    mirror: Any = "odd" if between and is_high else "even"
    padded = np.pad(spread, ((reach, reach), (0, 0)), "reflect", reflect_type=mirror)
    for shift, tap in enumerate(taps[::-1]):
        start = (first + reach + shift) % 2  # the other rows would get zeros
        rows[start::2] += tap * padded[shift + start : shift + len(rows) : 2]
