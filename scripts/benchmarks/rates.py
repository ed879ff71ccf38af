"""Requested against realised error rates: python -m scripts.benchmarks.rates [PART [MATCHER]...]

The parts are pairs, fused, galleries, hundreds and forgeries. Every set is judged with a calibration fitted as
the shipped one is, but without that set. Where a trait has no other set of that kind, each half of the people
is judged with a calibration of the other half.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from multibio.datasets.tables.scores import read_scores
from multibio.fusion.calibration.evidence import Evidence, average, fuse
from multibio.fusion.calibration.matcher import Calibration, Trials
from multibio.fusion.decision import identify_threshold
from multibio.fusion.rates import fnmr_at
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline import Gallery
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.training import train
from scripts.benchmarks import signature as benchmark_signature
from scripts.fitting.calibrations import calibrate
from scripts.harness import calibration_sets
from scripts.harness.protocols import data_folder
from scripts.synthetic import vectors as synthetic_vectors

DEFAULTS = ["sface", "gabor", "minutiae", "hand-shape", "ear-texture", "campplus", "voice-gmm", "dtw"]
TRAINED = ["eigenface", "fisherface", "dtcwt"]
BY_HALVES = {"ear", "hand"}
FPIR = 0.01

Judged = tuple[Trials, Evidence]


def unseen(matcher: Matcher) -> Iterator[tuple[str, Calibration, np.ndarray]]:
    """Each set with a calibration that has not seen the people to be judged, and those people."""
    for name in calibration_sets.SETS[matcher.modality]:
        people = np.unique(calibration_sets.entries(matcher, name).person)
        for judged in [people[::2], people[1::2]] if matcher.modality in BY_HALVES else [people]:
            yield name, calibrate(matcher, without=(name, judged)), judged


@cache
def judged_sets(matcher: Matcher) -> dict[str, Judged]:
    """Each set's comparisons, and their evidence by a calibration that has not seen them."""
    found: dict[str, list[Judged]] = {}
    for name, calibration, people in unseen(matcher):
        trials = calibration_sets.trials(matcher, name)
        trials = trials[np.isin(trials.probe, people) & np.isin(trials.reference, people)]
        evidence = calibration.evidence(trials.raw, trials.quality, trials.kind, trials.count)
        found.setdefault(name, []).append((trials, evidence))
    return {
        name: (Trials.join([trials for trials, _ in parts]), _joined([e for _, e in parts]))
        for name, parts in found.items()
    }


def false_matches(sets: Sequence[tuple[Trials, np.ndarray]], level: float) -> str:
    """The share of the sets' impostors that reach a score, with its 95% interval from resampling people."""
    chance, hits, tries = np.random.default_rng(0), np.zeros(501), np.zeros(501)
    for trials, scores in sets:
        people = max(trials.probe.max(), trials.reference.max()) + 1
        weights = np.vstack([np.ones(people), chance.poisson(1, (500, people))])
        for total, rows in ((hits, ~trials.genuine & (scores >= level)), (tries, ~trials.genuine)):
            counts = np.bincount(trials.probe[rows] * people + trials.reference[rows], minlength=people**2)
            total += ((weights @ counts.reshape(people, people)) * weights).sum(axis=1)
    rates = 100 * hits / np.maximum(tries, 1)
    low, high = np.quantile(rates[1:], [0.025, 0.975])
    return f"{rates[0]:.3f}% ({low:.3f} to {high:.3f})"


def pairs(matcher: Matcher) -> None:
    for count in (1, 4):
        own = {
            name: (trials[trials.count == count], evidence.score[trials.count == count])
            for name, (trials, evidence) in judged_sets(matcher).items()
            if count in trials.count
        }
        if not own:
            continue
        print(f"{matcher.name}, {count} enrolled")
        for name, one in own.items():
            print(f"  {name} at 1%: {false_matches([one], 2)}")
        print(f"  pooled at 0.1%: {false_matches(list(own.values()), 3)}")
        mated = [(trials, scores) for trials, scores in own.values() if trials.genuine.any()]
        for level in (2, 3):
            got = np.mean([np.mean(scores[t.genuine] >= level) for t, scores in mated])
            best = 1 - np.mean(
                [fnmr_at(t.raw[t.genuine], t.raw[~t.genuine], 10**-level / 3) for t, _ in mated]
            )
            print(f"  genuine accepts at {10**-level:.1%}: {got:.1%}; the best at a third of it {best:.1%}")


