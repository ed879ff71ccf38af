"""How often a recording is refused for several speakers: python -m scripts.benchmarks.speakers [MATCHER]...

The recordings are put together from real utterances. `lbg` tells speakers apart as `voice-gmm` does.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from multibio.datasets import SampleError
from multibio.matchers import Matcher, get_matcher
from scripts.conditions.audio_formats import decoded
from scripts.conditions.calls import (
    alternating,
    amid_babble,
    at_once,
    call,
    in_turn,
    quiet_reply,
    recording,
    two_microphones,
)
from scripts.harness.protocols import load_set

SETS = ("speechocean", "librispeech", "voxceleb", "children", "ucla", "ucla-babble")
PEOPLE = 10  # of each set
READERS = 100  # of librispeech-background
TALKERS = 6  # in babble

Utterances = list[np.ndarray]
Scene = Callable[[Utterances, Utterances, int], np.ndarray]
"""A recording from a person's utterances, another person's, and a seed."""

ONE_SPEAKER: dict[str, Scene] = {
    "one utterance": lambda own, _, __: own[0],
    "two utterances": lambda own, _, __: in_turn([own[0], own[-1]]),
    "all utterances": lambda own, _, __: in_turn(own),
    "two microphones": lambda own, _, seed: two_microphones(in_turn(own[:2]), seed),
    "amid babble": lambda own, _, seed: amid_babble(in_turn(own[:2]), talkers(seed)),
}
TWO_SPEAKERS: dict[str, Scene] = {
    "a prompt, one utterance": lambda own, other, _: in_turn([other[1], own[-1]]),
    "a prompt, four utterances": lambda own, other, _: in_turn([other[1], *own[:4]]),
    "a prompt, a quiet caller": lambda own, other, seed: quiet_reply(other[1], own[-1], seed),
    "turns on one channel": lambda own, other, _: in_turn(alternating(own[:2], other)),
    "a call with crosstalk": lambda own, other, _: call(own[:2], other, crosstalk=0.1),
    "a call, both at once": lambda own, other, _: at_once(own[:1], other[1:2]),
}


@cache
def utterances(name: str) -> list[Utterances]:
    people = list(load_set("voice", name).values())[-PEOPLE if name in SETS else -READERS :]
    return [list(map(decoded, own)) for own in people]


def talkers(seed: int) -> Utterances:
    others = utterances("librispeech-background")
    return [others[n][0] for n in np.random.default_rng(seed).choice(len(others), TALKERS, replace=False)]


def recordings(name: str, scene: Scene) -> Iterator[np.ndarray]:
    """One for each person of a set, with the person before as the other."""
    people = utterances(name)
    return (scene(own, people[n - 1], n) for n, own in enumerate(people))


def several(matcher: Matcher, audio: np.ndarray) -> bool:
    try:
        matcher.extract(recording(audio))
    except SampleError as error:
        return "several speakers" in str(error)
    return False


def main(names: list[str]) -> None:
    for matcher in (get_matcher("voice", name) for name in names or ["campplus", "voice-gmm"]):
        print(f"{matcher.name}: refused, of", *(f"{len(utterances(name))} in {name}" for name in SETS))
        for title, scene in (ONE_SPEAKER | TWO_SPEAKERS).items():
            counts = [sum(several(matcher, one) for one in recordings(name, scene)) for name in SETS]
            print(f"  {title}:", *counts, flush=True)
        reads = [several(matcher, one) for (one,) in utterances("librispeech-background")]
        print(f"  6 s of an audiobook: {sum(reads)} of {len(reads)}")


if __name__ == "__main__":
    main(sys.argv[1:])
