"""Real against virtual users, after Scheidat and Vielhauer (2007), on NIST's bssr1.

Its 517 people are real. Shuffling them, the paper's scheme (iii), leaves each matcher's scores as they are and
breaks only the tie between one person's traits. Fusion is by EER weights, fitted on other people.
Usage: python -m scripts.experiments.virtual_users
"""

import numpy as np

from multibio.datasets.virtual import pair_people
from multibio.fusion import make_method
from multibio.fusion.methods.validation import cross_validate
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.rates import Rates
from scripts.benchmarks.fusion import bssr1
from scripts.harness.protocols import FMR

SHUFFLES = 20
PAIRS = (
    ("face_c", "finger_right"),
    ("face_g", "finger_left"),
    ("finger_left", "finger_right"),
    ("face_c", "face_g"),
)


def shuffled(scores: np.ndarray, comparisons: Comparisons, seed: int) -> np.ndarray:
    """A matcher's scores, once each person has taken that trait from someone else."""
    names = [*map(str, range(comparisons.people))]
    donor = np.empty(len(names), int)
    for user in pair_people({"kept": names, "taken": names}, "shuffle", seed).users.values():
        donor[int(user["kept"])] = int(user["taken"])
    matrix = np.empty((len(names), len(names)))
    matrix[comparisons.probe_person, comparisons.reference_person] = scores
    return matrix[donor[comparisons.probe_person], donor[comparisons.reference_person]]


def errors(first: np.ndarray, second: np.ndarray, comparisons: Comparisons) -> np.ndarray:
    """The fusion's EER, and its FNMR at 0.1% false matches, in percent."""
    method = make_method("eer-weighted", "zscore", distances=())
    fused = cross_validate(method, np.stack([first, second], axis=1), comparisons)
    rates = Rates.of(fused[comparisons.genuine], fused[~comparisons.genuine])
    return 100 * np.array([rates.eer(), rates.fnmr(rates.threshold(FMR))])


def main() -> None:
    columns, comparisons = bssr1()
    print(f"Real users, then the mean (least to greatest) of {SHUFFLES} shuffles")
    for names in PAIRS:
        kept, taken = (columns[name] for name in names)
        real = errors(kept, taken, comparisons)
        virtual = [errors(kept, shuffled(taken, comparisons, seed), comparisons) for seed in range(SHUFFLES)]
        correlation = np.corrcoef(kept[comparisons.genuine], taken[comparisons.genuine])[0, 1]
        print(f"{' + '.join(names)}: genuine scores correlate by {correlation:.2f}")
        for figure, own, others in zip(("EER", "FNMR at 0.1%"), real, np.transpose(virtual), strict=True):
            print(f"  {figure:14}{own:6.2f}{others.mean():8.2f} ({others.min():.2f} to {others.max():.2f})")


if __name__ == "__main__":
    main()
