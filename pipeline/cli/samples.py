"""The commands that work on single samples: ``inspect`` and ``export``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from multibio.pipeline.cli.options import Channel, Dpi, KeyFile, LentGallery, Matchers, Modality, open_gallery

_OWN_PICTURE = b"multibio inspect"


def inspect(
    out: Annotated[Path, Option(metavar="FILE.png", help="The picture to write.", show_default=False)],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A sample.")] = None,
    file2: Annotated[Path | None, Argument(metavar="[FILE2]", help="Another, to compare it with.")] = None,
    modality: Modality = None,
    matcher: Matchers = None,
    gallery: LentGallery = None,
    dpi: Dpi = None,
    channel: Channel = None,
    key_file: KeyFile = None,
) -> None:
    """Draw a sample's stages, a pair, or what a gallery learnt."""
    from multibio.pipeline import inspect as draw
    from multibio.pipeline.cli.console import say
    from multibio.pipeline.cli.output import check_output, write_bytes

    check_output(out, [file, file2, gallery, key_file], _OWN_PICTURE, ("png",))
    lent = open_gallery(gallery, key_file) if gallery else None
    write_bytes(out, draw(file, file2, modality, matcher=matcher, gallery=lent, dpi=dpi, channel=channel))
    say(f"Wrote {out}.")


def export(
    file: Annotated[Path, Argument(metavar="FILE", help="A fingerprint.")],
    out: Annotated[
        Path, Option(metavar="FILE.iso", help="A file that does not exist yet.", show_default=False)
    ],
    dpi: Dpi = None,
) -> None:
    """Write a print's minutiae as ISO/IEC 19794-2:2005."""
    from multibio.pipeline import export as record_of
    from multibio.pipeline.cli.console import say
    from multibio.pipeline.cli.output import check_suffix

    check_suffix(out, ("iso", "ist", "fmr"))
    record = record_of(file, dpi=dpi)
    with out.open("xb") as written:
        written.write(record)
    say(f"Wrote {out}.")


COMMANDS = (inspect, export)
