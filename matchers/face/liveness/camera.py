"""A camera's threshold from its own live frames. Scores shift with the camera, for attacks as for live faces."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from multibio.datasets import InputError
from multibio.matchers.liveness import LOWEST_THRESHOLD, Camera

FEWEST_FRAMES = 10
MOST_STRAYS = 0.1  # of the frames, that may be clear attacks; those are left out
LEAST_DEVIATION = 1.5  # half that of news photos: frames of one sitting understate how much people differ

# A camera that flatters live faces also flatters prints, so there more refusals are worth their price.
REFUSED = (0.01, 0.05)  # shares of new live faces, on an ordinary camera and on one that flatters
FLATTERING = (0.0, 2.0)  # thresholds at the first share, between which one turns into the other


def fit_camera(scores: Sequence[float]) -> Camera:
    """The threshold is a lower prediction bound of a Gaussian, so it is laxer when there are few frames."""
    live = np.array([score for score in scores if score >= LOWEST_THRESHOLD])
    if len(scores) - len(live) > MOST_STRAYS * len(scores):
        raise InputError(
            "too many of these frames look like attacks; give only live ones, or use another camera"
        )
    if len(live) < FEWEST_FRAMES:
        raise InputError(
            f"learning a camera takes {FEWEST_FRAMES} usable frames or more, and there are {len(live)}"
        )
    deviation = max(live.std(ddof=1), LEAST_DEVIATION) * np.sqrt(1 + 1 / len(live))
    lax, strict = live.mean() + stdtrit(len(live) - 1, REFUSED) * deviation
    threshold = lax + np.interp(lax, FLATTERING, (0, strict - lax))
    return Camera(round(max(float(threshold), LOWEST_THRESHOLD), 4), len(live))
