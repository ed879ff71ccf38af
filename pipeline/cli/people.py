"""The commands of ``multibio gallery`` that are about its people."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import GalleryPath, Json, KeyFile, Where, open_gallery

if TYPE_CHECKING:
    from multibio.pipeline.gallery import Gallery

Subject = Annotated[str, Argument(metavar="SUBJECT", help="The person's name.")]
OfTrait = Annotated[str | None, Option("--modality", metavar="TRAIT", help="Only the samples of this trait.")]
OfUnit = Annotated[str | None, Option("--unit", metavar="UNIT", help="Only those of this unit; '' for none.")]
Ids = Annotated[list[int] | None, Option("--sample", metavar="ID", help="Only this one. Repeatable.")]

_REMAINS = "Their source files, and any backups of the gallery, remain."


def list_(gallery: GalleryPath, where: Where = None, key_file: KeyFile = None, json: Json = False) -> None:
    """List the people, with their samples of each trait."""
    from multibio.pipeline.cli.console import show_json, show_table

    opened = open_gallery(gallery, key_file)
    people, traits = opened.people(where), list(opened.matchers())
    if json:
        show_json(people)
    else:
        show_table(
            ["subject", *traits], ([name, *(n.get(t, 0) for t in traits)] for name, n in people.items())
        )


def show(gallery: GalleryPath, subject: Subject, key_file: KeyFile = None, json: Json = False) -> None:
    """Show a person's attributes and samples."""
    from dataclasses import asdict, astuple

    from multibio.pipeline.cli import console
    from multibio.pipeline.cli.reports import describe_person

    person = open_gallery(gallery, key_file).show(subject)
    if json:
        console.show_json(asdict(person))
    else:
        console.show(describe_person(person.subject, person.attributes))
        console.show_table(
            ["id", "trait", "unit", "source", "quality", "enrolled"], map(astuple, person.samples)
        )


def set_(
    gallery: GalleryPath,
    subject: Subject,
    attributes: Annotated[
        list[str],
        Argument(metavar="NAME=VALUE...", help="Such as site=north, suspended=true or expires=2028-01-31."),
    ],
    key_file: KeyFile = None,
) -> None:
    """Give a person attributes. An empty value takes one away."""
    (opened := open_gallery(gallery, key_file)).set(subject, attributes)
    _show_state(opened, subject)


def rename(
    gallery: GalleryPath,
    old: Annotated[str, Argument(metavar="OLD", help="The person's name.")],
    new: Annotated[str, Argument(metavar="NEW", help="One that nobody has.")],
    key_file: KeyFile = None,
) -> None:
    """Give a person another name."""
    from multibio.pipeline.cli import console

    open_gallery(gallery, key_file).rename(old, new)
    console.show(f"Renamed {old} to {new}.")


def join(
    gallery: GalleryPath,
    kept: Annotated[str, Argument(metavar="KEPT", help="The name that stays.")],
    other: Annotated[str, Argument(metavar="OTHER", help="The name whose samples move to it.")],
    force: Annotated[bool, Option("--force", help="Join them even if they seem to be two people.")] = False,
    key_file: KeyFile = None,
) -> None:
    """Make one person of two names."""
    (opened := open_gallery(gallery, key_file)).join(kept, other, force=force)
    _show_state(opened, kept, f"Joined {other} to ")


def relabel(
    gallery: GalleryPath,
    subject: Subject,
    to: Annotated[str, Option(metavar="UNIT", help="The right unit; '' for none.", show_default=False)],
    modality: OfTrait = None,
    unit: OfUnit = None,
    sample: Ids = None,
    key_file: KeyFile = None,
) -> None:
    """Correct the unit of some of a person's samples."""
    from multibio.pipeline.cli import console

    count = open_gallery(gallery, key_file).relabel(subject, to, modality=modality, unit=unit, sample=sample)
    console.show(f"Relabelled {console.counted(count, 'sample')} of {subject}.")


def remove(
    gallery: GalleryPath,
    subjects: Annotated[list[str], Argument(metavar="SUBJECT...", help="Their names.")],
    modality: OfTrait = None,
    unit: OfUnit = None,
    sample: Ids = None,
    key_file: KeyFile = None,
) -> None:
    """Erase people, or some of their samples. If any name is unknown, nothing is removed."""
    from multibio.pipeline.cli import console

    count = open_gallery(gallery, key_file).remove(*subjects, modality=modality, unit=unit, sample=sample)
    erased = console.counted(len(set(subjects)), "person", "people")
    if (modality, unit, sample) != (None, None, None):
        erased = f"{console.counted(count, 'sample')} of {erased}"
    console.show(f"Erased {erased} from {gallery}. {_REMAINS}")


def purge(
    gallery: GalleryPath,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list them.")] = False,
    key_file: KeyFile = None,
) -> None:
    """Erase everyone who has expired, and list them."""
    from multibio.pipeline.cli import console

    names = open_gallery(gallery, key_file).purge(dry_run=dry_run)
    for name in names:
        console.show(name)
    people = console.counted(len(names), "person", "people")
    console.say(f"Would erase {people}." if dry_run else f"Erased {people} from {gallery}. {_REMAINS}")


def export(
    gallery: GalleryPath,
    subject: Subject,
    out: Annotated[Path, Option(metavar="FILE.zip", help="Only you can read it.", show_default=False)],
    audit: Annotated[
        Path | None, Option(metavar="FILE", help="The service's log.  [default: GALLERY.audit.jsonl]")
    ] = None,
    key_file: KeyFile = None,
) -> None:
    """Write everything that is held about a person."""
    from multibio.pipeline.cli import console
    from multibio.pipeline.cli.output import check_output, write_bytes

    check_output(out, [gallery, key_file, audit], suffixes=["zip"])
    write_bytes(out, open_gallery(gallery, key_file).export(subject, request_log=audit), private=True)
    console.say(f"Wrote {out}. It holds their templates, and is not encrypted.")


def _show_state(gallery: "Gallery", subject: str, lead: str = "") -> None:
    from multibio.pipeline.cli import console
    from multibio.pipeline.cli.reports import describe_person

    person = gallery.show(subject)
    console.show(lead + describe_person(person.subject, person.attributes))


COMMANDS = (list_, show, set_, rename, join, relabel, remove, purge, export)
