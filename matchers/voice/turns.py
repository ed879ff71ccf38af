"""Proposes where the speaker changes in a passage. Whether two people really speak is judged elsewhere."""

import numpy as np

from multibio.matchers.vectors import unit_rows
from multibio.matchers.voice.spectra import running_mean

_REACH = 3  # moments on either side that are averaged: words change within that time, and speakers seldom


def two_sides(moments: np.ndarray, least: int) -> np.ndarray | None:
    """The likeliest split of (moments, dimensions) between two speakers, as a mask.

    The moments are cut in two along their first principal axis, where that explains most of their variance.
    Each side has ``least`` moments or more. None if there are too few for that.
    """
    count = len(moments)
    if count < 2 * least:
        return None
    directions = unit_rows(moments)
    smooth = running_mean(directions - directions.mean(axis=0), _REACH)
    along = np.linalg.eigh(smooth @ smooth.T).eigenvectors[:, -1]
    order, sizes = np.argsort(along), np.arange(least, count - least + 1)
    explained = np.cumsum(along[order] - along.mean())[sizes - 1] ** 2 / (sizes * (count - sizes))
    return np.isin(np.arange(count), order[: sizes[explained.argmax()]])
