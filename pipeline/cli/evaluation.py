"""The command ``evaluate``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import (
    Dpi,
    EnrolmentList,
    Json,
    KeyFile,
    Layout,
    Modality,
    PairsFile,
    open_gallery,
)
from multibio.pipeline.cli.research import METHODS_HELP, SCALES_HELP, Distances

if TYPE_CHECKING:
    from multibio.pipeline.evaluation import Evaluation

# How each output begins, by which an earlier one is told from an input.
_REPORT_MARK = b"<!doctype html>"
_SCORES_MARK = b",genuine,"
_POINTS_COLUMNS = ("plot", "system", "x", "y")


def evaluate(
    source: Annotated[
        Path,
        Argument(
            metavar="FOLDER|SCORES", help="People, a file of scores, or the output of compare or identify."
        ),
    ],
    impostor: Annotated[
        Path | None, Argument(metavar="[IMPOSTOR]", help="pyeer's second file, after the genuine scores.")
    ] = None,
    pairs: PairsFile = None,
    enroll_list: EnrolmentList = None,
    probe_list: Annotated[
        Path | None, Option(metavar="FILE", help="The files that probe, each with its person.")
    ] = None,
    modality: Modality = None,
    matcher: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A matcher to measure, or a column of scores. Repeatable."),
    ] = None,
    normalize: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"{SCALES_HELP}. Repeatable, or all.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"{METHODS_HELP}. Repeatable, or all.")
    ] = None,
    fmr: Annotated[
        list[float] | None,
        Option(
            metavar="RATE",
            help="Give the FNMR and the true accepts here; by default at 0.01, 0.001 and 0.0001.",
        ),
    ] = None,
    p_target: Annotated[
        list[float] | None,
        Option(metavar="SHARE", help="Of genuine trials, for minDCF. Repeatable; by default 0.01 and 0.05."),
    ] = None,
    c_miss: Annotated[float, Option(metavar="COST", help="Of a miss, for minDCF.")] = 1.0,
    c_fa: Annotated[float, Option(metavar="COST", help="Of a false alarm, for minDCF.")] = 1.0,
    groups: Annotated[
        Path | None, Option(metavar="FILE.csv", help="A table of people's attributes, for rates by group.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="The attribute to group by. Repeatable; by default all with few values."
        ),
    ] = None,
    enroll: Annotated[
        int | None,
        Option(metavar="N", help="Enrol so many samples of each trait; by default the first half."),
    ] = None,
    distance: Distances = None,
    histogram: Annotated[bool, Option("--histogram", help="Line n of IMPOSTOR counts the score n.")] = False,
    layout: Layout = None,
    dpi: Dpi = None,
    gallery: Annotated[
        str | None,
        Option(
            "--gallery",
            metavar="GALLERY",
            help="Lends its matchers to --pairs, or says whom identify searched.",
        ),
    ] = None,
    key_file: KeyFile = None,
    plot: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE.pdf",
            help="Save the curves as PDF, SVG or PNG; or just those in the file's name: roc, det, cmc, open-set, "
            "scores. Repeatable.",
        ),
    ] = None,
    points: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the points of every plot.")] = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Write a page with plots, which ranks all fusion methods."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write each comparison's scores, as fuse reads them.")
    ] = None,
    json: Json = False,
) -> None:
    """Measure error rates, of each matcher and of their fusion."""
    from multibio.datasets import InputError
    from multibio.datasets.tables.pairs import not_a_list
    from multibio.datasets.tables.scores import read_score_pair
    from multibio.fusion.metrics.detection import P_TARGETS
    from multibio.fusion.metrics.figures import FMRS
    from multibio.pipeline import evaluation
    from multibio.pipeline.cli.console import say, show_json
    from multibio.pipeline.cli.output import STANDARD_OUTPUT, check_output, write_bytes, write_csv
    from multibio.pipeline.cli.status import finish_batch
    from multibio.pipeline.evaluation.figures import PLOT_MARKS, SEARCH_PLOTS, plot_format
    from multibio.pipeline.evaluation.fusions import ALL
    from multibio.pipeline.verbs.choice import listed

    if histogram and not impostor:
        raise InputError("--histogram needs the impostors' file")
    if impostor and pairs:
        raise InputError("--pairs labels one file of scores; evaluate each file by itself")
    outputs = [path for path in (report, out, points, *(plot or ())) if path]
    if STANDARD_OUTPUT in outputs or len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--report and --out each need a file of their own, as do --plot and --points")
    inputs = [source, impostor, pairs, enroll_list, probe_list, groups, gallery, key_file]
    check_output(report, inputs, _REPORT_MARK, ("html", "htm"))
    check_output(out, inputs, _SCORES_MARK)
    check_output(points, inputs, ",".join(_POINTS_COLUMNS).encode())
    for path in plot or ():
        check_output(path, inputs, PLOT_MARKS[plot_format(path)], [plot_format(path)])
        if pairs and (unfit := [name for name in _plots_in(path) if name in SEARCH_PLOTS]):
            raise InputError(f"{path}: the plot {unfit[0]} needs searches, and a list of pairs has none")
    methods, scales = listed(method), listed(normalize)
    if report and len(methods) < 2 and len(scales) < 2 and ALL not in scales:
        methods.append(ALL)  # one fusion would leave nothing to rank
    with not_a_list(source, impostor or source):
        given = read_score_pair(source, impostor, histogram) if impostor else source
    found = evaluation.evaluate(
        given,
        modality,
        pairs=pairs,
        enroll_list=enroll_list,
        probe_list=probe_list,
        matcher=matcher,
        gallery=open_gallery(gallery, key_file) if gallery else None,
        method=methods,
        normalize=scales,
        fmr=fmr or FMRS,
        p_target=p_target or P_TARGETS,
        c_miss=c_miss,
        c_fa=c_fa,
        groups=groups,
        by=by,
        distance=distance,
        enroll=enroll,
        layout=layout,
        dpi=dpi,
    )
    for skipped in found.skipped:
        say(f"Skipped {skipped}")
    if json:
        show_json(found.to_dict())
    else:
        _show_evaluation(found, brief=bool(report))
    if report:
        write_bytes(report, found.to_html().encode("utf-8", "backslashreplace"))
        say(f"Wrote the report to {report}.")
    if out:
        write_csv(out, *found.experiment.table())
        say(f"Wrote the scores to {out}.")
    if points:
        write_csv(points, _POINTS_COLUMNS, _point_rows(found))
        say(f"Wrote the plots' points to {points}.")
    for path in plot or ():
        _write_plot(found, path)
        say(f"Wrote the plot to {path}.")
    finish_batch(len(found.skipped), 1)


def _show_evaluation(found: "Evaluation", brief: bool) -> None:
    """All tables, or beside a report only the first and those of groups."""
    from multibio.pipeline.cli.console import show, show_table
    from multibio.pipeline.evaluation.tables import brief_tables, tables

    people = f"{found.people:,} people. " if found.people else ""
    show(f"{found.source}: {people}{found.protocol}")
    for table in brief_tables(found) if brief else tables(found):
        show(f"\n{table.title}. {table.remark}")
        texts = ([f"{c.text} ({c.interval})" if c.interval else c.text for c in row] for row in table.rows)
        show_table(table.header, texts)
    show("\nFigures in brackets are 95% intervals over people.")
    for note in found.notes:
        show(note)


def _plots_in(path: Path) -> list[str]:
    """The plots that a file's name has as words."""
    from multibio.datasets.names import words_of
    from multibio.pipeline.evaluation.figures import PLOTS

    words = f"-{'-'.join(words_of(path.stem))}-"
    return [name for name in PLOTS if f"-{name}-" in words]


def _write_plot(found: "Evaluation", path: Path) -> None:
    """The plots in the file's name, or else all curves."""
    from multibio.pipeline.cli.output import write_bytes
    from multibio.pipeline.evaluation.plots import encoded

    write_bytes(path, encoded(found.plot(*_plots_in(path)), path))


def _point_rows(found: "Evaluation") -> Iterator[tuple[object, ...]]:
    for plot in found.plots:
        for system, (x, y) in found.points(plot).items():
            yield from ((plot, system, *point) for point in zip(x.tolist(), y.tolist(), strict=True))
