"""How plausible a pose is before any pixel is looked at, in log odds."""

import numpy as np

from multibio.matchers.ear.framing import HEIGHT, magnification
from multibio.matchers.ear.search import tallest_ear

SIZE = 1.0  # lost as an ear's height falls by e: a small one has more places to be found by chance
FILLS = (0.65, 0.85)  # of the picture's height: an ear passes from lying in a picture to filling it

# Each is two values of a measure, and the log odds at each. They are level beyond.
CROP_SHAPE = ((0.6, 0.9), (2.5, -1))  # a tight crop's width over its height: little but an ear is framed so
NARROW = (
    (0.45, 0.8),
    (-4, 0),
)  # of an average ear's width: unless cropped, the head must be seen from the side
WIDE = ((1.3, 1.8), (0, -6))
LEAN = ((-75, -45, 20, 50), (-4, 0, 0, -4))  # degrees clockwise, of a right ear
TINY = ((25, 45), (-4, 0))  # px high: unless cropped, such an ear is that of a face seen from afar


def prior(grey: np.ndarray, pose: np.ndarray) -> float:
    """About 0 for an ordinary close-up, and minus infinity for a pose whose middle is outside the picture."""
    if not np.all((pose[:, 2] > 0) & (pose[:, 2] < grey.shape[::-1])):
        return -np.inf
    scale, area = magnification(pose), np.linalg.det(pose[:, :2])
    share, width = min(1, HEIGHT * scale / tallest_ear(grey)), abs(area) / scale**2
    lean = np.sign(area) * np.degrees(np.arctan2(-pose[0, 1], pose[1, 1]))
    fills = np.interp(share, FILLS, (0, 1))
    as_crop = np.interp(grey.shape[1] / len(grey), *CROP_SHAPE)
    as_part = np.interp(width, *NARROW) + np.interp(HEIGHT * scale, *TINY)
    either_way = SIZE * np.log(share) + np.interp(width, *WIDE) + np.interp(lean, *LEAN)
    return float(either_way + fills * as_crop + (1 - fills) * as_part)
