"""Who is who in a list of pairs, which names only samples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.layouts.finding import sample_id
from multibio.datasets.layouts.owners import owners_by_labels, owners_by_layout
from multibio.datasets.tables.pairs import PairList
from multibio.datasets.tables.rosters import Roster, read_roster
from multibio.datasets.tables.sides import Names, linked_people
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.folds import consecutive_folds

_MOST_FOLDS = 100


@dataclass(frozen=True, eq=False)
class LabelledPairs:
    """A list's pairs with their labels, people and folds.

    Attributes:
        owners: The person of each of the list's names; None if the names do not tell.
        protocol: What the pairs and their folds are, in words.
    """

    pairs: PairList
    comparisons: Comparisons
    folds: np.ndarray
    owners: Sequence[str] | None
    protocol: str
    notes: Sequence[str]

    @classmethod
    def of(
        cls, pairs: PairList, paths: Sequence[str], layout: str | None, roster: Roster | None = None
    ) -> "LabelledPairs":
        """``paths`` are where the list's names lie. If it has no labels, they tell, or else ``roster`` does."""
        sides, genuine, notes = pairs.sides.numbers, pairs.genuine, []
        owners: Sequence[str] | None
        if genuine is None or roster:
            owners = owners_of(paths, layout, roster)
            notes += [] if roster else [f"Names tell who is who: {paths[0]} is taken as of {owners[0]}."]
        else:
            owners = owners_by_labels(paths, sides, genuine)
        if owners is not None:
            people = np.unique(owners, return_inverse=True)[1][sides]
        else:
            assert genuine is not None
            people = linked_people(pairs.sides, genuine)
            notes.append(
                "The names do not tell who is who, so samples are one person only where genuine pairs link "
                "them. Intervals are too narrow if that splits people."
            )
        genuine = people[0] == people[1] if genuine is None else genuine
        if genuine.all() or not genuine.any():
            problem = f"{pairs.name} has no {'impostor' if genuine.all() else 'genuine'} pair."
            advice = "Give a list of pairs with labels, or a probe list that says whose each file is."
            raise InputError(" ".join([problem, *notes, advice]) if pairs.genuine is None else problem)
        folds = consecutive_folds(genuine) if pairs.folds is None else pairs.folds
        if (count := len(np.unique(folds))) > _MOST_FOLDS:
            raise InputError(f"{pairs.name} has {count:,} folds, and the limit is {_MOST_FOLDS}")
        cut = f"each class cut into {count} runs as folds" if pairs.folds is None else f"in its {count} folds"
        protocol = f"The {len(pairs):,} pairs of {pairs.name}, {cut}."
        return cls(pairs, Comparisons(genuine, *sides, *people), folds, owners, protocol, notes)

    @property
    def people(self) -> int:
        return len(np.union1d(self.comparisons.probe_person, self.comparisons.reference_person))

    def names(self, row: int, traits: Sequence[str] = ()) -> tuple[str, str]:
        first, second = (self.pairs.sides.texts[number] for number in self.pairs.sides.numbers[:, row])
        return first, second

    def named(self) -> Iterable[tuple[str, int]]:
        """The names of the people and of their samples, each with the person's number."""
        if self.owners is not None:
            yield from ((name, number) for number, name in enumerate(np.unique(self.owners).tolist()))
        sides, people = self.pairs.sides, self.comparisons
        for numbers, person in zip(
            sides.numbers, (people.probe_person, people.reference_person), strict=True
        ):
            yield from Names(numbers, sides.texts).beside(person)


def owners_of(names: Sequence[str], layout: str | None, roster: Roster | None) -> list[str]:
    """The person of each sample, as a list says, or else as the names would be read in a folder."""
    if not roster:
        return owners_by_layout(names, layout)
    # A list may have more of a path than the names do, as they start below the folder that was searched.
    ids = {*map(sample_id, names)}
    rows = read_roster(roster, lambda cell: ids.intersection(_endings(cell)))
    if not all(person for _, person in rows):
        raise InputError(f"{roster} does not say whose each sample is; give it the columns subject and path")
    known: dict[str, set[str]] = {}
    for name, person in rows:
        known.setdefault(next((one for one in _endings(name) if one in ids), ""), set()).add(person)
    for name in names:
        if len(people := sorted(known.get(sample_id(name), ()))) != 1:
            source = "the probe list" if isinstance(roster, Mapping) else roster
            says = f"gives {name} to both {people[0]} and {people[1]}" if people else f"does not list {name}"
            raise InputError(f"{source} {says}")
    return [min(known[sample_id(name)]) for name in names]


def _endings(path: str) -> list[str]:
    """The ids of a path without ever more of its first folders."""
    parts = path.replace("\\", "/").split("/")
    return [sample_id("/".join(parts[start:])) for start in range(len(parts))]
