"""Exit statuses."""

import typer

NO_MATCH = 1
FAILED = 2
SOME_SKIPPED = 3
INTERRUPTED = 130


def finish_batch(skipped: int, succeeded: int) -> None:
    if skipped:
        raise typer.Exit(SOME_SKIPPED if succeeded else FAILED)
