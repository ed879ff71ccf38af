"""A trace as smooth motion at an even rate, free of the device's rate, scale and position."""

from dataclasses import dataclass

import numpy as np

from multibio.datasets import SampleError
from multibio.datasets.formats.pen import Trace

RATE = 200  # frames a second: fine enough to take derivatives by differences
LONGEST_PAUSE = 0.3  # s: a longer stop, on the surface or above it, counts as this long
LONGEST = 60  # s of writing, without those pauses
SHORTEST = 0.2  # s
SMOOTHING = 0.012  # s, a Gaussian's σ: a hand has little above 15 Hz, and a browser nothing above 30
USUAL_RHYTHM = (3.0, 10.0)  # turns between up and down a second
LEAST_SWING = 0.15  # of the standard deviation: going back by less is a tremor, not a turn


@dataclass(frozen=True)
class Motion:
    """Signals at ``RATE`` frames a second. Between strokes the pen is taken to move in a straight line.

    Attributes:
        x, y: Centred, and together of variance 1.
        down: Whether the pen touches.
        pressure: None where the device has none. So are the two pen angles, which are in turns.
    """

    x: np.ndarray
    y: np.ndarray
    down: np.ndarray
    pressure: np.ndarray | None
    azimuth: np.ndarray | None
    altitude: np.ndarray | None


def motion_of(trace: Trace) -> Motion:
    time = np.cumsum(np.append(0, np.minimum(np.diff(trace.time), LONGEST_PAUSE)))
    if not trace.timed:
        # The rate is a guess, so it gives way as far as is needed for a human rhythm.
        rhythm = max(turns(trace.xy[:, 1]), 1) / time[-1]
        time *= rhythm / np.clip(rhythm, *USUAL_RHYTHM)
    if not SHORTEST <= time[-1] <= LONGEST:
        raise SampleError(
            f"the writing lasts {time[-1]:.3g} s, not {SHORTEST} to {LONGEST} s; "
            "check the time stamps, and save one whole signature to a file"
        )
    frames = np.arange(0, time[-1], 1 / RATE)

    def resampled(values: np.ndarray) -> np.ndarray:
        return smoothed(np.interp(frames, time, values), SMOOTHING * RATE)

    x, y = (resampled(values) for values in trace.xy.T)
    size = np.sqrt(x.var() + y.var())
    return Motion(
        (x - x.mean()) / size,
        (y - y.mean()) / size,
        np.interp(frames, time, trace.stroke) % 1 == 0,
        None if trace.pressure is None else resampled(trace.pressure),
        None if trace.azimuth is None else resampled(np.unwrap(_in_turns(trace.azimuth), period=1)),
        None if trace.altitude is None else resampled(_in_turns(trace.altitude)),
    )


def smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """A signal after a Gaussian of ``sigma`` frames."""
    reach = int(5 * sigma) + 1
    weights = np.exp(-0.5 * np.square(np.arange(-reach, reach + 1) / sigma))
    return np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")


def turns(values: np.ndarray) -> int:
    """How often a signal changes between rising and falling, by more than a tremor."""
    levels = values[np.append(True, np.diff(values) != 0)]
    extremes = [*levels[1:-1][np.diff(np.sign(np.diff(levels))) != 0].tolist(), levels[-1]]
    swing, count, heading, furthest = LEAST_SWING * values.std(), 0, 0.0, levels[0]
    for level in extremes:
        if (level - furthest) * heading > 0:
            furthest = level
        elif abs(level - furthest) > swing:
            count, heading, furthest = count + bool(heading), level - furthest, level
    return count


def _in_turns(angles: np.ndarray) -> np.ndarray:
    """Devices give radians, degrees or tenths of a degree."""
    most = np.abs(angles).max()
    return angles / (2 * np.pi if most < 7 else 360 if most <= 360 else 3600)
