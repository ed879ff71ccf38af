"""What two aligned prints have in common where they overlap."""

from typing import Annotated

import numpy as np
from numpy import float32, int8, int32, uint8, uint32, uintp

from multibio.matchers.fingerprint.alignment import Alignment
from multibio.matchers.fingerprint.prints import COLUMNS, LANES, LEFT, MOST_MINUTIAE, SKETCH, STEP, TOP, Print
from multibio.matchers.fingerprint.ridge_map import (
    ANGLE,
    ANGLE_UNIT,
    CLEAREST,
    CYCLE,
    FREQUENCY,
    FREQUENCY_UNIT,
    HALF_TURN,
    MOST_NODES,
    PHASE,
    RIGHT_ANGLE,
)
from multibio.matchers.fingerprint.skin import ByPoint, Motion, Points
from multibio.matchers.maths.compiled import inner
from multibio.matchers.maths.records import Record

# What is measured of a comparison, in the order of its stages.
(
    CONSTANT,  # 1
    CHOICE,  # how many pairs of minutiae there are to choose from
    CLEARNESS,  # how good the minutiae of the poorer print are
    CONSENSUS,  # how strongly the best candidates support each other
    PAIRS,  # how many minutiae are paired
    SURPRISE,  # how much closer they lie than by chance
    SAME_TYPE,  # whether endings pair with endings, and forks with forks
    LONE,  # how many clear minutiae have no partner, although the other print is clear there
    AREA,  # how much clear skin the prints share
    IN_STEP,  # whether ridges lie on ridges
    IN_LINE,  # whether their lag changes slowly, as it does where skin stretched and no ridge is extra
    MEASURES,
) = range(12)

STRIDE = 2  # nodes between the points of the first print at which ridges are compared
NEAR = float32(40)  # pixels from the nearest pin at which a point counts half
FAR = float32(80)  # and beyond which it counts only for whether ridges cross
ALONGSIDE, CROSSING = 14, 36  # units of angle, 10 and 25 degrees: ridges that run together, and that cross
FEW = float32(5)  # points; less overlap than this is too little to be believed
FEW_PAIRS = float32(2)  # the same for pairs of minutiae of full quality

_ALONG_X = np.cos(np.arange(HALF_TURN) * ANGLE_UNIT).astype(float32)
_ALONG_Y = np.sin(np.arange(HALF_TURN) * ANGLE_UNIT).astype(float32)
# A node is one word, with its clarity in the lowest byte, and the others so many bits up.
_ANGLE, _PHASE, _FREQUENCY = 8 * ANGLE, 8 * PHASE, 8 * FREQUENCY
_CLEAREST = float32(CLEAREST)


class Overlap(Record):
    """The ridges of two prints at a grid of points on the first, in rows of ``pitch``.

    Attributes:
        node: The first print's at each point, or 0 in the gap between two rows.
        across: The way from the second print's nearest node, across its ridges, in steps of the grid.
        weight: How far the point counts.
        lag: The difference in phase.
        crossed: The share of the whole overlap, however far from a pair of minutiae, where clear ridges cross.
        astray: And where ridges, clear or not, cross or lie nearer to the other's valleys than to its ridges.
    """

    node: Annotated[np.ndarray, uint32, MOST_NODES + LANES]
    across: ByPoint
    weight: ByPoint
    lag: Annotated[np.ndarray, int32, MOST_NODES + LANES]
    pitch: int
    crossed: float32
    astray: float32


Measures = Annotated[np.ndarray, float32, MEASURES]


@inner
def look_up(on: Print, points: Points) -> None:
    """Find the nearest node to where each point landed."""
    left, top, step, columns = on.frame[LEFT], on.frame[TOP], on.frame[STEP], on.frame[COLUMNS]
    node, size = points.node, float32(on.size)
    for k in range((points.count + LANES - 1) & -LANES):
        across, down = (points.to_x[k] - left) / step, (points.to_y[k] - top) / step
        column, row = np.rint(across), np.rint(down)
        index = row * columns + column
        on_map = (column >= 0) & (row >= 0) & (column < columns) & (index < size)
        node[k] = int32(index + float32(1) if on_map else float32(0))
        points.right[k], points.down[k] = across - column, down - row
    for k in range(points.count):
        found = node[k] != 0
        node[k] = on.nodes[uintp(node[k] - found)] * found


@inner
def place_minutiae(first: Print, second: Print, motion: Motion, own: Points, other: Points) -> None:
    """The first print's minutiae, ready to be warped, and where the second's land on it by the motion alone."""
    centre_x, centre_y, to_x, to_y = motion.x, motion.y, motion.to_x, motion.to_y
    cos, sin = motion.cos, motion.sin
    own.count, other.count, squared = first.count, second.count, cos * cos + sin * sin
    for k in range(MOST_MINUTIAE):
        own.x[k], own.y[k] = first.x[k] - centre_x, first.y[k] - centre_y
        x, y = (second.x[k] - to_x) / squared, (second.y[k] - to_y) / squared
        other.to_x[k], other.to_y[k] = centre_x + cos * x + sin * y, centre_y + cos * y - sin * x


