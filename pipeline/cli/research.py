"""The commands ``fuse`` and ``virtual``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from multibio.pipeline.cli.options import CsvOut, Layout

METHODS_HELP = (
    "llr (the default), sum, max, eer-weighted, logistic, svm, borda and more; an unknown name lists them"
)
SCALES_HELP = "none, minmax, decimal, zscore, mad, sigmoid, tanh, biweight, qq or parzen"
_MOST_NAMED = 10  # dropped people of a trait

Distances = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN", help="Lower is more alike here. Repeatable, or none. By default the labels tell."
    ),
]


def fuse(
    train: Annotated[
        Path, Argument(metavar="TRAIN.csv", help="probe,reference,genuine and a column a matcher.")
    ],
    test: Annotated[
        Path, Argument(metavar="TEST.csv", help="The same matchers' scores. It needs no labels.")
    ],
    normalize: Annotated[str | None, Option(metavar="NAME", help=f"{SCALES_HELP}.")] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"{METHODS_HELP}.", show_default=False)] = "llr",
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


COMMANDS = (fuse, virtual)
