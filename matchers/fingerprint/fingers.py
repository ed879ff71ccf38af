"""From the blocks that show ridges to a mask for each finger."""

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, blur, disc, filled_patches, shrink
from multibio.matchers.fingerprint.spectra import to_cells

LIKELY = 0.4  # the probability from which a cell may be part of a finger
SURE = 0.85  # and from which it speaks for its patch
LEAST_SURE = 300  # cells: 3.5 mm a side
SURE_SHARE = 0.2  # of a patch must be sure
DOUBTED_SURE_SHARE = 0.55  # or of one that is small or shallow, as those on cloth, wood and grass are
SMALL = 1800  # cells: 9 mm a side
SHALLOW = 4.0  # grey levels of contrast

ONE_FINGER = 420 // CELL  # cells, or 21 mm: what is no longer than this is never split
WIDEST = 900 // CELL  # and what is longer than this, 46 mm, is split even without a neck
SLENDER = 2.2  # unless it is plump, as a rolled thumb is: its squared length over its area is less
NECK = 0.75  # of the narrower part's width; a shorter cut runs between two fingers, or along a joint
SEAM = 0.3  # of a cell's width is lost where it shows no ridges: enough to guide a cut, but not to make one
LEAST_PART = 40  # cells, or 8 mm, on each side of a cut
SMOOTHING = 7  # cells over which a width is measured
CUTS = np.arange(24) * np.pi / 24  # the directions that are tried

MOST_PARTS = 20  # the fingers of a ten-print card, rolled and flat
SMALLEST = 0.25  # of the largest part's area; less is a fragment


def find_fingers(detail: np.ndarray, chance: np.ndarray, wary: bool) -> list[np.ndarray]:
    """Masks by cell, from the largest down.

    ``chance`` is what ``survey`` made of the band-passed picture. With ``wary``, every patch is doubted.
    """
    energy = shrink(detail * detail)
    chance = to_cells(blur(chance, 1.0), energy.shape)
    likely = cv2.morphologyEx((chance > LIKELY).astype(np.uint8), cv2.MORPH_OPEN, disc(3))
    patches = [
        patch for patch in filled_patches(likely, LEAST_SURE) if _is_sure(patch > 0, chance, energy, wary)
    ]
    if not patches:
        return []
    whole = np.maximum.reduce(patches)
    if _length(whole) <= ONE_FINGER:
        return [whole]
    parts = [part for patch in patches for part in _split(patch, chance)]
    parts.sort(key=np.count_nonzero, reverse=True)
    # Any part may make a match, so of several, each is doubted.
    parts = [part for part in parts if _is_sure(part > 0, chance, energy, wary=True)] or parts[:1]
    return [part for part in parts if part.sum() >= SMALLEST * parts[0].sum()][:MOST_PARTS]


def is_one_finger(mask: np.ndarray) -> bool:
    """Whether a patch would stay in one piece."""
    return len(_split(mask, np.ones(mask.shape, np.float32))) == 1


def _is_sure(patch: np.ndarray, chance: np.ndarray, energy: np.ndarray, wary: bool) -> bool:
    area = np.count_nonzero(patch)
    doubted = wary or area < SMALL or np.median(energy[patch]) < SHALLOW**2
    share = DOUBTED_SURE_SHARE if doubted else SURE_SHARE
    return bool(np.count_nonzero(chance[patch] > SURE) >= max(LEAST_SURE, share * area))


def _split(patch: np.ndarray, chance: np.ndarray) -> list[np.ndarray]:
    """Cut a patch along straight lines at its narrowest necks, until each part is one finger."""
    if (length := _length(patch)) <= ONE_FINGER:
        return [patch]
    y, x = np.nonzero(patch)
    weights, cuts = 1 - SEAM * (1 - chance[y, x]), []
    for angle in CUTS:
        along = x * np.cos(angle) + y * np.sin(angle)
        along = np.rint(along - along.min()).astype(np.intp)
        widths = np.convolve(np.bincount(along, weights), np.hanning(SMOOTHING), "same")
        narrower = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
        if len(necks := (widths / narrower)[LEAST_PART:-LEAST_PART]):
            cuts.append((necks.min(), along < LEAST_PART + necks.argmin()))
    neck, first = min(cuts, key=lambda cut: cut[0])
    if neck > NECK and (length <= WIDEST or length**2 < SLENDER * len(x)):
        return [patch]
    part = np.zeros_like(patch)
    part[y[first], x[first]] = 1
    return _split(part, chance) + _split(patch - part, chance)


def _length(mask: np.ndarray) -> float:
    """The diameter of the smallest circle around a mask."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * cv2.minEnclosingCircle(np.concatenate(outlines))[1]
