"""Requested against realised error rates: python scripts/benchmark_rates.py [pairs|fused|galleries] [MATCHER]...

Every set is judged with a calibration fitted as the shipped one is, but without that set. Where a trait has no
other set of that kind, each half of the people is judged with a calibration of the other half.
"""

import sys
from collections.abc import Iterator
from itertools import combinations

import numpy as np

import calibration_sets
from fit_calibrations import calibrate
from multibio.fusion.calibration import Calibration, Trials
from multibio.fusion.decision import identify_threshold
from multibio.fusion.evidence import Evidence, fuse
from multibio.fusion.rates import fnmr_at
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline.entries import Entries
from multibio.pipeline.scoring import score
from multibio.pipeline.training import train

DEFAULTS = ["sface", "gabor", "minutiae", "hand-shape", "ear-texture", "campplus", "voice-gmm", "dtw"]
TRAINED = ["eigenface", "fisherface", "dtcwt"]
BY_HALVES = {"ear", "hand"}


def unseen(matcher: Matcher) -> Iterator[tuple[str, Calibration, np.ndarray]]:
    """Each set with a calibration that has not seen the people to be judged, and those people."""
    for name in calibration_sets.SETS[matcher.modality]:
        people = np.unique(calibration_sets.entries(matcher, name).owner)
        halves = [people[::2], people[1::2]] if matcher.modality in BY_HALVES else [people]
        for judged in halves:
            yield name, calibrate(matcher, without=(name, judged)), judged


def judged_trials(matcher: Matcher) -> dict[str, tuple[Trials, Evidence]]:
    """Each set's comparisons, and their evidence by a calibration that has not seen them."""
    found: dict[str, list[tuple[Trials, Evidence]]] = {}
    for name, calibration, people in unseen(matcher):
        trials = calibration_sets.trials(matcher, name)
        trials = trials[np.isin(trials.probe, people) & np.isin(trials.reference, people)]
        found.setdefault(name, []).append(
            (trials, calibration.evidence(trials.raw, trials.quality, trials.kind, trials.count))
        )
    return {
        name: (
            Trials.join([trials for trials, _ in parts]),
            Evidence(
                np.concatenate([e.score for _, e in parts]), np.concatenate([e.mates for _, e in parts])
            ),
        )
        for name, parts in found.items()
    }


def with_interval(passed: np.ndarray, first: np.ndarray, second: np.ndarray) -> str:
    """A rate with its 95% interval, from resampling people."""
    people = max(first.max(), second.max()) + 1
    hits, tries = (
        np.bincount(first * people + second, w, people**2).reshape(people, people) for w in (passed, None)
    )
    draws = np.random.default_rng(0).poisson(1, (500, people))
    low, high = np.quantile(
        ((draws @ hits) * draws).sum(1) / np.maximum(((draws @ tries) * draws).sum(1), 1), [0.025, 0.975]
    )
    return f"{passed.mean():.3%} ({low:.3%} to {high:.3%})"


def pairs(matcher: Matcher) -> None:
    sets = judged_trials(matcher)
    for count in sorted({int(c) for trials, _ in sets.values() for c in np.unique(trials.count)} - {2}):
        own = {
            n: (t[t.count == count], e.score[t.count == count])
            for n, (t, e) in sets.items()
            if count in t.count
        }
        print(f"{matcher.name}, {count} enrolled")
        for name, (trials, scores) in own.items():
            rest = trials[~trials.genuine]
            print(
                f"  {name} at 1%: {with_interval(scores[~trials.genuine] >= 2, rest.probe, rest.reference)}"
            )
        pooled = [
            (s[~t.genuine] >= 3, t.probe[~t.genuine] + 200 * n, t.reference[~t.genuine] + 200 * n)
            for n, (t, s) in enumerate(own.values())
        ]
        print(f"  pooled at 0.1%: {with_interval(*map(np.concatenate, zip(*pooled, strict=True)))}")
        for level in (2, 3):
            mated = [(t, s) for t, s in own.values() if t.genuine.any()]
            got = [np.mean(s[t.genuine] >= level) for t, s in mated]
            best = [1 - fnmr_at(t.raw[t.genuine], t.raw[~t.genuine], 10**-level / 3) for t, _ in mated]
            print(
                f"  genuine accepts at {10**-level:.1%}: {np.mean(got):.1%}; best at a third of it {np.mean(best):.1%}",
                np.round(got, 3),
                np.round(best, 3),
            )


