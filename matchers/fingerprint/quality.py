"""How well a print will match."""

import numpy as np

from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.minutiae import Minutiae
from multibio.matchers.quality import Assessment, rated

# A logistic regression of false rejects on the poorer print of a pair, shifted so that 0.5 is one in eight.
CLEAR = 0.5  # the clarity of a cell that counts towards the area
BY_LOG_AREA, BY_MINUTIAE, OFFSET = 1.28, 6.2, -11.3
SMALL = 2500  # cells: 1 cm a side. The regression saw few smaller prints, so they are marked down further.
COARSE, BY_COARSENESS = 300, 6  # dpi under which fine ridges merge, and the power by which the odds then fall

FAIR_RECORD = 8.0  # the summed quality of a record's minutiae, about 13 of them, that rates 0.5


def assess_image(stages: Stages) -> Assessment:
    """The quality from 0 to 1, and advice if that is poor."""
    area = np.count_nonzero(stages.mask)
    clear = np.count_nonzero(stages.clarity > CLEAR)
    odds = np.exp(BY_LOG_AREA * np.log1p(clear) + BY_MINUTIAE * stages.minutiae.quality.mean() + OFFSET)
    odds *= min(area / SMALL, 1) * min(stages.dpi / COARSE, 1) ** BY_COARSENESS
    if stages.dpi < COARSE:
        return _by_odds(odds, "the image is coarse; capture or scan it at 500 dpi, and do not shrink it")
    if area < SMALL:
        return _by_odds(odds, "the print is small; press the whole fingertip flat on the sensor")
    return _by_odds(
        odds, "the ridges are unclear; clean the sensor, and wipe a wet finger or moisten a dry one"
    )


def assess_record(minutiae: Minutiae) -> Assessment:
    odds = (minutiae.quality.sum() / FAIR_RECORD) ** 2
    return _by_odds(odds, "the record has few minutiae; capture the whole fingertip")


def _by_odds(odds: float, advice: str) -> Assessment:
    return rated(float(odds / (1 + odds)), advice)
