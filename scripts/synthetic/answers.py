"""A synthetic answer to a challenge, strung together from the frames of one turn of a head."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from multibio.matchers.liveness import Direction

Picture = TypeVar("Picture")

HELD = 2  # frames for which the head rests at each end of a turn


def answer(
    turns: Iterable[Direction], to_right: Sequence[Picture], mirrored: Callable[[Picture], Picture]
) -> list[Picture]:
    """``to_right`` goes from the front to the person's right. It is played there and back for each turn."""
    swing = [*[to_right[0]] * HELD, *to_right, *[to_right[-1]] * HELD, *to_right[-2::-1]]
    swings = {"right": swing, "left": [*map(mirrored, swing)]}
    return [frame for turn in turns for frame in swings[turn]]
