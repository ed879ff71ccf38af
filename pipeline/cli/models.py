"""The commands of ``multibio models``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def list_() -> None:
    """List the pretrained models, and where they are."""
    from multibio.matchers.networks.models import list_models
    from multibio.pipeline.cli.console import show_table

    rows = [(m.name, m.purpose, m.licence, path if ready else "not here") for m, path, ready in list_models()]
    show_table(["model", "for", "licence", "file"], rows)


def get(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="By default, all.")] = None,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="A folder to use as MULTIBIO_MODELS offline.")
    ] = None,
) -> None:
    """Download models now, and check them."""
    from multibio.matchers.networks.models import get_models
    from multibio.pipeline.cli.console import show

    for path in get_models(names or (), to):
        show(str(path))


COMMANDS = (list_, get)
