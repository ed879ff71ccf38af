"""Find a probe's best references without comparing it with all of them in full."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from multibio.matchers.fingerprint.comparison import GATES, compare_prints
from multibio.matchers.fingerprint.prints import MOST_MINUTIAE, Print, Prints
from multibio.matchers.templates import spans, starts_of


class Stage(NamedTuple):
    """A comparison by so many of each print's best minutiae, and the share of all references that it passes."""

    minutiae: int
    gates: tuple[float, float]
    share: float


_UNALIGNED = (np.inf, np.inf)  # every comparison ends at the consensus of its candidates
STAGES = (
    Stage(24, _UNALIGNED, 0.08),
    Stage(MOST_MINUTIAE, _UNALIGNED, 0.015),
    Stage(MOST_MINUTIAE, GATES, 0),
)
LEAST_PASSED = 20  # references, by all stages but the last


def sieve(
    probe: Print, prints: Prints, starts: np.ndarray, keep: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The references that pass each stage, with their scores there. The last are ``keep``, compared in full.

    Reference ``i`` is the prints from ``starts[i]`` to ``starts[i + 1]``, and scores as the best of them.
    """
    passed, sizes = np.arange(len(starts) - 1), np.diff(starts)
    for stage in STAGES:
        rows = spans(starts[passed], sizes[passed])
        scores = compare_prints(probe, prints, rows, stage.gates, stage.minutiae).scores
        scores = np.maximum.reduceat(scores, starts_of(sizes[passed])[:-1])
        count = max(round(stage.share * len(sizes)), LEAST_PASSED, keep) if stage.share else keep
        best = np.sort(np.argpartition(-scores, min(count, len(passed)) - 1)[:count])
        passed = passed[best]
        yield passed, scores[best]
