"""A split of people put through the pipeline: extracted once, trained on the enrolment, and scored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from multibio.datasets.notices import progress
from multibio.fusion.columns import thinned
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.matchers import Matcher
from multibio.pipeline.engine.entries import Entries, of_people
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.scorer import Scorer, key_of
from multibio.pipeline.engine.scoring import tabulate
from multibio.pipeline.engine.selection import best_raw, match_all, pair_codes
from multibio.pipeline.engine.table import ScoreTable
from multibio.pipeline.engine.training import MOST_TRAINED, train
from multibio.pipeline.evaluation.split import Split
from multibio.pipeline.evaluation.systems import table_columns
from multibio.pipeline.execution import cores, parallel

_BATCH = 100_000  # comparisons that one thread makes at a time


@dataclass(frozen=True, eq=False)
class TrainedSplit:
    """Templates, and scorers that have seen only the enrolled ones.

    Attributes:
        enrolled, probes: The samples of each person, and of each probe.
        references, asked: Their templates by matcher key, labelled with the person's or the probe's number.
    """

    split: Split
    enrolled: list[list[Extracted]]
    probes: list[list[Extracted]]
    references: Mapping[str, Entries]
    asked: Mapping[str, Entries]
    scorers: list[Scorer]

    @classmethod
    def of(cls, split: Split, matchers: Sequence[Matcher]) -> "TrainedSplit":
        groups = [*split.enrolled, *(samples for _, samples in split.probes)]
        samples, done = [sample for group in groups for sample in group], []
        for extracted in extract_samples(samples, matchers):
            done.append(extracted)
            progress("Reading samples", len(done), len(samples))
        in_turn = iter(done)
        regrouped = [list(islice(in_turn, len(group))) for group in groups]
        enrolled, probes = regrouped[: len(split.names)], regrouped[len(split.names) :]
        references, asked = _entries(enrolled), _entries(probes)
        scorers = []
        for number, matcher in enumerate(matchers, 1):
            scorers.append(train(matcher, _training_set(references.get(key_of(matcher)))))
            progress("Training", number, len(matchers))
        return cls(split, enrolled, probes, references, asked, scorers)

    def comparisons(self) -> Comparisons:
        """Every probe with every person, probe by probe."""
        probe, person = np.indices((len(self.probes), len(self.enrolled)), np.int32).reshape(2, -1)
        whose = np.array([number for number, _ in self.split.probes], np.int32)[probe]
        return Comparisons(whose == person, probe, person, whose, person)

    def tried(self, traits: Collection[str]) -> np.ndarray:
        """The comparisons in which both sides had a sample, usable or not, of one of these traits."""
        ours, theirs = (
            np.array(
                [[any(one.sample.modality == trait for one in group) for trait in traits] for group in side]
            )
            for side in (self.probes, self.enrolled)
        )
        return (ours @ theirs.T).ravel()

    def scores(self) -> dict[str, np.ndarray]:
        """The ``table_columns`` of every comparison."""
        references = {
            s.key: s.references(self.references[s.key]) for s in self.scorers if s.key in self.references
        }
        probes, people = len(self.probes), len(self.enrolled)
        batches = np.array_split(np.arange(probes), min(max(probes * people // _BATCH, 4 * cores()), probes))

        def compare(batch: np.ndarray) -> tuple[ScoreTable, dict[str, np.ndarray]]:
            asked = of_people(self.asked, lambda probe: np.isin(probe, batch))
            active = [scorer for scorer in self.scorers if scorer.key in asked.keys() & references]
            cells = {s.key: match_all(s, asked[s.key], references[s.key]) for s in active}
            pairs = pair_codes(batch[:, None], np.arange(people)).ravel()
            uncalibrated = [scorer.key for scorer in active if not scorer.calibration.curves]
            raw = {key: best_raw(cells[key], asked[key], references[key], pairs) for key in uncalibrated}
            return tabulate(self.scorers, asked, references, cells), raw

        columns: dict[str, np.ndarray] = {}
        for done, (table, raw) in enumerate(parallel(compare, batches, ahead=2), 1):
            found, batch = table_columns(table), batches[done - 1]
            columns = columns or {name: np.full(probes * people, np.nan) for name in found}
            for name, values in found.items():
                columns[name][table.probe * people + table.person] = values
            for key, values in raw.items():
                columns[key][batch[0] * people : (batch[-1] + 1) * people] = values
            progress("Comparing", done, len(batches))
        return columns


def _entries(groups: Sequence[Sequence[Extracted]]) -> dict[str, Entries]:
    return entries_of((number, *one) for number, group in enumerate(groups) for one in enumerate(group))


def _training_set(entries: Entries | None) -> Entries | None:
    if entries is None:
        return None
    people = np.unique(entries.person)
    return entries.take(
        np.isin(entries.person, thinned(people, MOST_TRAINED * len(people) // len(entries) + 1))
    )
