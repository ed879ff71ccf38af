"""Templates: one, a batch in columns, and a batch grouped by person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Template:
    """What a matcher keeps of one sample.

    Attributes:
        arrays: Numeric arrays of at least one dimension. All templates of a matcher have the same names,
            types and trailing dimensions. The first dimension may vary, and may be 0.
        quality: From 0 to 1, higher for a sample that gives fewer errors. Under 0.5 is poor.
        kind: An index into the matcher's ``kinds``.
        advice: What would improve a poor sample. It is shown, not stored.
        place: Where in the sample the trait was found, for the check of liveness. It is not stored either. For
            a photo it is the ``Face``, scaled to a picture 1 wide, and for a clip the face's ``Track``.
    """

    arrays: Mapping[str, np.ndarray] = field(repr=False)
    quality: float = 1.0
    kind: int = 0
    advice: str = ""
    place: object = field(default=None, repr=False)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]


@dataclass(frozen=True, eq=False)
class Templates:
    """A batch, stored as compiled loops and matrix products want it.

    Array ``name`` of template ``i`` is ``data[name][offsets[name][i] : offsets[name][i + 1]]``.
    """

    data: Mapping[str, np.ndarray] = field(repr=False)
    offsets: Mapping[str, np.ndarray] = field(repr=False)
    quality: np.ndarray
    kind: np.ndarray

    @classmethod
    def of(cls, templates: Iterable[Template]) -> Self:
        """Pack one or more templates."""
        rows = list(templates)
        names = rows[0].arrays
        return cls(
            {name: np.concatenate([row[name] for row in rows]) for name in names},
            {name: starts_of([len(row[name]) for row in rows]) for name in names},
            np.array([row.quality for row in rows], np.float32),
            np.array([row.kind for row in rows], np.uint8),
        )

    @classmethod
    def from_stacks(cls, **stacks: np.ndarray) -> Self:
        """Pack fixed-length arrays, each (templates, length, ...), without copying them."""
        count = len(next(iter(stacks.values())))
        return cls(
            {name: stack.reshape(-1, *stack.shape[2:]) for name, stack in stacks.items()},
            {name: np.arange(count + 1) * stack.shape[1] for name, stack in stacks.items()},
            np.ones(count, np.float32),
            np.zeros(count, np.uint8),
        )

    @classmethod
    def join(cls, batches: Sequence["Templates"]) -> Self:
        """One batch after another."""
        names = batches[0].data
        return cls(
            {name: np.concatenate([batch.data[name] for batch in batches]) for name in names},
            {name: starts_of(np.concatenate([np.diff(b.offsets[name]) for b in batches])) for name in names},
            np.concatenate([batch.quality for batch in batches]),
            np.concatenate([batch.kind for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.quality)

    def __getitem__(self, row: int) -> Template:
        arrays = {name: self.data[name][ends[row] : ends[row + 1]] for name, ends in self.offsets.items()}
        return Template(arrays, float(self.quality[row]), int(self.kind[row]))

    def __iter__(self) -> Iterator[Template]:
        return (self[row] for row in range(len(self)))

    def stack(self, name: str) -> np.ndarray:
        """A fixed-length array of every template, as a view of shape (templates, length, ...)."""
        data = self.data[name]
        return data.reshape(len(self), -1, *data.shape[1:])

    def take(self, rows: ArrayLike) -> "Templates":
        """A copy of the templates at these positions."""
        rows = np.asarray(rows, np.int64)
        data, offsets = {}, {}
        for name, ends in self.offsets.items():
            lengths = ends[rows + 1] - ends[rows]
            offsets[name] = starts_of(lengths)
            data[name] = _gather(self.data[name], ends[rows], lengths)
        return Templates(data, offsets, self.quality[rows], self.kind[rows])


@dataclass(frozen=True, eq=False)
class Groups:
    """Templates grouped by person: group ``i`` is rows ``starts[i]`` to ``starts[i + 1]``, and never empty."""

    rows: Templates
    starts: np.ndarray

    @classmethod
    def of(cls, groups: Iterable[Sequence[Template]]) -> Self:
        """Pack each person's templates."""
        people = list(groups)
        return cls(Templates.of(t for group in people for t in group), starts_of([len(g) for g in people]))

    @classmethod
    def singles(cls, rows: Templates) -> Self:
        """Each template as a group of its own."""
        return cls(rows, np.arange(len(rows) + 1))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[list[Template]]:
        return ([self.rows[row] for row in range(start, end)] for start, end in pairwise(self.starts))

    @property
    def sizes(self) -> np.ndarray:
        """How many rows each group has."""
        return np.diff(self.starts)

    @property
    def labels(self) -> np.ndarray:
        """The group of each row."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, groups: ArrayLike) -> "Groups":
        """A copy of the groups at these positions."""
        groups = np.asarray(groups, np.int64)
        sizes = self.starts[groups + 1] - self.starts[groups]
        return Groups(self.rows.take(spans(self.starts[groups], sizes)), starts_of(sizes))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Values of (rows, ...) to (groups, ...)."""
        return np.add.reduceat(values, self.starts[:-1])

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Scores of (probes, rows) to (probes, groups), by each group's highest that is not NaN."""
        return np.fmax.reduceat(scores, self.starts[:-1], axis=1)


def starts_of(lengths: ArrayLike) -> np.ndarray:
    """Where runs of these lengths start when laid end to end, and then their total."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions covered by each run in turn."""
    return np.repeat(starts - starts_of(lengths)[:-1], lengths) + np.arange(lengths.sum())


def _gather(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The runs of ``data`` end to end. Runs are copied whole: an index for each element would dwarf them."""
    length = lengths.max(initial=0)
    if length and len(data) % length == 0 and (lengths == length).all() and not (starts % length).any():
        return data.reshape(-1, length, *data.shape[1:])[starts // length].reshape(-1, *data.shape[1:])
    return np.concatenate([data[:0], *(data[s : s + n] for s, n in zip(starts, lengths, strict=True))])
