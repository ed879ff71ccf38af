"""The commands for samples with no labels: ``group`` and ``embed``."""

import os
import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multibio.pipeline.cli.addresses import as_given
from multibio.pipeline.cli.options import (
    Channel,
    CsvOut,
    Dpi,
    KeyFile,
    LentGallery,
    Matchers,
    Modality,
    Scheduler,
    open_gallery,
)
from multibio.pipeline.cli.pages import OWN_PAGE, ReportFile, check_report, write_report
from multibio.pipeline.cli.status import finish_batch

if TYPE_CHECKING:
    from multibio.pipeline.verbs.group import Grouping

_OWN_ARRAYS = b"names.npy"


def group(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Samples of any people, in any subfolders.")],
    modality: Modality = None,
    matcher: Matchers = None,
    gallery: LentGallery = None,
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
    report: ReportFile = None,
    out: CsvOut = None,
) -> None:
    """Sort unlabelled samples by person. The CSV can be enrolled."""
    from multibio.datasets.layouts.manifests import GROUPING_COLUMNS
    from multibio.pipeline import group as group_files
    from multibio.pipeline.cli.output import check_output

    check_output(out, [folder, gallery, key_file], ",".join(GROUPING_COLUMNS).encode())
    check_report(report, out, [folder, gallery, key_file])
    lent = open_gallery(gallery, key_file) if gallery else None
    found = group_files(
        folder, modality, matcher=matcher, gallery=lent, dpi=dpi, channel=channel, scheduler=scheduler
    )
    found = replace(found, members=[one for one in found if one.group or not _is_result(folder / one.file)])
    _report_groups(found, folder, out)
    if report:
        from multibio.pipeline.pages import group_report

        write_report(report, group_report(found))
    finish_batch(len(found.skipped), len(found) - len(found.skipped))


def embed(
    source: Annotated[str, Argument(metavar="FOLDER|GALLERY", help="A folder, one file, or a gallery.")],
    out: Annotated[Path, Option(metavar="FILE.npz", help="The arrays to write.", show_default=False)],
    modality: Modality = None,
    matcher: Matchers = None,
    gallery: LentGallery = None,
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
) -> None:
    """Write each sample's name and unit vector, for other programs."""
    from multibio.pipeline.cli.console import counted, say
    from multibio.pipeline.cli.output import check_output, write_bytes
    from multibio.pipeline.verbs.embed import embed as embed_samples
    from multibio.pipeline.verbs.embed import is_gallery_place

    check_output(out, [source, gallery, key_file], _OWN_ARRAYS, ("npz",))
    found = embed_samples(
        open_gallery(source, key_file) if is_gallery_place(as_given(source)) else source,
        modality,
        matcher=matcher,
        gallery=open_gallery(gallery, key_file) if gallery else None,
        dpi=dpi,
        channel=channel,
        scheduler=scheduler,
    )
    skipped = [one for one in found.skipped if not _is_result(Path(source, one.name))]
    for one in skipped:
        say(f"Skipped {one}")
    write_bytes(out, found.to_npz(), private=True)
    say(f"Wrote {counted(len(found), 'vector')} to {out} (by {found.matcher}).")
    finish_batch(len(skipped), len(found))


def _is_result(path: Path) -> bool:
    """Whether one of these commands wrote a file. In a heap, that is no failed sample."""
    from multibio.pipeline.cli.output import head_of

    return _is_grouping(path) or any(mark in head_of(path) for mark in (OWN_PAGE, _OWN_ARRAYS))


def _is_grouping(path: Path) -> bool:
    """Whether a file is a table of ``group``, in whatever encoding and dialect a spreadsheet has saved it."""
    from multibio.pipeline.cli.output import head_of

    return {b"file", b"group"} <= set(
        re.findall(rb"\w+", head_of(path).replace(b"\0", b"").lower().partition(b"\n")[0])
    )


def _report_groups(found: "Grouping", folder: Path, out: Path | None) -> None:
    """Print or write a row for each file, group by group, and then the unusable."""
    from multibio.datasets.layouts.manifests import GROUPING_COLUMNS
    from multibio.pipeline.cli.console import counted, say, show_table
    from multibio.pipeline.cli.output import STANDARD_OUTPUT, keeping_earlier, write_csv

    groups = found.groups.values()
    members = [one for own in groups for one in own] + [one for one in found if not one.group]
    for skipped in found.skipped:
        say(f"Skipped {skipped}")
    if out:
        # A manifest's paths start from its own folder. From anywhere else, only a whole path is sure to be right.
        root = Path(os.path.abspath(folder if folder.is_dir() else folder.parent))  # noqa: PTH100 - keeps links
        start = Path() if out != STANDARD_OUTPUT and out.parent.samefile(root) else root
        rows = ((_cell(start / one.file), one.group, one.reason) for one in members)
        with keeping_earlier(out) if out != STANDARD_OUTPUT and _is_grouping(out) else nullcontext():
            write_csv(out, GROUPING_COLUMNS, rows)
    else:
        show_table(GROUPING_COLUMNS, ((one.file, one.group, one.reason) for one in members))
    alone = len(found.alone)
    say(
        f"{counted(len(found), 'file')}: {counted(len(groups) - alone, 'group')} of two or more, {alone:,} alone, "
        f"{len(found.skipped):,} unusable (by {', '.join(found.matchers)})."
    )


def _cell(path: Path) -> str:
    """A path that a table's reader gives back whole, though it trims spaces."""
    text = path.as_posix()
    return f"./{text}" if text[0].isspace() else text


COMMANDS = (group, embed)
