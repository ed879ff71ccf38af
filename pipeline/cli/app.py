"""The tree of commands, and what all of them do about errors."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from multibio.pipeline.cli import (
    calibrate,
    demo,
    evaluation,
    galleries,
    heaps,
    liveness,
    models,
    people,
    prepare,
    recognition,
    research,
    samples,
    serve,
    soft,
    tokens,
)
from multibio.pipeline.cli.addresses import Concealing
from multibio.pipeline.cli.status import FAILED, INTERRUPTED


def _group(help: str, epilog: str | None = None, cls: type[Concealing] | None = None) -> typer.Typer:
    return typer.Typer(
        cls=cls,
        help=help,
        epilog=epilog,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Show the library's notices, and end any failure with status 2, since 1 means "no match"."""

    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        import traceback

        from multibio.datasets import InputError
        from multibio.fusion.errors import FusionError
        from multibio.pipeline.cli.console import notices, say

        try:
            with notices():
                try:
                    command(*arguments, **options)
                finally:
                    sys.stdout.flush()
        except typer.Exit:
            raise
        except BrokenPipeError:  # the reader has left, as `head` does, and the last flush must stay quiet
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(FAILED) from None
        except KeyboardInterrupt:
            say("Interrupted. Run the command again to finish.")
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            if not isinstance(error, InputError | FusionError | OSError):
                traceback.print_exc()
            say(f"Error: {error}")
            raise typer.Exit(FAILED) from None

    return run


def _add(group: typer.Typer, *commands: Callable[..., None]) -> typer.Typer:
    for command in commands:
        group.command(command.__name__.rstrip("_"))(_guarded(command))
    return group


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"multibio {version('multibio')}")
        raise typer.Exit


app = _group(
    "Recognise people by face, fingerprint, hand, ear, voice and signature. Start with: multibio demo",
    "Exit status: 0 done, or a match; 1 no match; 2 could not do it; 3 done, but some files were skipped.",
    Concealing,
)


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


_add(app, demo.demo, recognition.enroll, recognition.verify, recognition.identify, recognition.compare)
_add(app, *heaps.COMMANDS)
_add(app, evaluation.evaluate, *research.COMMANDS, calibrate.calibrate, *samples.COMMANDS)
_add(app, liveness.liveness, serve.serve, prepare.prepare)
app.add_typer(_add(_group("Look after a gallery."), *galleries.COMMANDS, *people.COMMANDS), name="gallery")
app.add_typer(_add(_group("Manage the service's tokens."), *tokens.COMMANDS), name="token")
app.add_typer(_add(_group("Manage the pretrained models."), *models.COMMANDS), name="models")
app.add_typer(_add(_group("Measure soft traits from pictures."), *soft.COMMANDS), name="soft")
