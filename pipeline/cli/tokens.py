"""The commands of ``multibio token``."""

from typing import Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import CameraFile, GalleryPath, Json, KeyFile, Where, open_gallery

Name = Annotated[str, Argument(metavar="NAME", help="What the audit logs call it, such as north-door.")]


def add(
    gallery: GalleryPath,
    name: Name,
    can: Annotated[
        list[str],
        Option(metavar="RIGHTS", help="Of verify, identify, enroll, metrics and admin.", show_default=False),
    ],
    require: Annotated[
        list[str] | None,
        Option(metavar="TRAITS", help="What its claims, searches and enrolments need, or 'any'."),
    ] = None,
    fmr: Annotated[
        float | None, Option(metavar="RATE", help="The share of strangers that may pass a claim or a search.")
    ] = None,
    where: Where = None,
    live: Annotated[
        bool | None,
        Option(
            "--live/--no-live", help="Whether its faces must be live. They must if it can verify or identify."
        ),
    ] = None,
    camera: CameraFile = None,
    challenge: Annotated[
        bool,
        Option("--challenge", help="Take a face only as a clip of the turns that the service asked for."),
    ] = False,
    key_file: KeyFile = None,
) -> None:
    """Make a token, and print it. The gallery keeps only its hash, so it cannot be shown again."""
    from multibio.matchers.liveness import Camera
    from multibio.pipeline.cli.console import say, show

    opened = open_gallery(gallery, key_file)
    existed = opened.exists()
    profile = Camera.read(camera) if camera else None
    show(
        opened.add_token(
            name, can, require=require, fmr=fmr, where=where, live=live, camera=profile, challenge=challenge
        )
    )
    if not existed:
        say(f"There was no gallery at {opened.path}, so an empty one was created.")
    elif where and not opened.find(where=where, limit=1).total:
        say(f"Nobody in the gallery has {' and '.join(where)} yet, so this token admits nobody.")


def list_(
    gallery: GalleryPath,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Only this one.")] = None,
    key_file: KeyFile = None,
    json: Json = False,
) -> None:
    """List the tokens that are in force, with what each may do."""
    from dataclasses import asdict

    from multibio.datasets import InputError
    from multibio.pipeline.cli.console import show_json, show_table

    tokens = [token for token in open_gallery(gallery, key_file).tokens() if name in (None, token.name)]
    if name and not tokens:
        raise InputError(f"there is no token called {name!r}")
    if json:
        show_json([*map(asdict, tokens)])
        return
    rows = (
        [
            token.name,
            ",".join(token.can),
            ",".join(token.require),
            token.fmr and f"{token.fmr:g}",
            " ".join(f"{attribute}={value}" for attribute, values in token.where.items() for value in values),
            ",".join(demand for demand in ("live", "camera", "challenge") if getattr(token, demand)),
            token.created,
        ]
        for token in tokens
    )
    show_table(["name", "can", "require", "fmr", "where", "liveness", "created"], rows)


def revoke(gallery: GalleryPath, name: Name, key_file: KeyFile = None) -> None:
    """End a token, at once and on every server."""
    from multibio.pipeline.cli.console import show

    open_gallery(gallery, key_file).revoke_token(name)
    show(f"Revoked {name}.")


COMMANDS = (add, list_, revoke)
