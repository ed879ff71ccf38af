"""Whether samples that are given as one person's really are, and whether their units really differ."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from multibio.datasets.traits import trait_of
from multibio.fusion.calibration.evidence import Evidence
from multibio.fusion.decision import CLEAR_MISMATCH
from multibio.matchers.quality import POOR
from multibio.pipeline.engine.entries import UNNAMED, Entries
from multibio.pipeline.engine.extraction import Extracted, Probe, entries_of
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score

Kinship = Literal["same", "unsure", "different", "not comparable"]

_ALIKE = 3.0  # the score from which two samples are taken to show one unit
# Two groups are two people if the mean score between them is under a limit. A person whose own samples are
# less alike than mates usually are varies widely, so the limit falls in proportion.
_USUAL_LIMIT, _HIGHEST_LIMIT = 1.3, 2.0
_MOST_MISS = 0.05  # the share of mates that may score like strangers, for a low score to tell...
_LEAST_USUAL = 2 * _HIGHEST_LIMIT  # ...and what the other mates must usually score
_NAMED_OF_GROUP = 3  # files that a message lists


@dataclass(frozen=True, eq=False)
class Likeness:
    """Samples of one trait, each compared with each, whatever their units are called.

    Attributes:
        samples: Their numbers, rising.
        score: (samples, samples), symmetric, and 0 where two cannot be compared.
        telling: (samples,) whether a sample is good enough to show that it is someone else's.
        usual: What mates as good as the best of them usually score.
    """

    samples: list[int]
    score: np.ndarray
    telling: np.ndarray
    usual: float

    @classmethod
    def of(cls, entries: Mapping[str, Entries], scorers: Sequence[Scorer]) -> Self:
        """From each matcher's templates of one trait, which are told apart by their samples' numbers."""
        samples = np.unique(np.concatenate([own.labels["sample"] for own in entries.values()]))
        apart = {}
        for key, own in entries.items():
            apart[key] = own.with_person(np.searchsorted(samples, own.labels["sample"]))
            apart[key].labels["unit"] = UNNAMED
        scorers = [scorer for scorer in scorers if scorer.key in entries]
        table = score(scorers, apart, references_of(scorers, apart))
        matrix, telling = np.zeros((len(samples), len(samples))), np.zeros(len(samples), bool)
        matrix[table.probe, table.person] = table.score
        itself = table[table.probe == table.person]
        [trait] = itself.traits.values()
        mates = trait.units.get(UNNAMED, Evidence.missing(0)).mates
        reliable = (
            (trait.quality >= POOR) & (mates["miss"] <= _MOST_MISS) & (mates["typical"] >= _LEAST_USUAL)
        )
        # Where strangers crowd, as among infants, a sample scores less even with itself than mates usually do.
        telling[itself.probe] = reliable & (itself.score >= mates["typical"])
        return cls(samples.tolist(), (matrix + matrix.T) / 2, telling, float(mates["typical"].max(initial=1)))

    def between(self, these: Iterable[int], those: Iterable[int]) -> np.ndarray:
        """The scores of some samples against others: (these, those)."""
        return self.score[np.ix_(*(np.searchsorted(self.samples, [*side]) for side in (these, those)))]

    def any_alike(self, these: Iterable[int], those: Iterable[int]) -> bool:
        """Whether any of some samples matches any of the others."""
        return bool((self.between(these, those) >= _ALIKE).any())

    def all_tied(self, among: Collection[int]) -> bool:
        """Whether matches tie some samples together, directly or not. True where even mates seldom match."""
        return self.usual < _LEAST_USUAL or not _components(self.between(among, among) >= _ALIKE).any()

    def people(self, among: Collection[int], together: Collection[int] = ()) -> list[list[int]]:
        """Some samples of one unit, split into clearly different people, the largest group first.

        Samples that match are one person's, so hard samples are tied together by those between them. So are
        the samples ``together``. The groups are then joined by average linkage of their ``telling`` samples.
        """
        rows = np.searchsorted(self.samples, numbers := np.array(sorted({*among, *together}), np.int64))
        score, telling, given = (
            self.score[np.ix_(rows, rows)],
            self.telling[rows],
            np.isin(numbers, [*together]),
        )
        group = _components((score >= _ALIKE) | np.outer(given, given))
        if len(np.unique(group[telling])) < 2:
            return [numbers.tolist()]
        while len(names := np.unique(group)) > 1:
            members = (group == names[:, None]) * telling.astype(float)
            sizes, sums = members.sum(axis=1), members @ (score - np.diag(score.diagonal())) @ members.T
            pairs = np.outer(sizes, sizes) - np.diag(sizes)
            means = np.divide(sums, pairs, out=np.full_like(sums, np.inf), where=pairs > 0)
            cohesion = np.minimum.outer(means.diagonal(), means.diagonal()) / self.usual
            joinable = np.triu(means >= np.minimum(_HIGHEST_LIMIT, _USUAL_LIMIT * cohesion), 1)
            if not joinable.any():
                break
            # A group with nothing telling joins last, and whichever it is most like.
            closeness = np.where(pairs > 0, means, -1 / (1 + _means(score, group == names[:, None])))
            first, second = np.unravel_index(np.where(joinable, closeness, -np.inf).argmax(), joinable.shape)
            group[group == names[second]] = names[first]
        return sorted((numbers[group == name].tolist() for name in names), key=lambda own: (-len(own), own))


def _components(linked: np.ndarray) -> np.ndarray:
    """For each row of a symmetric matrix of links, the first row of those that it is connected with."""
    first = np.arange(len(linked))
    while np.any(
        (reached := np.where(linked, first, first[:, None]).min(axis=1, initial=len(first))) < first
    ):
        first = np.minimum(first, reached)
    return first


def _means(score: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The mean score between each two groups, whose ``members`` are (groups, samples)."""
    shares = members / members.sum(axis=1, keepdims=True)
    return shares @ score @ shares.T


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