def fused(matchers: Sequence[Matcher], draws: int = 100_000) -> None:
    """Every subset of traits, on strangers put together from impostor comparisons of each."""
    chance = np.random.default_rng(0)

    def strangers(matcher: Matcher, several: bool) -> Evidence:
        parts = []
        for trials, evidence in judged_sets(matcher).values():
            count = trials.count.max() if several else 1
            rows = chance.choice(np.flatnonzero(~trials.genuine & (trials.count == count)), draws)
            parts.append(Evidence(evidence.score[rows], evidence.mates[rows]))
        pooled, rows = _joined(parts), chance.choice(draws * len(parts), draws, replace=False)
        return Evidence(pooled.score[rows], pooled.mates[rows])

    for several in (False, True):
        sources = [strangers(one, several) for one in {m.modality: m for m in reversed(matchers)}.values()]
        subsets = [some for size in range(2, len(sources) + 1) for some in combinations(sources, size)]
        worst = np.max([[np.mean(s >= 2), np.mean(s >= 3)] for s in map(fuse, subsets)], axis=0)
        samples = "several samples" if several else "one sample"
        print(f"{len(subsets)} subsets, {samples}: at most {worst[0]:.3%} at 1%, {worst[1]:.3%} at 0.1%")


def galleries(matcher: Matcher) -> None:
    """Galleries of 5 people and of up to 50, with half their samples; the set's other people are strangers."""
    outcomes: dict[tuple[str, int], list[tuple[np.ndarray, np.ndarray]]] = {}
    for name, calibration, judged in unseen(matcher):
        entries = calibration_sets.entries(matcher, name)
        people = np.unique(entries.person)
        for size, draws in ((5, 8), (min(50, len(people) * 4 // 5), 3)):
            chance = np.random.default_rng(size)
            for _ in range(draws):
                inside = np.isin(entries.person, chance.choice(people, size, replace=False))
                enrolled = inside & _first_half(entries)
                probes = entries.take(~enrolled & np.isin(entries.person, judged))
                scorer = train(matcher, entries.take(enrolled), calibration)
                outcomes.setdefault((name, size), []).append(_search(scorer, entries.take(enrolled), probes))
    for (name, size), own in outcomes.items():
        named, found = map(np.concatenate, zip(*own, strict=True))
        print(
            f"{matcher.name}, {name}, {size} people: {named.mean():.1%} of {len(named)} strangers named, "
            f"{found.mean():.1%} of mates pass"
        )


def hundreds(people: int = 500, strangers: int = 5000) -> None:
    """Galleries of synthetic vectors, with one trait and two."""
    synthetic_vectors.install()
    for traits in (["vector"], ["vector", "second"]):
        everyone = {t: synthetic_vectors.identities(people + strangers, n) for n, t in enumerate(traits)}
        sessions = [{t: synthetic_vectors.captures(everyone[t], n) for t in traits} for n in range(2)]
        with tempfile.TemporaryDirectory() as folder:
            gallery = Gallery(Path(folder) / "gallery")
            gallery.enroll({str(p): {t: [s[t][p] for s in sessions] for t in traits} for p in range(people)})
            probes = [{t: sessions[0][t][p] for t in traits} for p in range(people, people + strangers)]
            named = np.mean([bool(one) for one in gallery.identify(probes, top=1, fpir=FPIR)])
        print(f"{people} synthetic people, {len(traits)} traits: {named:.2%} of {strangers} strangers named")


def bssr1(splits: int = 20) -> None:
    """Half of the people calibrate. The others are a gallery, in which each probe is searched without its mate."""
    file = read_scores(data_folder() / "scores" / "bssr1.csv.gz")
    assert file.people is not None
    ones, named = np.ones(len(file.scores), int), {}
    columns = [Trials(raw, ones, 0 * ones, ones, *file.people.astype(int)) for raw in file.scores.T]
    for seed in range(splits):
        known = np.random.default_rng(seed).permutation(file.people.max() + 1) % 2 == 0
        seen, searched = known[file.people].all(axis=0), ~known[file.people].any(axis=0) & ~file.labels()
        face_c, face_g, left, right = (
            Calibration.fit(column[seen], "").evidence(part.raw, part.quality, part.kind, part.count)
            for column in columns
            for part in [column[searched]]
        )
        probe, people = file.people[0, searched], np.count_nonzero(~known)
        systems = {"face": [average([face_c, face_g])], "fingers": [left, right]}
        for name, sources in {**systems, "all four": systems["face"] + systems["fingers"]}.items():
            passed = fuse(sources) >= identify_threshold(FPIR, people - 1)
            named.setdefault(name, []).append(len(np.unique(probe[passed])) / people)
    for name, shares in named.items():
        print(f"bssr1, {name}, {people - 1} people: {np.mean(shares):.2%} of strangers named")


def forgeries(matcher: Matcher) -> None:
    """Signatures at the default rate, against each writer's first five and first one."""
    for name, calibration, _ in unseen(matcher):
        for count in (5, 1):
            accepted = []
            for part, first in ((name, count), (f"{name}-forgeries", 0)):
                probes = benchmark_signature.extracted(matcher, part)
                raw = benchmark_signature.own_scores(matcher, name, probes, count)[:, first:].ravel()
                ones = np.ones(len(raw), int)
                accepted.append(np.mean(calibration.evidence(raw, ones, 0 * ones, count * ones).score >= 3))
            print(
                f"{matcher.name}, {name}, {count} enrolled: genuine {accepted[0]:.1%}, forged {accepted[1]:.1%}"
            )


def _search(scorer: Scorer, enrolled: Entries, probes: Entries) -> tuple[np.ndarray, np.ndarray]:
    """Whether anyone passes for each stranger, and whether the right person does for each mate."""
    numbered = {scorer.key: probes.with_person(np.arange(len(probes)))}
    table = score([scorer], numbered, {scorer.key: scorer.references(enrolled)})
    passed = table[table.score >= identify_threshold(FPIR, len(np.unique(enrolled.person)))]
    stranger = ~np.isin(probes.person, enrolled.person)
    right = passed.probe[passed.person == probes.person[passed.probe]]
    return np.isin(np.flatnonzero(stranger), passed.probe), np.isin(np.flatnonzero(~stranger), right)


def _joined(parts: Sequence[Evidence]) -> Evidence:
    return Evidence(np.concatenate([e.score for e in parts]), np.concatenate([e.mates for e in parts]))


def _first_half(entries: Entries) -> np.ndarray:
    subject = entries.person << 32 | entries.labels["unit"]
    return np.array(
        [
            np.sum(subject[:row] == own) < min(np.sum(subject == own) // 2, 5)
            for row, own in enumerate(subject)
        ]
    )


def main(part: str = "", *names: str) -> None:
    def matchers(usual: list[str]) -> list[Matcher]:
        return [
            get_matcher(t, name) for name in names or usual for t, own in catalogue().items() if name in own
        ]

    parts = {
        "pairs": lambda: [*map(pairs, matchers(DEFAULTS))],
        "fused": lambda: fused(matchers(DEFAULTS)),
        "galleries": lambda: [*map(galleries, matchers(DEFAULTS + TRAINED))],
        "hundreds": lambda: (hundreds(), bssr1()),
        "forgeries": lambda: [*map(forgeries, matchers(["dtw", "biohash"]))],
    }
    for name in [part] if part else parts:
        parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
