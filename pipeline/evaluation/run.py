"""The verb ``evaluate``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.datasets.tables.scores import ScoreFile, lists_samples, read_scores
from multibio.fusion import FusionError
from multibio.fusion.metrics.figures import FMRS, LEAST_ERRORS
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.features import CONCATENATION
from multibio.pipeline.evaluation.figures import Figures, System
from multibio.pipeline.evaluation.files import file_experiment
from multibio.pipeline.evaluation.folders import folder_experiment
from multibio.pipeline.evaluation.fusions import Choice, choose_fusions, fused, lacking
from multibio.pipeline.evaluation.measuring import measure
from multibio.pipeline.evaluation.tables import rate_label
from multibio.pipeline.inputs import PathLike, Reader, Samples, require_rate
from multibio.pipeline.verbs.choice import Names, listed


class Evaluation(Figures):
    """What ``evaluate`` gives: the figures, which can also be written as a report."""

    def to_html(self) -> str:
        """The report: one page that needs no other file."""
        from multibio.pipeline.evaluation.report import render

        return render(self)


def evaluate(
    source: PathLike | Mapping[str, Samples] | ScoreFile,
    modality: str | None = None,
    *,
    matcher: Names = None,
    method: Names = None,
    normalize: Names = None,
    fmr: float | Sequence[float] = FMRS,
    distance: Names = None,
    enroll: int | None = None,
    layout: str | None = None,
    rate: float | None = None,
    dpi: float | None = None,
) -> Evaluation:
    """Measure each matcher or trait, and their fusion, by the figures of ISO/IEC 19795.

    Args:
        source: People, as ``Gallery.enroll`` takes them, or a score file.
        matcher: In place of the defaults; several of one trait are compared. For a score file, its columns.
        method, normalize: The fusions to measure: each method with each normalisation. Either may be ``all``.
        fmr: The false match rate, or rates, at which to give the FNMR.
        distance: The columns of a score file in which lower is more alike, or ``none``. By default the labels
            tell.
        enroll: How many of each person's samples of a trait are enrolled; by default the first half.
        modality, layout, rate, dpi: As for ``Gallery.enroll``.
    """
    fmrs = np.ravel(fmr).tolist()
    for target in fmrs:
        require_rate("fmr", target)
    if enroll is not None and enroll < 1:
        raise InputError(f"enroll is a number of samples, from 1, not {enroll}")
    choices = choose_fusions(listed(method), listed(normalize))
    if isinstance(source, ScoreFile) or not (isinstance(source, Mapping) or _holds_samples(source)):
        if enroll:
            raise InputError("enroll is a number of samples; a score file has none")
        experiment = file_experiment(
            source if isinstance(source, ScoreFile) else read_scores(source, listed(matcher)),
            listed(distance),
        )
    else:
        if distance:
            raise InputError("distance names a column of a score file; samples have none")
        reader = Reader(modality, rate, dpi)
        people, _ = reader.people(source, layout)
        name = "the samples" if isinstance(source, Mapping) else str(source)
        experiment = folder_experiment(name, people, matcher, enroll, reader.skipped)
    return _measured(experiment, choices, sorted(set(fmrs), reverse=True))


def _measured(experiment: Experiment, choices: Sequence[Choice], fmrs: Sequence[float]) -> Evaluation:
    notes, systems = list(experiment.notes), []
    if len(experiment.columns) < 2:
        if any(choice.named and choice.method != CONCATENATION for choice in choices):
            notes.append("There is one matcher, so there are no scores to fuse.")
        choices = [choice for choice in choices if choice.named and choice.method == CONCATENATION]
    choices = [choice for choice in choices if choice.named or not lacking(choice, experiment)]
    tasks: list[Scored | Choice] = [*experiment.singles, *choices]
    left_out: dict[str, list[str]] = {}
    for done, task in enumerate(tasks, 1):
        try:
            systems.append(
                measure(fused(task, experiment) if isinstance(task, Choice) else task, experiment, fmrs)
            )
        except FusionError as error:
            if isinstance(task, Choice) and task.named:
                raise InputError(f"cannot evaluate {task.method}: {error}") from error
            left_out.setdefault(str(error), []).append(task.method if isinstance(task, Choice) else task.name)
        progress("Measuring", done, len(tasks))
    notes += [f"Left out {', '.join(dict.fromkeys(names))}: {cause}." for cause, names in left_out.items()]
    if not systems:
        example = f" ({experiment.skipped[-1]})" if experiment.skipped else ""
        raise InputError(f"{experiment.source} has too few usable samples for error rates{example}")
    about = (experiment.source, experiment.protocol, experiment.people)
    found = Evaluation(*about, systems, experiment.failures, experiment.skipped, notes, experiment)
    return replace(found, notes=notes + _cautions(found.headline))


def _holds_samples(path: PathLike) -> bool:
    if not Path(path).exists():
        raise InputError(f"{path}: no such folder or file")
    return Path(path).is_dir() or lists_samples(path)


def _cautions(systems: Sequence[System]) -> list[str]:
    figures = [system.verification for system in systems]
    cautions = []
    if unshown := [point.target for one in figures for point in one.at_fmr if point.too_few]:
        target, fewest = max(unshown), min(one.impostor for one in figures)
        cautions.append(
            f"Too few comparisons for a false match rate of {rate_label(target)} or less: that takes "
            f"{round(LEAST_ERRORS / target):,} impostor comparisons, and there are {fewest:,}."
        )
    if any(one.eer.low is None for one in figures):
        cautions.append("Too few people have a genuine comparison for intervals: that takes three.")
    return cautions
