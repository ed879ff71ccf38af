"""The commands ``enroll``, ``verify``, ``identify`` and ``compare``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from multibio.pipeline.cli.options import (
    CameraFile,
    Channel,
    CsvOut,
    Dpi,
    EnrolmentList,
    Fmr,
    GalleryPath,
    Json,
    KeyFile,
    Layout,
    LentGallery,
    Live,
    Matchers,
    Modality,
    PairsFile,
    Scheduler,
    Soft,
    SoftForm,
    Where,
    live_check,
    open_gallery,
)
from multibio.pipeline.cli.pages import ReportFile, SampleFolders, check_report, pairs_page, search_page
from multibio.pipeline.cli.status import FAILED, NO_MATCH, finish_batch


def enroll(
    gallery: GalleryPath,
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="People's samples, or a CSV of subject,modality,path.")
    ],
    modality: Modality = None,
    matcher: Matchers = None,
    layout: Layout = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the folder reads, and write nothing.")
    ] = False,
    replace: Annotated[bool, Option("--replace", help="Erase earlier samples of the units given.")] = False,
    force: Annotated[
        bool, Option("--force", help="Also enrol samples that seem to be someone else's.")
    ] = False,
    readmit: Annotated[bool, Option("--readmit", help="Also enrol files that were erased.")] = False,
    live: Live = False,
    camera: CameraFile = None,
    soft: Soft = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="How the gallery fuses traits from now on. It starts with llr."),
    ] = None,
    normalize: Annotated[str | None, Option(metavar="NAME", help="In place of the method's own.")] = None,
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
) -> None:
    """Add the people in a folder to a gallery, which is created if need be."""
    from multibio.pipeline.cli.reports import show_enrolment

    report = open_gallery(gallery, key_file, scheduler).enroll(
        folder,
        modality,
        matcher=matcher,
        layout=layout,
        replace=replace,
        force=force,
        readmit=readmit,
        dry_run=dry_run,
        live=live_check(live, camera),
        soft=soft,
        method=method,
        normalize=normalize,
        dpi=dpi,
        channel=channel,
    )
    show_enrolment(report, gallery, dry_run)
    finish_batch(len(report.skipped), len(report.added) + report.unchanged)


def verify(
    a: Annotated[Path, Argument(metavar="A", help="A file, or a folder with one person's traits.")],
    b: Annotated[Path | None, Argument(metavar="[B]", help="Another, unless --claim is given.")] = None,
    claim: Annotated[
        str | None, Option(metavar="SUBJECT", help="Compare A with this person of --gallery.")
    ] = None,
    gallery: LentGallery = None,
    modality: Modality = None,
    matcher: Matchers = None,
    fmr: Fmr = 0.001,
    require: Annotated[
        list[str] | None,
        Option(metavar="TRAITS", help="The traits needed, or 'any'. A claim needs all that were enrolled."),
    ] = None,
    serial: Annotated[bool, Option("--serial", help="Let the first trait that decides a claim do.")] = False,
    live: Live = False,
    camera: CameraFile = None,
    where: Where = None,
    soft: Soft = None,
    soft_form: SoftForm = "likelihood",
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """Decide whether two samples show one person, or whether a probe is who it claims to be."""
    from multibio.datasets import InputError
    from multibio.pipeline import verify as verify_pair
    from multibio.pipeline.cli.console import show_json
    from multibio.pipeline.cli.reports import show_result
    from multibio.pipeline.results import Result

    try:
        lent = open_gallery(gallery, key_file) if gallery else None
        if b is not None and claim is None and not (serial or soft or where):
            result = verify_pair(
                a,
                b,
                modality,
                matcher=matcher,
                gallery=lent,
                fmr=fmr,
                require=require,
                live=live_check(live, camera),
                dpi=dpi,
                channel=channel,
            )
        elif b is None and claim is not None and lent is not None:
            result = lent.verify(
                a,
                claim,
                modality,
                matcher=matcher,
                fmr=fmr,
                require=require,
                serial=serial,
                live=live_check(live, camera),
                where=where,
                soft=soft,
                soft_form=soft_form,
                dpi=dpi,
                channel=channel,
            )
        else:
            raise InputError(
                "give two samples, or one with --gallery and --claim; --serial, --soft and --where are for a claim"
            )
    except (InputError, OSError) as error:
        if not json:
            raise
        result = Result(decision="error", reason=str(error), code=getattr(error, "code", InputError.code))
    if json:
        show_json(result.to_dict())
    else:
        show_result(result, live or bool(camera))
    if not result:
        raise Exit(FAILED if result.decision == "error" else NO_MATCH)


def identify(
    gallery: GalleryPath,
    probes: Annotated[
        Path, Argument(metavar="PROBES", help="A file, or a folder of files or of people's folders.")
    ],
    modality: Modality = None,
    top: Annotated[int, Option(metavar="N", help="How many people to list for each probe.")] = 5,
    fpir: Annotated[
        float | None,
        Option(metavar="RATE", help="The share of strangers that may be named.  [default: 0.01]"),
    ] = None,
    all_faces: Annotated[
        bool, Option("--all-faces", help="Search every face of each photo or clip.")
    ] = False,
    all_speakers: Annotated[
        bool, Option("--all-speakers", help="Search every speaker of each recording.")
    ] = False,
    shortlist: Annotated[
        list[str] | None,
        Option(metavar="TRAIT", help="Let a fast trait pick the people that the others rank."),
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(metavar="TRAITS", help="What a match needs. None of them can then carry it alone."),
    ] = None,
    live: Live = False,
    camera: CameraFile = None,
    where: Where = None,
    soft: Soft = None,
    soft_form: SoftForm = "likelihood",
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
    report: ReportFile = None,
    samples: SampleFolders = None,
    out: CsvOut = None,
) -> None:
    """Search a gallery for each probe. A stranger is "unknown"."""
    from multibio.datasets.layouts.folders import has_video
    from multibio.pipeline.cli.output import check_output
    from multibio.pipeline.cli.reports import Columns, report_identifications

    check_output(out, [probes, gallery, key_file, soft, camera], b"probe,rank,")
    check_report(report, out, [probes, gallery, key_file, soft, camera], samples)
    opened = open_gallery(gallery, key_file, scheduler)
    found = opened.identify_each(
        probes,
        modality,
        top=top,
        fpir=fpir,
        all_faces=all_faces,
        all_speakers=all_speakers,
        shortlist=shortlist,
        require=require,
        live=live_check(live, camera),
        where=where,
        soft=soft,
        soft_form=soft_form,
        dpi=dpi,
        channel=channel,
    )
    places = ["box"] if all_faces else ["times", "channel"] if all_speakers else []
    if all_faces and has_video(probes):
        places.append("times")
    columns = Columns(list(opened.matchers()), places, opened.attributes(), live or bool(camera))
    with search_page(report, found, opened, probes, modality, samples, channel) as watched:
        outcome = report_identifications(watched, columns, out)
    finish_batch(*outcome)


def compare(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Every pair of its files is compared.")],
    folder2: Annotated[
        Path | None, Argument(metavar="[FOLDER2]", help="Or each of them with each of these.")
    ] = None,
    pairs: PairsFile = None,
    enroll_list: EnrolmentList = None,
    modality: Modality = None,
    matcher: Matchers = None,
    gallery: LentGallery = None,
    fmr: Fmr = 0.001,
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
    scheduler: Scheduler = None,
    report: ReportFile = None,
    out: CsvOut = None,
) -> None:
    """Score every pair of files, or the pairs of a list."""
    from multibio.pipeline import compare as compare_all
    from multibio.pipeline.cli.output import check_output
    from multibio.pipeline.cli.reports import report_pairs

    check_output(out, [folder, folder2, pairs, enroll_list, gallery, key_file], b"a,b,score,")
    check_report(report, out, [folder, folder2, pairs, enroll_list, gallery, key_file])
    lent = open_gallery(gallery, key_file) if gallery else None
    compared = compare_all(
        folder,
        folder2,
        modality,
        pairs=pairs,
        enroll_list=enroll_list,
        matcher=matcher,
        gallery=lent,
        fmr=fmr,
        dpi=dpi,
        channel=channel,
        scheduler=scheduler,
    )
    with pairs_page(report, compared) as watched:
        scored = report_pairs(compared, out, watched)
    finish_batch(len(compared.skipped), scored)
