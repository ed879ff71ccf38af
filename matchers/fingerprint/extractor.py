"""From a picture to minutiae, stage by stage.

A glance serves a picture that plainly shows one clear print. Any other gets a close look, which is slower: it
tells ridges from other marks, finds each finger, and follows ridges through dots, blots and smears.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import CELL, blur, disc, expand
from multibio.matchers.fingerprint.enhancement import (
    POOR_ACROSS,
    clarity,
    estimate_period,
    filter_across,
    mend,
    smooth_along,
)
from multibio.matchers.fingerprint.fingers import find_fingers, is_one_finger
from multibio.matchers.fingerprint.flow import trace_flow
from multibio.matchers.fingerprint.minutiae import Minutiae, find_minutiae
from multibio.matchers.fingerprint.orientation import estimate_orientation, winding
from multibio.matchers.fingerprint.resolution import DPI, USUAL_PERIODS
from multibio.matchers.fingerprint.segmentation import (
    band_pass,
    crop,
    find_lines,
    measure_contrast,
    normalise,
)
from multibio.matchers.fingerprint.skeleton import thin
from multibio.matchers.fingerprint.survey import survey

# What a glance must find. Three in four prints of the tuning sets pass.
PLAIN_AREA = 1500  # cells: 8 mm a side
PLAIN_SOLIDITY = (
    0.93  # of its convex hull; a smear takes bites out of a patch, and other marks stick out of it
)
PLAIN_DENSITY = 0.014  # minutiae a cell; more are false ones
PLAIN_CLARITY = 0.55
PLAIN_UNEVENNESS = 0.43  # the deviation of the log of the contrast
PLAIN_SQUARENESS = 0.55  # 1 if all lines are parallel or at right angles, as in text, bricks and tables

LEAST_CLARITY = 0.22  # of what a close look finds; the driest prints have 0.25, and a field of dots less
# A patch's tangle is its winding, times its minutiae a cell, times its clarity.
MOST_TANGLE = 5e-4  # prints have about 1e-4 and the poorest 4e-4; hatched drawings mostly have over 1e-3
MOST_TANGLE_ALONE = 7e-4  # of a patch that fills most of its picture, as a tiny print does
DRAWING_MARGIN = 2  # cells around a drawing that are left out with it
FELLOW_CLARITY = 0.6  # of the clearest finger's
FELLOW_CONTRAST = 0.5  # of the darkest finger's; less is the latent mark of an earlier touch
MOST_FINGERS = 14  # as many as a ten-print card has boxes


@dataclass(frozen=True)
class Stages:
    """What each stage made of a print. All but ``scan`` is cut to the print itself.

    Attributes:
        scan: The whole picture in grey at 500 dpi.
        corner: Where the other arrays start in the scan, as x and y.
        mask, contrast, angle, period, clarity: By cell.
        enhanced, quadrature, binary, skeleton: By pixel, with ridges positive.
        dpi: The resolution of the picture that the scan was made from.
        guessed: That was estimated from the ridges.
    """

    scan: np.ndarray
    corner: tuple[int, int]
    mask: np.ndarray
    contrast: np.ndarray
    angle: np.ndarray
    period: np.ndarray
    clarity: np.ndarray
    enhanced: np.ndarray
    quadrature: np.ndarray
    binary: np.ndarray
    skeleton: np.ndarray
    minutiae: Minutiae
    dpi: float = DPI
    guessed: bool = False

    def typical(self, cells: np.ndarray) -> float:
        """The mean of some values by cell over the finger."""
        return float(cells[self.mask > 0].mean())

    @property
    def mean_period(self) -> float:
        return float((self.period * self.clarity).sum() / (self.clarity.sum() + 1e-9))

    @property
    def usual_period(self) -> bool:
        return USUAL_PERIODS[0] <= self.mean_period <= USUAL_PERIODS[1]


def glance(scan: np.ndarray) -> list[Stages]:
    """The one clear print that grey pixels at 500 dpi plainly show, or else nothing."""
    detail = band_pass(scan)
    patches = find_lines(detail)
    if len(patches) != 1 or not is_one_finger(patches[0]):
        return []
    stages = analyse(scan, detail, patches[0])
    return [stages] if _is_plain(stages) else []


def look_closely(scan: np.ndarray, wary: bool = False) -> list[Stages]:
    """The fingers in any grey pixels at 500 dpi, from the largest down. ``wary`` asks for surer ridges."""
    detail = band_pass(scan)
    patches = _ridged_patches(scan, detail, wary)
    if drawings := [mask for mask, patch in patches if _is_drawing(patch)]:
        # A large, dark drawing makes a finger beside it pass for a fragment, or for blank paper.
        covered = cv2.dilate(np.maximum.reduce(drawings), disc(DRAWING_MARGIN))
        patches = _ridged_patches(scan, detail * expand(1 - covered, cv2.INTER_NEAREST), wary)
    return _of_one_touch([patch for _, patch in patches if not _is_drawing(patch)])


def analyse(scan: np.ndarray, detail: np.ndarray, mask: np.ndarray, closely: bool = False) -> Stages:
    """Run the stages on one finger. ``detail`` is the scan, band-passed, and ``mask`` the finger's cells."""
    detail, mask, corner = crop(detail, mask)
    contrast = measure_contrast(detail)
    ridges = normalise(detail, contrast)
    angle, coherence = estimate_orientation(ridges, mask)
    if closely:
        angle, period = trace_flow(detail, mask)
        smooth = smooth_along(ridges, mask, angle)
        clear = clarity(ridges, filter_across(smooth, mask, angle, period)[0], coherence) * mask
        enhanced, quadrature = filter_across(
            mend(smooth, mask, angle, clear), mask, angle, period, POOR_ACROSS
        )
    else:
        smooth = smooth_along(ridges, mask, angle)
        period = estimate_period(smooth, mask, coherence)
        enhanced, quadrature = filter_across(smooth, mask, angle, period)
        clear = clarity(ridges, enhanced, coherence) * mask
    binary = (blur(enhanced, 0.8) > 0) & expand(mask, cv2.INTER_NEAREST)
    skeleton = thin(binary)
    minutiae = find_minutiae(skeleton, mask, angle, clear)
    return Stages(
        scan, corner, mask, contrast, angle, period, clear, enhanced, quadrature, binary, skeleton, minutiae
    )


