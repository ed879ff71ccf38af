"""Dynamic time warping by ``dtaidistance``, on the time functions that the literature uses."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter1d

from multibio.datasets import Sample
from multibio.datasets.formats.pen import read_trace

RATE = 100  # Hz
LONGEST_GAP = 0.3  # s that a lifted pen counts for
BAND = 0.2  # of the longer signature
POSITION_WEIGHTS = (0, 1, 2)
SPREAD_POWERS = (0, 0.35, 1)  # how much a writer's own spread is allowed for


def time_functions(signature: Sample, position_weight: float) -> np.ndarray:
    """Position, velocity, speed, heading, acceleration and pressure, standardised: (points, functions)."""
    trace = read_trace(signature)
    time = np.r_[0, np.cumsum(np.minimum(np.diff(trace.time), LONGEST_GAP))]
    signals = [*trace.xy.T, *([] if trace.pressure is None else [trace.pressure])]
    x, y, *pressure = (
        gaussian_filter1d(np.interp(np.arange(0, time[-1], 1 / RATE), time, s), 1) for s in signals
    )
    speed = np.hypot(*(velocity := np.gradient([x, y], axis=1)))
    functions = np.c_[x, y, velocity.T, speed, (velocity / (speed + 1e-9)).T, np.gradient(speed), *pressure]
    standard = (functions - functions.mean(axis=0)) / (functions.std(axis=0) + 1e-9)
    standard[:, :2] *= position_weight
    return np.ascontiguousarray(standard)


def dtaidistance(references: Sequence[Sample], probes: Sequence[Sample]) -> dict[str, np.ndarray]:
    """Each probe's score against one writer: by the least and the mean distance, over the references' spread."""
    from dtaidistance import dtw_ndim

    def distance(a: np.ndarray, b: np.ndarray) -> float:
        window = int(BAND * max(len(a), len(b)))
        cost = dtw_ndim.distance_fast(a, b, window=window, use_pruning=False, inner_dist="euclidean")
        return cost / (len(a) + len(b))

    scores = {}
    for weight in POSITION_WEIGHTS:
        series = [time_functions(one, weight) for one in (*references, *probes)]
        count = len(references)
        distances = np.reshape([distance(*pair) for pair in product(series, series[:count])], (-1, count))
        spread = distances[:count].sum() / (count * (count - 1)) if count > 1 else 1
        near = distances[count:].min(axis=1) + distances[count:].mean(axis=1)
        scores |= {f"position × {weight}, spread ^ {power}": -near / spread**power for power in SPREAD_POWERS}
    return scores
