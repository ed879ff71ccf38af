"""Labelling errors planted in the real sets: python -m scripts.benchmarks.duplicates [MODALITY]...

In each set, a fifth of the people have their samples divided between two names, and another fifth lose one
sample to someone else. The rest are as they were.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from multibio.datasets import Sample
from multibio.pipeline import Gallery
from scripts.harness.calibration_sets import SETS, identity_of
from scripts.harness.protocols import load_set

MOST_SAMPLES = 8  # of a person


def plant(people: dict[str, list[Sample]]) -> tuple[set[frozenset[str]], set[str]]:
    """Spoil the labels in place. Gives the pairs of names that are one person, and the misfiled samples."""
    names = (
        np.random.default_rng(0).permutation([name for name, own in people.items() if len(own) > 2]).tolist()
    )
    twice, losers, gainers = names[0::5], names[1::5], names[2::5]
    for name in twice:
        people[name], people[f"{name} again"] = people[name][::2], people[name][1::2]
    for loser, gainer in zip(losers, gainers, strict=False):
        people[gainer].append(people[loser].pop())
    return {frozenset([name, f"{name} again"]) for name in twice}, {people[name][-1].name for name in gainers}


def check(modality: str, name: str) -> Counter[str]:
    # One subject for each person, so that the only errors are the planted ones.
    subjects = {
        identity_of(name, subject): (subject, own) for subject, own in load_set(modality, name).items()
    }
    people = {subject: own[:MOST_SAMPLES] for subject, own in subjects.values()}
    whose = {sample.name: subject for subject, own in people.items() for sample in own}
    twice, misfiled = plant(people)
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder) / "gallery")
        unusable = {one.name for one in gallery.enroll(people, force=True).skipped}
        found = gallery.duplicates()
    pairs = {frozenset([one.subject, one.other]) for one in found if one.other}
    shared = {frozenset([subject, whose[sample.name]]) for subject, own in people.items() for sample in own}
    return Counter(
        duplicates=len(twice),
        duplicates_found=len(twice & pairs),
        misfiled=len(misfiled - unusable),
        misfiled_found=len(misfiled & {one.sample for one in found if one.other}),
        false_alarms=len(pairs - shared),
    )


if __name__ == "__main__":
    for trait in sys.argv[1:] or SETS:
        for own in SETS[trait]:
            print(
                "{}, {}: duplicates {c[duplicates_found]} of {c[duplicates]}, misfiled {c[misfiled_found]} of "
                "{c[misfiled]}, false alarms {c[false_alarms]}".format(trait, own, c=check(trait, own))
            )
