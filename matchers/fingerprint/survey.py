"""Which blocks of a picture show a finger's ridges, and not text, rules, scratches, noise or a texture.

Ridges are one wave at a time, of a finger's spacing, and they curve. Each block is described in those terms, and
a regression with one hidden layer weighs the description. ``scripts/fitting/fingerprint_survey.py`` fits it.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.cells import blur, shrink
from multibio.matchers.fingerprint.resolution import TYPICAL_PERIOD
from multibio.matchers.fingerprint.segmentation import BLANK, soften
from multibio.matchers.fingerprint.spectra import (
    DIRECTIONS,
    WAVES,
    beams,
    by_direction,
    local_spectra,
    to_blocks,
    whiten,
)

STRONG = 90  # the percentile that stands for a picture's strong contrast
MARKED = 0.12  # of that; a block with less is not judged
FULL_WEIGHT = 0.5  # and one with less than this counts less in its surroundings
LEAST_CONTRAST = 0.7  # grey levels, which a sensor's noise does not reach
NEAR, AROUND, FAR = 1.0, 3.0, 7.0  # blocks: the sigmas over which a block's surroundings are described
LOBE = 0.2  # radians around a block's strongest direction that count as its wave
CROOKED = 0.01  # is taken off the straightness, so that its log stays finite
_TINY = 1e-3  # keeps the log of a share finite

_HARMONICS = np.column_stack([part(n * DIRECTIONS) for n in (2, 4) for part in (np.cos, np.sin)]).astype(
    float32
)


class Regression(NamedTuple):
    """Weights and offsets, from the features to the hidden layer, and from that to the log-odds."""

    first: np.ndarray
    offsets: np.ndarray
    second: np.ndarray
    offset: np.ndarray


class Description(NamedTuple):
    """Which blocks are not blank, (rows, columns), and the features of those, (marked blocks, features)."""

    marked: np.ndarray
    features: np.ndarray


def survey(detail: np.ndarray) -> np.ndarray:
    """For each block of a band-passed picture at 500 dpi, the probability that it shows a finger."""
    (marked, features), weights = describe(detail), shipped_regression()
    log_odds = np.maximum(features @ weights.first + weights.offsets, 0) @ weights.second + weights.offset
    chance = np.zeros(marked.shape, float32)
    chance[marked] = (1 + np.tanh(log_odds[:, 0] / 2)) / 2
    return chance


def describe(detail: np.ndarray) -> Description:
    """The features of each block, and their means over its surroundings."""
    energy = blur(to_blocks(shrink(detail * detail)), NEAR) + _TINY
    contrast = np.sqrt(energy)
    strong = np.percentile(contrast[contrast >= BLANK * contrast.max()], STRONG)
    marked = contrast > max(MARKED * strong, LEAST_CONTRAST)
    if not marked.any():
        return Description(marked, np.empty((0, len(shipped_regression().first)), float32))
    power = local_spectra(soften(detail, np.ones_like(shrink(detail))))
    plain, whitened = (_directions(own) for own in (power, whiten(power, marked)))
    waves = _describe_wave(power, whitened)
    own = np.dstack(
        [
            *waves,
            *_describe_directions(plain),
            *_describe_directions(whitened),
            np.log(contrast / strong),
            blur(to_blocks(shrink(detail * detail * detail)), NEAR) / (energy * contrast),  # thin, dark marks
            np.log(blur(to_blocks(shrink(np.abs(detail))), NEAR) / contrast + _TINY),  # lone marks
        ]
    )
    weight = (marked * np.minimum(contrast / strong, FULL_WEIGHT))[..., None].astype(float32)
    features = [own[marked]]
    for sigma in (AROUND, FAR):
        total = blur(weight, sigma)[marked][:, None]
        features += [np.log(total), blur(own * weight, sigma)[marked] / total]
        for shares in (plain, whitened):
            features.append(_straightness(blur(shares @ _HARMONICS * weight, sigma)[marked] / total))
    return Description(marked, np.hstack(features))


@cache
def shipped_regression() -> Regression:
    stored = json.loads(Path(__file__).with_name("survey.json").read_text())
    return Regression(*(np.array(stored[name], float32) for name in Regression._fields))


def _directions(power: np.ndarray) -> np.ndarray:
    """Each direction's share of a block, sharpened so that the strongest stands out."""
    squared = np.square(blur(by_direction(power, TYPICAL_PERIOD), NEAR)) + float32(1e-20)
    return squared / squared.sum(axis=2, keepdims=True)


def _describe_directions(shares: np.ndarray) -> list[np.ndarray]:
    """How far a block has one direction, how far it has a second at right angles, and how its neighbours agree."""
    crossing = np.roll(shares, len(DIRECTIONS) // 2, axis=2)
    overlaps = [np.einsum("ijk,ijk->ij", shares, other) for other in (shares, crossing, blur(shares, AROUND))]
    return [np.log(overlap + _TINY) for overlap in overlaps]


def _describe_wave(power: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """The share of the power in a block's main direction, and the mean and spread of its log period."""
    octaves = np.log2(WAVES.frequency * float32(TYPICAL_PERIOD))
    moments = np.column_stack([np.ones_like(octaves), octaves, octaves**2])
    lobe = power * (shares @ beams(LOBE).T)
    (total, first, second), (everything, mean, _) = (
        blur(own @ moments, NEAR).transpose(2, 0, 1) + float32(1e-12) for own in (lobe, power)
    )
    spread = np.maximum(second / total - (first / total) ** 2, 0)
    return [
        np.log(total / everything + _TINY),
        np.log(everything + _TINY),
        first / total,
        mean / everything,
        np.log(spread + _TINY),
    ]


def _straightness(harmonics: np.ndarray) -> np.ndarray:
    """From the mean of ``_HARMONICS``: how far all lines are parallel, and how far parallel or square."""
    return -np.log1p(CROOKED - np.hypot(harmonics[:, ::2], harmonics[:, 1::2]))
