"""Stripes that run across a whole picture, as a flickering lamp, blinds or a sensor's rows leave them.

On a finger they pass for creases. They are told apart by going on in a straight line beyond it.
"""

import cv2
import numpy as np

BLACK = 8  # grey levels added before the logarithm, so that grain stays small; darker pixels are clipped
WHITE = 253  # grey level: from here up a pixel is clipped, and says nothing about the light
RIM = slice(4, 8)  # px from the frame: the lines that are taken to be background
PLAIN_RIM = 0.013  # log brightness: on plain paper, nine in ten steps of two pixels stay under this
MOST_DIRECTIONS = 2  # a grid has two
SPECTRUM = 512  # px a side
ANGLES = 720  # over a full turn, at which the spectrum is read
LEAST_PROMINENCE = 6  # the power in the stripes' direction over that in the median direction
FINE_TURNS = np.radians(np.linspace(-0.6, 0.6, 13))
LEAST_PIXELS = 12  # unclipped ones on a line, for its brightness to be believed
WIDEST = 25  # px, a Gaussian's σ: slower changes are uneven light, which the background's fit takes care of


def find_stripes(pixels: np.ndarray) -> np.ndarray | None:
    """What stripes add to the log brightness of each pixel of an RGB picture. None if there are none."""
    green = pixels[..., 1]
    logs, stripes = _logs(green), None
    known = np.where((green > BLACK) & (green < WHITE), logs, np.nan)
    for _ in range(MOST_DIRECTIONS):
        if (angle := _direction(logs)) is None:
            break
        angle = max(angle + FINE_TURNS, key=lambda turned: _agreement(logs, turned))
        found = _stripes_at(known, angle)
        logs, known, stripes = logs - found, known - found, found if stripes is None else stripes + found
    return stripes


def without_stripes(pixels: np.ndarray, stripes: np.ndarray) -> np.ndarray:
    evened = (pixels + np.float32(BLACK)) * np.exp(-stripes)[..., None] - BLACK
    return np.where(pixels < WHITE, np.rint(evened).clip(0, 255).astype(np.uint8), pixels)


def _logs(grey: np.ndarray) -> np.ndarray:
    return np.log(grey + np.float32(BLACK))


def rim_roughness(pixels: np.ndarray) -> float:
    """The large steps in log brightness along the frame's second roughest side. A sleeve crosses the roughest."""
    grey = pixels[..., 1]
    sides = (
        _logs(side.mean(axis=0)) for turned in (grey, grey.T) for side in (turned[RIM], turned[::-1][RIM])
    )
    return sorted(np.sort(abs(side[2:] - side[:-2]))[int(0.9 * len(side))] for side in sides)[-2]


def _detail(logs: np.ndarray) -> np.ndarray:
    """Fine changes, with the hand's edges cut down to the size of the rest."""
    detail = logs - cv2.blur(logs, (5, 5))
    limit = np.quantile(abs(detail[::3, ::3]), 0.8)
    return detail.clip(-limit, limit)


def _direction(logs: np.ndarray) -> float | None:
    """The angle from the vertical, in radians, at which stripes follow each other, if any angle stands out."""
    detail = _detail(logs[:SPECTRUM, :SPECTRUM])
    padded = np.pad(detail, [(0, SPECTRUM - side) for side in detail.shape])
    real, imaginary = cv2.split(cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT))
    power = np.fft.fftshift(real**2 + imaginary**2)
    middle = SPECTRUM // 2
    rays = cv2.warpPolar(power, (middle, ANGLES), (middle, middle), middle - 1, cv2.INTER_LINEAR).sum(axis=1)
    if rays.max() <= LEAST_PROMINENCE * np.median(rays):
        return None
    return float((np.pi - 2 * np.pi * rays.argmax() / ANGLES) % np.pi - np.pi / 2)


def _levelled(picture: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """The picture turned so that the stripes are rows, with NaN beyond its frame, and each pixel's row there."""
    height, width = picture.shape
    across, along = np.array([np.sin(angle), np.cos(angle)]), np.array([np.cos(angle), -np.sin(angle)])
    reach = int(np.hypot(height, width) / 2) + 1
    start = np.array([width // 2, height // 2]) - reach * (across + along)
    matrix = np.column_stack([4 * along, across, start])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    turned = cv2.warpAffine(picture, matrix, (reach // 2, 2 * reach), flags=flags, borderValue=(np.nan,))
    return turned, np.append(across, -start @ across)


def _agreement(logs: np.ndarray, angle: float) -> float:
    """How well the steps from line to line agree along the lines at an angle."""
    steps = np.sign(np.diff(_levelled(logs, angle)[0], axis=0))
    return float(np.square(np.nansum(steps, axis=1)).sum())


def _stripes_at(logs: np.ndarray, angle: float) -> np.ndarray:
    """The median step from each line to the next, added up. The hand's own edges are too short to move it."""
    turned, (by_x, by_y, first) = _levelled(logs, angle)
    steps = np.sort(np.diff(turned, axis=0), axis=1)
    counts = np.isfinite(steps).sum(axis=1)
    medians = np.where(counts >= LEAST_PIXELS, steps[np.arange(len(steps)), counts // 2], 0)
    profile = np.cumsum(np.append(0, medians))[:, None]
    profile -= cv2.GaussianBlur(profile, (1, 0), 0, sigmaY=WIDEST)
    profile -= np.quantile(
        profile, 0.8
    )  # the lit stripes stay as they are, since paper is often clipped there
    y, x = np.indices(logs.shape)
    return np.interp(by_x * x + by_y * y + first, np.arange(len(profile)), profile[:, 0]).astype(np.float32)
