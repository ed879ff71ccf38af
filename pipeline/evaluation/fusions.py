"""Which fusions an evaluation measures, and their scores."""

from collections.abc import Sequence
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
    if ALL in methods:
        names += [*(name for name in METHODS if "quality" not in METHODS[name].needs), CONCATENATION]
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


def fused(choice: Choice, experiment: Experiment) -> Scored:
    """A fusion's scores. Whatever it learns, it learns from other people than the probe's."""
    method, normalize, _ = choice
    if method in experiment.fused and normalize in (None, "none"):
        return experiment.fused[method]()
    if method == CONCATENATION:
        raise FusionError("it needs templates, so give a folder of samples")
    if METHODS[method].needs and experiment.people is None:
        raise FusionError("it needs the columns probe and reference")
    from multibio.fusion.validation import cross_validate

    rows = experiment.fusable
    columns = [column[rows] for column in experiment.columns.values() if not np.isnan(column).all()]
    scores = np.full(len(rows), np.nan)
    model = make_method(method, normalize, distances=())
    scores[rows] = cross_validate(model, np.stack(columns, axis=1), experiment.comparisons[rows])
    detail = normalize or METHODS[method].normalize.replace("none", "")
    return Scored(method, "fusion", detail, scores, rows, calibrated=method == DEFAULT_METHOD)
