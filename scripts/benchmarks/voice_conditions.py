"""Voices that share a condition: python -m scripts.benchmarks.voice_conditions [PART]...

The parts are rows, searches, left_out and babble. Everyone who is judged is unknown to the cohorts.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from multibio.matchers import get_matcher
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline import Gallery
from scripts.benchmarks.voice import accepted
from scripts.conditions.voice import clipped, gsm
from scripts.fitting import voice_cohort
from scripts.fitting.cohort import fit
from scripts.harness.decisions import Decisions, Labelled, decide
from scripts.harness.parts import run_parts
from scripts.harness.protocols import Extracted, extract_set, pairs
from scripts.harness.voice_groups import (
    BACKGROUND,
    People,
    changed,
    families,
    held_out,
    people_of,
    simulated,
    synthetic,
)

NAMES = ("campplus", "voice-gmm")
FPIR = 0.01
FOLDS = 4  # of families, which are left out of the cohort in turn
DRAWS = 3  # conditions of each family
MINORITY = 5  # people in a condition, who are enrolled among...
MAJORITY = 60  # ...so many in none

ROWS: dict[str, Callable[[], People]] = {
    "speechocean": lambda: held_out("speechocean"),
    "children": lambda: held_out("children"),
    "ucla": lambda: people_of("ucla"),
    "ucla-babble": lambda: people_of("ucla-babble"),
    "fsdd-pin": lambda: people_of("fsdd-pin"),
    "voxceleb": lambda: people_of("voxceleb"),
    "GSM": lambda: changed(held_out("speechocean"), gsm),
    "14% clipped": lambda: changed(held_out("speechocean"), lambda audio: clipped(audio, 0.14)),
    "32% clipped": lambda: changed(held_out("speechocean"), lambda audio: clipped(audio, 0.32)),
    "synthetic": lambda: synthetic(range(30), 2),
}
SEARCHED = ("children", "ucla", "GSM", "32% clipped")


def decided(people: People, name: str, verified: int = 0) -> Decisions:
    labelled = [Labelled(sample, person) for person, own in people.items() for sample in own]
    return decide(labelled, "voice", verified, name)


def named_strangers(people: People, name: str, others: People) -> tuple[int, int]:
    """Enrol a few of ``people`` and all ``others``: how many samples of the rest get a name, of how many."""
    enrolled, strangers = list(people.items())[:MINORITY], list(people.values())[MINORITY:]
    with TemporaryDirectory() as folder, Gallery(Path(folder, "voices.gallery")) as gallery:
        everyone = [*others.values(), *(own[:2] for _, own in enrolled)]
        gallery.enroll({f"person-{n}": own for n, own in enumerate(everyone)}, matcher=name)
        results = gallery.identify([sample for own in strangers for sample in own], fpir=FPIR)
    return sum(map(bool, results)), len(results)


def readers() -> People:
    return {person: own[:1] for person, own in list(people_of(BACKGROUND).items())[:MAJORITY]}


def rows() -> None:
    for row, make in ROWS.items():
        people = make()
        print(row, *(f"  {name}: {decided(people, name)}" for name in NAMES), sep="\n", flush=True)


def searches() -> None:
    for row in SEARCHED:
        people = ROWS[row]()
        for name in NAMES:
            alone, among = (named_strangers(people, name, others) for others in ({}, readers()))
            print(f"{row}, {name}: {alone[0]} of {alone[1]} named, and {among[0]} as a minority", flush=True)


def left_out() -> None:
    """Each family is judged by a cohort that was fitted without it, under the shipped calibration."""
    for kind, recipe in voice_cohort.RECIPES.items():
        matcher = kind()
        groups, names = list(voice_cohort.groups(matcher)), [*families(), "children"]
        print(matcher.name)
        for fold in (names[n::FOLDS] for n in range(FOLDS)):
            # Combinations may hold a family too. So do the children in each condition.
            blind = [
                group
                for group in groups
                if group.family not in fold
                and group.family not in voice_cohort.combinations()
                and not ("children" in fold and group.person[0].startswith("children"))
            ]
            with patch.object(kind, "cohort", return_value=fit(blind, recipe)):
                for family in fold:
                    found = np.array([accepted(matcher, one) for one in _trials(matcher, family)])
                    mates, strangers = found.mean(axis=0)
                    print(f"  {family}: strangers {strangers:.2%}, mates {mates:.0%}", end="")
                    print(f"; worst condition {found[:, 1].max():.2%}", flush=True)


@cache
def _trials(matcher: VectorMatcher, family: str) -> list[Extracted]:
    if family == "children":
        return [extract_set(matcher, people_of(family))]
    adults = held_out("speechocean") | people_of("librispeech")
    groups = simulated({family: families()[family]}, DRAWS, [adults], 2)
    return [extract_set(matcher, people) for _, people in groups]


def babble() -> None:
    """Nothing is fitted on these men."""
    for matcher in (get_matcher("voice", name) for name in NAMES):
        for name in ("ucla", "ucla-babble"):
            print(f"{matcher.name}, {name}: {pairs(matcher, extract_set(matcher, people_of(name)))}")


if __name__ == "__main__":
    run_parts(rows, searches, left_out, babble)
