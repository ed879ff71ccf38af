"""How a signature is written, whoever wrote it: what says how near strangers and forgers would come.

It is all read from the channels, so stored templates have it too.
"""

from dataclasses import replace

import numpy as np

from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.signature.channels import POSITION_CHANNELS, PRESSURE_CHANNELS, STEPS, WEIGHTS
from multibio.matchers.templates import Templates

STILL = 2  # levels: the most by which velocity and acceleration change, in all, on a straight line through the air
ALIKE = 0.4  # standard deviations: moments that differ by less are partly the same movement
MOMENT_STEP = 2  # every second frame is a moment
ELSEWHERE = 10  # frames apart, at least
MOST_NOVELTY = 1.0  # standard deviations that one moment may count
SLOW = 0.27  # briskness: slower writing shows more moments of the same movements, which are no new ones
SLOW_POWER = 0.6
MEASURES = ("briskness", "variety", "novelty")

_MOVEMENT = len(WEIGHTS) - PRESSURE_CHANNELS  # the channels that every device gives
_DERIVATIVES = list(WEIGHTS).index("acceleration") + 1  # the end of those that are constant in the air
_LEVELS = STEPS * sum(list(WEIGHTS.values())[:_MOVEMENT])  # in one standard deviation of them all
_LEVELS_WITHOUT_X = _LEVELS - STEPS * WEIGHTS["x"]


def with_style(templates: Templates) -> Templates:
    """The templates with four more arrays.

    - ``ink``, for each frame: 0 where the pen was lifted. That part of the path was filled in, and is a straight
      line for everyone.
    - ``briskness``: the mean change from frame to frame, in standard deviations. A practised hand has about 0.3.
      Slow, smooth writing has less, and is easier to follow.
    - ``variety``: how many different movements it has. A name has 45 to 150, and an initial or a line under 40.
    - ``novelty``: how far a moment lies from the nearest one elsewhere in the signature, in standard deviations.
      A name has 0.35 to 0.55. Regular loops have less, and one writer's lie as near to another's as to each other.
    """
    frames, count = np.require(templates.data["channels"], np.uint8, ["C", "W"]), len(templates)
    ink, measures = np.ones(len(frames), np.uint8), {name: np.empty(count) for name in MEASURES}
    _describe(frames, templates.offsets["channels"], ink, *measures.values())
    offsets = {"ink": templates.offsets["channels"], **dict.fromkeys(MEASURES, np.arange(count + 1))}
    data = {**templates.data, "ink": ink, **measures}
    return replace(templates, data=data, offsets={**templates.offsets, **offsets})


@kernel
def _describe(
    frames: np.ndarray,
    starts: np.ndarray,
    ink: np.ndarray,
    briskness: np.ndarray,
    variety: np.ndarray,
    novelty: np.ndarray,
) -> None:
    for row in range(len(starts) - 1):
        start, end = starts[row], starts[row + 1]
        change = 0
        for frame in range(start + 1, end):
            change += _difference(frames, frame - 1, frame, 0, _MOVEMENT)
            if _difference(frames, frame - 1, frame, POSITION_CHANNELS, _DERIVATIVES) <= STILL:
                ink[frame - 1] = ink[frame] = 0
        ink[start] = ink[end - 1] = 1
        briskness[row] = max(change, 1) / (end - start - 1) / _LEVELS
        variety[row], novelty[row] = _likeness_to_itself(frames, ink, start, end)
        variety[row] *= min(briskness[row] / SLOW, 1) ** SLOW_POWER


@inner
def _likeness_to_itself(frames: np.ndarray, ink: np.ndarray, start: int, end: int) -> tuple[float, float]:
    """The variety, in which a moment counts as one over the number that are like it, and the novelty.

    x is left out, as a repeat lies further along the line.
    """
    variety, novelty, written = 0.0, 0.0, 0
    for moment in range(start, end, MOMENT_STEP):
        alike, nearest = 0.0, MOST_NOVELTY
        for other in range(start, end, MOMENT_STEP):
            apart = _difference(frames, moment, other, 1, _MOVEMENT) / _LEVELS_WITHOUT_X
            alike += max(1 - (apart / ALIKE) ** 2, 0)
            if abs(other - moment) >= ELSEWHERE:
                nearest = min(nearest, apart)
        variety += 1 / alike
        if ink[moment]:
            novelty, written = novelty + nearest, written + 1
    return variety, novelty / written


@inner
def _difference(frames: np.ndarray, one: int, other: int, first: int, end: int) -> int:
    """Between two frames, in levels, over the channels from ``first`` up to ``end``."""
    total = 0
    for channel in range(first, end):
        total += abs(int(np.int32(frames[one, channel]) - np.int32(frames[other, channel])))
    return total
