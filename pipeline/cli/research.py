"""The commands ``evaluate``, ``fuse`` and ``virtual``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from multibio.pipeline.cli.options import CsvOut, Dpi, Json, Layout, Modality

if TYPE_CHECKING:
    from multibio.pipeline.evaluation import Evaluation

_METHODS = (
    "llr (the default), sum, max, eer-weighted, logistic, svm, borda and more; an unknown name lists them"
)
_SCALES = "none, minmax, decimal, zscore, mad, sigmoid, tanh, biweight, qq or parzen"
_REPORT_MARK = b"<!doctype html>"
_SCORES_MARK = b"probe,reference,genuine,"
_MOST_NAMED = 10  # dropped people of a trait

Distances = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN", help="Lower is more alike here. Repeatable, or none. By default the labels tell."
    ),
]


def evaluate(
    source: Annotated[
        Path, Argument(metavar="FOLDER|SCORES", help="People, as enroll reads them, or a file of scores.")
    ],
    impostor: Annotated[
        Path | None, Argument(metavar="[IMPOSTOR]", help="pyeer's second file, after the genuine scores.")
    ] = None,
    modality: Modality = None,
    matcher: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A matcher to measure, or a column of scores. Repeatable."),
    ] = None,
    normalize: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"{_SCALES}. Repeatable, or all.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"{_METHODS}. Repeatable, or all.")
    ] = None,
    fmr: Annotated[
        list[float] | None,
        Option(metavar="RATE", help="Give the FNMR here; by default at 0.01, 0.001 and 0.0001."),
    ] = None,
    enroll: Annotated[
        int | None,
        Option(metavar="N", help="Enrol so many samples of each trait; by default the first half."),
    ] = None,
    distance: Distances = None,
    histogram: Annotated[bool, Option("--histogram", help="Line n of IMPOSTOR counts the score n.")] = False,
    layout: Layout = None,
    dpi: Dpi = None,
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
    from multibio.datasets.tables.scores import read_score_pair
    from multibio.fusion.metrics.figures import FMRS
    from multibio.pipeline import evaluation
    from multibio.pipeline.cli.console import say, show_json
    from multibio.pipeline.cli.output import STANDARD_OUTPUT, check_output, write_bytes, write_csv
    from multibio.pipeline.cli.status import finish_batch
    from multibio.pipeline.evaluation.fusions import ALL
    from multibio.pipeline.verbs.choice import listed

    if histogram and not impostor:
        raise InputError("--histogram needs the impostors' file")
    if STANDARD_OUTPUT in (report, out) or (report and out and report.resolve() == out.resolve()):
        raise InputError("--report and --out each need a file of their own")
    check_output(report, [source, impostor], _REPORT_MARK, ("html", "htm"))
    check_output(out, [source, impostor], _SCORES_MARK)
    methods, scales = listed(method), listed(normalize)
    if report and len(methods) < 2 and len(scales) < 2 and ALL not in scales:
        methods.append(ALL)  # one fusion would leave nothing to rank
    found = evaluation.evaluate(
        read_score_pair(source, impostor, histogram) if impostor else source,
        modality,
        matcher=matcher,
        method=methods,
        normalize=scales,
        fmr=fmr or FMRS,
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
    finish_batch(len(found.skipped), 1)


def fuse(
    train: Annotated[
        Path, Argument(metavar="TRAIN.csv", help="probe,reference,genuine and a column a matcher.")
    ],
    test: Annotated[
        Path, Argument(metavar="TEST.csv", help="The same matchers' scores. It needs no labels.")
    ],
    normalize: Annotated[str | None, Option(metavar="NAME", help=f"{_SCALES}.")] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"{_METHODS}.", show_default=False)] = "llr",
    matcher: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Fuse only these. Repeatable.")
    ] = None,
    distance: Distances = None,
    param: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the method, such as weights=2,1,1.")
    ] = None,
    out: CsvOut = None,
) -> None:
    """Train a fusion method on one score file, and add its score to the rows of another."""
    from multibio.datasets.tables.scores import read_scores
    from multibio.pipeline.cli.console import counted, say
    from multibio.pipeline.cli.output import STANDARD_OUTPUT, check_output, write_csv
    from multibio.pipeline.evaluation.fused_file import fuse_scores, with_scores
    from multibio.pipeline.verbs.choice import listed

    check_output(out, [train, test], b",score\n")
    parameters = dict(map(_setting, param or ()))
    known = read_scores(train, listed(matcher))
    asked = read_scores(test, known.matchers, labelled=False)
    scores = fuse_scores(known, asked, method, normalize, listed(distance), parameters)
    write_csv(out or STANDARD_OUTPUT, *with_scores(asked, scores))
    say(f"Fused {', '.join(known.matchers)} by {method} in {counted(len(scores), 'row')}.")
    if empty := int((scores != scores).sum()):
        say(f"{counted(empty, 'row')} had no score to fuse, and got none.")


def virtual(
    out: Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")],
    sets: Annotated[list[str], Argument(metavar="TRAIT=FOLDER...", help="The people of each trait.")],
    scheme: Annotated[
        str,
        Option(
            metavar="NAME",
            help="all: pair everyone, never with themselves. add: keep the real users, who have one name in "
            "every set, and pair the others. shuffle: pair only the real users, anew.",
        ),
    ] = "all",
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same users.")] = 0,
    layout: Layout = None,
) -> None:
    """Pair people of single-trait sets into multimodal users."""
    from multibio.datasets.virtual import SOURCES, write_virtual_users
    from multibio.pipeline.cli.console import counted, say, show
    from multibio.pipeline.cli.status import finish_batch

    pairing = write_virtual_users(out, _folders(sets), scheme, seed, layout)
    for name, cause in pairing.skipped:
        say(f"Skipped {name}: {cause}")
    real = f", {pairing.real:,} of them real" if pairing.real else ""
    show(
        f"Wrote {counted(len(pairing.users), 'user')} to {out}{real}. {SOURCES} says whose samples each has."
    )
    show(f"The pairing dropped {counted(sum(map(len, pairing.dropped.values())), 'person', 'people')}.")
    for trait, names in pairing.dropped.items():
        if names:
            some = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
            show(f"  {trait}: {len(names):,} ({some})")
    finish_batch(len(pairing.skipped), 1)


def _show_evaluation(found: "Evaluation", brief: bool) -> None:
    """All tables, or beside a report only the first."""
    from multibio.pipeline.cli.console import show, show_table
    from multibio.pipeline.evaluation.tables import tables

    people = f"{found.people:,} people. " if found.people else ""
    show(f"{found.source}: {people}{found.protocol}")
    for table in tables(found)[: 1 if brief else None]:
        show(f"\n{table.title}. {table.remark}")
        texts = ([f"{c.text} ({c.interval})" if c.interval else c.text for c in row] for row in table.rows)
        show_table(table.header, texts)
    show("\nFigures in brackets are 95% intervals over people.")
    for note in found.notes:
        show(note)


def _setting(text: str) -> tuple[str, Any]:
    """``NAME=1`` or ``NAME=1,2``."""
    import json

    from multibio.datasets import InputError

    name, _, value = text.partition("=")
    try:
        numbers = json.loads(f"[{value}]")
    except ValueError:
        numbers = []
    if not numbers or not all(isinstance(number, int | float) for number in numbers):
        raise InputError(f"--param {text}: write a name and numbers, such as k=0.1 or weights=2,1")
    return name, numbers if len(numbers) > 1 else numbers[0]


def _folders(sets: list[str]) -> dict[str, Path]:
    from multibio.datasets import InputError
    from multibio.datasets.traits import clean_modality, modality_named

    folders: dict[str, Path] = {}
    for text in sets:
        trait, _, folder = text.partition("=")
        if not folder or not modality_named(trait):
            raise InputError(f"{text}: write a trait and its folder, such as face=photos")
        if clean_modality(trait) in folders:
            raise InputError(f"{clean_modality(trait)} is given twice")
        folders[clean_modality(trait)] = Path(folder).expanduser()
    return folders


COMMANDS = (evaluate, fuse, virtual)
