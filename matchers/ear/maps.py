"""From a stored texture to the map that is compared: what sets this ear apart, without what its condition adds.

Strangers who share a condition, such as a blur, a mesh or a watermark, have maps that are alike. Three steps, each
of which looks at one template alone, keep their scores down:

1. The directions in which views and conditions move any ear's map are damped.
2. A map's channels are evened out, as a condition makes a few blends of them strong everywhere.
3. It gets a factor, by as much as strangers with the same signs of a condition are still more alike than usual.
   A pair gets the greater of its two factors, as an ordinary ear shares no condition.

``scripts/fitting/ear_conditions.py`` fits the first and the last.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multibio.matchers.ear.model import average_texture, shipped
from multibio.matchers.ear.texture import CHANNELS, OVAL, blurred, inner_cells
from multibio.matchers.shipped import read_arrays
from multibio.matchers.templates import Templates
from multibio.matchers.vectors import unit_rows

FILE = Path(__file__).with_name("conditions.npz")

SHARPENING = 0.8  # of the cells round it is taken off a cell, since broad patterns are the same in most ears
EVENING = 1.5  # of a typical cell's strength, added to each one's before dividing by it
CHANNEL_SHRINKAGE = 0.5  # of the channels' mean variance, added to each before whitening
GOOD = 0.7  # the quality from which a better one is no further sign
SURE = 6.0  # log odds of an ear's texture, likewise
_TINY = 1e-9


class Signs(NamedTuple):
    """What hints at a condition. Each has a value for every template, which is higher the stronger the hint."""

    constant: np.ndarray
    poorness: np.ndarray
    hidden: np.ndarray
    poor_and_hidden: np.ndarray
    strangeness: np.ndarray
    unclarity: np.ndarray
    typicality: np.ndarray
    unevenness: np.ndarray
    smoothness: np.ndarray


class Conditions(NamedTuple):
    """Summary statistics of ears in many conditions.

    Attributes:
        nuisances: Directions to damp, each as long as the root of the share taken off: (count, map size).
            They come from synthetic ears alone.
        likeness: Weights of the ``Signs``. They give the log of how many times the usual score strangers reach.
    """

    nuisances: np.ndarray
    likeness: np.ndarray

    def __call__(self, templates: Templates) -> tuple[np.ndarray, np.ndarray]:
        """The maps (count, rows, columns, channels), of length 1, and their factors (count, 1), at most 1."""
        maps, signs = self.corrected(templates)
        return maps, np.exp(-np.maximum(signs @ self.likeness, 0))[:, None]

    def corrected(self, templates: Templates) -> tuple[np.ndarray, np.ndarray]:
        """The maps after the first two steps, and the signs of a condition in each: (count, signs)."""
        own, typicality = residuals(templates)
        rows = own.reshape(len(own), -1)
        maps, unevenness = _channels_evened(
            (rows - rows @ self.nuisances.T @ self.nuisances).reshape(own.shape)
        )
        by_texture = shipped().texture_check(inner_cells(templates.stack("cells")))[:, 0]
        seen = templates.stack("seen") / np.float32(255)
        clarity = seen.max(axis=(1, 2))
        shown = np.tensordot(seen, OVAL[..., 0]) / (clarity * OVAL.sum() + _TINY)
        poorness = np.maximum(GOOD - templates.quality, 0)
        signs = Signs(
            constant=np.ones(len(maps)),
            poorness=poorness,
            hidden=1 - shown,
            poor_and_hidden=poorness * (1 - shown),
            strangeness=np.clip(1 - by_texture / SURE, 0, 2),
            unclarity=1 - clarity,
            typicality=typicality,
            unevenness=unevenness,
            smoothness=(maps * blurred(maps)).sum(axis=(1, 2, 3)),
        )
        return maps, np.column_stack(signs).astype(np.float32)


@cache
def conditions() -> Conditions:
    return Conditions(**read_arrays(FILE))


def residuals(templates: Templates) -> tuple[np.ndarray, np.ndarray]:
    """Each map less as much of the average ear as it holds, sharpened and evened; and how much that was."""
    cells = unit(templates.stack("cells") * OVAL)
    seen = templates.stack("seen")[..., None].astype(np.float32)
    weights = OVAL * seen / np.maximum(seen.max(axis=(1, 2), keepdims=True), 1)
    common = unit(weights * average_texture().cells)
    typicality = (cells * common).sum(axis=(1, 2, 3), keepdims=True)
    own = cells - typicality * common
    own -= SHARPENING * blurred(own)
    strength = np.linalg.norm(own, axis=3, keepdims=True) / (weights + 1e-3)
    usual = np.median(strength, axis=(1, 2), keepdims=True)
    return unit(own / (strength + EVENING * usual + _TINY)), typicality.ravel()


def unit(maps: np.ndarray) -> np.ndarray:
    return unit_rows(maps.reshape(len(maps), -1)).reshape(maps.shape)


def _channels_evened(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each map whitened by its own channels' covariance, and how uneven that was, from 0 up."""
    cells = maps.reshape(len(maps), -1, CHANNELS)
    variances, axes = np.linalg.eigh(cells.swapaxes(1, 2) @ cells)
    variances = variances / (variances.mean(axis=1, keepdims=True) + _TINY)
    whiten = axes / np.sqrt(variances + CHANNEL_SHRINKAGE)[:, None] @ axes.swapaxes(1, 2)
    return unit((cells @ whiten).reshape(maps.shape)), np.log1p(variances.var(axis=1))
