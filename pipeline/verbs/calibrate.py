"""What the scores of a user's model mean, measured on labelled people and kept beside the model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import progress
from multibio.datasets.writing import replacing
from multibio.fusion import rates
from multibio.fusion.calibration.matcher import Calibration, Expected
from multibio.matchers import load_matcher
from multibio.matchers.own import is_model_file
from multibio.matchers.own.caution import as_if_ordinary
from multibio.matchers.own.matcher import OwnMatcher
from multibio.matchers.own.model import calibration_file, calibration_text
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import extract_samples
from multibio.pipeline.engine.trials import plain_trials
from multibio.pipeline.inputs import PathLike, Reader, Samples
from multibio.pipeline.results import Skipped

LEAST_PEOPLE = 10  # with two usable samples each
LEAST_MATES = 20  # pairs of one person's samples
MOST_EER = 0.25  # SFace has 0.2 on photos taken decades apart, and a network that sees nothing has 0.5

_OTHER_SETS_MARGIN = 0.25  # by which thresholds are stretched, as other people or sensors may be more alike
_MOST_COMPARED = 1500  # samples on each side of the trials


@dataclass(frozen=True)
class Calibrated:
    """What ``calibrate`` measured and wrote.

    Attributes:
        matcher: The name that results give the model.
        file: The calibration, which is read whenever the model is named.
        people, samples: How many were usable.
        impostors: The number of comparisons of two people's samples.
        eer: The equal error rate of single samples, by their raw scores.
        expected: The error rates at some settings of ``fmr``, for single samples of these same people.
        skipped: The files that could not be used.
    """

    matcher: str
    file: Path
    people: int
    samples: int
    impostors: int
    eer: float
    expected: Sequence[Expected]
    skipped: Sequence[Skipped]


def calibrate(
    source: PathLike | Mapping[str, Samples],
    matcher: PathLike,
    *,
    modality: str | None = None,
    layout: str | None = None,
    rate: float | None = None,
    channel: int | None = None,
) -> Calibrated:
    """Fit the scores of your own model, so that ``fmr`` keeps its meaning, and write the result beside it.

    Too few people, or a model that does not tell them apart, is an ``InputError``, and nothing is written.

    Args:
        source: Labelled people, as ``Gallery.enroll`` takes them.
        matcher: The model's ONNX file, or the TOML file that describes it.
        modality: The model's own, so it need not be given.
        layout, rate, channel: As for ``Gallery.enroll``.
    """
    if not is_model_file(matcher):
        raise InputError(f"{matcher}: only your own model is calibrated; give its .onnx or .toml file")
    own, file = load_matcher(matcher), calibration_file(Path(matcher).expanduser())
    assert isinstance(own, OwnMatcher)
    if not os.access(file.parent, os.W_OK):
        raise InputError(
            f"{file}: cannot be written; in a folder of your own, write a TOML file whose `file` is the model"
        )
    if (reader := Reader(modality or own.modality, rate, None, channel)).modality != own.modality:
        raise InputError(f"{matcher} is a model for {own.modality}, not for {reader.modality}")
    people = [
        _without_copies([one for one in samples if one.modality == own.modality])
        for samples in reader.people(source, layout)[0].values()
    ]
    name = "the samples given" if isinstance(source, Mapping) else Path(source).resolve().name
    _require_enough(name, own, [len(samples) for samples in people], reader.skipped)
    own.load()
    entries, skipped = _extracted(own, people)
    calibration, eer = fitted(name, own, entries, skipped)
    with replacing(file) as draft:
        draft.write_text(calibration_text(own.model, calibration.to_json()), encoding="utf-8")
    counts = calibration.people, len(entries or ()), calibration.impostors
    return Calibrated(own.name, file, *counts, eer, calibration.expected(), [*reader.skipped, *skipped])


def fitted(
    name: str, matcher: OwnMatcher, entries: Entries | None, skipped: Sequence[Skipped] = ()
) -> tuple[Calibration, float]:
    """The calibration from the templates of the set called ``name``, and their equal error rate."""
    _require_enough(name, matcher, np.bincount(entries.person) if entries else [], skipped)
    assert entries is not None
    trials = plain_trials(matcher, entries, _MOST_COMPARED)
    single = trials[trials.count == 1]
    if (eer := rates.eer(single.raw[single.genuine], single.raw[~single.genuine])) > MOST_EER:
        raise InputError(
            f"{matcher.name} does not tell the people of {name} apart: its equal error rate is {eer:.0%}, and "
            f"{MOST_EER:.0%} is the most. Check its description (scaling, colours, features) and the labels",
            code="bad-model",
        )
    ordinary = plain_trials(
        matcher, replace(entries, templates=as_if_ordinary(entries.templates)), _MOST_COMPARED
    )
    calibration = Calibration.fit(ordinary.without_mislabelled(), name, matcher.ceiling, _OTHER_SETS_MARGIN)
    return calibration.measured_on(single), eer


def _extracted(
    matcher: OwnMatcher, people: Sequence[Sequence[Sample]]
) -> tuple[Entries | None, list[Skipped]]:
    owners = [person for person, samples in enumerate(people) for _ in samples]
    done = extract_samples((sample for samples in people for sample in samples), [matcher])
    rows, skipped = [], []
    for number, (person, one) in enumerate(zip(owners, done, strict=True)):
        rows += [(person, "", number, template) for own in one.templates.values() for template in own]
        skipped += [] if one.templates else [Skipped(one.sample.name, one.cause)]
        progress("Reading samples", number + 1, len(owners))
    return Entries.of(rows) if rows else None, skipped


def _require_enough(
    name: str, matcher: OwnMatcher, sizes: Sequence[int] | np.ndarray, skipped: Sequence[Skipped]
) -> None:
    """``sizes`` are the numbers of each person's samples."""
    people, mates = sum(size > 1 for size in sizes), sum(size * (size - 1) // 2 for size in sizes)
    if people < LEAST_PEOPLE or mates < LEAST_MATES:
        advice = "Fifty people or more give far fewer false rejects"
        remark = f"Files skipped: {len(skipped):,}, such as {skipped[0]}" if skipped else advice
        raise InputError(
            f"{name}: too little to calibrate on. It takes {LEAST_PEOPLE} people with two or more usable "
            f"{matcher.modality} samples each, and {LEAST_MATES} pairs of one person's samples in all; there are "
            f"{people} such people and {mates} pairs. {remark}",
            code="too-few-people",
        )


def _without_copies(samples: Sequence[Sample]) -> list[Sample]:
    """A copy of a file would match it, and flatter the model."""
    distinct: dict[object, Sample] = {}
    for sample in samples:
        try:
            distinct.setdefault(sample.digest(), sample)
        except SampleError:
            distinct[sample.name] = sample  # extraction reports it
    return list(distinct.values())
