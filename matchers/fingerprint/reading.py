"""From an image file to its fingers, at the resolution that is stated or else at the one that shows ridges."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import Picture, read_image
from multibio.matchers.fingerprint.extractor import Stages, glance, look_closely
from multibio.matchers.fingerprint.photos import is_photo
from multibio.matchers.fingerprint.resolution import (
    DPI,
    LEAST_TAG,
    TYPICAL_PERIOD,
    check_size,
    guess_dpi,
    resample,
)

LEAST_MINUTIAE = 4
CREDIBLE_PERIODS = (
    5.8,
    13.8,
)  # pixels at 500 dpi, from a child's to a large finger's; others belie a file's tag
OTHER_RESOLUTIONS = (300, 900, 1600)  # dpi; with 500, each is within the survey's reach of the next
PREFERENCE = (
    1.3  # times as many ridges must show at another resolution than at 500 dpi, which most files have
)


def read_fingers(sample: Sample) -> list[Stages]:
    """Each finger in an image, from the largest down. An image with none raises ``SampleError``."""
    picture = read_image(sample, "L")
    pixels = picture.pixels
    fingers = _at(pixels, sample.dpi) if sample.dpi else _as_tagged(picture) or _as_guessed(pixels)
    if not fingers:
        raise SampleError(
            "the image shows no ridges of a finger, or too few; a sensor or an inked card is needed, "
            "with the finger pressed flat"
        )
    if is_photo(sample, fingers[0]):
        raise SampleError("the image is a photo of a finger; a fingerprint sensor or an inked card is needed")
    if not (usable := [finger for finger in fingers if len(finger.minutiae.x) >= LEAST_MINUTIAE]):
        raise SampleError("the image has lines but too few minutiae; capture the middle of the fingertip")
    return usable


def _at(pixels: np.ndarray, dpi: float) -> list[Stages]:
    scan = resample(pixels, dpi)
    return [replace(finger, dpi=dpi) for finger in glance(scan) or look_closely(scan)]


def _as_tagged(picture: Picture) -> list[Stages]:
    """The fingers at the file's resolution, unless it has none or their ridges belie it."""
    if picture.dpi and picture.dpi >= LEAST_TAG:
        with suppress(SampleError):
            fingers = _at(picture.pixels, picture.dpi)
            if fingers and CREDIBLE_PERIODS[0] <= fingers[0].mean_period <= CREDIBLE_PERIODS[1]:
                return fingers
    return []


def _as_guessed(pixels: np.ndarray) -> list[Stages]:
    """The fingers at 500 dpi if their ridges fit that, and else scaled to the typical spacing."""
    dpi, fingers = guess_dpi(pixels), []
    with suppress(SampleError):
        fingers = glance(resample(pixels, dpi))
    if not fingers:  # text or rules may have misled the guess
        dpi, fingers = _most_ridges(pixels, {dpi, DPI})
    if not fingers:
        dpi, fingers = _most_ridges(pixels, OTHER_RESOLUTIONS)
    if not fingers:
        check_size(pixels, DPI)
    elif dpi != DPI or not fingers[0].usual_period:
        period = float(np.mean([finger.mean_period for finger in fingers]))
        dpi *= period / TYPICAL_PERIOD
        fingers = _at(pixels, dpi)
    return [replace(finger, guessed=True) for finger in fingers]


def _most_ridges(pixels: np.ndarray, resolutions: Iterable[float]) -> tuple[float, list[Stages]]:
    """The resolution at which most of the picture shows clear ridges, and the fingers there.

    At some size, wood, cloth and tiles resemble a poor print. So only a good one counts at other than 500 dpi.
    """
    found: dict[float, list[Stages]] = {DPI: []}
    for dpi in resolutions:
        with suppress(SampleError):
            found[dpi] = look_closely(resample(pixels, dpi), wary=dpi != DPI)

    def ridged(dpi: float) -> float:
        return sum(finger.clarity.sum() for finger in found[dpi]) * dpi**2 * (PREFERENCE if dpi == DPI else 1)

    return (best := max(found, key=ridged)), found[best]