def fused(matchers: list[Matcher], draws: int = 100_000) -> None:
    """Every subset of traits, on strangers put together from impostor comparisons of each."""
    chance = np.random.default_rng(0)
    for many in (False, True):
        sources = {}
        for matcher in {m.modality: m for m in reversed(matchers)}.values():
            parts = [
                (
                    e,
                    chance.choice(
                        np.flatnonzero(~t.genuine & (t.count == (t.count.max() if many else 1))), draws
                    ),
                )
                for t, e in judged_trials(matcher).values()
            ]
            rows = chance.choice(draws * len(parts), draws, replace=False)
            scores, mates = (
                np.concatenate([getattr(e, part)[r] for e, r in parts])[rows] for part in ("score", "mates")
            )
            sources[matcher.modality] = Evidence(scores, mates)
        subsets = [
            subset for size in range(2, len(sources) + 1) for subset in combinations(sources.values(), size)
        ]
        rates = np.array([[np.mean(s >= 2), np.mean(s >= 3)] for s in map(fuse, subsets)])
        print(
            f"{len(subsets)} subsets, {'several samples' if many else 'one sample'}: at most {rates[:, 0].max():.3%} at 1%, {rates[:, 1].max():.3%} at 0.1%"
        )


def galleries(matcher: Matcher, draws: int = 8) -> None:
    """Galleries of 5 people and of up to 50, with half their samples; the set's other people are strangers."""
    for name, calibration, judged in unseen(matcher):
        entries = calibration_sets.entries(matcher, name)
        people = np.unique(entries.owner)
        for size in (5, min(50, len(people) * 4 // 5)):
            chance, named, found = np.random.default_rng(size), [], []
            for _ in range(draws if size == 5 else 3):
                inside = np.isin(
                    entries.owner, chance.choice(judged if size == 5 else people, size, replace=False)
                )
                enrolled = inside & _first_half(entries)
                scorer = train(matcher, entries.take(enrolled), calibration)
                probes = entries.take(~enrolled & (inside | np.isin(entries.owner, judged)))
                table = score(
                    [scorer],
                    {scorer.key: probes.owned_by(np.arange(len(probes)))},
                    {scorer.key: scorer.references(entries.take(enrolled))},
                )
                passed = table[table["score"] >= identify_threshold(0.01, size)]
                stranger = ~np.isin(probes.owner, entries.owner[enrolled])
                named += list(np.isin(np.flatnonzero(stranger), passed["probe"]))
                found += list(
                    np.isin(
                        np.flatnonzero(~stranger),
                        passed["probe"][passed["person"] == probes.owner[passed["probe"]]],
                    )
                )
            print(
                f"{matcher.name}, {name}, {size} people: {np.mean(named):.1%} of {len(named)} strangers named, {np.mean(found):.1%} of mates pass"
            )


def _first_half(entries: Entries) -> np.ndarray:
    subject = entries.owner << 32 | entries.labels["unit"]
    return np.array(
        [
            np.sum(subject[:row] == own) < min(np.sum(subject == own) // 2, 5)
            for row, own in enumerate(subject)
        ]
    )


def main(part: str = "", *names: str) -> None:
    def matchers(usual: list[str]) -> list[Matcher]:
        return [
            get_matcher(trait, name)
            for name in names or usual
            for trait, own in catalogue().items()
            if name in own
        ]

    for matcher in matchers(DEFAULTS) if part in ("", "pairs") else []:
        pairs(matcher)
    if part in ("", "fused"):
        fused(matchers(DEFAULTS))
    for matcher in matchers(DEFAULTS + TRAINED) if part in ("", "galleries") else []:
        galleries(matcher)


if __name__ == "__main__":
    main(*sys.argv[1:])
