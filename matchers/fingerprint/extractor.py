"""From a picture to minutiae, stage by stage."""

from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.matchers.fingerprint.cells import blur, expand
from multibio.matchers.fingerprint.enhancement import clarity, estimate_period, filter_across, smooth_along
from multibio.matchers.fingerprint.minutiae import Minutiae, find_minutiae
from multibio.matchers.fingerprint.orientation import estimate_orientation
from multibio.matchers.fingerprint.resolution import (
    DPI,
    LEAST_TAG,
    TYPICAL_PERIOD,
    USUAL_PERIODS,
    guess_dpi,
    resample,
)
from multibio.matchers.fingerprint.segmentation import band_pass, crop, find_print, normalise
from multibio.matchers.fingerprint.skeleton import thin


@dataclass(frozen=True)
class Stages:
    """What each stage made of a print. All but ``scan`` is cut to the print itself.

    Attributes:
        scan: The whole picture in grey at 500 dpi.
        corner: Where the other arrays start in the scan, as x and y.
        mask, angle, period, clarity: By cell.
        enhanced, quadrature, binary, skeleton: By pixel, with ridges positive.
        guessed: The resolution was estimated from the ridges.
    """

    scan: np.ndarray
    corner: tuple[int, int]
    mask: np.ndarray
    angle: np.ndarray
    period: np.ndarray
    clarity: np.ndarray
    enhanced: np.ndarray
    quadrature: np.ndarray
    binary: np.ndarray
    skeleton: np.ndarray
    minutiae: Minutiae
    guessed: bool = False

    @property
    def mean_period(self) -> float:
        return float((self.period * self.clarity).sum() / (self.clarity.sum() + 1e-9))

    @property
    def usual_period(self) -> bool:
        return USUAL_PERIODS[0] <= self.mean_period <= USUAL_PERIODS[1]


def analyse(scan: np.ndarray) -> Stages:
    """Run every stage on grey pixels at 500 dpi."""
    detail = band_pass(scan)
    detail, mask, corner = crop(detail, find_print(detail))
    ridges = normalise(detail)
    angle, coherence = estimate_orientation(ridges, mask)
    smooth = smooth_along(ridges, mask, angle)
    period = estimate_period(smooth, mask, coherence)
    enhanced, quadrature = filter_across(smooth, mask, angle, period)
    clear = clarity(ridges, enhanced, coherence) * mask
    binary = (blur(enhanced, 0.8) > 0) & expand(mask, cv2.INTER_NEAREST)
    skeleton = thin(binary)
    minutiae = find_minutiae(skeleton, mask, angle, clear)
    return Stages(scan, corner, mask, angle, period, clear, enhanced, quadrature, binary, skeleton, minutiae)


def analyse_sample(sample: Sample) -> Stages:
    """Analyse an image at the resolution that the user gives, or else the file, unless its ridges belie that."""
    picture = read_image(sample, "L")
    if sample.dpi:
        return analyse(resample(picture.pixels, sample.dpi))
    if picture.dpi and picture.dpi >= LEAST_TAG:
        with suppress(SampleError):
            stages = analyse(resample(picture.pixels, picture.dpi))
            if stages.usual_period or guess_dpi(picture.pixels) == picture.dpi:
                return stages
    dpi = guess_dpi(picture.pixels)
    stages = analyse(resample(picture.pixels, dpi))
    if stages.mean_period and (dpi != DPI or not stages.usual_period):
        stages = analyse(resample(picture.pixels, dpi * stages.mean_period / TYPICAL_PERIOD))
    return replace(stages, guessed=True)
