"""How far two hands' creases agree, beyond what strips that look like theirs would reach by chance.

Smooth or regular strips have few independent values, so any two of them correlate well at some shift. That is
what blur, bands and moiré have in common. Each correlation is therefore divided by its deviation among unrelated
strips of the same spectrum (Bartlett's formula), and no fault needs a discount of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multibio.matchers.hand.creases import COLUMNS, ROWS, as_bytes
from multibio.matchers.vectors import unit_rows

PADDED = 128  # rows, in a spectrum
PEAK = 2  # times the mean power: a frequency above this is a pattern, and is damped by its excess
PEAK_WIDTH = 1  # frequencies, a Gaussian's σ
EVEN_REACH = 3  # rows, a Gaussian's σ: over which the strength is evened again
EVENING = 0.5  # of the mean strength, added to the local one before dividing by it

SCALES = np.exp(np.linspace(-0.18, 0.18, 7))
PIVOT = 24  # the row about which a strip is scaled, near the outer joint
SHIFT = 10  # rows each way: a pale nail can move the tip that far
SLIDE = 1  # columns each way
POWER = 3  # of the mean over fingers, so that one that was badly traced costs little
BLOCK = 2048  # hands at a time
TINY = 1e-9  # keeps a blank strip from dividing by zero

# (scales, shifted rows, rows): linear interpolation of a strip at each scale, with room to shift.
_PLACES = np.outer(SCALES, np.arange(-SHIFT, ROWS + SHIFT) - PIVOT) + PIVOT
_STRETCH = np.maximum(1 - abs(_PLACES[..., None] - np.arange(ROWS)), 0).astype(np.float32)


class Prepared(NamedTuple):
    """Hands' creases, ready to be compared.

    Attributes:
        strips: (hands, 4, rows, columns) of ``int8``, with regular patterns damped.
        weights: (hands, 4), the fourth root of each strip's number of independent values. The product of two
            is at most one over the deviation of their chance correlation.
    """

    strips: np.ndarray
    weights: np.ndarray


def prepared(strips: np.ndarray) -> Prepared:
    """From the strips of templates, (hands, 4, rows, columns)."""
    result = Prepared(np.empty_like(strips), np.empty(strips.shape[:2], np.float32))
    for start in range(0, len(strips), BLOCK):
        block = slice(start, start + BLOCK)
        result.strips[block] = as_bytes(_evened(_without_peaks(strips[block].astype(np.float32))))
        result.weights[block] = _independent_values(result.strips[block]) ** 0.25
    return result


def agreement(probes: Prepared, references: Prepared) -> np.ndarray:
    """The fingers' correlation at the best scale and shifts, in deviations of chance: (probes, references)."""
    scores = np.empty((len(probes.strips), len(references.strips)), np.float32)
    for start in range(0, len(references.strips), BLOCK):
        block = slice(start, start + BLOCK)
        middles = _middles(references.strips[block])
        for row, (strips, weights) in enumerate(zip(*probes, strict=True)):
            both = (weights * references.weights[block]).T[:, None]
            scores[row, block] = _pooled(both * _by_finger(strips, middles)).max(axis=0)
    return scores


def finger_correlations(probe: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each finger's correlation, from the strips of two templates."""
    strips = prepared(np.stack([probe, reference])).strips
    fingers = _by_finger(strips[0], _middles(strips[1:]))[..., 0]
    return fingers[:, _pooled(fingers).argmax()]


def _without_peaks(strips: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(strips, PADDED, axis=2)
    power = _smoothed(np.mean(abs(spectrum[..., SLIDE:-SLIDE]) ** 2, axis=3), PEAK_WIDTH)
    excess = np.maximum(power / (PEAK * power.mean(axis=2, keepdims=True) + TINY), 1)
    return np.fft.irfft(spectrum / excess[..., None], axis=2)[:, :, :ROWS]


def _evened(strips: np.ndarray) -> np.ndarray:
    strength = _smoothed(abs(strips).mean(axis=3), EVEN_REACH)
    return strips / (strength + EVENING * strength.mean(axis=2, keepdims=True) + TINY)[..., None]


def _smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """After a Gaussian along the last axis."""
    places = np.arange(values.shape[-1], dtype=np.float32)
    weights = np.exp(-0.5 * np.square((places - places[:, None]) / sigma))
    return values @ (weights / weights.sum(axis=0))


def _independent_values(strips: np.ndarray) -> np.ndarray:
    """A strip's size if its spectrum is flat, and less the more its power lies in few frequencies: (hands, 4)."""
    middles = strips[..., SLIDE:-SLIDE].astype(np.float32)
    power = abs(np.fft.fft2(middles, (PADDED, COLUMNS))) ** 2
    flatness = power.mean(axis=(2, 3)) ** 2 / (np.mean(power**2, axis=(2, 3)) + TINY)
    return flatness * ROWS * middles.shape[3]


def _middles(hands: np.ndarray) -> np.ndarray:
    """The strips less their margins, as unit vectors: (4, size, hands)."""
    middles = hands[..., SLIDE:-SLIDE].reshape(4 * len(hands), -1)
    return unit_rows(middles).reshape(len(hands), 4, -1).transpose(1, 2, 0)


def _by_finger(probe: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """The correlation at each finger's best shift: (4, scales, references)."""
    best = []
    for strip, middle in zip(probe, middles, strict=True):
        slid = np.stack([_STRETCH @ strip[:, n : COLUMNS - 2 * SLIDE + n] for n in range(2 * SLIDE + 1)], 1)
        shifted = sliding_window_view(slid, (ROWS, slid.shape[3]), (2, 3)).reshape(-1, len(middle))
        best.append((unit_rows(shifted) @ middle).reshape(len(SCALES), -1, middle.shape[1]).max(axis=1))
    return np.maximum(best, 0)


def _pooled(fingers: np.ndarray) -> np.ndarray:
    return np.mean(fingers**POWER, axis=0) ** (1 / POWER)
