"""Ears that share a condition: python -m scripts.benchmarks.ear_conditions [pairs|searches]...

The people are the half of AMI that neither the finder nor the conditions were fitted on, and the conditions are
drawn anew. ``pairs`` decides at the default rate of 0.1% with no gallery, and ``searches`` at the default 1%.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

from multibio.pipeline import Gallery
from scripts.conditions.ear import FAMILIES, UNSEEN
from scripts.harness.decisions import Decisions
from scripts.harness.ear_conditions import decisions, shared
from scripts.harness.ear_sets import People, fitted_half, unseen_half
from scripts.harness.parts import run_parts
from scripts.harness.protocols import load_set

DRAWS = 2  # conditions of each family
SEED = 2  # the fit has 0, and the matcher was developed on 1
MINORITY = 5  # people of a gallery who are in the condition


def pairs() -> None:
    people, found = unseen_half(load_set("ear", "ami")), defaultdict(list)
    print(f"as they are: {decisions(people)}")
    for family, spoilt in shared(people, FAMILIES, DRAWS, views=2, seed=SEED):
        found[family].append(decisions(spoilt))
    for family, own in found.items():
        worst = max(one.false_match_rate for one in own)
        print(
            f"{family}{' (unseen)' * (family in UNSEEN)}: {sum(own, Decisions())}; worst condition {worst:.2%}"
        )


def named_strangers(spoilt: People, ordinary: People) -> list[bool]:
    """Whether each stranger's sample is named, in a gallery of ordinary people and a few in the condition."""
    people = list(spoilt.items())
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder) / "gallery")
        enrolled = ordinary | dict(people[:MINORITY])
        gallery.enroll({person: {"ear": [one.source for one in own]} for person, own in enrolled.items()})
        probes = [{"ear": [one.source]} for _, own in people[MINORITY:] for one in own]
        return [bool(result) for result in gallery.identify(probes)]


def searches() -> None:
    people = load_set("ear", "ami")
    ordinary = {person: own[:2] for person, own in fitted_half(people).items()}
    for family, spoilt in shared(unseen_half(people), FAMILIES, 1, views=2, seed=SEED):
        named = named_strangers(spoilt, ordinary)
        print(f"{family}: {sum(named)} of {len(named)} strangers named", flush=True)


if __name__ == "__main__":
    run_parts(pairs, searches)
