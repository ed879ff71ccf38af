"""Making up for poor light before a network sees a picture."""

import cv2
import numpy as np

HIGHLIGHT = 200  # grey level to which the brightest parts are raised
MOST_GAIN = 8  # more would only amplify noise
MID_TONE = 0.45  # of full scale, to which the mean is raised
LEAST_GAMMA = 0.4


def brighten(rgb: np.ndarray) -> np.ndarray:
    """Raise the gain and then the shadows, judging by the picture's middle. A well-lit one stays as it is."""
    height, width = rgb.shape[:2]
    middle = rgb[height // 4 : height - height // 8, width // 5 : width - width // 5]
    counts = np.bincount(cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).ravel(), minlength=256)
    shares, levels = counts / counts.sum(), np.arange(256)
    gain = np.clip(HIGHLIGHT / max(int(np.searchsorted(shares.cumsum(), 0.98)), 1), 1, MOST_GAIN)
    raised = np.minimum(gain * levels / 255, 1)
    gamma = max(np.log(MID_TONE) / np.log(np.clip(shares @ raised, 0.01, MID_TONE)), LEAST_GAMMA)
    return cv2.LUT(rgb, np.rint(255 * raised**gamma).astype(np.uint8))
