"""Which columns of a score file are scores, and which are ids, folds, attributes or the labels over again."""

from collections.abc import Sequence

import numpy as np

from multibio.datasets.names import words_of

_SCORE_WORDS = {"score", "similarity", "sim", "distance", "dist", "cosine", "llr"}
_SIDE_WORDS = {"probe", "query", "reference", "ref"}  # as a first word: `probe_yaw` describes one sample
_ATTRIBUTE_WORDS = {
    *("age", "gender", "sex", "quality", "yaw", "pitch", "duration", "threshold"),
    *("time", "timestamp", "date", "year", "ms", "seconds", "latency", "elapsed"),
}
# These count only over whole numbers, as a product may well be called `voice_id`.
_COUNT_WORDS = {
    *(
        "id",
        "index",
        "idx",
        "row",
        "no",
        "num",
        "number",
        "pair",
        "trial",
        "fold",
        "split",
        "session",
        "rank",
    ),
    *("subject", "person", "label", "class", "target", "truth", "same", "genuine", "decision", "prediction"),
}
_FINGER_WORDS = {"left", "right", "l", "r", "finger", "fingerprint"}  # beside these, `index` is a finger
_LEAST_ROWS = 30  # under this, real scores may look like anything
_LEAST_REPEATS = 20  # rows that share their sample with an earlier row
_FEW_VALUES = 10  # as of a label with several kinds of impostor
_EVEN = 0.1  # the most by which the sizes of folds differ, as a share
_CHANCE = 3  # standard errors between the classes' means


def named_as_score(column: str) -> bool:
    return bool(_SCORE_WORDS.intersection(words_of(column)[-1:]))


def objection_to_name(column: str, values: np.ndarray) -> str:
    """What a column's name says that it is, other than scores; empty if it says nothing of the kind."""
    words = words_of(column)
    if _SIDE_WORDS.intersection(words[:1]) or _ATTRIBUTE_WORDS.intersection(words):
        return "is named as an attribute"
    counting = _COUNT_WORDS - {"index"} if _FINGER_WORDS.intersection(words) else _COUNT_WORDS
    return "is named as an id, a count or a label" if counting.intersection(words) and _whole(values) else ""


def objection_to_values(values: np.ndarray, genuine: np.ndarray | None, sides: Sequence[np.ndarray]) -> str:
    """Why a column's values are not a matcher's; empty if they could be.

    Args:
        values: (rows,) NaN where missing.
        genuine: (rows,) the labels, if there are any.
        sides: (rows,) each: the number of each row's probe, and of its reference, where the file names them.
    """
    present = ~np.isnan(values)
    values = values[present]
    if len(values) < _LEAST_ROWS:
        return ""
    if any(_follows(values, side[present]) for side in sides):
        return "describes one sample, not a comparison"
    if not _whole(values):
        return "has one value" if values.min() == values.max() else ""
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    steps = np.diff(values)
    evenly_filled = np.ptp(distinct) < 2 * len(distinct) and np.ptp(counts) <= _EVEN * counts.min()
    if len(distinct) > 2 and (evenly_filled or np.median(steps) == 1):
        return "numbers the rows or their groups"
    if genuine is not None:
        labels = genuine[present]
        copied = len(distinct) <= _FEW_VALUES and _follows(labels, which)
        if copied or (steps.min() >= 0 and np.count_nonzero(np.diff(labels)) == 1):  # or rising, by class
            return "gives the labels away"
        if _at_chance(values[labels], values[~labels]):
            return "has whole numbers that do not tell genuine from impostor"
    return "is a flag" if len(distinct) <= 2 else ""


def _whole(values: np.ndarray) -> bool:
    return bool((np.isnan(values) | (values == np.floor(values))).all() and not np.isinf(values).any())


def _follows(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each group has one value, and enough rows share a group to show it."""
    of_group = np.zeros(groups.max() + 1, values.dtype)
    of_group[groups] = values
    repeats = len(groups) - np.count_nonzero(np.bincount(groups))
    return bool(repeats >= _LEAST_REPEATS and (of_group[groups] == values).all())


def _at_chance(genuine: np.ndarray, impostor: np.ndarray) -> bool:
    if min(len(genuine), len(impostor)) < _LEAST_ROWS:
        return False
    error = np.sqrt(genuine.var() / len(genuine) + impostor.var() / len(impostor))
    return bool(abs(genuine.mean() - impostor.mean()) < _CHANCE * error)
