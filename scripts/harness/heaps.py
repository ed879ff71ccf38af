"""Heaps whose every score is known, for trying the grouping on many parts of one set."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics.cluster import pair_confusion_matrix


class MatrixHeap:
    """A ``Heap`` from a symmetric matrix of scores."""

    def __init__(self, scores: np.ndarray) -> None:
        self.scores = scores

    def __len__(self) -> int:
        return len(self.scores)

    def between(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        return self.scores[np.ix_(these, those)]

    def neighbours(self, among: np.ndarray, count: int) -> csr_array:
        scores = self.between(among, among)
        np.fill_diagonal(scores, 0)
        nearest = np.argsort(-scores, axis=1)[:, : min(count, len(among) - 1)]
        rows, columns = np.repeat(np.arange(len(among)), nearest.shape[1]), nearest.ravel()
        graph = csr_array((scores[rows, columns], (among[rows], among[columns])), shape=self.scores.shape)
        return graph.maximum(graph.T)


class Pairs(NamedTuple):
    """Pairs of samples: strangers in one group, one person's in two groups, and all that are one person's."""

    wrong: int
    missed: int
    mates: int

    @classmethod
    def of(cls, people: np.ndarray, groups: np.ndarray) -> "Pairs":
        """From each sample's person and group. Samples with a negative group are each alone."""
        groups = np.where(groups < 0, -1 - np.arange(len(groups)), groups)
        (_, wrong), (missed, found) = (pair_confusion_matrix(people, groups) // 2).tolist()
        return cls(wrong, missed, missed + found)

    @classmethod
    def total(cls, parts: list["Pairs"]) -> "Pairs":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def errors(self) -> int:
        return self.wrong + self.missed

    def __str__(self) -> str:
        found = self.mates - self.missed
        precision, recall = found / max(found + self.wrong, 1), found / max(self.mates, 1)
        return f"{self.wrong} wrong, {self.missed} missed of {self.mates} ({precision:.1%} / {recall:.1%})"


def parts_of(people: np.ndarray, draws: int) -> Iterator[tuple[str, np.ndarray]]:
    """Heaps of several shapes, as rows of a set whose samples are of these people."""
    random, distinct = np.random.default_rng(0), np.unique(people)

    def drawn(counts: list[int]) -> np.ndarray:
        chosen = zip(random.permutation(distinct), counts, strict=False)
        return np.concatenate([random.permutation(np.flatnonzero(people == one))[:n] for one, n in chosen])

    most = np.unique(people, return_counts=True)[1].max()
    for _ in range(draws):
        yield "whole", np.arange(len(people))
        yield "uneven", drawn(random.geometric(0.35, len(distinct)).tolist())
        yield "mostly once", drawn([2] * (len(distinct) // 10) + [1] * len(distinct))
        yield "one fills half", drawn([most] + [1] * most)
        yield "four people", drawn([4] * 4)
