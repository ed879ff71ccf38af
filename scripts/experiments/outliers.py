"""Section 3.4.3 of Nandakumar (2005): outliers among the fingerprint scores that a normalisation is fitted on.

The users and splits are those of ``normalization.py``. The outliers are labelled genuine, since tanh
looks at no other scores.
Usage: python -m scripts.experiments.outliers
"""

import numpy as np

from multibio.fusion.normalization.normalizer import Normalizer
from scripts.experiments.normalization import DISTANCES, TRAITS, Table, fused_accepts, splits

FINGERPRINT = TRAITS.index("fingerprint")
NORMALIZATIONS = ("minmax", "zscore", "tanh")
FACTORS = (1, 1.5, 2, 10)
FEW = 0.01  # of the genuine scores


def greatest_score(train: Table, factor: float) -> Table:
    """One score becomes so many times the greatest."""
    return _with_outliers(train, 1, factor * np.nanmax(train.scores[:, FINGERPRINT]))


def standard_deviation(train: Table, factor: float) -> Table:
    """A few scores become large enough to multiply the standard deviation by about that factor."""
    scores, count = train.scores[:, FINGERPRINT], round(FEW * train.genuine.sum())
    value = np.nanmean(scores) + np.nanstd(scores) * np.sqrt((factor**2 - 1) * len(scores) / count)
    return _with_outliers(train, count, value) if factor > 1 else train


def _with_outliers(train: Table, count: int, value: float) -> Table:
    scores = train.scores.copy()
    scores[np.flatnonzero(train.genuine)[:count], FINGERPRINT] = value
    return Table(scores, train.genuine)


def scale(normalize: str, train: Table) -> float:
    """What the normalisation divides fingerprint scores by."""
    return Normalizer(normalize, DISTANCES).fit(*train).parameters_[FINGERPRINT, 1]


def main() -> None:
    halves = list(splits())
    print("Genuine accepts % of the sum at 0.1% false accepts (the fingerprint's weight, 1 without outliers)")
    print(f"{'':26}" + "".join(f"{name:>15}" for name in NORMALIZATIONS))
    for spoil in (greatest_score, standard_deviation):
        for factor in FACTORS:
            cells = []
            for name in NORMALIZATIONS:
                results = [
                    (fused_accepts("sum", name, spoilt, test), scale(name, train) / scale(name, spoilt))
                    for train, test in halves
                    for spoilt in [spoil(train, factor)]
                ]
                cells.append("{:8.1f} ({:.2f})".format(*np.mean(results, axis=0)))
            print(f"{spoil.__name__.replace('_', ' ')} x {factor}".ljust(26) + "".join(cells))


if __name__ == "__main__":
    main()
