"""The two protocols behind every published figure, shared by the benchmarks and the tests on real data.

Pairs: all unordered pairs of a set, with no training. Gallery: the first half of each person's samples is
enrolled and the rest are probes. In both, a failed sample counts as rejected.
"""

import os
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.fusion.rates import eer, fnmr_at
from multibio.matchers import Groups, Matcher, Template, Templates

FMR = 0.001
REJECTED = -1e30

Extracted = dict[str, list[Template | None]]
"""Each person's templates, with None for a failure."""


@dataclass(frozen=True)
class Figures:
    """Shares from 0 to 1. The FNMR is at a false match rate of 0.1%."""

    eer: float
    fnmr: float
    failed: float
    rank1: float | None = None

    def __str__(self) -> str:
        rank1 = "" if self.rank1 is None else f"rank-1 {self.rank1:.1%}, "
        return f"{rank1}EER {self.eer:.2%}, FNMR {self.fnmr:.2%}, failed {self.failed:.1%}"


def data_folder() -> Path:
    """The folder of public data sets, from ``MULTIBIO_TEST_DATA``."""
    return Path(os.environ["MULTIBIO_TEST_DATA"]) / "data"


def load_set(modality: str, name: str) -> dict[str, list[Sample]]:
    """Each person's samples, in the order of their file names."""
    return {
        folder.name: [
            Sample(file, modality, f"{folder.name}/{file.name}") for file in sorted(folder.iterdir())
        ]
        for folder in sorted((data_folder() / modality / name).iterdir())
        if folder.is_dir()
    }


def extract_set(matcher: Matcher, people: dict[str, list[Sample]]) -> Extracted:
    def attempt(sample: Sample) -> Template | None:
        try:
            return matcher.extract(sample)
        except SampleError:
            return None

    return {person: [attempt(sample) for sample in samples] for person, samples in people.items()}


def score_matrix(
    matcher: Matcher,
    probes: Sequence[Template | None],
    people: Sequence[Sequence[Template | None]],
    fit: bool,
) -> np.ndarray:
    """Raw scores of probes against people, ``REJECTED`` where either failed."""
    enrolled = [[template for template in person if template] for person in people]
    rows = [row for row, probe in enumerate(probes) if probe]
    columns = [column for column, person in enumerate(enrolled) if person]
    groups = Groups.of(filter(None, enrolled))
    state = matcher.fit(groups) if fit else {}
    raw = matcher.compare(Templates.of(filter(None, probes)), matcher.reference(groups, state), state)
    scores = np.full((len(probes), len(people)), REJECTED)
    scores[np.ix_(rows, columns)] = np.where(np.isnan(raw), REJECTED, raw)
    return scores


def pair_scores(matcher: Matcher, extracted: Extracted) -> tuple[np.ndarray, np.ndarray]:
    """The genuine and the impostor scores of the pairs protocol."""
    templates = [template for person in extracted.values() for template in person]
    labels = np.repeat(np.arange(len(extracted)), [len(person) for person in extracted.values()])
    scores = score_matrix(matcher, templates, [[template] for template in templates], fit=False)
    first, second = np.triu_indices(len(templates), 1)
    same = labels[first] == labels[second]
    return scores[first, second][same], scores[first, second][~same]


def pairs(matcher: Matcher, extracted: Extracted) -> Figures:
    genuine, impostor = pair_scores(matcher, extracted)
    return Figures(eer(genuine, impostor), fnmr_at(genuine, impostor, FMR), _failed(extracted))


def gallery(matcher: Matcher, extracted: Extracted, enrol: int | None = None) -> Figures:
    """The gallery protocol, with ``enrol`` samples a person in place of half. A tie at rank 1 is a miss."""
    split = [(person[: (n := enrol or len(person) // 2)], person[n:]) for person in extracted.values()]
    probes = [probe for _, rest in split for probe in rest]
    labels = np.repeat(np.arange(len(split)), [len(rest) for _, rest in split])
    scores = score_matrix(matcher, probes, [first for first, _ in split], fit=True)
    same = labels[:, None] == np.arange(len(split))
    genuine, impostor = scores[same], scores[~same]
    rank1 = np.mean(genuine > np.where(same, REJECTED, scores).max(axis=1))
    return Figures(eer(genuine, impostor), fnmr_at(genuine, impostor, FMR), _failed(extracted), float(rank1))


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time that ``work`` takes, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def wall_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """The least wall-clock time that ``work`` takes."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def _failed(extracted: Extracted) -> float:
    return float(np.mean([template is None for person in extracted.values() for template in person]))
