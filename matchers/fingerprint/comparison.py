"""Score a probe against many prints."""

import numpy as np

from multibio.matchers.compiled import kernel
from multibio.matchers.fingerprint.alignment import align
from multibio.matchers.fingerprint.overlap import MEASURES, measure
from multibio.matchers.fingerprint.pairing import best_partners, consensus, propose
from multibio.matchers.fingerprint.prints import Print, Prints, print_at

WEIGHTS = np.zeros(MEASURES)
WEIGHTS[[0, 2, 8, 11]] = 2.4, 18.2, 3.9, 15.8
PROMISING = 0.35
SEEDS = 2


@kernel
def measure_all(
    probe: Print, columns: np.ndarray, prints: Prints, chosen: np.ndarray, weights, gate, seeds
) -> np.ndarray:
    out = np.zeros((len(chosen), MEASURES))
    trial = np.zeros(MEASURES)
    for slot, index in enumerate(chosen):
        other = print_at(prints, index)
        candidates = propose(probe, other, best_partners(columns, other.cylinders))
        out[slot, 0] = trial[0] = consensus(candidates)
        if trial[0] < gate:
            continue
        untried = candidates.support.copy()
        best = -np.inf
        for _ in range(seeds):
            seed = untried.argmax()
            if untried[seed] <= gate**2:
                break
            alignment = align(probe, other, candidates, seed)
            untried[seed] = 0
            for k in range(len(untried)):
                for pin in range(len(alignment.first)):
                    if (
                        alignment.first[pin] == candidates.first[k]
                        and alignment.second[pin] == candidates.second[k]
                    ):
                        untried[k] = 0
            measure(probe, other, alignment, trial)
            score = 0.0
            for k in range(MEASURES):
                score += weights[k] * trial[k]
            if score > best:
                best = score
                for k in range(MEASURES):
                    out[slot, k] = trial[k]
    return out