@inner
def measure_minutiae(
    first: Print, second: Print, alignment: Alignment, own: Points, other: Points, out: np.ndarray
) -> None:
    """Fill in the measures from ``PAIRS`` to ``LONE``. ``own`` and ``other`` are each print's minutiae."""
    paired = surprise = same_type = unpaired = float32(0)
    for pin in range(alignment.count):
        i, j = alignment.first[pin], alignment.second[pin]
        own.node[i] = other.node[j] = 0
        quality = first.quality[i] * second.quality[j]
        paired += quality
        surprise += alignment.surprise[pin] * np.sqrt(quality)
        same_type += quality if first.forks[i] == second.forks[j] else -quality
    for k in range(MOST_MINUTIAE):
        here = first.quality[k] * float32(uint8(own.node[k]) * (k < first.count))
        there = second.quality[k] * float32(uint8(other.node[k]) * (k < second.count))
        unpaired += here * here + there * there
    out[PAIRS], out[SURPRISE] = np.sqrt(float32(alignment.count)), np.sqrt(surprise * float32(surprise > 0))
    out[SAME_TYPE], out[LONE] = same_type / np.sqrt(paired + FEW_PAIRS), np.sqrt(unpaired) / _CLEAREST


@inner
def place_grid(first: Print, motion: Motion, overlap: Overlap, points: Points) -> None:
    """Every ``STRIDE``-th node of the first print, ready to be warped. A sketch has only those."""
    columns, step = int(first.frame[COLUMNS]), first.frame[STEP]
    stride = 1 if first.flags & SKETCH else STRIDE
    left, top = first.frame[LEFT] - motion.x, first.frame[TOP] - motion.y
    overlap.pitch = pitch = (columns + stride - 1) // stride + 1  # one to spare, so that rows do not touch
    points.count = pitch * ((first.size // columns + stride - 1) // stride)
    row = column = 0
    for k in range(points.count):
        points.x[k], points.y[k] = left + float32(column) * step, top + float32(row) * step
        overlap.node[k] = first.nodes[uintp(row * columns + column)] if column < columns else uint32(0)
        row, column = (row, column + stride) if column < columns else (row + stride, 0)


@inner
def measure_ridges(motion: Motion, points: Points, overlap: Overlap, out: np.ndarray) -> None:
    """Fill in ``AREA`` and ``IN_STEP``, and the rest of ``overlap``."""
    for k in range(points.count):
        angle = uint8(points.node[k] >> _ANGLE)
        overlap.across[k] = points.down[k] * _ALONG_X[angle] - points.right[k] * _ALONG_Y[angle]
    turn = int32(np.rint(np.arctan2(motion.sin, motion.cos) / float32(ANGLE_UNIT)))
    area = in_step = clear = crossed = shared = astray = float32(0)
    for k in range(points.count):
        own, other, gap = overlap.node[k], points.node[k], points.gap[k]
        clarity = float32(uint8(own)) * float32(uint8(other)) / (_CLEAREST * _CLEAREST)
        nearness = float32(gap <= FAR * FAR) * NEAR**4 / (NEAR**4 + gap * gap)
        overlap.weight[k] = weight = clarity * clarity * nearness
        ridges = overlap.across[k] * float32(uint8(other >> _FREQUENCY))
        phase = int32(other >> _PHASE) + int32(ridges * float32(FREQUENCY_UNIT * CYCLE))
        askew = uint8(other >> _ANGLE) - int32(uint8(own >> _ANGLE)) - turn
        # An angle is known only up to half a circle, and the phase runs the other way when it flips.
        flipped = (int32(askew) + RIGHT_ANGLE) & HALF_TURN != 0
        overlap.lag[k] = lag = int32((-phase if flipped else phase) - int32(own >> _PHASE))
        crossing = (abs(float32(int8(askew))) - float32(ALONGSIDE)) / float32(CROSSING - ALONGSIDE)
        crossing = float32(0) if crossing < 0 else float32(1) if crossing > 1 else crossing
        agreement, in_both = _agreement(lag), float32(clarity > 0)
        area += weight
        in_step += weight * agreement
        clear += clarity * clarity
        crossed += clarity * clarity * crossing
        shared += in_both
        astray += in_both * (float32(1) if agreement < 0 else crossing)
    out[AREA], out[IN_STEP] = np.sqrt(area), in_step / np.sqrt(area + FEW)
    overlap.crossed, overlap.astray = crossed / (clear + FEW), astray / (shared + FEW)


@inner
def steadiness(overlap: Overlap, count: int) -> float32:
    """From -1 to 1, how far the lag agrees between each point and those beside and below it."""
    steady = total = float32(0)
    for shift in (1, overlap.pitch):
        for k in range(count - shift):
            beside = uintp(k + shift)
            own, other = overlap.weight[k], overlap.weight[beside]
            both, lag, next_lag = own if own < other else other, overlap.lag[k], overlap.lag[beside]
            bend = float32(uint8(overlap.node[k] >> _ANGLE)) - float32(uint8(overlap.node[beside] >> _ANGLE))
            steady += both * _agreement(int32(lag + next_lag if abs(bend) > RIGHT_ANGLE else lag - next_lag))
            total += both
    return steady / (total + FEW + FEW)


@inner
def _agreement(lag: int32) -> float32:
    """Roughly the cosine of a lag in units of phase: the cubic that is level at 1 and at -1."""
    share = abs(float32(int8(lag))) / float32(CYCLE / 2)
    return float32(1) + share * share * (float32(4) * share - float32(6))
