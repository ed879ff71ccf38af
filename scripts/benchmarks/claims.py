"""One trait in place of two, and two people as one: python -m scripts.benchmarks.claims [one_trait|two_people]

Both run the default matchers as they ship, on real samples. Nothing is fitted.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, permutations

import numpy as np

from multibio.fusion.decision import verify_threshold
from multibio.matchers import default_matcher
from multibio.pipeline.engine.admission import admit
from multibio.pipeline.engine.decision import Policy, decide
from multibio.pipeline.engine.extraction import Extracted, Probe, extract_samples, probe_entries
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from scripts.harness.parts import run_parts
from scripts.harness.protocols import load_set

People = list[list[Extracted]]

MOST_SAMPLES = 6  # of a person
ENROLLED = 3
FINGERS = ("fvc2000-db2", "fvc2002-db1", "fvc2002-db2")
ONE_PERSON = {
    "face": ["lfw", "orl", "bollywood", "cfp", "mfr2", "fgnet"],
    "voice": ["librispeech", "speechocean", "children", "ucla-babble"],
    "signature": ["svc2004-task1", "svc2004-task2"],
}


@cache
def people(modality: str, name: str) -> People:
    """Each person's usable samples."""
    matchers = [default_matcher(modality)]
    done = (extract_samples(own[:MOST_SAMPLES], matchers) for own in load_set(modality, name).values())
    return [[one for one in own if one.templates] for own in done]


def scorers_of(*modalities: str) -> list[Scorer]:
    return [Scorer.unfitted(default_matcher(modality)) for modality in dict.fromkeys(modalities)]


def one_trait() -> None:
    """Virtual users enrol three samples of two things. An impostor holds the first, and gives their own second."""
    faces = [own for own in people("face", "lfw") if len(own) > ENROLLED]
    fingers = [own for name in FINGERS for own in people("fingerprint", name)]
    left, right = (
        _as_unit(own, unit) for own, unit in ((fingers, "left-index"), (fingers[::-1], "right-index"))
    )
    mixes = {
        "face + speechocean voice": (faces, people("voice", "speechocean")),
        "face + librispeech voice": (faces, people("voice", "librispeech")),
        "face + finger": (faces, fingers),
        "left + right index": (left[: len(left) // 2], right[: len(left) // 2]),
    }
    for title, (first, second) in mixes.items():
        for fmr in (1e-3, 1e-6):
            print(f"{title} at {fmr:g}:", _claims(list(zip(first, second, strict=False)), fmr))


def _as_unit(fingers: People, unit: str) -> People:
    return [[replace(one, sample=replace(one.sample, unit=unit)) for one in own] for own in fingers]


def _claims(users: Sequence[tuple[list[Extracted], list[Extracted]]], fmr: float) -> str:
    traits = [side[0].sample.modality for side in users[0]]
    scorers, threshold = scorers_of(*traits), verify_threshold(fmr)
    passed: dict[tuple[bool, bool], list[bool]] = {}
    for owner, (first, second) in enumerate(users):
        enrolled = probe_entries([Probe("", first[:ENROLLED] + second[:ENROLLED])])
        tries = [(n == owner, one) for n, (_, own) in enumerate(users) for one in own[ENROLLED:]]
        held = first[ENROLLED:]
        probes = [Probe("", [held[n % len(held)], one]) for n, (_, one) in enumerate(tries)]
        table = score(scorers, probe_entries(probes), references_of(scorers, enrolled))
        for row, ((true, _), probe) in enumerate(zip(tries, probes, strict=True)):
            for guarded, policy in ((True, Policy(threshold, set(traits), True)), (False, Policy(threshold))):
                passed.setdefault((true, guarded), []).append(
                    bool(decide(table[row : row + 1], policy, [probe]))
                )
    return "; ".join(
        f"{who} {np.mean(passed[true, True]):.2%} of {len(passed[true, True])} "
        f"({np.mean(passed[true, False]):.2%} with nothing required)"
        for true, who in ((False, "impostors"), (True, "owners"))
    )


def two_people() -> None:
    """How often a first enrolment skips any sample: of one person, and of two people under one name."""
    for modality, names in ONE_PERSON.items():
        for name in names:
            everyone = [own for own in people(modality, name) if len(own) > 1]
            pairs = list(islice(permutations(everyone, 2), 0, None, len(everyone) // 4))
            cases = {
                "one person": everyone,
                "their first two samples": [own[:2] for own in everyone],
                **{f"{m}+{n}": [a[:m] + b[:n] for a, b in pairs] for m, n in ((1, 1), (3, 1), (3, 3))},
            }
            scorers = scorers_of(modality)
            counts = (
                f"{case} {sum(bool(admit('', own, {}, {}, scorers).refused) for own in sets)} of {len(sets)}"
                for case, sets in cases.items()
            )
            print(f"{name}:", "; ".join(counts))


if __name__ == "__main__":
    run_parts(one_trait, two_people)
