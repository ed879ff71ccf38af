"""Samples to templates, on all cores. A bad sample is reported and the work goes on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, tee

from multibio.datasets import Sample, SampleError
from multibio.matchers import Matcher, Template
from multibio.matchers.contract import Box, Found
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import key_of
from multibio.pipeline.execution import LOCAL, Executor
from multibio.pipeline.results import Skipped

# Once glibc has freed a block this large, it reuses smaller ones, and no longer maps each picture's arrays anew.
bytes(8 << 20)


@dataclass(frozen=True)
class Extracted:
    """One sample's templates, by matcher key. If there are none, ``cause`` says why."""

    sample: Sample
    templates: Mapping[str, Template] = field(default_factory=dict)
    cause: str = ""


@dataclass(frozen=True)
class Probe:
    """The samples of one person to be recognised."""

    name: str
    samples: Sequence[Extracted]
    box: Box | None = None

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(one.sample.name, one.cause) for one in self.samples if not one.templates]

    @property
    def modalities(self) -> set[str]:
        """The traits that have a usable sample."""
        return {one.sample.modality for one in self.samples if one.templates}

    @property
    def advice(self) -> list[str]:
        """How to improve each poor sample."""
        found = (Skipped(one.sample.name, t.advice) for one in self.samples for t in one.templates.values())
        return list(dict.fromkeys(str(note) for note in found if note.cause))


def extract_samples(
    samples: Iterable[Sample], matchers: Sequence[Matcher], executor: Executor = LOCAL
) -> Iterator[Extracted]:
    """Run every matcher of each sample's trait, in order. A sample is usable if any of them can use it."""
    kept, sent = tee(samples)
    extract = partial(_templates, matchers)
    # Networks leave the interpreter free, and would only be loaded again in each process.
    holds_gil = not all(matcher.models for matcher in matchers)
    done = executor.map(extract, map(executor.portable, sent), ahead=32, holds_gil=holds_gil)
    return (Extracted(sample, *outcome) for outcome, sample in zip(done, kept, strict=True))


def extract_probes(
    probes: Sequence[tuple[str, Sequence[Sample]]], matchers: Sequence[Matcher], executor: Executor = LOCAL
) -> Iterator[Probe]:
    """Each named list of samples as a probe, in order."""
    done = extract_samples((sample for _, samples in probes for sample in samples), matchers, executor)
    return (Probe(name, list(islice(done, len(samples)))) for name, samples in probes)


def extract_everyone(
    samples: Sequence[Sample], matcher: Matcher, executor: Executor
) -> Iterator[list[Probe]]:
    """For each sample, a probe for each person that it shows."""
    done = executor.map(partial(_everyone, matcher), map(executor.portable, samples))
    for sample, found in zip(samples, done, strict=True):
        if isinstance(found, str):
            yield [Probe(sample.name, [Extracted(sample, cause=found)])]
        else:
            yield [
                Probe(
                    sample.name,
                    [Extracted(sample, {key_of(matcher): one.template} if one.template else {}, one.cause)],
                    one.box,
                )
                for one in found
            ]


def _templates(matchers: Sequence[Matcher], sample: Sample | SampleError) -> tuple[dict[str, Template], str]:
    if isinstance(sample, SampleError):
        return {}, str(sample)
    templates, causes = {}, []
    for matcher in matchers:
        if matcher.modality == sample.modality:
            try:
                templates[key_of(matcher)] = matcher.extract(sample)
            except SampleError as error:
                causes.append(str(error))
    return templates, next(iter(causes), f"nobody is enrolled by {sample.modality}")


def _everyone(matcher: Matcher, sample: Sample | SampleError) -> list[Found] | str:
    try:
        return str(sample) if isinstance(sample, SampleError) else matcher.extract_all(sample)
    except SampleError as error:
        return str(error)


def entries_of(owned: Iterable[tuple[int, int, Extracted]]) -> dict[str, Entries]:
    """Each matcher's entries, from rows of owner, sample number and templates."""
    rows: dict[str, list[tuple[int, str, int, Template]]] = {}
    for owner, number, extracted in owned:
        for key, template in extracted.templates.items():
            rows.setdefault(key, []).append((owner, extracted.sample.unit, number, template))
    return {key: Entries.of(some) for key, some in rows.items()}


def probe_entries(probes: Iterable[Probe]) -> dict[str, Entries]:
    """Each matcher's entries, owned by the position of their probe."""
    return entries_of((owner, 0, one) for owner, probe in enumerate(probes) for one in probe.samples)
