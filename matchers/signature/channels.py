"""The time functions that DTW compares: position, its derivatives, and pressure."""

import numpy as np

from multibio.matchers.signature.motion import Motion

FRAME_STEP = 2  # every second frame of the motion is kept: 100 a second
CREEP = 0.3  # of the mean speed: well below it, direction is mostly noise and fades out
DRIFTS = (0.3, 0.6)  # of the size: how far a monogram moves along as it is written, and how far a name does
STEPS = 16  # levels of a byte for one standard deviation at weight 1

# A forger copies the shape but not the jolts of a practised hand, so the higher derivatives count much.
WEIGHTS = {
    "x": 1.5,
    "y": 2.0,
    "x velocity": 0.7,
    "y velocity": 1.3,
    "speed": 1.5,
    "x heading": 0.4,
    "y heading": 0.7,
    "x acceleration": 0.7,
    "y acceleration": 1.2,
    "acceleration": 1.2,
    "turn rate": 1.3,
    "y jerk": 1.5,
    "jerk": 1.0,
    "turn acceleration": 1.3,
    "pressure": 0.5,
    "pressure change": 1.0,
}
POSITION_CHANNELS = 2  # the first ones
PRESSURE_CHANNELS = 2  # the last ones


def channels_of(motion: Motion) -> np.ndarray:
    """(frames, channels) bytes: each channel standardised and weighted, about 128."""
    x, y = _upright(motion.x, motion.y)
    vx, vy = np.gradient(x), np.gradient(y)
    ax, ay = np.gradient(vx), np.gradient(vy)
    speed = np.hypot(vx, vy)
    acceleration, creep = np.gradient(speed), CREEP * speed.mean()
    turn_rate = (vx * ay - vy * ax) / (speed**2 + creep**2)
    pressure = np.zeros_like(x) if motion.pressure is None else motion.pressure
    signals = {
        "x": x,
        "y": y,
        "x velocity": vx,
        "y velocity": vy,
        "speed": speed,
        "x heading": vx / (speed + creep),
        "y heading": vy / (speed + creep),
        "x acceleration": ax,
        "y acceleration": ay,
        "acceleration": acceleration,
        "turn rate": turn_rate,
        "y jerk": np.gradient(ay),
        "jerk": np.gradient(acceleration),
        "turn acceleration": np.gradient(turn_rate),
        "pressure": pressure,
        "pressure change": np.gradient(pressure),
    }
    table = np.column_stack([signals[name][::FRAME_STEP] for name in WEIGHTS])
    scale = STEPS * np.array(list(WEIGHTS.values())) / np.maximum(table.std(axis=0), 1e-12)
    return np.rint(128 + (table - table.mean(axis=0)) * scale).clip(0, 255).astype(np.uint8)


def _upright(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn the line of writing level, and shear the slant away. Both change with how the writer sits."""
    time = np.linspace(-1, 1, len(x))
    points = x + 1j * y
    drift = np.mean(points * time) / time.std()
    # A monogram drifts nowhere, so its angle would be arbitrary: it stays as it was written.
    trust = np.interp(abs(drift), DRIFTS, (0, 1))
    points = points * np.exp(-1j * np.angle(trust * drift / max(abs(drift), 1e-12) + 1 - trust))
    moves = np.diff(points)
    slant = np.sum(moves.real * moves.imag) / np.sum(np.square(moves.imag))
    return points.real - slant * points.imag, points.imag
