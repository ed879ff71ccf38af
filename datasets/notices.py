"""How the library speaks without printing: log records, which the command line shows."""

import logging

log = logging.getLogger("multibio")
log.addHandler(logging.NullHandler())


def progress(task: str, done: int, total: int) -> None:
    """Report how far long work has come."""
    log.debug("%s: %d of %d", task, done, total, extra={"progress": (task, done, total)})
