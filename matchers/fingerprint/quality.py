"""Whether a picture shows a print at all, and how well a print will match."""

import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.fingerprint.cells import CELL, blur, shrink
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.fingerprint.segmentation import band_pass, crop, find_print
from multibio.matchers.quality import Assessment, rated

# A cell is ridged if a wave of a finger's spacing runs through it. Edges and blurred noise give longer ones.
RIDGED_CLARITY, RIDGED_HEIGHT, RIDGED_PERIOD = 0.4, 0.4, 13.0
LEAST_RIDGED = 450  # cells: a patch of 4.3 mm a side
LEAST_RIDGED_SHARE = 0.15  # of the mask
LEAST_MINUTIAE = 4

# The blocks of a JPEG of noise, and textures such as grass, are ridged here and there, as the poorest prints are.
SURE_RIDGED_SHARE = 0.35  # of the mask; with less, the ridges must also be deep and flow
LEAST_DEPTH = 5.0  # grey levels; prints have 7 or more, and such blocks 1 to 4
LEAST_FLOW, FLOW_REACH = 0.83, 3.0  # how well directions agree over that many cells; noise has 0.81 at most

# A logistic regression of false rejects on the poorer print of a pair, shifted so that 0.5 is one in eight.
CLEAR = 0.5  # the clarity of a cell that counts towards the area
BY_LOG_AREA, BY_MINUTIAE, OFFSET = 1.28, 6.2, -11.3
SMALL = 2500  # cells: 1 cm a side. The regression saw few smaller prints, so they are marked down further.

FAIR_RECORD = 8.0  # the summed quality of a record's minutiae, about 13 of them, that rates 0.5


def assess_image(stages: Stages) -> Assessment:
    """The quality from 0 to 1, and advice if that is poor. A picture of no print raises ``SampleError``."""
    height = np.hypot(stages.enhanced[::CELL, ::CELL], stages.quadrature[::CELL, ::CELL])
    ridged = (stages.clarity > RIDGED_CLARITY) & (height > RIDGED_HEIGHT) & (stages.period < RIDGED_PERIOD)
    area = np.count_nonzero(stages.mask)
    count = np.count_nonzero(ridged)
    too_few = count < max(LEAST_RIDGED, LEAST_RIDGED_SHARE * area)
    if too_few or (count < SURE_RIDGED_SHARE * area and _is_texture(stages)):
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


def _is_texture(stages: Stages) -> bool:
    """Whether the lines are too shallow, or turn too often, to be ridges."""
    inside = stages.mask > 0
    detail = band_pass(stages.scan)
    depth = np.sqrt(shrink(crop(detail, find_print(detail))[0] ** 2))[inside]
    turns = (np.cos(2 * stages.angle), np.sin(2 * stages.angle), 1)
    x, y, weight = (blur(np.multiply(part, inside, dtype=np.float32), FLOW_REACH)[inside] for part in turns)
    return bool(np.median(depth) < LEAST_DEPTH or np.mean(np.hypot(x, y) / weight) < LEAST_FLOW)


def assess_record(minutiae: Minutiae) -> Assessment:
    odds = (minutiae.quality.sum() / FAIR_RECORD) ** 2
    return _by_odds(odds, "the record has few minutiae; capture the whole fingertip")


def _by_odds(odds: float, advice: str) -> Assessment:
    return rated(float(odds / (1 + odds)), advice)
