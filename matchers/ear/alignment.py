"""From a rough pose to a true one, by cascaded regression on the edges round it."""

from collections.abc import Callable, Sequence

import numpy as np

from multibio.matchers.ear.edges import CELL, detailed_field
from multibio.matchers.ear.framing import UPRIGHT, Frame, compose, distance
from multibio.matchers.ear.model import Model, Perceptron

WINDOW = Frame((49, 77), 0.6)
REACH = 1.65  # of the ear's radius: the edges that count
MISALIGNMENT = np.array([[0.15, 0.1, 5], [0.14, 0.07, 4]])  # deviations of a rough pose's error
SAME_EAR = 15  # the distance, in the ear's lengths, under which two poses agree
LINEAR_STEPS = 3
LINEAR_SHARE = (
    (0.65, 0.85),
    (0.4, 1),
)  # two shares of the window inside the picture, and their weight at each

_WEIGHTS = WINDOW.oval(tuple(-(-side // CELL) for side in WINDOW.size[::-1]), REACH)
_COUNTED = _WEIGHTS[..., 0] > 0


def features(pyramid: list[np.ndarray], poses: Sequence[np.ndarray]) -> np.ndarray:
    """(poses, features): the edges and hollows round each pose."""
    fields = np.array([detailed_field(*WINDOW.cut(pyramid, pose)) for pose in poses])
    return (fields * _WEIGHTS)[:, _COUNTED].reshape(len(poses), -1)


def edge_weights(reach: float) -> np.ndarray:
    """For each feature, 1 if it is of the plain edge field, fading to 0 at ``reach`` times the ear's radius."""
    return np.float32(WINDOW.oval(_COUNTED.shape, reach)[_COUNTED] * np.repeat([1, 0], 4)).ravel()


def corrected(
    pyramid: list[np.ndarray],
    poses: Sequence[np.ndarray],
    step: Perceptron | Callable[[np.ndarray], np.ndarray],
) -> list[np.ndarray]:
    """The poses after one step of the cascade."""
    changes = UPRIGHT + MISALIGNMENT * step(features(pyramid, poses)).reshape(-1, 2, 3)
    return [compose(pose, change) for pose, change in zip(poses, changes, strict=True)]


def aligned(pyramid: list[np.ndarray], poses: Sequence[np.ndarray], model: Model) -> list[np.ndarray]:
    """The poses after the whole cascade."""
    return corrected(pyramid, corrected(pyramid, poses, model.rough), model.fine)


def polished(
    pyramid: list[np.ndarray], pose: np.ndarray, others: Sequence[np.ndarray], model: Model
) -> np.ndarray:
    """An aligned pose made steadier, with the help of those ``others`` that ended on the same ear.

    It ends between the cascade's pose and that of the linear steps, which are the surer if the ear has a margin.
    """
    agreeing = [other for other in others if distance(other, pose) < SAME_EAR]
    steady = np.mean(aligned(pyramid, agreeing or [pose], model), axis=0)
    linear = [steady]
    for _ in range(LINEAR_STEPS):
        linear = corrected(pyramid, linear, model.linear_step)
    return steady + np.interp(WINDOW.cut(pyramid, steady).seen.mean(), *LINEAR_SHARE) * (linear[0] - steady)
