"""Each person's samples, divided into those that are enrolled and those that probe."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from multibio.datasets import Sample, SampleError
from multibio.pipeline.results import Skipped


@dataclass(frozen=True)
class Split:
    """People are numbered in the order of ``names``, and then of ``strangers``.

    Attributes:
        names, strangers: Those who are enrolled, and those who only probe.
        enrolled: Each person's enrolment samples.
        probes: Each probe's person and samples. A person's n-th probe has the n-th spare sample of each of
            their traits and units, so no sample is used twice.
        complete: Whether each probe has everything that its person's first has.
        copies: Files that were left out because they repeat another.
    """

    names: list[str]
    enrolled: list[list[Sample]] = field(default_factory=list)
    probes: list[tuple[int, list[Sample]]] = field(default_factory=list)
    complete: list[bool] = field(default_factory=list)
    copies: list[Skipped] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)


def split_people(people: Mapping[str, Sequence[Sample]], enroll: int | None = None) -> Split:
    """Enrol the first ``enroll`` samples of each trait and unit, or else the first half, and at least one."""
    split = Split(list(people))
    seen: dict[tuple[str, bytes], Sample] = {}
    for person, samples in enumerate(people.values()):
        series: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for sample in _without_copies(samples, seen, split):
            series[sample.modality, sample.unit].append(sample)
        cuts = [(some, enroll or max(len(some) // 2, 1)) for some in series.values()]
        split.enrolled.append([sample for some, cut in cuts for sample in some[:cut]])
        _add_probes(split, person, [some[cut:] for some, cut in cuts if some[cut:]])
    return split


def split_as_listed(
    enrolled: Mapping[str, Sequence[Sample]], probes: Mapping[str, Sequence[Sample]]
) -> Split:
    """Each file is a probe, but a person's n-th files of several traits are one."""
    split = Split(list(enrolled), strangers=[name for name in probes if name not in enrolled])
    seen: dict[tuple[str, bytes], Sample] = {}
    split.enrolled.extend(_without_copies(samples, seen, split) for samples in enrolled.values())
    for person, name in enumerate([*split.names, *split.strangers]):
        series: dict[str, list[Sample]] = defaultdict(list)
        for sample in _without_copies(probes.get(name, ()), seen, split):
            series[sample.modality].append(sample)
        _add_probes(split, person, list(series.values()))
    return split


def _add_probes(split: Split, person: int, series: Sequence[Sequence[Sample]]) -> None:
    for turn in range(max(map(len, series), default=0)):
        split.probes.append((person, [some[turn] for some in series if turn < len(some)]))
        split.complete.append(all(turn < len(some) for some in series))


def _without_copies(
    samples: Sequence[Sample], seen: dict[tuple[str, bytes], Sample], split: Split
) -> list[Sample]:
    kept = []
    for sample in samples:
        if (first := _earlier_copy(sample, seen)) is None:
            kept.append(sample)
        else:
            split.copies.append(Skipped(sample.name, f"a copy of {first.name}"))
    return kept


def _earlier_copy(sample: Sample, seen: dict[tuple[str, bytes], Sample]) -> Sample | None:
    """A copy would match itself, and flatter every figure. A sample that has none joins those ``seen``."""
    try:
        key = sample.modality, sample.digest()
    except SampleError:
        return None  # extraction reports it
    earlier = seen.get(key)
    seen.setdefault(key, sample)
    return earlier
