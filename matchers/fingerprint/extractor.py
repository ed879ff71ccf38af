"""From a picture to minutiae, stage by stage."""

from dataclasses import dataclass

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers.fingerprint.cells import blur, expand
from multibio.matchers.fingerprint.enhancement import clarity, estimate_period, filter_across, smooth_along
from multibio.matchers.fingerprint.minutiae import Minutiae, find_minutiae
from multibio.matchers.fingerprint.orientation import estimate_orientation
from multibio.matchers.fingerprint.resolution import DPI, check_size, choose_dpi, resample
from multibio.matchers.fingerprint.segmentation import band_pass, crop, find_print, normalise
from multibio.matchers.fingerprint.skeleton import thin


@dataclass(frozen=True)
class Scan:
    """Grey pixels at 500 dpi, and whether that resolution is a guess."""

    pixels: np.ndarray
    guessed: bool


@dataclass(frozen=True)
class Stages:
    """What each stage made of a print, cut to the print itself.

    Attributes:
        corner: Where these arrays start in the scan, as x and y.
        mask, angle, period, clarity: By cell.
        ridges, enhanced, quadrature, binary, skeleton: By pixel, with ridges positive.
    """

    corner: tuple[int, int]
    mask: np.ndarray
    angle: np.ndarray
    period: np.ndarray
    clarity: np.ndarray
    ridges: np.ndarray
    enhanced: np.ndarray
    quadrature: np.ndarray
    binary: np.ndarray
    skeleton: np.ndarray
    minutiae: Minutiae


def read_scan(sample: Sample) -> Scan:
    picture = read_image(sample, "L")
    if sample.dpi:
        dpi, guessed = sample.dpi, False
    else:
        check_size(picture.pixels[:DPI, :DPI], DPI)
        dpi, guessed = choose_dpi(picture.pixels, picture.dpi)
    check_size(picture.pixels, dpi)
    return Scan(resample(picture.pixels, dpi), guessed)


def analyse(pixels: np.ndarray) -> Stages:
    """Run every stage on grey pixels at 500 dpi."""
    detail = band_pass(pixels)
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
    return Stages(
        corner, mask, angle, period, clear, ridges, enhanced, quadrature, binary, skeleton, minutiae
    )
