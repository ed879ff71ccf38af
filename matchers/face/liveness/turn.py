"""Whether a face's movement through a clip is that of a head that turns, and in the ways that were asked."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from multibio.matchers.face.liveness.parallax import Motion
from multibio.matchers.liveness import Direction, Verdict

# In distances between the eyes.
LEAST_TURN = 0.035  # by which the nose must shift: four times that of a usual photo
LEAST_POSE = 0.1  # by which its landmark must leave the front; that goes with about the same turn

SWAY = 1 / 3  # of a clip's widest turn, under which a movement is none, as when the head comes back too far
BACK = 0.6  # of the least pose that counts, under which the head faces the front again
TILTED = 0.15  # foreshortening at which a head's nose would have shifted far


def extent(motion: Motion) -> float:
    """How far the nose shifted, sideways or in a nod."""
    return float(np.ptp(motion.shifts, axis=0).max())


def turns(motion: Motion) -> tuple[Direction, ...]:
    """Each turn away from the first pose, in order. A clip has one reading, so it answers one challenge at most.

    The landmarks tell the turns apart, as they do not drift. Each then needs parallax, on its way out or back.
    """
    stays, shifts = _stays(motion.poses), motion.shifts[:, 0]
    found: list[Direction] = []
    for position, (side, frames) in enumerate(stays):
        around = stays[max(position - 1, 0) : position + 2]
        front = [frame for other, some in around if not other for frame in some]
        if side and front and (side * shifts[frames]).max() - (side * shifts[front]).min() >= LEAST_TURN:
            found.append("left" if side > 0 else "right")
    return tuple(found)


def objection(motion: Motion, asked: Sequence[Direction]) -> tuple[Verdict, str] | None:
    """Why the movement does not pass, if it does not."""
    advice = f"face the camera, then turn the head well to your {', '.join(asked) or 'left or right'}"
    if len(asked) > 1:
        advice += ", and face it again after each turn"
    if extent(motion) < LEAST_TURN:
        if motion.foreshortening > TILTED:
            return "attack", "the face tilts as a flat picture does"
        return "unsure", f"the head does not turn; {advice}"
    if asked and (seen := turns(motion)) != tuple(asked):
        told = f"it turns {', '.join(seen)}" if seen else "no turn is wide enough"
        return "unsure", f"the head does not turn as was asked ({told}); {advice}"
    return None


def _stays(poses: np.ndarray) -> list[tuple[int, list[int]]]:
    """The runs of frames at the left (1), the front (0) or the right (-1). Those on the way are in none."""
    least = max(LEAST_POSE, SWAY * np.abs(poses).max())
    sides = np.where(np.abs(poses) >= least, np.sign(poses), 0).astype(int)
    settled = np.flatnonzero((sides != 0) | (np.abs(poses) < BACK * least)).tolist()
    return [(side, [*frames]) for side, frames in groupby(settled, lambda frame: int(sides[frame]))]
