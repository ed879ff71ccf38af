"""The command ``prepare``."""

from typing import Annotated

from typer import Option


def prepare(
    models: Annotated[bool, Option("--models", help="Also put the pretrained models there.")] = False,
) -> None:
    """Compile ahead of time, for an image or a read-only install.

    It writes into this Python environment, or into MULTIBIO_CACHE if that is set, and prints the folder.
    """
    from multibio.pipeline.cli.console import show
    from multibio.pipeline.verbs.prepare import prepare

    show(str(prepare(models=models)))
