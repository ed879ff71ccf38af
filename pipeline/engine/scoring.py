"""Probes against people: raw scores to each trait's score and the fused one. Every verb scores here."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from multibio.fusion.calibration.evidence import Evidence, average, best_of, fuse
from multibio.pipeline.engine.entries import UNNAMED, Entries, References, pair_quality
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.selection import Cells, match_all, match_best, pair_codes, split_pairs
from multibio.pipeline.results import TraitResult

_TRAIT = np.dtype([("score", float), ("llr", float), ("quality", float)])


class _Best(NamedTuple):
    """One matcher's best comparison for each pair of probe and person, and each unit."""

    pair: np.ndarray
    unit: np.ndarray
    evidence: Evidence
    raw: np.ndarray
    quality: np.ndarray


def score(
    scorers: Sequence[Scorer],
    probes: Mapping[str, Entries],
    references: Mapping[str, References],
    keep: int | None = None,
    screen: Collection[str] = (),
) -> np.ndarray:
    """A table with a row for each probe and person that could be compared, in that order.

    Its columns are ``probe``, ``person``, the fused ``score`` and what ``soft`` traits later add to it;
    ``traits``, with the ``score``, ``llr`` and ``quality`` of each modality; and ``raw``, by matcher key. What
    was not compared is NaN. With ``keep``, only the people that some matcher ranks that high are compared; see
    ``match_best``.
    """
    active = [scorer for scorer in scorers if scorer.key in probes and scorer.key in references]
    if keep:
        cells = match_best(active, probes, references, keep, screen)
    else:
        cells = {s.key: match_all(s, probes[s.key], references[s.key]) for s in active}
    best = {s.key: _best_by_unit(s, probes[s.key], references[s.key], cells[s.key]) for s in active}
    pairs = np.unique(np.concatenate([np.empty(0, np.int64), *(one.pair for one in best.values())]))
    table = _blank_table(scorers, pairs)
    sources: list[Evidence] = []
    for modality in dict.fromkeys(scorer.matcher.modality for scorer in active):
        own = {s.key: best[s.key] for s in active if s.matcher.modality == modality}
        sources += _fill_trait(table, modality, own, pairs)
    if sources:
        table["score"] = fuse(sources)
    return table


def ranked(table: np.ndarray, merit: np.ndarray | None = None) -> np.ndarray:
    """Rows of ``score`` by probe and from the best, by ``merit`` first. A tie goes to the earlier person."""
    keys = [table["person"], -table["score"], *([] if merit is None else [-merit]), table["probe"]]
    return table[np.lexsort(keys)]


def trait_results(
    scorers: Sequence[Scorer], row: np.void | None, shown: Collection[str] = ()
) -> dict[str, TraitResult]:
    """The traits that were compared in a row of ``score``, and the ``shown`` ones even if they were not."""
    results = {}
    for modality in dict.fromkeys(scorer.matcher.modality for scorer in scorers):
        own = [scorer for scorer in scorers if scorer.matcher.modality == modality]
        raws = {} if row is None else {s.matcher.name: float(row["raw"][s.key]) for s in own}
        if row is not None and (used := {name: raw for name, raw in raws.items() if raw == raw}):
            trait_score, _, quality = row["traits"][modality].item()
            results[modality] = TraitResult("+".join(used), trait_score, quality, next(iter(used.values())))
        elif modality in shown:
            results[modality] = TraitResult("+".join(scorer.matcher.name for scorer in own))
    return results


def trait_llrs(row: np.void) -> dict[str, float]:
    """The log likelihood ratio of each trait that was compared in a row of ``score``."""
    traits = row["traits"]
    return {
        name: llr for name, (_, llr, _) in zip(traits.dtype.names, traits.item(), strict=True) if llr == llr
    }


def soft_gain(row: np.void) -> float | None:
    """What soft traits added to a row of ``score``."""
    return None if np.isnan(row["soft"]) else float(row["soft"])


def _blank_table(scorers: Sequence[Scorer], pairs: np.ndarray) -> np.ndarray:
    traits = [(modality, _TRAIT) for modality in dict.fromkeys(s.matcher.modality for s in scorers)]
    raws = [(scorer.key, float) for scorer in scorers]
    numbers = [("probe", np.int64), ("person", np.int64), ("score", float), ("soft", float)]
    columns = np.dtype([*numbers, ("traits", traits), ("raw", raws)])
    table = np.full(len(pairs) * columns.itemsize // 8, np.nan).view(columns)
    table["probe"], table["person"] = split_pairs(pairs)
    return table


def _best_by_unit(scorer: Scorer, probes: Entries, references: References, cells: Cells) -> _Best:
    """A named unit meets its namesake. Where a side is unnamed, the best try counts, less their number."""
    row, column, raw = cells
    probe_quality, reference_quality = probes.templates.quality[row], references.quality[column]
    evidence = scorer.calibration.evidence(
        raw,
        pair_quality(probe_quality, reference_quality),
        np.maximum(probes.templates.kind[row], references.kind[column]),
        references.count[column],
    )
    ours, theirs = probes.labels["unit"][row], references.unit[column]
    pair = pair_codes(probes.owner[row], references.owner[column])
    unit = np.where(ours == theirs, ours, UNNAMED)
    usable = ~np.isnan(evidence.score) & ((ours == theirs) | (ours == UNNAMED) | (theirs == UNNAMED))
    if unit.any():
        # An unnamed sample may repeat a named unit, so it counts only where no named units meet.
        usable &= (unit != UNNAMED) | ~np.isin(pair, pair[usable & (unit != UNNAMED)])
    order = np.flatnonzero(usable)
    order = order[np.lexsort((-evidence.score[order], unit[order], pair[order]))]
    first = np.flatnonzero(
        np.diff(pair[order], prepend=-1) | np.diff(unit[order].astype(np.int64), prepend=-1)
    )
    best, tries = order[first], np.diff(first, append=len(order))
    corrected = Evidence(best_of(evidence.score[best], tries), evidence.mates[best])
    quality = np.minimum(probe_quality[best], reference_quality[best])
    return _Best(pair[best], unit[best], corrected, raw[best], quality)


def _fill_trait(
    table: np.ndarray, modality: str, best: Mapping[str, _Best], pairs: np.ndarray
) -> list[Evidence]:
    """Write one trait's columns, and give the evidence of each of its units."""
    trait = table["traits"][modality]
    by_unit: dict[int, list[Evidence]] = {}
    for key, one in best.items():
        rows = np.searchsorted(pairs, one.pair)
        np.fmax.at(table["raw"][key], rows, one.raw)
        np.fmax.at(trait["quality"], rows, one.quality)
        for unit in np.unique(one.unit):
            evidence, own = Evidence.missing(len(pairs)), one.unit == unit
            evidence.score[rows[own]] = one.evidence.score[own]
            evidence.mates[rows[own]] = one.evidence.mates[own]
            by_unit.setdefault(unit, []).append(evidence)
    units = [average(matchers) for matchers in by_unit.values()]
    if units:
        trait["score"] = fuse(units)
        trait["llr"] = np.where(np.isnan(trait["score"]), np.nan, sum(unit.llr for unit in units))
    return units
