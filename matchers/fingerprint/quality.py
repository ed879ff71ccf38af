"""Whether a picture shows a print at all, and how well a print will match."""

import cv2
import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.fingerprint.cells import CELL
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.quality import Assessment, rated

# A cell is ridged if a wave of a finger's spacing runs through it. Edges and blurred noise give longer ones.
RIDGED_CLARITY, RIDGED_HEIGHT, RIDGED_PERIOD = 0.4, 0.4, 13.0
LEAST_RIDGED = 450  # cells: a patch of 4.3 mm a side
LEAST_RIDGED_SHARE = 0.15  # of the mask
LEAST_MINUTIAE = 4

# A logistic regression of false rejects on the poorer print of a pair, shifted so that 0.5 is one in eight.
CLEAR = 0.5  # the clarity of a cell that counts towards the area
BY_LOG_AREA, BY_MINUTIAE, OFFSET = 1.28, 6.2, -11.3
SMALL = 2500  # cells: 1 cm a side. The regression saw few smaller prints, so they are marked down further.

FAIR_RECORD = 8.0  # the summed quality of a record's minutiae, about 13 of them, that rates 0.5


def assess_image(stages: Stages) -> Assessment:
    """The quality from 0 to 1, and advice if that is poor. A picture of no print raises ``SampleError``."""
    height = cv2.magnitude(stages.enhanced[::CELL, ::CELL], stages.quadrature[::CELL, ::CELL])
    ridged = (stages.clarity > RIDGED_CLARITY) & (height > RIDGED_HEIGHT) & (stages.period < RIDGED_PERIOD)
    area = np.count_nonzero(stages.mask)
    if np.count_nonzero(ridged) < max(LEAST_RIDGED, LEAST_RIDGED_SHARE * area):
        raise SampleError(
            "the image shows no fingerprint, or too little of one; press the finger flat on the sensor"
        )
    if len(stages.minutiae.x) < LEAST_MINUTIAE:
        raise SampleError("the image has lines but too few minutiae; capture the middle of the fingertip")
    clear = np.count_nonzero(stages.clarity > CLEAR)
    odds = np.exp(BY_LOG_AREA * np.log1p(clear) + BY_MINUTIAE * stages.minutiae.quality.mean() + OFFSET)
    if area < SMALL:
        return _by_odds(
            odds * area / SMALL, "the print is small; press the whole fingertip flat on the sensor"
        )
    return _by_odds(
        odds, "the ridges are unclear; clean the sensor, and wipe a wet finger or moisten a dry one"
    )


def assess_record(minutiae: Minutiae) -> Assessment:
    odds = (minutiae.quality.sum() / FAIR_RECORD) ** 2
    return _by_odds(odds, "the record has few minutiae; capture the whole fingertip")


def _by_odds(odds: float, advice: str) -> Assessment:
    return rated(float(odds / (1 + odds)), advice)
