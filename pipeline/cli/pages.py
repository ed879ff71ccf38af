"""The options ``--report`` and ``--samples``, which several commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from multibio.pipeline.gallery import Gallery
    from multibio.pipeline.pages import Report
    from multibio.pipeline.results import Identification, Pair
    from multibio.pipeline.verbs.compare import Comparison

ReportFile = Annotated[
    Path | None,
    Option("--report", metavar="FILE.html", help="Write a page that shows the samples, the doubtful first."),
]
SampleFolders = Annotated[
    list[Path] | None,
    Option("--samples", metavar="FOLDER", help="Where the gallery's files are, for --report. Repeatable."),
]

OWN_PAGE = b"multibio report"


def check_report(
    report: Path | None,
    out: Path | None,
    inputs: Iterable[Path | str | None],
    samples: list[Path] | None = None,
) -> None:
    """Refuse, before any work is done, a page that could not be written or would take another file's place."""
    from multibio.datasets import InputError
    from multibio.pipeline.cli.output import STANDARD_OUTPUT, check_output

    if report is None:
        if samples:
            raise InputError("--samples says where the pictures of --report are; give that too")
        return
    from multibio.pipeline.pages.enrolled import require_folders

    if report == STANDARD_OUTPUT or (out and out.resolve() == report.resolve()):
        raise InputError("--report needs a file of its own, such as report.html")
    check_output(report, [*inputs, *require_folders(samples or ())], OWN_PAGE, ("html", "htm"))


def write_report(path: Path, page: "Report") -> None:
    from multibio.pipeline.cli.console import say

    page.save(path)
    say(f"Wrote {path}. It shows people, so only you can read it.")


@contextmanager
def pairs_page(report: Path | None, comparison: "Comparison") -> Iterator[Iterable["Pair"]]:
    """The pairs to go through. Their page is written afterwards, if one is asked for."""
    if report is None:
        yield comparison
        return
    from multibio.pipeline.pages.pairs import compare_report
    from multibio.pipeline.pages.shortlist import Shortlist

    shortlist: Shortlist[Pair] = Shortlist(comparison.threshold)
    yield shortlist.watch(comparison)
    write_report(report, compare_report(comparison, shortlist))


@contextmanager
def search_page(
    report: Path | None,
    found: Iterable["Identification"],
    gallery: "Gallery",
    probes: Path,
    modality: str | None,
    samples: list[Path] | None,
    channel: int | None,
) -> Iterator[Iterable["Identification"]]:
    """As ``pairs_page``, for the results of a search."""
    if report is None:
        yield found
        return
    from multibio.pipeline.pages.searches import identify_report
    from multibio.pipeline.pages.shortlist import Shortlist

    shortlist: Shortlist[Identification] = Shortlist()
    yield shortlist.watch(found)
    page = identify_report(shortlist, gallery, probes, modality, samples=samples or (), channel=channel)
    write_report(report, page)
