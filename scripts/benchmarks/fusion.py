"""The fusion methods on NIST's bssr1: genuine accepts at 0.01% false accepts, over half splits by person.

A method is fitted on the comparisons among one half of the people, and measured on those among the other half.
Usage: python -m scripts.benchmarks.fusion [METHOD...] [--splits 100]
"""

import argparse
import time
from collections.abc import Iterator, Sequence

import numpy as np

from multibio.datasets.tables.scores import read_scores
from multibio.fusion import DEFAULT_METHOD, METHODS, make_method
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.rates import fnmr_at
from scripts.harness.protocols import data_folder

FMR = 0.0001
SUBSETS = (("face_c", "face_g", "finger_left", "finger_right"), ("face_g", "finger_left"))

Halves = Sequence[tuple[np.ndarray, np.ndarray]]


def bssr1() -> tuple[dict[str, np.ndarray], Comparisons]:
    """Each matcher's scores, with the failure value -1 left in."""
    file = read_scores(data_folder() / "scores/bssr1.csv.gz")
    assert file.people is not None
    comparisons = Comparisons(file.labels(), *file.people, *file.people)
    return dict(zip(file.matchers, file.scores.T, strict=True)), comparisons


def half_splits(comparisons: Comparisons, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit on and the rows to measure on. No person is in both."""
    for seed in range(count):
        known = np.random.default_rng(seed).permutation(comparisons.people) < comparisons.people // 2
        ours, theirs = known[comparisons.probe_person], known[comparisons.reference_person]
        yield np.flatnonzero(ours & theirs), np.flatnonzero(~ours & ~theirs)


def accepts(scores: np.ndarray, genuine: np.ndarray, fmr: float = FMR) -> float:
    """The percentage of genuine comparisons that pass."""
    return 100 * (1 - fnmr_at(scores[genuine], scores[~genuine], fmr))


def method_accepts(name: str, scores: np.ndarray, comparisons: Comparisons, halves: Halves) -> np.ndarray:
    """The genuine accepts of each split."""
    results = []
    for known, unseen in halves:
        train, test = comparisons[known], comparisons[unseen]
        method = make_method(name).fit(scores[known], train.genuine, train.probe, train.reference)
        fused = method.decision_function(scores[unseen], test.probe, test.reference)
        results.append(accepts(fused, test.genuine))
    return np.array(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "methods", nargs="*", default=[n for n in METHODS if "quality" not in METHODS[n].needs]
    )
    parser.add_argument("--splits", type=int, default=100)
    options = parser.parse_args()
    columns, comparisons = bssr1()
    halves = list(half_splits(comparisons, options.splits))
    for name, column in columns.items():
        print(f"{name:18}{np.mean([accepts(column[r], comparisons.genuine[r]) for _, r in halves]):6.2f}")
    print(f"\nMean, and difference from {DEFAULT_METHOD} with its standard error, for:", *SUBSETS, sep="\n  ")
    tables, default = [np.stack([columns[name] for name in subset], axis=1) for subset in SUBSETS], None
    for name in dict.fromkeys([DEFAULT_METHOD, *options.methods]):
        start = time.process_time()
        results = np.array([method_accepts(name, table, comparisons, halves) for table in tables])
        default = results if default is None else default
        cells = (
            f"{own.mean():6.2f} ({gap.mean():+6.2f} ± {gap.std() / len(gap) ** 0.5:.2f})"
            for own, gap in zip(results, results - default, strict=True)
        )
        print(f"{name:18}{'   '.join(cells)}   {time.process_time() - start:5.1f} s", flush=True)


if __name__ == "__main__":
    main()
