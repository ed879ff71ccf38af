"""What two aligned prints have in common where they overlap."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uintp

from multibio.matchers.fingerprint.alignment import Alignment
from multibio.matchers.fingerprint.prints import (
    COLUMNS,
    FORKS,
    LEFT,
    QUALITY,
    STEP,
    TOP,
    Print,
    X,
    Y,
)
from multibio.matchers.fingerprint.ridge_map import (
    ANGLE,
    ANGLE_UNIT,
    CLARITY,
    CLEAREST,
    CYCLE,
    FREQUENCY,
    FREQUENCY_UNIT,
    HALF_TURN,
    PHASE,
    RIGHT_ANGLE,
)
from multibio.matchers.fingerprint.skin import TO_X, TO_Y, unmoved, warp
from multibio.matchers.maths.compiled import inner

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
NEAR = 40.0  # pixels from the nearest pin at which a point counts half
FAR = 80.0  # and beyond which it counts only for whether ridges cross
CROSSING = (14, 36)  # units of angle, 10 and 25 degrees: from ridges that run together to ridges that cross
FEW = 5.0  # points; less overlap than this is too little to be believed
FEW_PAIRS = 2.0  # the same for pairs of minutiae of full quality

_ALONG_X = np.cos(np.arange(HALF_TURN) * ANGLE_UNIT).astype(float32)
_ALONG_Y = np.sin(np.arange(HALF_TURN) * ANGLE_UNIT).astype(float32)


class Discord(NamedTuple):
    """Shares of the whole overlap of two prints, however far from a pair of minutiae.

    Attributes:
        crossed: Where clear ridges cross.
        astray: Where ridges, clear or not, cross or lie nearer to the other print's valleys than to its ridges.
    """

    crossed: float32
    astray: float32


@inner
def measure_minutiae(first: Print, second: Print, alignment: Alignment, out: np.ndarray) -> None:
    """Fill in the measures from ``PAIRS`` to ``LONE``."""
    own, other, points = first.minutiae, second.minutiae, alignment.skin.points
    lone = np.empty(len(own) + len(other), float32)
    for i in range(len(own)):
        lone[i] = own[i, QUALITY] * _clarity_at(second, points[TO_X, i], points[TO_Y, i])
    for j in range(len(other)):
        x, y = unmoved(alignment.skin.motion, other[j, X], other[j, Y])
        lone[len(own) + j] = other[j, QUALITY] * _clarity_at(first, x, y)
    paired = surprise = same_type = unpaired = 0.0
    for pin in range(len(alignment.first)):
        i, j = alignment.first[pin], alignment.second[pin]
        lone[i] = lone[len(own) + j] = 0
        quality = own[i, QUALITY] * other[j, QUALITY]
        paired += quality
        surprise += alignment.surprise[pin] * np.sqrt(quality)
        same_type += quality * (2 * own[i, FORKS] - 1) * (2 * other[j, FORKS] - 1)
    for k in range(len(lone)):
        unpaired += lone[k] * lone[k]
    out[PAIRS], out[SURPRISE] = np.sqrt(len(alignment.first)), np.sqrt(max(surprise, 0))
    out[SAME_TYPE], out[LONE] = same_type / np.sqrt(paired + FEW_PAIRS), np.sqrt(unpaired)


@inner
def measure_ridges(first: Print, second: Print, alignment: Alignment, out: np.ndarray) -> Discord:
    """Fill in the measures from ``AREA`` on."""
    columns, motion = int(first.frame[COLUMNS]), alignment.skin.motion
    pitch = (columns + STRIDE - 1) // STRIDE + 1  # one more than a row has, so that rows do not touch
    count = pitch * ((len(first.nodes) // columns + STRIDE - 1) // STRIDE)
    x, y, nodes = np.empty(count, float32), np.empty(count, float32), np.empty(count, int32)
    row = column = 0
    for k in range(count):
        x[k] = first.frame[LEFT] + float32(column) * first.frame[STEP] - motion.x
        y[k] = first.frame[TOP] + float32(row) * first.frame[STEP] - motion.y
        nodes[k] = row * columns + column if column < columns else -1
        row, column = (row, column + STRIDE) if column < columns else (row + STRIDE, 0)
    to_x, to_y, gap = warp(alignment.skin, alignment.first, x, y)

    turn = int(np.rint(np.arctan2(motion.sin, motion.cos) / ANGLE_UNIT))
    weight, lag, angle = np.zeros(count, float32), np.zeros(count, int32), np.zeros(count, int32)
    area = in_step = overlap = crossed = points = astray = float32(0)
    for k in range(count):
        if (nodes[k] < 0) | (first.nodes[nodes[k], CLARITY] == 0):
            continue
        clarity, other_angle, phase = _ridge_at(second, to_x[k], to_y[k])
        clarity *= float32(first.nodes[uintp(nodes[k]), CLARITY]) / float32(CLEAREST)
        nearness = float32(gap[k] <= FAR**2) * float32(NEAR**4) / (float32(NEAR**4) + gap[k] * gap[k])
        weight[k], angle[k] = clarity * clarity * nearness, first.nodes[uintp(nodes[k]), ANGLE]
        askew = other_angle - angle[k] - turn
        # An angle is known only up to half a circle, and the phase runs the other way when it flips.
        flipped = (askew + RIGHT_ANGLE) & HALF_TURN != 0
        lag[k] = (-phase if flipped else phase) - int32(first.nodes[uintp(nodes[k]), PHASE])
        agreement, crossing, in_both = _agreement(lag[k]), _crossing(askew), float32(clarity > 0)
        area += weight[k]
        in_step += weight[k] * agreement
        overlap += clarity * clarity
        crossed += clarity * clarity * crossing
        points += in_both
        astray += in_both * max(crossing, float32(agreement < 0))
    out[AREA], out[IN_STEP] = np.sqrt(area), in_step / np.sqrt(area + FEW)
    out[IN_LINE] = _steadiness(weight, lag, angle, pitch)
    return Discord(crossed / (overlap + float32(FEW)), astray / (points + float32(FEW)))


@inner
def _steadiness(weight: np.ndarray, lag: np.ndarray, angle: np.ndarray, pitch: int) -> float32:
    """From -1 to 1, how far the lag agrees between each point and those beside and below it."""
    steady = total = float32(0)
    for shift in (1, pitch):
        for k in range(len(weight) - shift):
            beside = uintp(k + shift)
            both = min(weight[k], weight[beside])
            flipped = abs(angle[k] - angle[beside]) > RIGHT_ANGLE
            steady += both * _agreement(lag[k] + lag[beside] if flipped else lag[k] - lag[beside])
            total += both
    return steady / (total + float32(2 * FEW))


@inner
def _crossing(askew: int) -> float32:
    """From 0 to 1, how surely ridges cross whose angles differ by so many units."""
    share = (abs(float32(np.int8(askew))) - float32(CROSSING[0])) / float32(CROSSING[1] - CROSSING[0])
    return min(max(share, float32(0)), float32(1))


@inner
def _agreement(lag: int) -> float32:
    """Roughly the cosine of a lag in units of phase: the cubic that is level at 1 and at -1."""
    share = abs(float32(np.int8(lag))) / float32(CYCLE / 2)
    return float32(1) + share * share * (float32(4) * share - float32(6))


@inner
def _nearest_node(on: Print, x: float32, y: float32) -> tuple[int, float32, float32]:
    """Its index, or -1 off the map, and the way from it to the point, in steps of the grid."""
    across, down = (x - on.frame[LEFT]) / on.frame[STEP], (y - on.frame[TOP]) / on.frame[STEP]
    column, row = np.rint(across), np.rint(down)
    node = int(row * on.frame[COLUMNS] + column)
    on_map = (column >= 0) & (row >= 0) & (column < on.frame[COLUMNS]) & (node < len(on.nodes))
    return (node + 1) * on_map - 1, across - column, down - row


@inner
def _clarity_at(on: Print, x: float32, y: float32) -> float32:
    node = _nearest_node(on, x, y)[0]
    return float32(node >= 0) * float32(on.nodes[node, CLARITY]) / float32(CLEAREST)


@inner
def _ridge_at(on: Print, x: float32, y: float32) -> tuple[float32, int32, int32]:
    """The clarity from 0 to 1, and the angle and the phase in the map's units."""
    node, right, down = _nearest_node(on, x, y)
    angle = int32(on.nodes[node, ANGLE])
    ridges = (down * _ALONG_X[uintp(angle)] - right * _ALONG_Y[uintp(angle)]) * float32(
        on.nodes[node, FREQUENCY]
    )
    phase = int32(on.nodes[node, PHASE]) + int32(ridges * float32(FREQUENCY_UNIT * CYCLE))
    return float32(node >= 0) * float32(on.nodes[node, CLARITY]) / float32(CLEAREST), angle, phase