def _ridged_patches(scan: np.ndarray, detail: np.ndarray, wary: bool) -> list[tuple[np.ndarray, Stages]]:
    """Each patch that may be a finger: its cells in the whole picture, and what the stages made of it."""
    masks = find_fingers(detail, survey(detail), wary)
    found = ((mask, analyse(scan, detail, mask, closely=True)) for mask in masks)
    return [(mask, patch) for mask, patch in found if patch.typical(patch.clarity) >= LEAST_CLARITY]


def _is_drawing(patch: Stages) -> bool:
    """Whether lines are clear, and yet turn and end all over, as no skin's do.

    The survey judges a few lines at a time, and at that size hatching passes for ridges. Over a whole finger,
    ridges turn sharply only at a few cores and deltas, and seem to end often only where they are unclear.
    """
    area = np.count_nonzero(patch.mask)
    density, fills = len(patch.minutiae.x) / area, area * CELL**2 > patch.scan.size / 2
    tangle = winding(patch.angle, patch.mask) * density * patch.typical(patch.clarity)
    return bool(density > PLAIN_DENSITY and tangle > (MOST_TANGLE_ALONE if fills else MOST_TANGLE))


def _of_one_touch(fingers: list[Stages]) -> list[Stages]:
    """The fingers that are about as clear as the clearest, and then about as dark as the darkest of those.

    Any of them may make a match, so a patch of something else must not slip in beside a good print.
    """
    for part, least in (("clarity", FELLOW_CLARITY), ("contrast", FELLOW_CONTRAST)):
        levels = [finger.typical(getattr(finger, part)) for finger in fingers]
        fingers = [
            finger for finger, level in zip(fingers, levels, strict=True) if level >= least * max(levels)
        ]
    return fingers[:MOST_FINGERS]


def _is_plain(stages: Stages) -> bool:
    """Whether a patch is round, even, clear and curved, with as many minutiae as skin has."""
    area, inside = np.count_nonzero(stages.mask), cv2.erode(stages.mask, disc(2))[::2, ::2] > 0
    contrast, angle, clear = (
        own[::2, ::2][inside] for own in (stages.contrast, stages.angle, stages.clarity)
    )
    return bool(
        area >= PLAIN_AREA
        and area >= PLAIN_SOLIDITY * cv2.contourArea(cv2.convexHull(cv2.findNonZero(stages.mask)))
        and len(stages.minutiae.x) <= PLAIN_DENSITY * area
        and clear.mean() >= PLAIN_CLARITY
        and np.log(contrast + 1e-3).std() <= PLAIN_UNEVENNESS
        and np.hypot(np.cos(4 * angle).mean(), np.sin(4 * angle).mean()) <= PLAIN_SQUARENESS
    )
