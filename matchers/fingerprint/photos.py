"""Tell a camera's photo of a finger from a print.

A photo shows ridges only by their shading, on curved skin and at an unknown scale, so it cannot be compared. In a
print, ridges are far darker than the valleys, which have the colour of the paper or the sensor.
"""

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers.fingerprint.cells import CELL, shrink
from multibio.matchers.fingerprint.extractor import Stages

# The depth of the deeper ridges, as their contrast over the brightness there. The public photos have 0.01 to 0.07.
DEEPER = 80  # the percentile of the cells
DEEP = 0.11  # only a print has more
SHALLOW = 0.07  # and only a faint one less

SHADING = 8.0  # times the ridges' contrast; a finger's body and its background differ by more
SHADING_REACH = 20  # cells around the ridges in which that is measured
LETTERING = 9  # cells; a median this wide wipes out text and rules
EXTREMES = (3, 97)  # percentiles
SKIN_HUES = (3, 21)  # OpenCV's, of 180; red ink lies under them and manila paper above
SKIN_SATURATION = 45  # of 255
BACKGROUND = 0.2  # of a photo at least is not skin, unless the finger fills it


def is_photo(sample: Sample, finger: Stages) -> bool:
    """Whether the ridges that were found in a sample are those of bare skin."""
    height, width = (side - side % CELL for side in finger.scan.shape)
    brightness = shrink(finger.scan[:height, :width])
    inside = finger.mask > 0
    rows, columns = (
        index + start // CELL for index, start in zip(np.nonzero(inside), finger.corner[::-1], strict=True)
    )
    contrast = finger.contrast[inside]
    depth = np.percentile(contrast / (brightness[rows, columns] + 1.0), DEEPER)
    if depth > DEEP:
        return False

    colours = cv2.resize(
        read_image(sample, "RGB").pixels, brightness.shape[::-1], interpolation=cv2.INTER_AREA
    )
    hue, saturation, _ = cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2HSV))
    skin = (hue >= SKIN_HUES[0]) & (hue <= SKIN_HUES[1]) & (saturation >= SKIN_SATURATION)
    if skin[rows, columns].mean() > 0.5 and (depth < SHALLOW or np.mean(~skin) > BACKGROUND):
        return True
    around = tuple(
        slice(max(own.min() - SHADING_REACH, 0), own.max() + SHADING_REACH) for own in (rows, columns)
    )
    shading = np.ptp(np.percentile(cv2.medianBlur(brightness, LETTERING)[around], EXTREMES))
    return bool(depth < SHALLOW and shading > SHADING * np.percentile(contrast, DEEPER))
