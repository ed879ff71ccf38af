"""Samples to templates, on all cores. A bad sample is reported and the work goes on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, tee

from multibio.datasets import Sample, SampleError
from multibio.datasets.traits import trait_of
from multibio.matchers import Matcher, Template
from multibio.matchers.contract import Found, NoSubject
from multibio.matchers.liveness import LiveCheck, Liveness
from multibio.pipeline.engine import liveness
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import key_of
from multibio.pipeline.execution import LOCAL, Executor
from multibio.pipeline.results import Skipped

# Once glibc has freed a block this large, it reuses smaller ones, and no longer maps each picture's arrays anew.
bytes(8 << 20)


@dataclass(frozen=True)
class Extracted:
    """One sample's templates by matcher key, one for each unit in it. If there are none, ``cause`` says why.

    ``liveness`` is the finding on the face that the templates were made from, if one was asked for.
    A ``crowded`` sample was refused for showing several people.
    """

    sample: Sample
    templates: Mapping[str, Sequence[Template]] = field(default_factory=dict)
    cause: str = ""
    liveness: Liveness | None = None
    crowded: bool = False

    @property
    def unit(self) -> str:
        """The sample's unit if its trait has such a unit, and the sample shows no other; else empty."""
        trait = trait_of(self.sample.modality)
        several = any(len(own) > 1 for own in self.templates.values())
        return "" if several and trait.is_one_unit(self.sample.unit) else trait.real_unit(self.sample.unit)


@dataclass(frozen=True)
class Probe:
    """The samples of one person to be recognised.

    Attributes:
        place: Where this person is, in a sample that holds several.
        conflict: Why the samples cannot be one person's; empty if they can.
        notes: Doubts about the samples that a result should mention.
    """

    name: str
    samples: Sequence[Extracted]
    place: Found | None = None
    conflict: str = ""
    notes: Sequence[str] = ()

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(one.sample.name, one.cause) for one in self.samples if not one.templates]

    @property
    def liveness(self) -> list[Liveness]:
        return [one.liveness for one in self.samples if one.liveness is not None]

    @property
    def modalities(self) -> set[str]:
        """The traits that have a usable sample."""
        return {one.sample.modality for one in self.samples if one.templates}

    @property
    def advice(self) -> list[str]:
        """How to improve each poor sample."""
        found = ((one, t) for one in self.samples for own in one.templates.values() for t in own)
        return list(dict.fromkeys(f"{one.sample.name}: {t.advice}" for one, t in found if t.advice))


def extract_samples(
    samples: Iterable[Sample],
    matchers: Sequence[Matcher],
    executor: Executor = LOCAL,
    live: LiveCheck | None = None,
) -> Iterator[Extracted]:
    """Run every matcher of each sample's trait, in order. A sample is usable if any of them can use it."""
    live = liveness.prepared(live, matchers)
    kept, sent = tee(samples)
    extract = partial(_templates, matchers, live)
    # Networks leave the interpreter free, and would only be loaded again in each process.
    holds_gil = not all(matcher.models for matcher in matchers)
    done = executor.map(extract, map(executor.portable, sent), ahead=32, holds_gil=holds_gil)
    return (_extracted(sample, live, *outcome) for outcome, sample in zip(done, kept, strict=True))


def extract_probes(
    probes: Sequence[tuple[str, Sequence[Sample]]],
    matchers: Sequence[Matcher],
    executor: Executor = LOCAL,
    live: LiveCheck | None = None,
) -> Iterator[Probe]:
    """Each named list of samples as a probe, in order."""
    done = extract_samples((sample for _, samples in probes for sample in samples), matchers, executor, live)
    return (Probe(name, list(islice(done, len(samples)))) for name, samples in probes)


def extract_everyone(
    samples: Sequence[Sample], matcher: Matcher, executor: Executor, live: LiveCheck | None = None
) -> Iterator[list[Probe]]:
    """For each sample, a probe for each person that it shows."""
    live = liveness.prepared(live, [matcher])
    done = executor.map(partial(_everyone, matcher, live), map(executor.portable, samples))
    for sample, found in zip(samples, done, strict=True):
        usable = ({key_of(matcher): [one.template]} if one.template else {} for one, _ in found)
        yield [
            Probe(sample.name, [_extracted(sample, live, templates, one.cause, finding)], one)
            for (one, finding), templates in zip(found, usable, strict=True)
        ]


def _extracted(
    sample: Sample,
    live: LiveCheck | None,
    templates: Mapping[str, Sequence[Template]],
    cause: str,
    finding: Liveness | None,
    crowded: bool = False,
) -> Extracted:
    """A face that no worker could read needs a finding too."""
    finding = finding if templates else liveness.examine(live, sample, [], cause)
    return Extracted(sample, templates, cause, finding, crowded)


def _templates(
    matchers: Sequence[Matcher], live: LiveCheck | None, sample: Sample | SampleError
) -> tuple[dict[str, list[Template]], str, Liveness | None, bool]:
    if isinstance(sample, SampleError):
        return {}, str(sample), None, False
    templates, causes, crowded = {}, [], False
    for matcher in matchers:
        if matcher.modality == sample.modality:
            try:
                templates[key_of(matcher)] = matcher.extract_units(sample)
            except SampleError as error:
                causes.append(str(error))
                crowded |= isinstance(error, NoSubject)
    cause = next(iter(causes), f"nobody is enrolled by {sample.modality}")
    finding = liveness.examine(live, sample, [*chain.from_iterable(templates.values())], cause)
    return templates, cause, finding, crowded and not templates


def _everyone(
    matcher: Matcher, live: LiveCheck | None, sample: Sample | SampleError
) -> list[tuple[Found, Liveness | None]]:
    if isinstance(sample, SampleError):
        return [(Found(None, str(sample)), None)]
    try:
        found = matcher.extract_all(sample)
    except SampleError as error:
        return [(Found(None, str(error)), None)]
    return [
        (one, liveness.examine(live, sample, [*filter(None, [one.template])], one.cause)) for one in found
    ]


def entries_of(samples: Iterable[tuple[int, int, Extracted]]) -> dict[str, Entries]:
    """Each matcher's entries, from rows of person, sample number and templates."""
    rows: dict[str, list[tuple[int, str, int, Template]]] = {}
    for person, number, extracted in samples:
        for key, templates in extracted.templates.items():
            rows.setdefault(key, []).extend((person, extracted.unit, number, one) for one in templates)
    return {key: Entries.of(some) for key, some in rows.items()}


def probe_entries(probes: Iterable[Probe]) -> dict[str, Entries]:
    """Each matcher's entries, numbered by the position of their probe, and of their sample in it."""
    return entries_of(
        (person, *one) for person, probe in enumerate(probes) for one in enumerate(probe.samples)
    )
