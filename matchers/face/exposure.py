"""Making up for poor light before a network sees a picture."""

import math

import cv2
import numpy as np

HIGHLIGHT = 200  # grey level to which the brightest parts are raised
UNDER_HIGHLIGHT = 0.98  # share of the pixels that are darker than those parts
MOST_GAIN = 8  # more would only amplify noise
MID_TONE = 0.45  # of full scale, to which the mean is raised
DARKEST_MEAN = 0.01  # of full scale, so that a black picture has a gamma too
LEAST_GAMMA = 0.4

_LEVELS = np.arange(256) / 255


def brighten(rgb: np.ndarray) -> np.ndarray:
    """Raise the gain and then the shadows, judging by the picture's middle. A well-lit one stays as it is."""
    height, width = rgb.shape[:2]
    middle = rgb[height // 4 : height - height // 8, width // 5 : width - width // 5]
    grey = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY)
    shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel().astype(float) / grey.size
    gain = min(max(HIGHLIGHT / max(int(shares.cumsum().searchsorted(UNDER_HIGHLIGHT)), 1), 1), MOST_GAIN)
    raised = np.minimum(gain * _LEVELS, 1)
    mean = min(max(float(shares @ raised), DARKEST_MEAN), MID_TONE)
    gamma = max(math.log(MID_TONE) / math.log(mean), LEAST_GAMMA)
    return rgb if gain == gamma == 1 else cv2.LUT(rgb, np.rint(255 * raised**gamma).astype(np.uint8))
