"""Pairs of files: all in a folder, all between two folders, or those of a list."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.notices import progress
from multibio.datasets.tables.pairs import Pairs, read_pairs
from multibio.datasets.tables.rosters import Roster
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.pipeline.engine.decision import Policy, decide, decide_pairs, failure
from multibio.pipeline.engine.entries import of_people
from multibio.pipeline.engine.extraction import Probe, extract_probes, probe_entries
from multibio.pipeline.engine.listed import rows_in, score_listed
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.execution import Executor, executor_at, parallel
from multibio.pipeline.inputs import Reader, Source, require_rate
from multibio.pipeline.results import Pair, Skipped
from multibio.pipeline.search.index import Shard
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import Names, OpenGallery, fallback_warnings, index_of, pair_scorers
from multibio.pipeline.verbs.listed import ListReader, Sides

_LEAST_STEPS = 16  # so that a small folder still uses every core
_PAIRS_AT_ONCE = 20_000


class Comparison:
    """The pairs of ``compare``. They are scored when they are iterated over.

    Attributes:
        matchers: The names of those that are used.
        threshold: The score that a match needs.
        skipped: The files that could not be used. Their pairs are errors.
        warnings: As in a result of ``verify``.
    """

    def __init__(
        self,
        scorers: Sequence[Scorer],
        first: list[Probe],
        second: list[Probe] | None,
        policy: Policy,
        listed: np.ndarray | None = None,
    ) -> None:
        """``listed`` has (2, pairs) positions in ``first``. Without it, every pair is compared."""
        self._scorers, self._first, self._second, self._policy = scorers, first, second, policy
        self._listed = listed
        self.threshold = policy.threshold
        self.warnings: list[str] = []
        self.matchers = [scorer.matcher.name for scorer in scorers]
        self.skipped: list[Skipped] = [one for probe in first + (second or []) for one in probe.skipped]

    def __bool__(self) -> bool:
        raise TypeError("a comparison has many pairs; test each one")

    def samples(self) -> list[dict[str, list[Sample]]]:
        """The samples that each name stands for, as a pair's ``a`` and as its ``b``."""
        sides = self._first, self._second or self._first
        return [{probe.name: [one.sample for one in probe.samples] for probe in side} for side in sides]

    def __iter__(self) -> Iterator[Pair]:
        if self._listed is not None:
            scores = score_listed(self._scorers, self._first, self._listed)
            yield from self._decided(
                scores.table, scores.rows, *(_at(self._first, side) for side in self._listed)
            )
            return
        earlier: set[str] = set()
        for modality in dict.fromkeys(scorer.matcher.modality for scorer in self._scorers):
            first, second = (
                [probe for probe in side if modality in _traits(probe)]
                for side in (self._first, self._second or self._first)
            )
            yield from self._every_pair(first, second, earlier)
            earlier.add(modality)

    def _every_pair(self, first: list[Probe], second: list[Probe], earlier: set[str]) -> Iterator[Pair]:
        """A few files' pairs at a time, so that memory does not grow with the pairs.

        Two files that share one of the ``earlier`` traits have had their row, which fuses all that they share.
        """
        references = references_of(self._scorers, probe_entries(second))
        step = max(1, min(_PAIRS_AT_ONCE // len(second), len(first) // _LEAST_STEPS))
        starts = range(0, len(first), step)
        repeated = {trait: np.array([trait in _traits(probe) for probe in second]) for trait in earlier}
        tables = parallel(partial(self._scores, first, references, step), starts, ahead=2)
        for start, table in zip(starts, tables, strict=True):
            some = first[start : start + step]
            wanted = np.ones((len(some), len(second)), bool)
            for trait, theirs in repeated.items():
                wanted &= ~np.outer([trait in _traits(probe) for probe in some], theirs)
            probe, other = np.nonzero(wanted if self._second else np.triu(wanted, start + 1))
            yield from self._decided(
                table, rows_in(table, probe, other), _at(some, probe), _at(second, other)
            )
            progress("Comparing", min(start + step, len(first)), len(first))

    def _scores(self, first: list[Probe], references: Shard, step: int, start: int) -> ScoreTable:
        """The scores of ``step`` files from ``start`` against those of the other side that they pair with."""
        if not self._second:
            references = of_people(references, lambda person: person > start)
        return score(self._scorers, probe_entries(first[start : start + step]), references)

    def _decided(self, table: ScoreTable, rows: np.ndarray, *sides: Iterable[Probe]) -> Iterator[Pair]:
        """The result of each pair across the two ``sides``, given its row in the table, or -1 if it has none."""
        scores = np.append(table.score, np.nan)[rows]
        outcomes = zip(
            *sides, rows.tolist(), scores.tolist(), *decide_pairs(scores, self._policy), strict=True
        )
        for a, b, row, value, decision, reason in outcomes:
            if decision == "error":
                value, reason = None, failure([a, b], _traits(a) & _traits(b))
            elif decision == "match" and len(a.samples) > 1 and len(b.samples) > 1:
                result = decide(table[row : row + 1], self._policy, [a, b])  # one trait may speak against it
                decision, reason = result.decision, result.reason
            yield Pair(a.name, b.name, value, decision, reason)


def compare(
    files: Source | Sequence[Source],
    others: Source | Sequence[Source] | None = None,
    modality: str | None = None,
    *,
    pairs: Pairs | None = None,
    enroll_list: Roster | None = None,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    fmr: float = DEFAULT_FMR,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Every unordered pair of a folder's files of one trait, or each of them with each of ``others``.

    A list may stand for a folder. A pair scores as in ``verify``, which describes the other options.

    Args:
        pairs: Compare just these, in their order: a list of pairs or trials, or rows of two names. The names
            are of files under the folder ``files``.
        enroll_list: The files of those names in ``pairs`` that are people, such as Kaldi's ``spk2utt``.
        scheduler: A Dask cluster, whose workers extract the templates.
    """
    require_rate("fmr", fmr)
    if pairs is None and enroll_list is not None:
        raise InputError("an enrolment list gives the files of the people in a list of pairs; give that too")
    if pairs is not None and others is not None:
        raise InputError("a list of pairs names the files of one folder; give the one that holds them all")
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    reader = Reader(modality, rate, dpi, channel).assume(enrolled)
    policy = Policy(verify_threshold(fmr), units_agree=True)
    if pairs is None:
        first = reader.files(files, "a")
        second = None if others is None else reader.files(others, "b")
        scorers = pair_scorers(traits := _shared_traits(first, second), matcher, index)
        with closing(executor_at(scheduler)) as executor:
            extracted = partial(_extracted, scorers, executor)
            comparison = Comparison(scorers, extracted(first), extracted(second) if second else None, policy)
    else:
        listed = read_pairs(pairs)
        sides = Sides.of(listed, ListReader(files, reader, listed), enroll_list)
        scorers = pair_scorers(traits := sorted(sides.modalities), matcher, index)
        with closing(executor_at(scheduler)) as executor:
            probes = sides.extracted([scorer.matcher for scorer in scorers], executor)
        comparison = Comparison(scorers, probes, None, policy, listed.sides.numbers)
    comparison.warnings += fallback_warnings(traits, matcher, enrolled)
    comparison.skipped += reader.skipped
    return comparison


def _shared_traits(first: Sequence[Sample], second: Sequence[Sample] | None) -> list[str]:
    """The traits of which there is a pair."""
    counts = Counter(sample.modality for sample in first)
    paired = {s.modality for s in second} if second else {trait for trait, n in counts.items() if n > 1}
    if not (shared := sorted(paired.intersection(counts))):
        raise InputError("there are no two samples of one trait to compare")
    return shared


def _extracted(scorers: Sequence[Scorer], executor: Executor, samples: Sequence[Sample]) -> list[Probe]:
    """A probe for each file, with its samples of the scorers' traits. A clip has a face and a voice."""
    matchers = [scorer.matcher for scorer in scorers]
    traits = {matcher.modality for matcher in matchers}
    files: list[list[Sample]] = []
    for sample in (sample for sample in samples if sample.modality in traits):
        last = files[-1] if files else []
        if last and last[0].source is sample.source and sample.modality not in {s.modality for s in last}:
            last.append(sample)
        else:
            files.append([sample])
    probes = []
    for probe in extract_probes([(own[0].name, own) for own in files], matchers, executor):
        probes.append(probe)
        progress("Reading", len(probes), len(files))
    return probes


def _at(probes: Sequence[Probe], positions: np.ndarray) -> Iterator[Probe]:
    return map(probes.__getitem__, positions.tolist())


def _traits(probe: Probe) -> set[str]:
    """The traits of its samples, usable or not."""
    return {one.sample.modality for one in probe.samples}
