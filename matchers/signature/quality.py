"""Whether a trace is a signature at all, and how much it has to go by."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.pen import Trace, read_trace
from multibio.matchers.quality import Assessment
from multibio.matchers.signature.motion import turns

LEAST_POSITIONS = 10  # distinct ones
LEAST_BREADTH = 0.03  # the spread across the writing over that along it; a long, flat name has 0.1
LEAST_INERTIA = 0.4  # correlation of one move with the next: under 0.2 for noise, over 0.6 for a hand
LEAST_WOBBLE = 0.1  # of the radius: how far the points lie from an ellipse
LEAST_TURNS = 6  # in x and y together; a circle has 4
AMPLE_TURNS = 22
AMPLE_POINTS = 3  # for each turn
UNTIMED_QUALITY = 0.6

_WHOLE = "write the whole signature"


def read_writing(sample: Sample) -> Trace:
    """A sample's trace. A dot, a line, a circle or noise raises ``SampleError``."""
    trace = read_trace(sample)
    if len(np.unique(trace.xy @ [1, 1j])) < LEAST_POSITIONS:
        raise SampleError(f"the pen hardly moved; {_WHOLE}")
    axes, spreads, _ = np.linalg.svd(trace.xy - trace.xy.mean(axis=0), full_matrices=False)
    if spreads[1] < LEAST_BREADTH * spreads[0]:
        raise SampleError(f"this is a straight line; {_WHOLE}")
    if _inertia(trace, axes) < LEAST_INERTIA:
        raise SampleError("the points jump about at random; save them in writing order, 30 or more a second")
    if _wobble(axes) < LEAST_WOBBLE:
        raise SampleError(f"this is a circle or an arc; {_WHOLE}")
    if _turns(trace) < LEAST_TURNS:
        raise SampleError(f"this mark is too simple to tell writers apart; {_WHOLE}")
    return trace


def assess(trace: Trace) -> Assessment:
    """A quality from 0 to 1, and advice if it is no better than that of a trace without time stamps."""
    count = _turns(trace)
    quality, advice = min(
        (count / AMPLE_TURNS, "the signature is short and easy to copy; sign with the full name"),
        (len(trace.xy) / count / AMPLE_POINTS, "the points are few; record 60 or more a second"),
        (1.0 if trace.timed else UNTIMED_QUALITY, "there are no time stamps; save one with each point"),
    )
    return Assessment(min(quality, 1.0), advice if quality <= UNTIMED_QUALITY else "")


def _turns(trace: Trace) -> int:
    return turns(trace.xy[:, 0]) + turns(trace.xy[:, 1])


def _inertia(trace: Trace, points: np.ndarray) -> float:
    """How well a move foretells the next. Moves of several points see past the pixel steps of a fast clock."""
    best = 0.0
    for span in (1, 2, 4, 8, 16, 32):
        if span == 1 or len(points) > 50 * span:
            moves = points[span:] - points[:-span]
            inside = trace.stroke[2 * span :] == trace.stroke[: -2 * span]
            before, after = moves[:-span][inside], moves[span:][inside]
            energy = np.square(before).sum() + np.square(after).sum()
            best = max(best, 2 * np.sum(before * after) / max(energy, 1e-30))
    return best


def _wobble(whitened: np.ndarray) -> float:
    """The spread of the points' distances from the centre of the circle that fits them best, over their mean."""
    design = np.column_stack([2 * whitened, np.ones(len(whitened))])
    centre = np.linalg.lstsq(design, np.square(whitened).sum(axis=1))[0][:2]
    radii = np.linalg.norm(whitened - centre, axis=1)
    return float(radii.std() / radii.mean())
