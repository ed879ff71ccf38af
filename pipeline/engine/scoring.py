"""Probes against people: raw scores to each trait's score and the fused one. Every verb scores here."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from multibio.fusion.calibration.evidence import Evidence, average, best_of, fuse
from multibio.pipeline.engine.entries import UNNAMED, Entries, References, pair_quality, with_others
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.selection import Cells, match_all, match_best, pair_codes, split_pairs
from multibio.pipeline.engine.table import ScoreTable, TraitScores


class _Best(NamedTuple):
    """One matcher's best comparison for each pair of probe and person, and each unit."""

    pair: np.ndarray
    unit: np.ndarray
    evidence: Evidence
    raw: np.ndarray
    quality: np.ndarray
    sample: np.ndarray


def score(
    scorers: Sequence[Scorer],
    probes: Mapping[str, Entries],
    references: Mapping[str, References],
    keep: int | None = None,
    shortlist: Collection[str] = (),
) -> ScoreTable:
    """The table of probes against people, in the order of the probes and then of the people.

    With ``keep``, only the people that some matcher ranks that high are compared; see ``match_best``.
    """
    active = [scorer for scorer in scorers if scorer.key in probes and scorer.key in references]
    if keep:
        cells = match_best(active, probes, references, keep, shortlist)
    else:
        cells = {s.key: match_all(s, probes[s.key], references[s.key]) for s in active}
    return tabulate(scorers, probes, references, cells)


def tabulate(
    scorers: Sequence[Scorer],
    probes: Mapping[str, Entries],
    references: Mapping[str, References],
    cells: Mapping[str, Cells],
) -> ScoreTable:
    """The table of the comparisons that were made, given their raw scores by matcher key."""
    active = [scorer for scorer in scorers if scorer.key in cells]
    best = {s.key: _best_by_unit(s, probes[s.key], references[s.key], cells[s.key]) for s in active}
    pairs = np.unique(np.concatenate([np.empty(0, np.int64), *(one.pair for one in best.values())]))
    traits = {
        modality: _trait_scores(
            {s.matcher.name: best.get(s.key) for s in scorers if s.matcher.modality == modality}, pairs
        )
        for modality in dict.fromkeys(scorer.matcher.modality for scorer in scorers)
    }
    sources = [evidence for trait in traits.values() for evidence in trait.units.values()]
    fused = fuse(sources) if sources else np.empty(0)
    return ScoreTable(*split_pairs(pairs), fused, np.full(len(pairs), np.nan), traits)


def _best_by_unit(scorer: Scorer, probes: Entries, references: References, cells: Cells) -> _Best:
    """A named unit meets its namesake. Where a side is unnamed, the best try counts, less their number.

    Where both sides show several units in one sample, the best of them is passed over, so two must agree.
    """
    row, column, raw = cells
    probe_quality, reference_quality = probes.templates.quality[row], references.quality[column]
    evidence = scorer.calibration.evidence(
        raw,
        pair_quality(probe_quality, reference_quality),
        np.maximum(probes.templates.kind[row], references.kind[column]),
        references.count[column],
    )
    ours, theirs = probes.labels["unit"][row], references.unit[column]
    pair = pair_codes(probes.person[row], references.person[column])
    unit = np.where(ours == theirs, ours, UNNAMED)
    usable = ~np.isnan(evidence.score) & ((ours == theirs) | (ours == UNNAMED) | (theirs == UNNAMED))
    if unit.any():
        # An unnamed sample may repeat a named unit, so it counts only where no named units meet.
        usable &= (unit != UNNAMED) | ~np.isin(pair, pair[usable & (unit != UNNAMED)])
    if (several := with_others(probes.labels)).any():
        # Two pictures of several fingers may share one that is not their person's, such as a clerk's.
        both = np.flatnonzero(usable & several[row] & references.several[column])
        usable[_leaders(both, evidence.score, probes.labels["sample"][row], pair)[0]] = False
    best, tries = _leaders(np.flatnonzero(usable), evidence.score, unit, pair)
    corrected = Evidence(best_of(evidence.score[best], tries), evidence.mates[best])
    quality = np.minimum(probe_quality[best], reference_quality[best])
    return _Best(pair[best], unit[best], corrected, raw[best], quality, probes.labels["sample"][row[best]])


def _leaders(cells: np.ndarray, score: np.ndarray, *keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the cells that agree in all ``keys``, the one with the best score, and how many they are."""
    order = cells[np.lexsort((-score[cells], *(key[cells] for key in keys)))]
    first = np.flatnonzero(np.any([np.diff(key[order].astype(np.int64), prepend=-1) for key in keys], axis=0))
    return order[first], np.diff(first, append=len(order))


def _trait_scores(best: Mapping[str, _Best | None], pairs: np.ndarray) -> TraitScores:
    """One trait's columns, from each of its matchers' comparisons. Matchers are averaged, and units add."""
    quality, *raws = np.full((1 + len(best), len(pairs)), np.nan)
    sample, highest = np.zeros(len(pairs), np.int64), np.full(len(pairs), -np.inf)
    by_unit: dict[int, list[Evidence]] = {}
    for raw, one in zip(raws, best.values(), strict=True):
        if one is None:
            continue
        rows = np.searchsorted(pairs, one.pair)
        np.fmax.at(raw, rows, one.raw)
        np.fmax.at(quality, rows, one.quality)
        np.fmax.at(highest, rows, one.evidence.score)
        leads = one.evidence.score == highest[rows]
        sample[rows[leads]] = one.sample[leads]
        for unit in np.unique(one.unit).tolist():
            evidence, own = Evidence.missing(len(pairs)), one.unit == unit
            evidence.score[rows[own]] = one.evidence.score[own]
            evidence.mates[rows[own]] = one.evidence.mates[own]
            by_unit.setdefault(unit, []).append(evidence)
    units = {unit: average(matchers) for unit, matchers in by_unit.items()}
    fused = fuse(list(units.values())) if units else np.full(len(pairs), np.nan)
    return TraitScores(fused, quality, sample, dict(zip(best, raws, strict=True)), units)
