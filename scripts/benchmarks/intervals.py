"""How often a 95% interval holds the true rate, on synthetic errors that some people make far more than others.

Usage: python -m scripts.benchmarks.intervals
"""

import numpy as np
from scipy.special import ndtri

from multibio.fusion.metrics.figures import Estimate

SHARED = 0.4  # of the variance of a comparison's score, that comes from who was compared


def coverage(people: int, trials: int, rate: float, runs: int = 400) -> tuple[float, float]:
    """The share of runs in which the interval of an FNMR, and of an FMR, holds it. ``trials`` are a person's."""
    random, held = np.random.default_rng(0), []
    first = np.repeat(np.arange(people), trials)

    def errors(of_people: np.ndarray) -> np.ndarray:
        return SHARED**0.5 * of_people + (1 - SHARED) ** 0.5 * random.normal(size=len(first)) < ndtri(rate)

    for _ in range(runs):
        own, likeness = random.normal(size=people), random.normal(size=(people, people))
        second = (first + random.integers(1, people, len(first))) % people
        # Half of a pair's part is that each resembles anyone, and half that the two resemble each other.
        pair = (own[first] + own[second] + likeness[first, second] + likeness[second, first]) / 2
        found = (
            Estimate.of_failures(errors(own[first]), first),
            Estimate.of_pairs(errors(pair), first, second),
        )
        held.append([one.low <= rate <= one.high for one in found])
    fnmr, fmr = np.mean(held, axis=0)
    return fnmr, fmr


if __name__ == "__main__":
    print("people  trials each  rate  FNMR held  FMR held")
    for people, trials, rate in ((10, 30, 0.05), (25, 12, 0.05), (25, 12, 0.01), (100, 12, 0.02)):
        fnmr, fmr = coverage(people, trials, rate)
        print(f"{people:6}{trials:13}{rate:6.0%}{fnmr:11.1%}{fmr:10.1%}")
