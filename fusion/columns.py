"""What one matcher's labelled scores show: which way they run, their spread, and where the classes meet."""

import numpy as np

_FENCE = 4  # interquartile ranges under the median: 5.4 standard deviations of a Gaussian
_CLEAR_ERRORS, _CLEAR_AREA = 3, 0.25  # an area under the ROC so far under a half, or this low, is no chance


def split_classes(scores: np.ndarray, genuine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The genuine and the impostor scores of a column, without the missing ones."""
    present = ~np.isnan(scores)
    return scores[present & genuine], scores[present & ~genuine]


def is_distance(genuine: np.ndarray, impostor: np.ndarray) -> bool:
    """Whether genuine scores are clearly the lower: by three standard errors, or in three pairs of four."""
    impostor = np.sort(impostor)
    beaten = np.searchsorted(impostor, genuine, "left") + np.searchsorted(impostor, genuine, "right")
    error = np.sqrt((1 / len(genuine) + 1 / len(impostor)) / 12)  # of the area under the ROC, at chance
    return bool(beaten.mean() / (2 * len(impostor)) < max(0.5 - _CLEAR_ERRORS * error, _CLEAR_AREA))


def first_positive(*spreads: float) -> float:
    """The first measure of spread that is not zero, or else 1."""
    return float(next((spread for spread in spreads if spread > 0), 1.0))


def spread(scores: np.ndarray) -> float:
    """The interquartile range, or the standard deviation where most scores tie."""
    return first_positive(np.ptp(np.quantile(scores, [0.25, 0.75])), scores.std())


def low_fence(impostor: np.ndarray) -> float:
    """A bound under all ordinary impostor scores. Matchers often mark a failure with a value far below it."""
    return float(np.median(impostor) - _FENCE * spread(impostor))


def crossing(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The score as likely in one class as in the other, which is the threshold of least FMR + FNMR."""
    genuine, impostor = np.sort(genuine), np.sort(impostor)
    rejected = np.searchsorted(impostor, genuine)
    best = np.argmin(np.arange(len(genuine)) / len(genuine) - rejected / len(impostor))
    return float((genuine[best] + impostor[max(rejected[best] - 1, 0)]) / 2)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most ``most`` of the rows, picked at random but always the same."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
