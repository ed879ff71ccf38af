"""Which fusions an evaluation measures, and their scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from multibio.datasets import InputError
from multibio.fusion import DEFAULT_METHOD, METHODS, NORMALIZATIONS, FusionError, make_method
from multibio.fusion.catalogue import check_names
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.features import CONCATENATION

ALL = "all"


class Choice(NamedTuple):
    """A method and its normalisation. One that the caller ``named`` must work; others may be left out."""

    method: str
    normalize: str | None
    named: bool


def choose_fusions(methods: Sequence[str], normalizations: Sequence[str]) -> list[Choice]:
    """Each method with each normalisation. ``ALL`` stands for every name, after those that are given."""
    names = [name for name in methods if name != ALL] or [DEFAULT_METHOD]
    names += [*METHODS, CONCATENATION] * (ALL in methods)
    scales = [scale for name in normalizations for scale in (NORMALIZATIONS if name == ALL else [name])]
    choices = [
        Choice(name, scale, name in methods)
        for name in dict.fromkeys(names)
        for scale in (dict.fromkeys(scales) if scales and name != CONCATENATION else [None])
    ]
    try:
        for choice in choices:
            check_names(DEFAULT_METHOD if choice.method == CONCATENATION else choice.method, choice.normalize)
    except FusionError as error:
        raise InputError(str(error)) from error
    return choices


def lacking(choice: Choice, experiment: Experiment) -> str:
    """What a fusion needs and the source does not give; empty if it has everything."""
    if choice.method == CONCATENATION:
        return "" if CONCATENATION in experiment.fused else "templates, so give a folder of samples"
    needs = METHODS[choice.method].needs
    if "quality" in needs and not experiment.quality:
        return "a column of quality for each matcher, such as face_quality beside face"
    if {"probe", "reference"}.intersection(needs) and experiment.people is None:
        return "the columns probe and reference"
    return ""


def fused(choice: Choice, experiment: Experiment) -> Scored:
    """A fusion's scores. Whatever it learns, it learns from other people than the probe's."""
    method, normalize, _ = choice
    if need := lacking(choice, experiment):
        raise FusionError(f"it needs {need}")
    if method in experiment.fused and normalize in (None, "none"):
        return experiment.fused[method]()
    from multibio.fusion.methods.validation import cross_validate

    rows = experiment.fusable
    usable = [name for name, column in experiment.columns.items() if not np.isnan(column).all()]

    def table(columns: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.stack([columns[name][rows] for name in usable], axis=1)

    quality = table(experiment.quality) if "quality" in METHODS[method].needs else None
    model, scores = make_method(method, normalize, distances=()), np.full(len(rows), np.nan)
    scores[rows] = cross_validate(model, table(experiment.columns), experiment.comparisons[rows], quality)
    detail = normalize or METHODS[method].normalize.replace("none", "")
    return Scored(method, "fusion", detail, scores, rows, calibrated=method == DEFAULT_METHOD)
