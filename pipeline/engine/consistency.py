"""Whether samples that are given as one person's really are, and whether their units really differ."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from multibio.datasets.traits import trait_of
from multibio.fusion.decision import CLEAR_MISMATCH
from multibio.pipeline.engine.entries import UNNAMED, Entries
from multibio.pipeline.engine.extraction import Extracted, Probe, entries_of
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score

Kinship = Literal["same", "unsure", "different", "not comparable"]

_ALIKE = 3.0  # the score from which two samples are taken to show one unit
_STRANGERS_MEAN = 1.0  # the mean score between two groups under which they may be two people
_NAMED_OF_GROUP = 3  # files that a message lists


@dataclass(frozen=True, eq=False)
class Likeness:
    """Samples of one trait, each compared with each, whatever their units are called.

    Attributes:
        samples: Their numbers, rising.
        score, llr: (samples, samples), symmetric. They are 0 where two cannot be compared.
    """

    samples: list[int]
    score: np.ndarray
    llr: np.ndarray

    @classmethod
    def of(cls, entries: Mapping[str, Entries], scorers: Sequence[Scorer]) -> Self:
        """From each matcher's templates of one trait, which are told apart by their samples' numbers."""
        samples = np.unique(np.concatenate([own.labels["sample"] for own in entries.values()]))
        apart = {}
        for key, own in entries.items():
            apart[key] = own.owned_by(np.searchsorted(samples, own.labels["sample"]))
            apart[key].labels["unit"] = UNNAMED
        scorers = [scorer for scorer in scorers if scorer.key in entries]
        table = score(scorers, apart, references_of(scorers, apart))
        both = np.zeros((2, len(samples), len(samples)))
        both[:, table.probe, table.person] = table.score, table.llr
        return cls(samples.tolist(), *(both + both.transpose(0, 2, 1)) / 2)

    def between(self, these: Iterable[int], those: Iterable[int]) -> np.ndarray:
        """The scores of some samples against others: (these, those)."""
        return self.score[np.ix_(*(np.searchsorted(self.samples, [*side]) for side in (these, those)))]

    def any_alike(self, these: Iterable[int], those: Iterable[int]) -> bool:
        """Whether any of some samples matches any of the others."""
        return bool((self.between(these, those) >= _ALIKE).any())

    def people(self, among: Collection[int], together: Collection[int] = ()) -> list[list[int]]:
        """Some samples of one unit, split into clearly different people, the largest group first.

        Groups are joined by average linkage, from the most alike, so that one person's hard samples are
        tied together by those between them. The samples ``together`` are one person from the start.
        """
        place = {sample: number for number, sample in enumerate(self.samples)}
        groups = [[place[sample]] for sample in among if sample not in together]
        groups += [[place[sample] for sample in together]] if together else []
        while len(groups) > 1:
            members = np.zeros((len(groups), len(place)))
            for row, group in zip(members, groups, strict=True):
                row[group] = 1 / len(group)
            mean_score, mean_llr = (members @ matrix @ members.T for matrix in (self.score, self.llr))
            joinable = np.triu((mean_llr > CLEAR_MISMATCH) | (mean_score >= _STRANGERS_MEAN), 1)
            if not joinable.any():
                break
            if joinable.sum() == len(groups) * (len(groups) - 1) // 2:
                return [sorted({*among, *together})]
            first, second = divmod(int(np.where(joinable, mean_score, -1).argmax()), len(groups))
            groups[first] += groups.pop(second)
        found = (sorted(self.samples[number] for number in group) for group in groups)
        return sorted(found, key=lambda group: (-len(group), group))


def by_unit(units: Mapping[int, str], modality: str) -> dict[str, list[int]]:
    """The numbers of the samples that must show the same unit, from the unit that each is called."""
    trait, found = trait_of(modality), defaultdict(list)
    for sample, unit in units.items():
        if trait.is_one_unit(unit := trait.real_unit(unit)):
            found[unit].append(sample)
    return found


def screened(probe: Probe, scorers: Sequence[Scorer]) -> Probe:
    """A probe whose evidence can be added up, or else one with a ``conflict``.

    Samples that match each other under different units' names lose those names, since they are one unit and
    must count once. Exact copies are left out.
    """
    if len(probe.samples) == len(probe.modalities):
        return probe
    samples, conflicts, notes = dict(enumerate(probe.samples)), [], []
    for modality in sorted(probe.modalities):
        own = {n: one for n, one in samples.items() if one.sample.modality == modality and one.templates}
        if len(own) < 2:
            continue
        units = {number: one.unit for number, one in own.items()}
        likeness = Likeness.of(entries_of((0, number, one) for number, one in own.items()), scorers)
        for people in map(likeness.people, by_unit(units, modality).values()):
            if len(people) > 1:
                conflicts.append(different_people([own[n].sample.name for n in group] for group in people))
        unnamed = [number for number, unit in units.items() if not unit]
        if (count := len(likeness.people(unnamed))) > 1:
            notes.append(
                f"the {modality} samples show {count} different units or people, and only the best counts"
            )
        named = np.array(list(units.values()))
        repeats = (likeness.score >= _ALIKE) & (named[:, None] != named) & (named != "")
        for number in np.array(likeness.samples)[repeats.any(axis=1)].tolist():
            samples[number] = replace(own[number], sample=replace(own[number].sample, unit=""))
    distinct = {_contents(one): one for one in samples.values()}
    return replace(probe, samples=list(distinct.values()), conflict="; ".join(conflicts), notes=notes)


def resemble(first: Extracted, second: Extracted, scorers: Sequence[Scorer]) -> bool:
    """Whether two samples of one trait match each other."""
    return Likeness.of(entries_of([(0, 0, first), (0, 1, second)]), scorers).any_alike([0], [1])


def different_people(groups: Iterable[Sequence[str]]) -> str:
    """The message for samples that show several people, from the names of each one's files."""
    listed = (
        ", ".join(names[:_NAMED_OF_GROUP])
        + (f" and {len(names) - _NAMED_OF_GROUP} more" if len(names) > _NAMED_OF_GROUP else "")
        for names in groups
    )
    return "the samples show different people: " + " against ".join(f"({names})" for names in listed)


def kinship(new: Mapping[str, Entries], scorers: Sequence[Scorer], stored: Mapping[str, Entries]) -> Kinship:
    """Whether two people's templates, taken as wholes, are of one person."""
    table = score(scorers, new, references_of(scorers, stored))
    if not len(table):
        return "not comparable"
    return "different" if table.llr[0] <= CLEAR_MISMATCH else "same" if table.score[0] >= _ALIKE else "unsure"


def _contents(one: Extracted) -> object:
    """Equal for two samples of one unit with the same templates, and unique for an unusable one."""
    arrays = [
        array for own in one.templates.values() for template in own for array in template.arrays.values()
    ]
    return (*one.templates, one.unit, *(array.tobytes() for array in arrays)) if arrays else id(one)
