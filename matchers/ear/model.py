"""What ears have in common, as ``scripts/fitting/ear_model.py`` learnt it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.shipped import read_arrays

FINDER_FILE = Path(__file__).with_name("finder.npz")
TEXTURE_FILE = Path(__file__).with_name("texture.npz")


class Perceptron(NamedTuple):
    """A regression with one hidden layer. Each matrix is (inputs + 1, outputs), with the biases last."""

    hidden: np.ndarray
    output: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return _affine(np.maximum(_affine(rows, self.hidden), 0), self.output)


class Model(NamedTuple):
    """What finds an ear.

    Attributes:
        filters: (poses, rows, columns, 4): the edge field of an average synthetic ear in each searched pose.
        linear: (features + 1, 6): from the features round a true pose, nearly, and a 1 to its correction.
        rough: From the features round a pose to its correction.
        fine: The same, for a pose that is nearly right.
        edge_check: From the features round an aligned pose to the log odds that it holds an ear.
        texture_check: The same from its texture, which costs more and sees finer detail.
    """

    filters: np.ndarray
    linear: np.ndarray
    rough: Perceptron
    fine: Perceptron
    edge_check: Perceptron
    texture_check: Perceptron

    def linear_step(self, rows: np.ndarray) -> np.ndarray:
        return _affine(rows, self.linear)

    def arrays(self) -> dict[str, np.ndarray]:
        """What its file holds."""
        layers = {
            f"{name}.{layer}": weights
            for name in self._fields[2:]
            for layer, weights in getattr(self, name)._asdict().items()
        }
        return {"filters": self.filters, "linear": self.linear, **layers}


class AverageTexture(NamedTuple):
    """The texture of synthetic ears. Stored templates were made with this ``mixing``, so it must not change.

    Attributes:
        mixing: (channels, channels): damps the blends of a texture's channels that vary most in one ear.
        cells: The texture map of an average ear.
    """

    mixing: np.ndarray
    cells: np.ndarray


@cache
def shipped() -> Model:
    arrays = read_arrays(FINDER_FILE)
    steps = (Perceptron(arrays[f"{name}.hidden"], arrays[f"{name}.output"]) for name in Model._fields[2:])
    return Model(arrays["filters"], arrays["linear"], *steps)


@cache
def average_texture() -> AverageTexture:
    return AverageTexture(**read_arrays(TEXTURE_FILE))


def _affine(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return rows @ weights[:-1] + weights[-1]
