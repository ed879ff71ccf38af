"""Bring a picture to 500 dpi, by what the user or the file says, or else by the spacing of its ridges."""

import cv2
import numpy as np

from multibio.datasets import SampleError

DPI = 500
TYPICAL_PERIOD = 9.3  # pixels from ridge to ridge at 500 dpi
USUAL_PERIODS = (7.0, 12.6)  # the mean of an adult's finger is in this range
CREDIBLE_PEAKS = (6.3, 15.0)  # and the peak of its spectrum, which is rougher, in this one
LEAST_TAG = 200  # dpi; lower tags are the defaults of editors and screens, such as 1, 72 and 96
SIDES = (64, 2500)  # pixels at 500 dpi: 3 mm to 13 cm
MEASURABLE_PERIODS = (3.2, 56.0)  # pixels, for about 200 to 3,000 dpi
LEAST_RIDGES = 10  # across a picture; a longer wave is the finger itself
BINS_PER_OCTAVE = 12
WINDOW, LARGE = (
    320,
    700,
)  # pixels a side in which the spacing is measured; in a picture this large, twice as many
WINDOW_STEPS, BUSY_STEPS = 40, 27  # that window is sought in steps of so many a side, by its middle ones
NEGLIGIBLE_ZOOM = 0.005  # less than a pixel at the edge of a print
ALIASING_ZOOM = 0.75  # under it, pixels must be averaged


def guess_dpi(pixels: np.ndarray) -> float:
    """500, as most sensors have, unless the ridges are too fine or too coarse for that."""
    check_size(pixels[:DPI, :DPI], DPI)
    period = _dominant_period(pixels)
    return DPI if CREDIBLE_PEAKS[0] <= period <= CREDIBLE_PEAKS[1] else DPI * period / TYPICAL_PERIOD


def resample(pixels: np.ndarray, dpi: float) -> np.ndarray:
    """The picture at 500 dpi."""
    check_size(pixels, dpi)
    zoom = DPI / dpi
    if abs(zoom - 1) < NEGLIGIBLE_ZOOM:
        return pixels
    interpolation = cv2.INTER_AREA if zoom < ALIASING_ZOOM else cv2.INTER_CUBIC
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=interpolation)


def _dominant_period(pixels: np.ndarray) -> float:
    """The wavelength, in pixels, with the most power in the busiest part of the picture."""
    window = _busiest_window(pixels, WINDOW * (1 if min(pixels.shape) < LARGE else 2)).astype(np.float32)
    height, width = window.shape
    tapered = (window - window.mean()) * np.sqrt(cv2.createHanningWindow((width, height), cv2.CV_32F))
    power = np.abs(np.fft.rfft2(tapered)) ** 2
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width), dtype=np.float32)
    shortest, longest = MEASURABLE_PERIODS[0], min(MEASURABLE_PERIODS[1], min(height, width) / LEAST_RIDGES)
    band = (frequency > 1 / longest) & (frequency < 1 / shortest)
    bins = (BINS_PER_OCTAVE * np.log2(frequency[band] * longest)).astype(np.intp)
    # Unweighted, blots and the finger's outline outweigh its ridges. Weighted in full, their overtones do.
    profile = np.bincount(bins, power[band] * np.sqrt(frequency[band]))
    peak = np.convolve(profile, np.hanning(BINS_PER_OCTAVE - 1), "same").argmax()
    return float(longest / 2 ** ((peak + 0.5) / BINS_PER_OCTAVE))


def _busiest_window(pixels: np.ndarray, side: int) -> np.ndarray:
    stride = side // WINDOW_STEPS
    coarse = pixels[::stride, ::stride]
    detail = cv2.absdiff(coarse, cv2.medianBlur(coarse, 3)).astype(np.float32)
    busy = cv2.blur(detail, (BUSY_STEPS, BUSY_STEPS), borderType=cv2.BORDER_CONSTANT)
    centre = np.array(np.unravel_index(busy.argmax(), busy.shape)) * stride
    top, left = np.clip(centre - side // 2, 0, np.maximum(np.array(pixels.shape) - side, 0))
    return pixels[top : top + side, left : left + side]


def check_size(pixels: np.ndarray, dpi: float) -> None:
    """Refuse a picture that is too small or too large to be of one hand's fingers at this resolution."""
    height, width = (side * DPI / dpi for side in pixels.shape)
    if min(height, width) < SIDES[0]:
        raise SampleError("the image is too small to hold a fingerprint; capture the whole fingertip")
    if max(height, width) > SIDES[1]:
        raise SampleError(f"the image is over 13 cm long at {dpi:.0f} dpi; crop it to the fingerprints")
