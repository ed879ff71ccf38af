"""The direction and spacing of ridges that are hard to see, from the spectra of the print's blocks.

A gradient gives one direction, which is wrong wherever dots or streaks outweigh the ridges. A spectrum keeps
every direction open, so neighbouring blocks can agree on the one that runs through them all.
"""

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.cells import blur
from multibio.matchers.fingerprint.segmentation import soften
from multibio.matchers.fingerprint.spectra import (
    DIRECTIONS,
    WAVES,
    band,
    beams,
    by_direction,
    by_period,
    local_spectra,
    to_blocks,
    to_cells,
    whiten,
)

PERIODS = (5.5, 15.0)  # pixels between which a print's mean is sought
PROMINENCE = 2.5  # times the block's mean at that period; only a wave's power above this tells the spacing
NEAR = 0.7  # blocks over which power is averaged
DOUBT = 0.5  # of a block's mean power is added to every direction, so that none is ruled out
ROUNDS = 6  # in which blocks take up their neighbours' beliefs
NEIGHBOURS = 2.5  # blocks: the sigma of that neighbourhood
BEND = 0.35  # radians by which ridges turn within it
PERSUASION = 1.3  # the neighbours' weight against the block's own spectrum
LOBE = 0.2  # radians around the ridges' direction in which their period is measured
PERIOD_SMOOTHING = 2.5  # blocks
PERIOD_PRIOR = 0.03  # of the mean power; where ridges have less, the print's mean period holds

_DOUBLED = np.column_stack([np.cos(2 * DIRECTIONS), np.sin(2 * DIRECTIONS)]).astype(float32)
_AGREEMENT = np.exp((_DOUBLED @ _DOUBLED.T - 1) / (2 * BEND) ** 2)


def trace_flow(detail: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's angle, from 0 to pi, and its pixels from ridge to ridge."""
    power = whiten(local_spectra(soften(detail, mask)), to_blocks(mask) > 0)
    peaks = np.square(np.maximum(power - PROMINENCE * by_period(power), 0))
    profile = peaks.sum(axis=(0, 1)) * (1 / PERIODS[1] < WAVES.frequency) * (1 / PERIODS[0] > WAVES.frequency)
    usual = float(np.exp(-np.average(np.log(WAVES.frequency), weights=profile + 1e-30)))

    strength = blur(by_direction(power, usual), NEAR)
    belief = _agree(strength / (strength.mean(axis=2, keepdims=True) + 1e-9) + DOUBT)
    doubled = to_cells(blur(belief @ _DOUBLED, NEAR), mask.shape)
    angle = np.arctan2(doubled[..., 1], doubled[..., 0]) / 2 % float32(np.pi)

    along = peaks * (belief @ (beams(LOBE).T * np.sqrt(band(usual))))
    total, cycles = blur(along.sum(axis=2), PERIOD_SMOOTHING), blur(along @ WAVES.frequency, PERIOD_SMOOTHING)
    prior = PERIOD_PRIOR * total.mean() + 1e-30
    return angle, to_cells((total + prior) / (cycles + prior / usual), mask.shape)


def _agree(strength: np.ndarray) -> np.ndarray:
    """The probability of each direction, (rows, columns, directions), by mean-field updates."""
    own = strength * strength
    belief = own / own.sum(axis=2, keepdims=True)
    for _ in range(ROUNDS):
        belief = own * (blur(belief, NEIGHBOURS) @ _AGREEMENT) ** (2 * PERSUASION)
        belief /= belief.sum(axis=2, keepdims=True)
    return belief
