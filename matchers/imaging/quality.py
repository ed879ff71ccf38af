"""Whether a grey picture shows anything at all, and how sharp it is."""

import cv2
import numpy as np

from multibio.datasets import SampleError

PROBE_SIDE = 256  # px: larger pictures are judged by every few pixels, which keeps noise as noise
LEAST_CONTRAST = 1.0  # grey levels of standard deviation; a face in deep shadow has 5 or more
LEAST_COHERENCE = 0.2  # correlation of neighbouring pixels: 0 for noise, over 0.8 for photographs
LEAST_DETAIL = 0.04  # share of the contrast that is left once smooth shading is taken out
MOST_GRAIN = 2.0  # grey levels of deviation that are put down to the sensor, and not counted as detail


def require_content(grey: np.ndarray, smallest: int) -> None:
    """Raise ``SampleError`` for a picture that is under ``smallest`` px a side, blank, noise or mere shading."""
    height, width = grey.shape
    if min(height, width) < smallest:
        raise SampleError(f"the image is only {width}×{height} pixels; use one of at least {smallest} a side")
    step = max(1, min(height, width) // PROBE_SIDE)
    pixels = np.ascontiguousarray(grey[::step, ::step])
    contrast = _deviation(pixels)
    if contrast < LEAST_CONTRAST:
        raise SampleError("the image is blank; check the camera and the light, and capture it again")
    roughness = min(_mean_square(pixels[1:], pixels[:-1]), _mean_square(pixels[:, 1:], pixels[:, :-1]))
    if 1 - roughness / (2 * contrast**2) < LEAST_COHERENCE:
        raise SampleError("the image is only noise; check the camera and the light, and capture it again")
    small = cv2.resize(pixels.astype(np.float32), (32, 32), interpolation=cv2.INTER_AREA)
    if _deviation((small - cv2.blur(small, (7, 7)))[3:-3, 3:-3]) < LEAST_DETAIL * contrast:
        raise SampleError("the image has no detail; check the focus, and capture it again")


def sharpness(grey: np.ndarray) -> float:
    """How much detail the finest Haar wavelet level has, over the third. It does not depend on contrast.

    A sharp face gives 0.1 to 0.2 and strong noise 1. Blurring or enlarging a picture brings it down to 0.065.
    """
    approximation, finest, diagonal = _haar(grey.astype(np.float32), 1)
    third = _haar(_haar(approximation, 2)[0], 4)[1]
    # Grain is as strong in the diagonal subband, where a picture has little.
    grain = min(diagonal, MOST_GRAIN**2)
    return float(np.sqrt(max(finest - grain, 0) / max(third, 1e-9)))


def _haar(pixels: np.ndarray, step: int) -> tuple[np.ndarray, float, float]:
    """One level's approximation, and the mean power of its straight and of its diagonal details.

    It is not decimated, so it does not matter where an edge falls on the grid.
    """
    a, b, c, d = pixels[:-step, :-step], pixels[:-step, step:], pixels[step:, :-step], pixels[step:, step:]
    falling, rising = a + d, b + c
    return (
        (falling + rising) / 2,
        (_mean_square(a, d) + _mean_square(b, c)) / 4,
        _mean_square(falling, rising) / 4,
    )


def _deviation(pixels: np.ndarray) -> float:
    return cv2.meanStdDev(pixels)[1].item()


def _mean_square(first: np.ndarray, second: np.ndarray) -> float:
    """Of the differences between two pictures."""
    return cv2.norm(first, second, cv2.NORM_L2SQR) / first.size
