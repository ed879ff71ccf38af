"""The experiment of Scheidat and Vielhauer (2007): the Biometric Hash and LBG, fused by EER weights.

The users are virtual. Four samples are enrolled, the next four are probes, and impostors are the other users.
The weights are fitted on other people than are measured.
Usage: python -m scripts.experiments.signature_voice
"""

from itertools import product

import numpy as np

from multibio.datasets.virtual import pair_people
from multibio.fusion import make_method
from multibio.fusion.methods.validation import cross_validate
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.rates import eer
from multibio.matchers import get_matcher
from scripts.harness.protocols import REJECTED, extract_set, load_set, score_matrix

SIGNATURES = ("svc2004-task1", "svc2004-task2")
VOICES = ("speechocean", "librispeech", "fsdd-pin")
ENROLLED = PROBES = 4
PAIRINGS = 20


def set_scores(modality: str, matcher_name: str, name: str) -> np.ndarray:
    """Raw scores of (person, probe, enrolled person), NaN for a failure."""
    matcher = get_matcher(modality, matcher_name)
    samples = {person: own[: ENROLLED + PROBES] for person, own in load_set(modality, name).items()}
    people = list(extract_set(matcher, samples).values())
    probes = [probe for own in people for probe in own[ENROLLED:]]
    scores = score_matrix(matcher, probes, [own[:ENROLLED] for own in people], fit=False)
    return np.where(scores == REJECTED, np.nan, scores).reshape(len(people), PROBES, len(people))


def error_rates(sets: dict[str, np.ndarray], seed: int) -> list[float]:
    """The EER of each trait and of their fusion, for one pairing."""
    names = {trait: {f"{trait} {row}": row for row in range(len(scores))} for trait, scores in sets.items()}
    users = pair_people(names, seed=seed).users.values()
    columns = []
    for trait, scores in sets.items():
        rows = [names[trait][user[trait]] for user in users]
        columns.append(scores[rows][:, :, rows].ravel())
    probe, person = np.indices((len(users) * PROBES, len(users))).reshape(2, -1)
    genuine = probe // PROBES == person
    comparisons = Comparisons(genuine, probe, person, probe // PROBES, person)
    fused = cross_validate(make_method("eer-weighted", distances=()), np.transpose(columns), comparisons)
    return [eer(one[genuine], one[~genuine]) for one in np.nan_to_num([*columns, fused], nan=REJECTED)]


def main() -> None:
    signatures = {name: set_scores("signature", "biohash", name) for name in SIGNATURES}
    voices = {name: set_scores("voice", "lbg", name) for name in VOICES}
    print(
        f"{f'EER %, mean of {PAIRINGS} pairings':32}{'users':>6}{'signature':>10}{'voice':>10}{'fused':>10}"
    )
    for written, spoken in product(SIGNATURES, VOICES):
        sets = {"signature": signatures[written], "voice": voices[spoken]}
        rates = 100 * np.mean([error_rates(sets, seed) for seed in range(PAIRINGS)], axis=0)
        users = min(map(len, sets.values()))
        print(f"{f'{written} + {spoken}':32}{users:6}" + "".join(f"{rate:10.2f}" for rate in rates))


if __name__ == "__main__":
    main()
