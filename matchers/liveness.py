"""What a check of liveness asks, and what it finds. The checks themselves are in ``face/liveness``."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self, get_args

from multibio.datasets import InputError

CHECKED_TRAIT = "face"

Verdict = Literal["live", "attack", "unsure", "error"]
Direction = Literal["left", "right"]
"""The person's own. In a picture that is not mirrored, a turn to their left moves the nose to the right."""

LOWEST_THRESHOLD = -7.0  # no camera may pass what the networks reject at odds of about 1,000 to 1
_LONGEST_PROFILE = 4096  # bytes


@dataclass(frozen=True)
class Liveness:
    """The finding on one face. It is true only for a live one.

    Attributes:
        file: The sample's name.
        decision: Only ``live`` passes. An ``error`` is a sample with no usable face.
        reason: Why it does not pass.
        score: The networks' log odds that the face is live; None where they cannot judge.
        threshold: The least score that passes: 0, or the camera's.
        turn: For a clip, how far the nose moved against the rest of the face, in distances between the eyes.
        frames: The score of each frame that was judged. ``score`` is their median.
    """

    file: str
    decision: Verdict
    reason: str = ""
    score: float | None = None
    threshold: float | None = None
    turn: float | None = None
    frames: Sequence[float] = ()

    def __bool__(self) -> bool:
        return self.decision == "live"


@dataclass(frozen=True)
class Camera:
    """A camera's profile: the least score of a live face, learnt from so many of its live frames."""

    threshold: float
    frames: int

    def __post_init__(self) -> None:
        if not LOWEST_THRESHOLD <= self.threshold < math.inf:
            raise InputError(f"a camera's threshold is {LOWEST_THRESHOLD:g} or more, not {self.threshold}")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """From a file that holds ``to_json()``."""
        try:
            with Path(path).open("rb") as file:
                return cls.from_json(file.read(_LONGEST_PROFILE), str(path))
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "camera") -> Self:
        try:
            fields = json.loads(text)["camera"]
            return cls(float(fields["threshold"]), int(fields["frames"]))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            cause = "not a camera's profile; make one with `multibio liveness --learn`"
            raise InputError(f"{name}: {cause}") from error

    def to_json(self) -> str:
        return json.dumps({"camera": asdict(self)}) + "\n"


@dataclass(frozen=True)
class LiveCheck:
    """What a face must do to count as live.

    Attributes:
        camera: The profile of the camera that took the samples.
        turns: Those that the head must make, in order, each from the front. Only a clip can then pass.
    """

    camera: Camera | None = None
    turns: Sequence[Direction] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.camera, Camera | None):
            raise TypeError(f"camera must be a Camera, such as Camera.read(file), not {self.camera!r}")
        turns = (self.turns,) if isinstance(self.turns, str) else tuple(self.turns)
        if wrong := [turn for turn in turns if turn not in get_args(Direction)]:
            raise InputError(f"a turn is to the left or the right, not {wrong[0]!r}")
        object.__setattr__(self, "turns", turns)

    @classmethod
    def of(cls, live: "bool | LiveCheck | None") -> "LiveCheck | None":
        """From the ``live`` option of a verb."""
        if not isinstance(live, bool | LiveCheck | None):
            raise TypeError(f"live must be True, False or a LiveCheck, not {live!r}")
        return cls() if live is True else live or None

    @property
    def threshold(self) -> float:
        return self.camera.threshold if self.camera else 0.0
