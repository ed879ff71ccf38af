"""Fit the weights that turn a comparison's measures into log-odds: python -m scripts.fitting.fingerprint_weights

Only the four tuning sets are read, as they are and made poorer. What is written is 23 regression weights.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from multibio.matchers import Templates, get_matcher
from multibio.matchers.fingerprint import comparison
from multibio.matchers.fingerprint.overlap import AREA, MEASURES, PAIRS
from scripts.conditions.fingerprint import degraded
from scripts.harness.protocols import extract_set, load_set

TUNING_SETS = ("fvc2000-db2", "fvc2000-db3", "fvc2002-db1", "fvc2004-db1")
KNOWN = (PAIRS, AREA, MEASURES)  # how many measures each stage has
ROUNDS = 2  # the weights choose among a pair's alignments, so they are fitted again on their own choice
HOPELESS = 0.85  # mates under this quantile of strangers were never aligned, and teach nothing


def prints_of(name: str) -> tuple[Templates, np.ndarray, np.ndarray]:
    """A set and a spoilt copy of it: the templates, and the finger and the impression of each."""
    people, chance = load_set("fingerprint", name), np.random.default_rng(1)
    spoilt = {finger: [degraded(sample, chance) for sample in own] for finger, own in people.items()}
    rows = [
        (template, finger, impression)
        for samples in (people, spoilt)
        for finger, own in enumerate(extract_set(get_matcher("fingerprint", "minutiae"), samples).values())
        for impression, template in enumerate(own)
        if template
    ]
    templates, fingers, impressions = zip(*rows, strict=True)
    return Templates.of(templates), np.array(fingers), np.array(impressions)


def refit(sets: list[tuple[Templates, np.ndarray, np.ndarray]], weights: np.ndarray) -> np.ndarray:
    rows = []
    for templates, fingers, impressions in sets:
        same, itself = fingers[:, None] == fingers, impressions[:, None] == impressions
        pairs = np.argwhere(np.triu(~(same & itself))[: len(templates) // 2])
        found = comparison.compare_prints(templates, templates, pairs, (-np.inf, -np.inf), weights)
        rows.append((found.scores, found.measures.astype(float), same[tuple(pairs.T)]))
    scores, measures, same = map(np.concatenate, zip(*rows, strict=True))
    used = ~same | (scores > np.quantile(scores[~same], HOPELESS))
    fitted = np.zeros_like(weights)
    for stage, known in enumerate(KNOWN):
        model = LogisticRegression(C=3, class_weight={False: 1, True: 0.6}, solver="newton-cholesky")
        model.fit(measures[used, 1:known], same[used])
        fitted[stage, :known] = *model.intercept_, *model.coef_[0]
    return fitted


def main() -> None:
    sets, weights = [prints_of(name) for name in TUNING_SETS], comparison.shipped_weights()
    for _ in range(ROUNDS):
        weights = refit(sets, weights)
    lines = ",\n".join(f"  {json.dumps(row)}" for row in weights.round(2).tolist())
    Path(comparison.__file__).with_name("weights.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
