"""Lines drawn over a photo, such as a capture guide. Everyone's are alike, and an oval passes for a helix.

A drawn line is narrow and sharp, and keeps one grey level for a long way. Folds and hairs do not.
"""

import cv2
import numpy as np

WIDEST = 1 / 20  # of the picture's shorter side
LEAST_HEIGHT = 12  # grey levels by which a line stands out on both sides
CREST = 0.7  # of that height, which a pixel of its crest reaches
STEEP = 0.6  # of that height, which is lost within two pixels anywhere on a line
SHARP = 0.85  # the same, on average
EVEN = 0.07  # of that height: the deviation of a drawn crest's level
BOLD = 120  # grey levels of height, at which a hairline may be three times as uneven from being resampled
SHORTEST_DASH = 12  # px
ONE_INK = 2  # grey levels between dashes of one line
LEAST_LENGTH = 220  # px of all its dashes, which is more than a crease of an ear has

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def drawn_lines(grey: np.ndarray) -> np.ndarray:
    """A mask of the light and dark drawn lines of a ``uint8`` picture, with their soft edges."""
    return _light_lines(grey) | _light_lines(255 - grey)


def painted_over(grey: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The picture with ``lines`` filled in from their sides. The mask may be of a smaller copy."""
    if not lines.any():
        return grey
    return cv2.inpaint(grey, cv2.resize(lines, grey.shape[::-1]), 2, cv2.INPAINT_TELEA)


def _light_lines(grey: np.ndarray) -> np.ndarray:
    side = max(5, int(WIDEST * min(grey.shape)) | 1)
    square = np.ones((side, side), np.uint8)
    height = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, square).astype(np.float32)
    peak = cv2.dilate(height, _NEIGHBOURS, iterations=2)
    drop = cv2.dilate(cv2.morphologyEx(height, cv2.MORPH_GRADIENT, _NEIGHBOURS), _NEIGHBOURS)
    crest = (height >= np.maximum(LEAST_HEIGHT, CREST * peak)) & (drop >= STEEP * peak)
    count, dashes, boxes, _ = cv2.connectedComponentsWithStats(crest.view(np.uint8))
    rim = crest & ~cv2.erode(crest.view(np.uint8), _NEIGHBOURS).view(bool)
    members, levels = dashes[rim], cv2.dilate(grey, _NEIGHBOURS)[rim].astype(float)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(members, values, count) / np.maximum(np.bincount(members, minlength=count), 1)

    level, contrast = mean(levels), mean(peak[rim])
    allowed = EVEN * contrast * (1 + 2 * (contrast / BOLD) ** 2)
    reach = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT])
    lengths = np.maximum(reach, np.bincount(members, minlength=count) / 2)  # a line has a rim on each side
    sharp = mean(drop[rim]) >= SHARP * contrast
    even = np.flatnonzero(
        (mean(np.square(levels - level[members])) < allowed**2) & sharp & (reach >= SHORTEST_DASH)
    )
    same_ink = np.abs(level[even, None] - level[even]) <= np.maximum(ONE_INK, allowed[even, None])
    drawn = np.zeros(count, np.uint8)
    drawn[even[same_ink @ lengths[even] >= LEAST_LENGTH]] = 255
    # A wide line has a crest along each edge, and closing fills what lies between.
    return cv2.dilate(cv2.morphologyEx(drawn[dashes], cv2.MORPH_CLOSE, square), _NEIGHBOURS, iterations=2)
