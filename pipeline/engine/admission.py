"""Which of the samples that arrive under a name may be enrolled under it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from multibio.pipeline.engine.consistency import Likeness, by_unit, different_people
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import Extracted, entries_of
from multibio.pipeline.engine.scorer import Scorer

_MOST_COMPARED = 50  # of a person's earlier samples of one trait: the latest
_MAJORITY = 2  # times as many samples as the odd ones out, for those to be clear


class Objection(NamedTuple):
    """Why a usable sample is refused: the kind of cause, and the words."""

    code: str
    cause: str


@dataclass
class Admission:
    """What a check found.

    Attributes:
        refused: Why, by the positions of the new samples.
        confirmed: Some new sample matches an earlier one, so this is the same person.
        mixed: Samples of one unit do not all match each other, though they are not clearly two people's.
    """

    refused: dict[int, Objection] = field(default_factory=dict)
    confirmed: bool = False
    mixed: bool = False


def admit(
    name: str,
    new: Sequence[Extracted],
    stored: Mapping[str, Entries],
    units: Mapping[int, str],
    scorers: Sequence[Scorer],
    replacing: Collection[int] = (),
) -> Admission:
    """Check a person's new samples against each other, and against any earlier ones.

    Args:
        stored: Each matcher's templates of the earlier samples.
        units: The unit of each earlier sample, by its number.
        replacing: The numbers of the earlier samples that are to go. That takes a match by their trait.
    """
    first = max(units, default=0) + 1  # the new samples are numbered on from the earlier ones
    arriving = dict(enumerate(new, first))
    refused: dict[int, Objection] = {}
    conflict, foreign, confirmed, mixed = "", set[int](), False, False
    for modality in dict.fromkeys(one.sample.modality for one in new):
        own = {number: one for number, one in arriving.items() if one.sample.modality == modality}
        judges = [scorer for scorer in scorers if scorer.matcher.modality == modality]
        earlier = _latest({s.key: stored[s.key] for s in judges if s.key in stored})
        old = {int(number) for entries in earlier.values() for number in entries.labels["sample"]}
        groups = by_unit({n: units[n] for n in old} | {n: one.unit for n, one in own.items()}, modality)
        if not old and all(len(group) == 1 for group in groups.values()):
            continue
        entries = entries_of((0, number, one) for number, one in own.items())
        entries |= {
            key: Entries.join([*filter(None, [kept, entries.get(key)])]) for key, kept in earlier.items()
        }
        likeness = Likeness.of(entries, judges)
        confirmed |= likeness.any_alike(own, old)
        for group in groups.values():
            anchor = old.intersection(group)
            people = likeness.people(group, together=anchor)
            if anchor:
                foreign.update(number for person in people if anchor.isdisjoint(person) for number in person)
            elif len(people) == 1:
                mixed |= not likeness.all_tied(group)
            else:
                cause = different_people([own[number].sample.name for number in person] for person in people)
                if len(people[1]) == 1 and len(people[0]) >= _MAJORITY * (len(people) - 1):
                    refused |= {
                        odd: Objection("odd-one-out", f"clearly not the person in {name}'s other samples")
                        for [odd] in people[1:]
                    }
                else:
                    conflict = f"{name} is not enrolled from these files, as {cause}"
        if not old.isdisjoint(replacing) and not likeness.any_alike(own, old):
            refused |= dict.fromkeys(
                own,
                Objection("unlike-replaced", f"matches none of the samples of {name} that it would erase"),
            )
    refused |= dict.fromkeys(foreign, Objection("someone-else", f"clearly not the person enrolled as {name}"))
    if conflict:
        refused = dict.fromkeys(arriving, Objection("different-people", conflict))
    elif foreign and not confirmed:
        refused = (
            dict.fromkeys(
                arriving, Objection("with-someone-else", f"came with samples that clearly are not of {name}")
            )
            | refused
        )
    return Admission({number - first: cause for number, cause in sorted(refused.items())}, confirmed, mixed)


def _latest(stored: Mapping[str, Entries]) -> dict[str, Entries]:
    return {key: own.take(np.argsort(own.labels["sample"])[-_MOST_COMPARED:]) for key, own in stored.items()}
