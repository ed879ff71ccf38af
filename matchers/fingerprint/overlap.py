"""What two aligned prints have in common where they overlap."""

import numpy as np
from numpy import float32

from multibio.matchers.compiled import inner, kernel
from multibio.matchers.fingerprint.alignment import Alignment, warp
from multibio.matchers.fingerprint.cylinders import similarity
from multibio.matchers.fingerprint.prints import COLUMNS, LEFT, QUALITY, STEP, TOP, Print, X, Y
from multibio.matchers.fingerprint.ridge_map import (
    ANGLE,
    ANGLE_UNIT,
    CLARITY,
    FREQUENCY,
    FREQUENCY_UNIT,
    PHASE,
)

_COS = np.cos(np.arange(256) * 2 * np.pi / 256).astype(float32)
_ALONG_X = np.cos(np.arange(256) * ANGLE_UNIT).astype(float32)
_ALONG_Y = np.sin(np.arange(256) * ANGLE_UNIT).astype(float32)
MEASURES = 24


@inner
def _node_at(on: Print, x: float, y: float) -> int:
    columns = int(on.frame[COLUMNS])
    column, row = (x - on.frame[LEFT]) / on.frame[STEP] + 0.5, (y - on.frame[TOP]) / on.frame[STEP] + 0.5
    node = int(row) * columns + int(column)
    return node if column >= 0 and row >= 0 and column < columns and node < len(on.nodes) else -1


@kernel
def measure(first: Print, second: Print, alignment: Alignment, out: np.ndarray) -> None:
    columns, step = int(first.frame[COLUMNS]), first.frame[STEP]
    count, rows = len(first.nodes), len(first.nodes) // columns
    x, y = np.empty(count + len(first.minutiae), float32), np.empty(count + len(first.minutiae), float32)
    for row in range(rows):
        for column in range(columns):
            x[row * columns + column] = first.frame[LEFT] + column * step
            y[row * columns + column] = first.frame[TOP] + row * step
    for i in range(len(first.minutiae)):
        x[count + i], y[count + i] = first.minutiae[i, X], first.minutiae[i, Y]
    to_x, to_y = warp(first, alignment, x, y)

    turn = int(np.rint(np.arctan2(alignment.motion.sin, alignment.motion.cos) / ANGLE_UNIT))
    weight, lag = np.zeros(count, float32), np.zeros(count, np.int64)
    seen = np.zeros(len(second.nodes), float32)
    area = flow = phase = crossed = density = 0.0
    for k in range(count):
        if not first.nodes[k, CLARITY]:
            continue
        node = _node_at(second, to_x[k], to_y[k])
        if node < 0 or not second.nodes[node, CLARITY]:
            continue
        seen[node] = first.nodes[k, CLARITY] / 255
        w = weight[k] = first.nodes[k, CLARITY] / 255 * second.nodes[node, CLARITY] / 255
        angle = int(second.nodes[node, ANGLE])
        u, v = (
            (to_x[k] - second.frame[LEFT]) / second.frame[STEP],
            (to_y[k] - second.frame[TOP]) / second.frame[STEP],
        )
        across = (v - np.rint(v)) * _ALONG_X[angle] - (u - np.rint(u)) * _ALONG_Y[angle]
        there = int(second.nodes[node, PHASE]) + int(
            across * second.nodes[node, FREQUENCY] * FREQUENCY_UNIT * 256
        )
        twist = angle - np.int64(first.nodes[k, ANGLE]) - turn
        if (twist + 128) & 256:
            there = -there
        lag[k] = there - np.int64(first.nodes[k, PHASE])
        area += w
        flow += w * (1 - _COS[twist & 255])
        crossed += w * (_COS[twist & 255] < 0.75)
        phase += w * _COS[lag[k] & 255]
        fa, fb = first.nodes[k, FREQUENCY] / step, second.nodes[node, FREQUENCY] / second.frame[STEP]
        density += w * abs(fa - fb) / (fa + fb + 1e-6)
    z = step * step / 64
    for slot, reach in enumerate((1, 2, 4)):
        smooth = total = 0.0
        for row in range(rows):
            for column in range(columns):
                k = row * columns + column
                if weight[k] > 0:
                    for n in (k - reach if column >= reach else -1, k - reach * columns):
                        if n >= 0 and weight[n] > 0:
                            w = min(weight[k], weight[n])
                            flip = (
                                abs(np.int64(first.nodes[k, ANGLE]) - np.int64(first.nodes[n, ANGLE])) > 128
                            )
                            smooth += w * _COS[(lag[k] + (lag[n] if flip else -lag[n])) & 255]
                            total += w
        out[10 + slot] = smooth * z / (total * z + 60)

    paired = alike = surprise = lone = 0.0
    a, b = np.zeros(len(first.minutiae), np.bool_), np.zeros(len(second.minutiae), np.bool_)
    for pin in range(len(alignment.first)):
        i, j = alignment.first[pin], alignment.second[pin]
        a[i] = b[j] = True
        q = first.minutiae[i, QUALITY] * second.minutiae[j, QUALITY]
        paired += q
        surprise += alignment.surprise[pin] * np.sqrt(q)
        alike += max(similarity(first.cylinders, i, second.cylinders.T, j), 0) ** 2
    for i in range(len(a)):
        node = _node_at(second, to_x[count + i], to_y[count + i])
        if node >= 0 and not a[i]:
            lone += (first.minutiae[i, QUALITY] * second.nodes[node, CLARITY] / 255) ** 2
    for j in range(len(b)):
        node = _node_at(second, second.minutiae[j, X], second.minutiae[j, Y])
        if node >= 0 and not b[j]:
            lone += (second.minutiae[j, QUALITY] * seen[node]) ** 2
    area *= z
    out[1] = np.sqrt(paired)
    out[2] = 2 * paired / (2 * paired + lone + 4)
    out[3] = np.sqrt(max(surprise, 0))
    out[4] = np.sqrt(alike)
    out[5] = np.sqrt(area) / 20
    out[6] = np.sqrt((flow * z + 1) / (area + 10))
    out[7] = (crossed * z + 1) / (area + 10)
    out[8] = phase * z / (area + 40)
    out[9] = (density * z + 0.5) / (area + 10)
    out[13] = np.sqrt(lone)
