"""The commands of ``multibio gallery`` that are about a whole gallery."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from multibio.pipeline.cli.addresses import as_given
from multibio.pipeline.cli.options import CsvOut, Dpi, GalleryPath, Json, KeyFile, Scheduler, open_gallery
from multibio.pipeline.cli.pages import ReportFile, SampleFolders, check_report, write_report
from multibio.pipeline.cli.status import FAILED


def info(gallery: GalleryPath, key_file: KeyFile = None, json: Json = False) -> None:
    """Show what a gallery holds, and the error rates to expect."""
    from dataclasses import asdict
    from json import dumps

    from multibio.pipeline.cli.console import counted, show, show_json
    from multibio.pipeline.cli.reports import show_expected

    about = open_gallery(gallery, key_file).info()
    if json:
        show_json(asdict(about))
        return
    secrecy = "encrypted" if about.encrypted else "not encrypted"
    show(f"{gallery}: {counted(about.people, 'person', 'people')}, {about.bytes / 1e6:.1f} MB, {secrecy}")
    show(f"By default, identify names someone from a score of {about.identify_threshold:.2f}.")
    if len({one.modality for one in about.matchers}) > 1:
        show(f"Traits are fused by {about.fusion}.")
    if about.soft_traits:
        show(f"Soft traits are stored: {', '.join(about.soft_traits)}.")
    if about.attributes:
        show(f"Attributes: {', '.join(f'{name} ({count:,})' for name, count in about.attributes.items())}.")
    for advice in about.advice:
        show(f"Note: {advice}.")
    for one in about.matchers:
        trained = ", trained on this gallery" if one.trained else ""
        show(
            f"\n{one.modality}: {one.name}, version {one.version}{trained}; {counted(one.templates, 'template')}"
        )
        if one.own:
            show(f"Your own model: {one.own['file']}, SHA-256 {one.own['sha256']}.")
            show(
                f"Described as: {', '.join(f'{k} = {dumps(v)}' for k, v in one.own['description'].items())}."
            )
        if one.problem:
            show(f"It cannot be used: {one.problem}.")
            continue
        show(f"A template holds {one.reveals}.")
        show(
            f"Calibrated on {one.calibrated_on}: {one.people:,} people, {one.impostors:,} impostor comparisons."
        )
        show_expected(one.expected)


def relink(
    gallery: GalleryPath,
    model: Annotated[Path, Argument(metavar="MODEL", help="Its .onnx or .toml file.")],
    key_file: KeyFile = None,
) -> None:
    """Record where your own model is now, and take on its latest calibration."""
    from multibio.pipeline.cli.console import show

    open_gallery(gallery, key_file).relink(model)
    show(f"{gallery} now uses {model}.")


def backup(
    gallery: GalleryPath,
    copy: Annotated[Path, Argument(metavar="COPY", help="A file that does not exist yet.")],
    key_file: KeyFile = None,
) -> None:
    """Write a consistent copy, even while others write."""
    from multibio.pipeline.cli.console import show
    from multibio.pipeline.cli.output import check_suffix

    check_suffix(copy, ("gallery", "db", "sqlite", "sqlite3"))
    open_gallery(gallery, key_file).backup(copy)
    show(f"Copied {gallery} to {copy}.")


def restore(
    gallery: GalleryPath,
    copy: Annotated[Path, Argument(metavar="COPY", help="A backup. It does not change.")],
    force: Annotated[bool, Option("--force", help="Take even a newer copy, or another gallery's.")] = False,
    key_file: KeyFile = None,
) -> None:
    """Put a backup's contents in place of a gallery's, even while it is served."""
    from multibio.pipeline.cli.console import counted, say, show

    opened = open_gallery(gallery, key_file)
    back = opened.restore(copy, force=force)
    show(f"Restored {gallery} from {copy}: {counted(len(opened), 'person', 'people')}.")
    if back:
        say(
            f"Check: this undoes the erasure, or a change of attributes such as a suspension, of {', '.join(back)}"
        )


def upgrade(
    gallery: GalleryPath,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="It holds the source files, under any names.")],
    matcher: Annotated[
        list[str] | None,
        Option("--matcher", metavar="NAME", help="Where to go. By default, to a better default."),
    ] = None,
    missing: Annotated[
        Literal["drop", "suspend"] | None,
        Option(help="Erase the samples whose files are missing; also suspend whoever loses a whole trait."),
    ] = None,
    dpi: Dpi = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
) -> None:
    """Move traits to other matchers, from the source files. Searches go on meanwhile, and it can be resumed."""
    from multibio.pipeline.cli.reports import show_upgrade

    report = open_gallery(gallery, key_file, scheduler).upgrade(
        folder, matcher=matcher, missing=missing, dpi=dpi
    )
    show_upgrade(report)
    if not report:
        raise Exit(FAILED)


def fusion(
    gallery: GalleryPath,
    method: Annotated[str, Argument(metavar="METHOD", help="Such as logistic. The default is llr.")],
    normalize: Annotated[str | None, Option(metavar="NAME", help="In place of the method's own.")] = None,
    key_file: KeyFile = None,
) -> None:
    """Choose how the gallery fuses its traits."""
    from multibio.pipeline.cli.console import show

    (opened := open_gallery(gallery, key_file)).set_fusion(method, normalize)
    show(f"Traits are fused by {opened.info().fusion}.")


def audit(
    gallery: GalleryPath,
    requests: Annotated[bool, Option("--requests", help="Print the service's requests instead.")] = False,
    key_file: KeyFile = None,
) -> None:
    """Print every change that was made to a gallery, as a line of JSON each."""
    import json

    opened = open_gallery(gallery, key_file)
    for event in opened.requests() if requests else opened.audit():
        print(json.dumps(event))


def check(gallery: GalleryPath, key_file: KeyFile = None) -> None:
    """Read the whole gallery, and report any damage."""
    from multibio.pipeline.cli.console import show

    problems = open_gallery(gallery, key_file).check()
    for problem in problems:
        show(problem)
    show(f"{gallery} is damaged; restore a backup." if problems else f"{gallery} is sound.")
    if problems:
        raise Exit(FAILED)


def duplicates(
    gallery: GalleryPath,
    false_pairs: Annotated[
        float, Option(metavar="N", help="The most that the check may raise by chance.")
    ] = 1.0,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
    report: ReportFile = None,
    samples: SampleFolders = None,
    out: CsvOut = None,
) -> None:
    """Find people under two names, misfiled samples, and names that hold two people."""
    from multibio.pipeline.cli.output import check_output
    from multibio.pipeline.cli.reports import report_duplicates

    check_output(out, [gallery, key_file], b"finding,subject,")
    check_report(report, out, [gallery, key_file], samples)
    opened = open_gallery(gallery, key_file, scheduler)
    report_duplicates(found := opened.duplicates(false_pairs), out)
    if report:
        from multibio.pipeline.pages import duplicates_report

        write_report(report, duplicates_report(found, opened, samples=samples or ()))


def merge(
    gallery: GalleryPath,
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Galleries to add. They do not change.")
    ],
    force: Annotated[bool, Option("--force", help="Join people of one name who seem to differ.")] = False,
    key_file: KeyFile = None,
    source_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The key of encrypted sources, if it is not the gallery's.")
    ] = None,
) -> None:
    """Add everyone of other galleries, in one step."""
    from multibio.pipeline.cli.reports import show_enrolment
    from multibio.pipeline.gallery import Gallery

    opened = [
        open_gallery(s, source_key_file or key_file) if (plain := Gallery(as_given(s))).needs_key() else plain
        for s in sources
    ]
    show_enrolment(open_gallery(gallery, key_file).merge(*opened, force=force), gallery, dry_run=False)


COMMANDS = (info, relink, check, duplicates, audit, fusion, upgrade, backup, restore, merge)
