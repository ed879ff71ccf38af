"""What ears have in common, as ``scripts/fitting/ear_model.py`` learnt it from synthetic pictures alone."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.shipped import read_arrays

FILE = Path(__file__).with_name("model.npz")


class Model(NamedTuple):
    """Arrays of ``float32``.

    Attributes:
        filters: (poses, rows, columns, 4): the edge field of an average ear in each pose that is searched.
        upright: (rows, columns, 4): the same for an aligned ear, more finely.
        steps: (stages, field size + 1, 6): linear maps from an edge field and a 1 to a correction of the pose.
        mixing: (channels, channels): damps the blends of a texture's channels that vary most in one ear.
        texture: The texture map of an average ear.
        check: The unit vector along which an ear's inner texture differs from that of other things.
    """

    filters: np.ndarray
    upright: np.ndarray
    steps: np.ndarray
    mixing: np.ndarray
    texture: np.ndarray
    check: np.ndarray


@cache
def shipped() -> Model:
    return Model(**read_arrays(FILE))
