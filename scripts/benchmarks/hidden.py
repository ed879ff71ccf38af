"""Do sketches change a decision? Real people among a million synthetic ones: python -m scripts.benchmarks.hidden

The first sample of each real person is enrolled, but for every third person, who stays a stranger. The other
samples are the probes. The synthetic people are drawn, set by set, with the mean, covariance and qualities of
the real templates, so they crowd the same regions. Each search is held against an exact one.
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from multibio.fusion.decision import identify_threshold
from multibio.matchers import Templates, get_matcher, vectors
from multibio.pipeline.engine.entries import LABELS, Entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.search.index import View
from multibio.pipeline.search.vectors import best_in_one_scan
from scripts.harness.protocols import cpu_seconds, extract_set, load_set

SETS = {
    ("face", "sface"): ["lfw", "cfp", "bollywood", "fgnet", "mfr2", "orl"],
    ("voice", "campplus"): ["speechocean", "librispeech", "children", "ucla", "ucla-babble"],
}
SAMPLES = 4  # of each real person, at most
SHARD, TOP, KEEP, KEEP_IN_FULL = 2**15, 5, 16, 50


def lookalikes(real: Templates, count: int, chance: np.random.Generator) -> Templates:
    """Normal draws with the mean and the covariance of some templates' embeddings, and their qualities."""
    (name,) = real.data
    own = real.stack(name).astype(np.float32)
    sizes, axes = np.linalg.eigh(np.cov(own.T))
    spread = (axes * np.sqrt(np.maximum(sizes, 0))).T.astype(np.float32)
    drawn = own.mean(axis=0) + chance.standard_normal((count, own.shape[1]), np.float32) @ spread
    stacked = Templates.from_stacks(**{name: drawn.astype(real.data[name].dtype)})
    return replace(stacked, quality=chance.choice(real.quality, count))


def numbered(templates: Templates) -> Entries:
    labels = np.zeros(len(templates), LABELS)
    labels["person"] = labels["sample"] = np.arange(len(templates))
    return Entries(templates, labels)


def compare(scorer: Scorer, sets: list[str], people: int) -> None:
    chance, enrolled, asked, drawn = np.random.default_rng(0), [], [], []
    for name in sets:
        samples = {who: own[:SAMPLES] for who, own in load_set(scorer.matcher.modality, name).items()}
        real = [[*filter(None, own)] for own in extract_set(scorer.matcher, samples).values() if any(own)]
        enrolled += [own[0] for number, own in enumerate(real) if number % 3]
        asked += [template for own in real for template in own[1:]]
        drawn.append(lookalikes(Templates.of(t for own in real for t in own), people // len(sets), chance))
    everyone = Templates.join([Templates.of(enrolled), *drawn])
    gallery = numbered(everyone.take(chance.permutation(len(everyone))))
    runs = np.split(np.arange(len(gallery)), range(SHARD, len(gallery), SHARD))
    shards = [{scorer.key: scorer.references(gallery.take(rows))} for rows in runs]
    probes = {scorer.key: numbered(Templates.of(asked))}

    def scan() -> ScoreTable:
        return best_in_one_scan(View([scorer], None, shards, len(gallery), "", None), TOP, KEEP, probes)

    with patch.object(vectors, "is_scanned", return_value=False):
        exact = ScoreTable.join([score([scorer], probes, shard, KEEP_IN_FULL) for shard in shards]).top(TOP)
    found, threshold = scan(), identify_threshold(None, len(gallery))
    same = (found.person == exact.person).reshape(-1, TOP)
    passing = (exact.score >= threshold).reshape(-1, TOP)
    print(f"{scorer.key}: {len(asked)} probes, {len(enrolled)} real people among {len(gallery):,}")
    print(f"  The same rank 1 for {same[:, 0].sum()}, and the same top {TOP} for {same.all(axis=1).sum()}")
    print(f"  {passing.sum()} candidates pass, of {passing.any(axis=1).sum()} probes")
    print(f"  The same people pass, in the same order, for {(same | ~passing).all(axis=1).sum()} probes")
    print(f"  {cpu_seconds(scan, 1) / len(asked) * 1e3:.2f} ms a probe")


def main(people: int = 10**6) -> None:
    for (modality, name), sets in SETS.items():
        compare(Scorer.unfitted(get_matcher(modality, name)), sets, people)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
