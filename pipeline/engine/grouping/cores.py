"""The sure part of each person's samples, by SciPy's average linkage of calibrated scores.

Only samples that a chain of high scores connects can end up together, so each such component is linked alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, leaves_list, linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.spatial.distance import squareform

from multibio.datasets.notices import progress
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.pipeline.engine.grouping.heap import Heap
from multibio.pipeline.execution import parallel

FALSE_LINKS = 0.03
"""The pairs of strangers that may reach the threshold by chance, for each person who is found twice or more."""

MOST_SHOWN = 16
"""A larger core would fill its samples' lists of neighbours, so ``_EXEMPLARS`` of them stand for it."""

_EXEMPLARS = 8
_NEIGHBOURS = 64  # of each sample: enough to reach past a few whole cores
_MOST_LINKED = (
    256  # samples in one matrix; a larger component is linked in parts, which meet in the next pass
)
_COUNT_STEP = 1.2  # ratio between the numbers of people for which the threshold is tried


@dataclass(frozen=True, eq=False)
class Cores:
    """Every sample is in one core, perhaps alone.

    Attributes:
        label: (samples,) each one's core, as the number of a sample in it.
        score: (samples,) each one's mean score with the others of its core; NaN if it is alone.
        shown: The numbers of the samples that stand for their cores: all of a small core, a few of a large one.
        neighbours: The scores of those with their nearest: (samples, samples).
        threshold: The mean score that linked two parts of a core.
    """

    label: np.ndarray
    score: np.ndarray
    shown: np.ndarray
    neighbours: csr_array
    threshold: float


def find_cores(heap: Heap, false_links: float = FALSE_LINKS) -> Cores:
    """Link the heap, thin the large cores to exemplars, and repeat on what is left until none is large."""
    everyone = np.arange(len(heap))
    shown, exemplar, score = everyone, everyone.copy(), np.full(len(heap), np.nan)
    while True:
        neighbours = heap.neighbours(shown, _NEIGHBOURS)
        threshold = _threshold(neighbours, len(shown), false_links)
        label, parts = everyone.copy(), list(_components(neighbours >= threshold))
        for done, cores in enumerate(parallel(partial(_link, heap, threshold), parts), 1):
            for members, means, exemplars in cores:
                label[members], score[members], exemplar[members] = members.min(), means, exemplars
            progress("Linking", done, len(parts))
        exemplar = exemplar[exemplar]
        if len(kept := np.unique(exemplar)) == len(shown):
            return Cores(label[exemplar], score, shown, neighbours, threshold)
        shown = kept


def _threshold(neighbours: csr_array, samples: int, false_links: float) -> float:
    """The lowest score at which chance links are few beside the people found, as in Benjamini and Hochberg's rule.

    People are counted and not links, or one person with many samples would lower the threshold for everyone.
    """

    def needed(people: float) -> float:
        pairs = max(math.comb(samples, 2), 1)
        return max(math.log10(pairs / (false_links * people)), verify_threshold(DEFAULT_FMR))

    people = samples / 2
    while people > 1:
        _, component = connected_components(neighbours >= needed(people), directed=False)
        if np.count_nonzero(np.bincount(component) > 1) >= people:
            break
        people /= _COUNT_STEP
    return needed(max(people, 1))


def _components(linked: csr_array) -> Iterator[np.ndarray]:
    """The samples of each component of two or more. A large one is cut into parts that hang together."""
    _, component = connected_components(linked, directed=False)
    order = reverse_cuthill_mckee(linked, symmetric_mode=True)
    order = order[np.argsort(component[order], kind="stable")]
    for members in np.split(order, np.cumsum(np.bincount(component))[:-1]):
        if len(members) > 1:
            yield from np.array_split(members, math.ceil(len(members) / _MOST_LINKED))


def _link(
    heap: Heap, threshold: float, samples: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The cores of two or more among some samples: their members, each one's mean score, and its exemplar."""
    scores = heap.between(samples, samples)
    scores = (scores + scores.T) / 2
    np.fill_diagonal(scores, 0)
    top = scores.max()
    tree = linkage(squareform(top - scores, checks=False), "average")
    order = leaves_list(tree)
    cluster = fcluster(tree, top - threshold, "distance")[order]
    cores = []
    for rows in np.split(order, np.flatnonzero(np.diff(cluster)) + 1):
        if len(rows) > 1:
            own = scores[np.ix_(rows, rows)]
            cores.append((samples[rows], own.sum(axis=1) / (len(rows) - 1), samples[rows[_exemplars(own)]]))
    return cores


def _exemplars(scores: np.ndarray) -> np.ndarray:
    """For each sample of a core, the position of the one that stands for it.

    The samples are in the order of the linkage's tree, so that evenly spaced ones cover every branch.
    """
    if len(scores) <= MOST_SHOWN:
        return np.arange(len(scores))
    chosen = ((np.arange(_EXEMPLARS) + 0.5) * len(scores) / _EXEMPLARS).astype(int)
    nearest = chosen[scores[:, chosen].argmax(axis=1)]
    nearest[chosen] = chosen
    return nearest
