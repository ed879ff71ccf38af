"""The 69 statistics of the Biometric Hash: our own choice, of the kinds that Vielhauer describes.

None depends on the device's rate or scale. Each group comes with the range over which one writer's few
samples usually vary, which stands in where a person's references are too few or too alike to show it.
"""

import numpy as np

from multibio.matchers.signature.motion import RATE, Motion, turns

PARTS = 5  # equal spans of time
SECTORS = 8  # of heading
ROWS, COLUMNS = 3, 4  # of the bounding box

# How many statistics each group has, and their usual range. The first five groups are logarithms.
GROUPS = {
    "durations": (2, 0.25),
    "speeds": (5, 0.3),
    "accelerations": (2, 0.45),
    "counts": (4, 0.25),
    "proportions": (3, 0.25),
    "shares of time": (3, 0.07),
    "centre of the ink": (2, 0.07),
    "first and last point": (4, 0.15),
    "x over time": (PARTS, 0.08),
    "y over time": (PARTS, 0.12),
    "speed over time": (PARTS, 0.25),
    "ink by heading": (SECTORS, 0.05),
    "ink by cell": (ROWS * COLUMNS, 0.05),
    "pressure over time": (PARTS, 0.15),
    "azimuth": (2, 0.025),
    "altitude": (2, 0.012),
}
USUAL_RANGE = np.concatenate([np.full(count, usual) for count, usual in GROUPS.values()])


def statistics_of(motion: Motion, timed: bool) -> np.ndarray:
    """(69,) values, NaN where the device lacks the signal."""
    x, y, down = motion.x, motion.y, motion.down
    vx, vy = np.gradient(x) * RATE, np.gradient(y) * RATE
    speed = np.hypot(vx, vy)
    ink = speed * down / np.sum(speed * down)
    clock = 1.0 if timed else np.nan
    durations = np.array([len(x), down.sum()]) / RATE
    speeds = [np.abs(vx).mean(), np.abs(vy).mean(), speed[down].mean(), speed[down].std(), speed.max()]
    accelerations = [np.abs(np.gradient(velocity)).mean() * RATE for velocity in (vx, vy)]
    counts = [np.sum(np.diff(down.astype(int)) > 0) + 1, turns(x), turns(y), turns(speed)]
    proportions = [np.ptp(x) / np.ptp(y), np.abs(vx).sum() / np.abs(vy).sum(), speed[down].sum() / RATE]
    across, high = (x - x.min()) / np.ptp(x), (y - y.min()) / np.ptp(y)
    sector = np.rint(np.arctan2(vy, vx) / (2 * np.pi) * SECTORS).astype(int) % SECTORS
    groups = {
        "durations": np.log(durations) * clock,
        "speeds": np.log(speeds) * clock,
        "accelerations": np.log(accelerations) * clock,
        "counts": np.log1p(np.array(counts)),
        "proportions": np.log(proportions),
        "shares of time": np.mean([down, vx > 0, vy > 0], axis=1),
        "centre of the ink": np.array([across @ ink, high @ ink]),
        "first and last point": np.array([across[0], high[0], across[-1], high[-1]]),
        "x over time": _over_time(across),
        "y over time": _over_time(high),
        "speed over time": _over_time(speed / speed.mean()),
        "ink by heading": np.bincount(sector, ink, SECTORS),
        "ink by cell": np.histogram2d(high, across, (ROWS, COLUMNS), weights=ink)[0].ravel(),
        "pressure over time": _pressure(motion.pressure),
        "azimuth": _angle(motion.azimuth),
        "altitude": _angle(motion.altitude),
    }
    return np.concatenate([groups[name] for name in GROUPS])


def _over_time(values: np.ndarray) -> np.ndarray:
    return np.array([part.mean() for part in np.array_split(values, PARTS)])


def _pressure(pressure: np.ndarray | None) -> np.ndarray:
    return np.full(PARTS, np.nan) if pressure is None else _over_time(pressure / np.abs(pressure).mean())


def _angle(angle: np.ndarray | None) -> np.ndarray:
    return np.full(2, np.nan) if angle is None else np.array([angle.mean() % 1, angle.std()])
