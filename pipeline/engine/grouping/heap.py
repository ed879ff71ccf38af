"""The scores within a heap of samples. They are asked for in parts, so the full matrix is never in memory."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from multibio.datasets.notices import progress
from multibio.matchers.templates import spans
from multibio.pipeline.engine.entries import Entries, References
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.execution import parallel

_MOST_PROBES = 256  # that are searched together
_LEAST_STEPS = 16  # so that a small heap still uses every core


class Heap(Protocol):
    """Samples of one trait, numbered from 0. Two that cannot be compared score 0."""

    def __len__(self) -> int: ...

    def between(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """The scores of some samples against others: (these, those)."""

    def neighbours(self, among: np.ndarray, count: int) -> csr_array:
        """Each of some samples' scores with its ``count`` nearest of them: (heap, heap), symmetric."""


class TemplateHeap:
    """A ``Heap`` of each matcher's entries, which have their sample's number as their person, rising."""

    def __init__(self, scorers: Sequence[Scorer], entries: Mapping[str, Entries]) -> None:
        self._scorers, self._entries = scorers, entries
        self._size = max(int(own.person[-1]) + 1 for own in entries.values())
        self._starts = {
            k: np.searchsorted(own.person, np.arange(self._size + 1)) for k, own in entries.items()
        }

    def __len__(self) -> int:
        return self._size

    def between(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        table = score(self._scorers, self._take(these), references_of(self._scorers, self._take(those)))
        scores = np.zeros((len(these), len(those)))
        scores[table.probe, table.person] = table.score
        return scores

    def neighbours(self, among: np.ndarray, count: int) -> csr_array:
        references = references_of(self._scorers, self._take(among))
        step = int(np.clip(len(among) // _LEAST_STEPS, 1, _MOST_PROBES))
        starts, found = range(0, len(among), step), []
        search = partial(self._search, among, references, count, step)
        for start, part in zip(starts, parallel(search, starts, ahead=2), strict=True):
            found.append(part)
            progress("Searching", min(start + step, len(among)), len(among))
        scores, rows, columns = map(np.concatenate, zip(*found, strict=True))
        graph = csr_array((scores, (rows, columns)), shape=(self._size, self._size))
        return graph.maximum(graph.T)

    def _search(
        self, among: np.ndarray, references: Mapping[str, References], count: int, step: int, start: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores, rows and columns of the neighbours of ``step`` of the samples, from ``start``."""
        probes = among[start : start + step]
        table = score(
            self._scorers, self._take(probes), references, keep=count + 1
        )  # one is the probe itself
        rows, columns = probes[table.probe].astype(np.int32), among[table.person].astype(np.int32)
        other = rows != columns
        return table.score[other].astype(np.float32), rows[other], columns[other]

    def _take(self, samples: np.ndarray) -> dict[str, Entries]:
        """Some samples' entries, with their positions in ``samples`` as their people."""
        taken = {}
        for key, starts in self._starts.items():
            counts = starts[samples + 1] - starts[samples]
            if counts.any():
                entries = self._entries[key].take(spans(starts[samples], counts))
                taken[key] = entries.with_person(np.repeat(np.arange(len(samples)), counts))
        return taken
