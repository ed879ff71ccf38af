"""The verb ``evaluate``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.datasets.tables.groups import AttributeTable, read_attributes
from multibio.datasets.tables.pairs import Pairs, read_pairs
from multibio.datasets.tables.rosters import Roster
from multibio.datasets.writing import replacing
from multibio.fusion import FusionError
from multibio.fusion.metrics.detection import P_TARGETS, Costs
from multibio.fusion.metrics.figures import FMRS, LEAST_ERRORS
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.features import CONCATENATION
from multibio.pipeline.evaluation.figures import Figures, System
from multibio.pipeline.evaluation.fusions import Choice, choose_fusions, fused, lacking
from multibio.pipeline.evaluation.measuring import Wanted, measure
from multibio.pipeline.evaluation.sources import Protocol, Source, experiment_of
from multibio.pipeline.evaluation.tables import rate_label
from multibio.pipeline.inputs import PathLike, Reader, require_rate
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import Names, OpenGallery, index_of, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Evaluation(Figures):
    """What ``evaluate`` gives: the figures, which can also be plotted, or written as a report."""

    def to_html(self) -> str:
        """The report: one page that needs no other file."""
        from multibio.pipeline.evaluation.report import render

        return render(self)

    def plot(self, *names: str) -> "Figure":
        """A Matplotlib figure of some of ``plots``, with legends; by default of every curve that there is."""
        from multibio.pipeline.evaluation.plots import figure

        return figure(self, names)

    def save_plot(self, path: PathLike, *names: str) -> None:
        """Write ``plot`` as PDF, SVG or PNG, as the extension says."""
        from multibio.pipeline.evaluation.plots import encoded

        content = encoded(self.plot(*names), Path(path))
        with replacing(Path(path)) as draft:
            draft.write_bytes(content)


def evaluate(
    source: Source,
    modality: str | None = None,
    *,
    pairs: Pairs | None = None,
    enroll_list: Roster | None = None,
    probe_list: Roster | None = None,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    method: Names = None,
    normalize: Names = None,
    fmr: float | Sequence[float] = FMRS,
    p_target: float | Sequence[float] = P_TARGETS,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
    groups: AttributeTable | None = None,
    by: Names = None,
    distance: Names = None,
    enroll: int | None = None,
    layout: str | None = None,
    rate: float | None = None,
    dpi: float | None = None,
) -> Evaluation:
    """Measure each matcher or trait, and their fusion, by the figures of ISO/IEC 19795 and those of papers.

    Args:
        source: People, as ``Gallery.enroll`` takes them; a score file; or the results of ``compare`` or
            ``identify``, as objects or as a file.
        pairs: A list of pairs or trials. It names the files of a folder, or labels the rows of a score file.
        enroll_list, probe_list: The files of a folder that are enrolled, and those that probe, with their
            people. For results, they say who was enrolled and whose each sample is.
        matcher: In place of the defaults; several of one trait are compared. For a score file, its columns.
        gallery: Lends its matchers to ``pairs``. For the results of ``identify``, it says who was enrolled.
        method, normalize: The fusions to measure: each method with each normalisation. Either may be ``all``.
        fmr: The false match rate, or rates, at which to give the FNMR and the true accepts.
        p_target, c_miss, c_fa: For minDCF: the share, or shares, of genuine trials, and each error's cost.
        groups: A table of people's attributes, for rates by group.
        by: The attributes to group by, of that table or of a manifest; by default all that have a few values.
        distance: The columns of a score file in which lower is more alike, or ``none``. By default the labels
            tell.
        enroll: How many of each person's samples of a trait are enrolled; by default the first half.
        modality, layout, rate, dpi: As for ``Gallery.enroll``.
    """
    fmrs = np.ravel(fmr).tolist()
    for target in fmrs:
        require_rate("fmr", target)
    try:
        costs = [Costs(share, c_miss, c_fa) for share in dict.fromkeys(np.ravel(p_target).tolist())]
    except FusionError as error:
        raise InputError(str(error)) from error
    choices = choose_fusions(listed(method), listed(normalize))
    table = None if groups is None else read_attributes(groups, listed(by))
    protocol = Protocol(None if pairs is None else read_pairs(pairs), enroll_list, probe_list, enroll, layout)
    reader = Reader(modality, rate, dpi)
    experiment = experiment_of(source, protocol, reader, matcher, listed(distance), index_of(gallery))
    wanted = Wanted(sorted(set(fmrs), reverse=True), costs)
    if table or by:
        if experiment.people is None:
            raise InputError(f"{experiment.source} does not say who is who, so it has no rates by group")
        if not table and not reader.attributes:
            raise InputError("rates by group need a table of people's attributes; give one as groups")
        members, notes = (table or read_attributes(reader.attributes, listed(by))).groups(experiment.named())
        wanted, experiment = (
            replace(wanted, groups=members),
            replace(experiment, notes=[*experiment.notes, *notes]),
        )
    return _measured(experiment, choices, wanted)


def _measured(experiment: Experiment, choices: Sequence[Choice], wanted: Wanted) -> Evaluation:
    notes, systems = list(experiment.notes), []
    if len(experiment.columns) < 2:
        if any(choice.named and choice.method != CONCATENATION for choice in choices):
            notes.append("There is one matcher, so there are no scores to fuse.")
        choices = [choice for choice in choices if choice.named and choice.method == CONCATENATION]
    choices = [choice for choice in choices if choice.named or not lacking(choice, experiment)]
    tasks: list[Scored | Choice] = [*experiment.unfused, *choices]
    left_out: dict[str, list[str]] = {}
    for done, task in enumerate(tasks, 1):
        try:
            systems.append(
                measure(fused(task, experiment) if isinstance(task, Choice) else task, experiment, wanted)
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


def _cautions(systems: Sequence[System]) -> list[str]:
    figures = [system.verification for system in systems if system.verification]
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
