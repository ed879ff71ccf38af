"""Whether a face's movement through a clip is that of a head that turns, and the way that was asked."""

import numpy as np

from multibio.matchers.face.liveness.parallax import Motion
from multibio.matchers.liveness import Direction, Verdict

LEAST_TURN = (
    0.035  # distances between the eyes by which the nose must shift: four times that of a usual photo
)
WRONG_WAY = 0.5  # of an asked turn, that the head may go the other way; so one clip cannot answer both
TILTED = 0.15  # foreshortening at which a head's nose would have shifted far


def extent(motion: Motion) -> float:
    """How far the nose shifted, sideways or in a nod."""
    return float(np.ptp(motion.shifts, axis=0).max())


def objection(motion: Motion, asked: Direction | None) -> tuple[Verdict, str] | None:
    """Why the movement does not pass, if it does not."""
    advice = f"face the camera, then turn the head to your {asked or 'left or right'}"
    if extent(motion) < LEAST_TURN:
        if motion.foreshortening > TILTED:
            return "attack", "the face tilts as a flat picture does"
        return "unsure", f"the head does not turn; {advice}"
    if asked:
        onwards = motion.shifts[:, 0] * (1 if asked == "left" else -1)
        if onwards.max() < LEAST_TURN or -onwards.min() > WRONG_WAY * onwards.max():
            return "unsure", f"the head does not turn as was asked; {advice}"
    return None
