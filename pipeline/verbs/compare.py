"""Every pair of files in a folder, or between two folders."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.notices import progress
from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.pipeline.engine.decision import Policy, decide_pairs, failure
from multibio.pipeline.engine.entries import of_people
from multibio.pipeline.engine.extraction import Probe, extract_probes, probe_entries
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.execution import Executor, executor_at, parallel
from multibio.pipeline.inputs import Reader, Source, require_rate
from multibio.pipeline.results import Pair, Skipped
from multibio.pipeline.search.index import Shard
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import Names, OpenGallery, fallback_warnings, index_of, pair_scorers

_LEAST_STEPS = 16  # so that a small folder still uses every core
_PAIRS_AT_ONCE = 20_000


class Comparison:
    """The pairs of ``compare``. They are scored as they are iterated over, so memory does not grow with them.

    Attributes:
        matchers: The names of those that are used.
        skipped: The files that could not be used. Their pairs are errors.
        warnings: As in a result of ``verify``.
    """

    def __init__(
        self, scorers: Sequence[Scorer], first: list[Probe], second: list[Probe] | None, policy: Policy
    ) -> None:
        self._scorers, self._first, self._second, self._policy = scorers, first, second, policy
        self.warnings: list[str] = []
        self.matchers = [scorer.matcher.name for scorer in scorers]
        self.skipped: list[Skipped] = [one for probe in first + (second or []) for one in probe.skipped]

    def __bool__(self) -> bool:
        raise TypeError("a comparison has many pairs; test each one")

    def __iter__(self) -> Iterator[Pair]:
        for modality in dict.fromkeys(scorer.matcher.modality for scorer in self._scorers):
            first, second = (
                [probe for probe in side if probe.samples[0].sample.modality == modality]
                for side in (self._first, self._second or self._first)
            )
            yield from self._pairs(first, second)

    def _pairs(self, first: list[Probe], second: list[Probe]) -> Iterator[Pair]:
        references = references_of(self._scorers, probe_entries(second))
        step = max(1, min(_PAIRS_AT_ONCE // len(second), len(first) // _LEAST_STEPS))
        starts = range(0, len(first), step)
        rows = partial(self._scores, first, references, len(second), step)
        for start, scores in zip(starts, parallel(rows, starts, ahead=2), strict=True):
            for row, probe in enumerate(first[start : start + step], start):
                since = 0 if self._second else row + 1
                own = scores[row - start, since:]
                decided = zip(second[since:], own.tolist(), *decide_pairs(own, self._policy), strict=True)
                for other, value, decision, reason in decided:
                    if decision == "error":
                        value, reason = None, failure([probe, other], [probe.samples[0].sample.modality])
                    yield Pair(probe.name, other.name, value, decision, reason)
            progress("Comparing", min(start + step, len(first)), len(first))

    def _scores(self, first: list[Probe], references: Shard, width: int, step: int, start: int) -> np.ndarray:
        """The scores of ``step`` files from ``start`` against those of the other side that they pair with."""
        if not self._second:
            references = of_people(references, lambda person: person > start)
        table = score(self._scorers, probe_entries(first[start : start + step]), references)
        scores = np.full((step, width), np.nan)
        scores[table.probe, table.person] = table.score
        return scores


def compare(
    files: Source | Sequence[Source],
    others: Source | Sequence[Source] | None = None,
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    fmr: float = DEFAULT_FMR,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Every unordered pair of a folder's files of one trait, or each of them with each of ``others``.

    A list may stand for a folder. A pair scores as in ``verify``, which describes the options. With a
    ``scheduler``, its workers extract the templates.
    """
    require_rate("fmr", fmr)
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    reader = Reader(modality, rate, dpi, channel).assume(enrolled)
    first = reader.files(files, "a")
    second = None if others is None else reader.files(others, "b")
    traits = [sample.modality for sample in first]
    paired = {s.modality for s in second} if second else {t for t in set(traits) if traits.count(t) > 1}
    if not (shared := sorted(paired.intersection(traits))):
        raise InputError("there are no two samples of one trait to compare")
    scorers = pair_scorers(shared, matcher, index)

    def extracted(samples: list[Sample], executor: Executor) -> list[Probe]:
        named = [(sample.name, [sample]) for sample in samples if sample.modality in shared]
        probes = []
        for probe in extract_probes(named, [scorer.matcher for scorer in scorers], executor):
            probes.append(probe)
            progress("Reading", len(probes), len(named))
        return probes

    with closing(executor_at(scheduler)) as executor:
        sides = extracted(first, executor), extracted(second, executor) if second else None
    comparison = Comparison(scorers, *sides, Policy(verify_threshold(fmr)))
    comparison.warnings += fallback_warnings(shared, matcher, enrolled)
    comparison.skipped += reader.skipped
    return comparison
