"""Hands that share a condition: python -m scripts.benchmarks.hand_conditions [FAMILY]...

Every picture of a set is put in the same condition, and all pairs are decided at the default rate of 0.1%.
No calibration is fitted on any condition, and nothing at all on the people of dorsal.
"""

import sys

import numpy as np

from scripts.conditions.families import draw
from scripts.conditions.hand import FAMILIES, UNSEEN, bands
from scripts.harness.decisions import Decisions, decide
from scripts.harness.hand_sets import junk, labelled, under

EACH = {"hands11k": 2, "dorsal": 3, "silhouettes": 2}  # pictures of every hand
DRAWS = 3  # conditions of each family
SEED = 1  # the matcher was developed on the conditions of seed 0


def main(*wanted: str, seed: int = SEED) -> None:
    if not wanted:
        print(f"no hands: {decide(junk(100), 'hand')}")
        for dataset in EACH:
            samples = labelled(dataset)
            print(f"{dataset}: {decide(samples, 'hand')}")
            print(f"  with bands: {decide(under(bands(), samples, np.random.default_rng(seed)), 'hand')}")
    for name in wanted or FAMILIES | UNSEEN:
        print(name, "(unseen)" if name in UNSEEN else "")
        for dataset, each in EACH.items():
            found = [
                decide(under(condition, labelled(dataset, each), chance), "hand")
                for _, condition, chance in draw({name: (FAMILIES | UNSEEN)[name]}, DRAWS, seed)
            ]
            worst = max(one.false_match_rate for one in found)
            print(f"  {dataset}: {sum(found, Decisions())}; worst condition {worst:.3%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
