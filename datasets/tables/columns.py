"""Which columns of a score file are scores, and which are ids, folds, attributes or the labels over again."""

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from multibio.datasets.names import words_of
from multibio.datasets.sample import InputError
from multibio.datasets.tables.numerals import MISSING, is_number
from multibio.datasets.tables.table import Table, column_key

# What a column such as `face_tried` says of the scores in `face`.
_COMPANIONS = QUALITY, TRIED, CALIBRATED, PLAIN = "quality", "tried", "calibrated", "plain_cosine"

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
_SAMPLED_ROWS = 10_000  # that show what kind of values a column holds
_LEAST_ROWS = 30  # under this, real scores may look like anything
_LEAST_REPEATS = 20  # rows that share their sample with an earlier row
_FEW_VALUES = 10  # as of a label with several kinds of impostor
_EVEN = 0.1  # the most by which the sizes of folds differ, as a share
_CHANCE = 3  # standard errors between the classes' means


def companion(table: Table, system: str, what: str) -> str | None:
    """The column that says ``what`` of a matcher, or of a fusion such as ``face+voice``, if there is one."""
    return table.find(f"{system}_{what}", f"{what}_{system}")


def score_columns(
    table: Table, known: Collection[str], genuine: np.ndarray | None, sides: Sequence[np.ndarray]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The columns that hold scores, and a note on each other that has no known use.

    Args:
        known: The names of columns that have another use.
        genuine: (rows,) the labels, if there are any.
        sides: (rows,) each: the number of each row's probe, and of its reference, where the file names them.
    """
    systems = [*table.columns, *(column.rpartition("_")[0] for column in table.columns if "+" in column)]
    used = {companion(table, system, what) for system in systems for what in _COMPANIONS}
    columns = {c: _numbers(table, c) for c in table.columns if c not in used and column_key(c) not in known}
    objections = {c: "does not hold numbers" for c, values in columns.items() if np.isnan(values).all()}
    doubtful = [c for c in columns if c not in objections and not _named_as_score(table, c)]
    objections |= {c: why for c in doubtful if (why := _objection_to_name(c, columns[c]))}
    if len(columns) - len(objections) > 1:  # a lone column can only be the scores
        doubtful = [c for c in doubtful if c not in objections]
        objections |= {c: why for c in doubtful if (why := _objection_to_values(columns[c], genuine, sides))}
    notes = [
        f"Left out the column {c}: it {why}. If it is a matcher, name it." for c, why in objections.items()
    ]
    if len(objections) == len(columns):
        problem = f"{table.name} has no column of scores; its columns are {', '.join(table.columns)}."
        raise InputError(" ".join([problem, *notes]))
    return {c: values for c, values in columns.items() if c not in objections}, notes


def _numbers(table: Table, column: str) -> np.ndarray:
    """A column's numbers, or NaN if it is mostly words. A few words among numbers are an error."""
    try:
        return table.numbers(column, missing=True)
    except InputError:
        filled = (cell for cell in table.cells(column) if cell.lower() not in MISSING)
        if np.mean([*map(is_number, islice(filled, _SAMPLED_ROWS))]) >= 0.5:
            raise
        return np.array(np.nan)


def _named_as_score(table: Table, column: str) -> bool:
    return bool(_SCORE_WORDS.intersection(words_of(column)[-1:]) or companion(table, column, QUALITY))


def _objection_to_name(column: str, values: np.ndarray) -> str:
    """What a column's name says that it is, other than scores; empty if it says nothing of the kind."""
    words = words_of(column)
    if _SIDE_WORDS.intersection(words[:1]) or _ATTRIBUTE_WORDS.intersection(words):
        return "is named as an attribute"
    counting = _COUNT_WORDS - {"index"} if _FINGER_WORDS.intersection(words) else _COUNT_WORDS
    return "is named as an id, a count or a label" if counting.intersection(words) and _whole(values) else ""


def _objection_to_values(values: np.ndarray, genuine: np.ndarray | None, sides: Sequence[np.ndarray]) -> str:
    """Why a column's values are not a matcher's; empty if they could be."""
    present = ~np.isnan(values)
    values = values[present]
    if len(values) < _LEAST_ROWS:
        return ""
    if any(_follows(values, side[present]) for side in sides):
        return "describes one sample, not a comparison"
    if not _whole(values) and len(np.unique(values[:_SAMPLED_ROWS])) > _FEW_VALUES:
        return ""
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
            return "has whole or few values that do not tell genuine from impostor"
    return "has at most two values" if len(distinct) <= 2 else ""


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
