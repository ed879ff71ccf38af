"""Groups of voices that share a condition: simulated on public recordings, synthetic, or as a public set has them.

Every third person of each set is held out. No shipped cohort has heard them, so they serve tests and benchmarks.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.synthetic import voice as synthetic_voice
from scripts.conditions.audio_formats import decoded
from scripts.conditions.families import Condition, Family, draw, mixed
from scripts.conditions.voice import FAMILIES, Audio, as_recorded, at_rate, babble
from scripts.harness.protocols import load_set

People = dict[str, list[Sample]]
"""Each person's samples, under a name that is unique among all sets."""

BACKGROUND = "librispeech-background"
THIRDS = 3
GROUP_SIZE = 14  # people in a simulated condition

_decoded = cache(decoded)


@cache
def people_of(name: str) -> People:
    """The background's speakers have one recording each, which is cut in two."""
    people = {f"{name}/{person}": samples for person, samples in load_set("voice", name).items()}
    if name == BACKGROUND:
        return {
            person: [as_recorded(half) for half in np.array_split(decoded(whole), 2)]
            for person, (whole,) in people.items()
        }
    return people


def held_out(name: str) -> People:
    return dict(list(people_of(name).items())[THIRDS - 1 :: THIRDS])


def for_fitting(name: str) -> People:
    return {person: samples for person, samples in people_of(name).items() if person not in held_out(name)}


def changed(people: People, change: Callable[[Audio], Audio]) -> People:
    return {person: [as_recorded(change(_decoded(one))) for one in own] for person, own in people.items()}


def synthetic(numbers: range, each: int) -> People:
    """Synthetic people like the demo's."""
    return {
        f"synthetic/{n}": [Sample(one, "voice") for one in synthetic_voice.samples(n, each)] for n in numbers
    }


def families() -> dict[str, Family[Audio]]:
    """Every family of one kind of condition."""
    return FAMILIES | {"babble": babble([_decoded(first) for first, _ in people_of(BACKGROUND).values()])}


def combinations() -> dict[str, Family[Audio]]:
    """The families in which two conditions come together."""
    single = list(families().values())

    def on_the_telephone(chance: np.random.Generator) -> Condition[Audio]:
        condition = single[chance.integers(len(single))](chance)
        return lambda audio, chance: at_rate(condition(audio, chance), 8000)

    return {"mixed": mixed(families()), "on the telephone": on_the_telephone}


def simulated(
    kinds: Mapping[str, Family[Audio]], count: int, populations: Sequence[People], each: int
) -> Iterator[tuple[str, People]]:
    """So many conditions of each family, each on ``each`` recordings of some people. It seeds the draw too.

    The populations take turns, so that a group also shares a language or an age.
    """
    for place, (family, condition, chance) in enumerate(draw(kinds, count, seed=each - 1)):
        people = populations[place % len(populations)]
        yield (
            family,
            {
                person: [
                    as_recorded(condition(_decoded(people[person][n]), chance))
                    for n in chance.choice(len(people[person]), each, replace=False)
                ]
                for person in chance.choice(list(people), GROUP_SIZE, replace=False)
            },
        )
